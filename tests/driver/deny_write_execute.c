/* Usage: deny-write-execute TEST [ARGUMENT...]
 * Runs a program that reports in TAP as systemd would with MemoryDenyWriteExecute. */
#include "sandbox.h"

#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    g_assert_cmpint(argc, >, 1);
    if (!deny_write_execute_by_filter()) {
        puts("1..0 # SKIP there are no seccomp filters here");
        return 0;
    }
    deny_write_execute_by_prctl(); /* as well, if the kernel has it */
    execv(argv[1], argv + 1);
    perror(argv[1]);
    return 1;
}
