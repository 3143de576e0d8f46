#include "sandbox.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1 }; /* from Linux 6.3 */

/* Refuses the call if its third argument has all of `bits`. */
static gboolean deny(unsigned number, unsigned bits)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, bits),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, bits, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {G_N_ELEMENTS(steps), steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 &&
           prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &filter) == 0;
}

/* So that no test passes because nothing was forbidden. */
static gboolean confirm_denial(void)
{
    void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    g_assert_true(page != MAP_FAILED);
    g_assert_cmpint(mprotect(page, 1, PROT_READ | PROT_EXEC), ==, -1);
    g_assert_true(mmap(NULL, 1, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
                  MAP_FAILED);
    munmap(page, 1);
    return TRUE;
}

gboolean deny_write_execute_by_filter(void)
{
    return deny(SYS_mmap, PROT_WRITE | PROT_EXEC) && deny(SYS_mprotect, PROT_EXEC) &&
           deny(SYS_pkey_mprotect, PROT_EXEC) && confirm_denial();
}

gboolean deny_write_execute_by_prctl(void)
{
    return prctl(SET_MDWE, (long)REFUSE_EXEC_GAIN, 0L, 0L, 0L) == 0 && confirm_denial();
}

gboolean deny_system_call(unsigned number)
{
    return deny(number, 0);
}
