/* Simulated threads, each with a clock of its own. */
#pragma once

#include <stdint.h>

/* Stops the calling thread's clock, and returns its time. */
uint64_t replay_pause(void);

/* Sets it going again, `ns` later. */
void replay_resume(uint64_t ns);

/* Between these two, no other thread runs. They catch up afterwards. */
void replay_keep_processor(void);
void replay_share_processor(void);

/* The nanoseconds that a variable gives, or 0. */
uint64_t replay_delay(const char *variable);
