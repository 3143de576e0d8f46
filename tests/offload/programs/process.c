/* Nests where the runtime's threads are gone: in a child process, and while the program ends. */
#include "show.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int a[1 << 12];

static void step(void)
{
#pragma streamocl kernel
    for (int i = 0; i < 1 << 12; i++)
        a[i] += i;
    SHOW(a);
    fflush(stdout);
}

static void last(void)
{
#pragma streamocl kernel
    for (int i = 0; i < 1 << 12; i++)
        a[i] *= 3;
    SHOW(a);
}

int main(void)
{
    atexit(last);
    step();
    if (fork() == 0) {
        alarm(20);
        step();
        _exit(0);
    }
    int status = 0;
    wait(&status);
    step();
    return status != 0;
}
