/* What a test can see and change of the stand-in for NVIDIA's library. */
#pragma once

#include <stdint.h>

typedef struct {
    /* The function of this name fails with `failure`. So do all later ones, if it `sticks`. */
    _Atomic(const char *) failing;
    int failure;
    int sticks;
    /* The assembler takes its time, and has a handler at exit that must not find it at work. */
    _Atomic int assembles_slowly;
    _Atomic int is_assembling;

    _Atomic uint64_t launches;
    _Atomic uint64_t launched_items; /* in their tiles */
    _Atomic uint64_t launched_threads;
    _Atomic uint64_t copies;
    _Atomic uint64_t launches_before_copy; /* that the last copy was certain to follow */
    _Atomic uint64_t copies_before_launch; /* that had been made by the last launch */
    _Atomic int modules;                   /* that are loaded */
} stand_in_state;

#define STAND_IN_STATE "stand_in"
