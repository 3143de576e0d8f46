/* The scheduler's tuned constants, each with what it trades. No result depends on any of them. */
#pragma once

/* ---- When commands are issued ---- */

/* An enqueue beyond this many pending commands works off half of them. More would let the host run
 * further ahead, and hold more memory. */
#define SOCL_MAX_PENDING 1024

/* An idle device waits for more commands for 1 / this of the time that the retained ones will take.
 * A longer wait lets more of a chain stream, and is lost if nothing comes. */
#define SOCL_HOLD_SHARE 8

/* It waits no longer than this after the last submission. A command that has never run counts as
 * taking this long. */
#define SOCL_MAX_HOLD_NS 1000000

/* The same if that has a callback. Some libraries set one for every command, and some programs then
 * wait for it. */
#define SOCL_HURRIED_HOLD_NS 150000

/* A device that queues its jobs waits this long, so that the host's pauses do not decide what its
 * batches are. A program that neither waits nor polls starts this late. */
#define SOCL_QUEUE_HOLD_NS 1000000000

/* ---- What is worth the effort ---- */

/* Less work than this is not worth sharing between clusters. It bounds the commands that skip
 * planning, and the smallest part of a command that a task gets. */
#define SOCL_TINY_NS 3000

/* Finding the dependences between slices takes a few microseconds for a command, so a batch must
 * take this long for each to repay it. Submissions that are closer than this count as one burst. */
#define SOCL_WORTH_ANALYSING_NS 8000

/* Waking a thread costs about this much, so less work is left to those that are awake. */
#define SOCL_WORTH_WAKING_NS 25000

/* A kernel's known cost ignores smaller changes. Exact costs would keep changing the plans. */
#define SOCL_COST_TOLERANCE 0.25

/* The plans that are kept, for each cluster and for four more. More serve programs with longer
 * cycles of commands. */
#define SOCL_PLAN_CACHE_BYTES (512 << 10)

/* Index buffers are inspected once this many launches could have gained by it. An inspection takes
 * about as long as two or three of them, and is lost if the indices change. */
#define SOCL_LAUNCHES_PER_INSPECTION 8

/* What the result of one counts for in its cache. */
#define SOCL_INSPECTION_BYTES 2048

/* ---- Tasks ---- */

/* The most tasks that a cluster gets from one pass over a chain. More balance the load better, and
 * take longer to build and to hand out. */
#define SOCL_TASKS_PER_CLUSTER 8

/* A task that needs more than this many of an earlier command's waits for all of that command. That
 * saves a quadratic number of edges, and may start it later. */
#define SOCL_MAX_FAN_IN 8

/* A command that must lag behind its producer by more than 1 / this of its slices starts a new
 * chain. By then the data has left the cache, and wedges would be most of the work. */
#define SOCL_MAX_LAG_SHARE 4

/* A command with less than 1 / this of another's bytes may be its border. A lower number would
 * keep more small producers from streaming into their consumers. */
#define SOCL_BORDER_SHARE 64

/* Up to this many stages, a chain may outgrow a cluster's own cache, and use its share of the
 * common one. Beyond them, one more trip to memory costs less than those misses. */
#define SOCL_DEEP_ENOUGH 24

/* The longest part of a divisible task that a cluster claims. Longer ones keep the prefetchers
 * going, and keep work that somebody waits for waiting. */
#define SOCL_CHUNK_NS 400000

/* A chunk of an ordered launch that takes this many times as long as it could, and SOCL_CHUNK_NS
 * more, has waited for a thread without a processor. Less would take uneven work for that. */
#define SOCL_STALL_FACTOR 3

/* ---- Sums ---- */

/* The iterations in a strip, of all work-items together. Fewer let the sum follow more closely, and
 * store and load its partial results more often. */
#define SOCL_STRIP_ITEMS (64 << 10)

/* A task that feeds a sum touches this many times what a cluster's own cache holds, or half of its
 * share of the common one if that is less. Smaller tasks leave more to wedges. */
#define SOCL_FEEDING_CACHES 4

/* The most such tasks that a cluster gets from one pass over a chain. */
#define SOCL_FEEDING_TASKS_PER_CLUSTER 256

/* ---- Tiles ---- */

/* What a tile touches, if it runs behind a producer. Two fit in a first-level cache. Larger ones
 * spend less on each job's start. */
#define SOCL_TILE_BYTES (24 << 10)

/* The same for a device that queues its jobs, as a part of its on-chip memory. The rest holds the
 * tiles before and after it, while they move. */
#define SOCL_TILES_ON_CHIP 4

/* A tile that skips between rows or planes touches at least 1 / this of its bytes in each. Shorter
 * runs fit the cache better, but the prefetchers lose track. */
#define SOCL_RUNS_PER_TILE 12

/* Those runs are up to this many times as long, while two tiles fit in a cluster's own cache. */
#define SOCL_LONGER_RUNS 4

/* How much of a cluster's own cache, and of its share of the common one, a chain counts on. No
 * cache is ours alone, or fully associative. */
#define SOCL_OWN_CACHE_USE 0.75
#define SOCL_SHARED_CACHE_USE 0.5

/* The most that one job asks the driver to prefetch. A processor fetches only so many lines at
 * once, and then holds up the job. */
#define SOCL_MAX_AHEAD_BYTES 1536

/* A queued job has at least this many work-items for each core, to repay starting it. More leave
 * less room on the chip for the other stages. */
#define SOCL_ITEMS_PER_CORE 64

/* One step in this many is timed job by job, to share a task's time among its commands. */
#define SOCL_TIMED_EVERY 32

/* ---- A device with fences ---- */

/* A tile touches 1 / this of the common cache. Larger ones take fewer launches, and lose more of
 * their data before it is read. */
#define SOCL_TILES_IN_CACHE 2

/* A chain is cut into tiles if its bytes are touched by this many stages, on average. With fewer,
 * the launches cost about what the cache saves, and more until they have become a graph. */
#define SOCL_LEAST_REUSE 4

/* A tile has at least this many work-items for each core. Fewer would leave the core waiting for
 * memory, and more would keep kernels with wide work-items from streaming. */
#define SOCL_ITEMS_TO_FILL_CORE 4096

/* A command is cut along a dimension in which it has this many slices. More would cut rows where
 * planes would do, which takes more launches. */
#define SOCL_LEAST_SLICES 16

/* A slice has at least this many work-items, so that tiles start at whole cache lines. More make
 * each stage lag further behind. */
#define SOCL_ITEMS_PER_SLICE 1024

/* Commands with 1 / this of a tile's bytes or work-items end sooner than they are analysed. */
#define SOCL_SMALL_SHARE_OF_TILE 8

/* The whole plans that are kept. More serve programs with longer cycles of commands. */
#define SOCL_MEMO_CACHE_BYTES (4 << 20)

/* After the last fence, the worker goes on looking for work for this long, as often as a hold could
 * end. Once it has stopped, a submission must wake it, which takes longer than many kernels. */
#define SOCL_FENCE_WATCH_NS 1000000000

/* A thread that waits for a fence polls it without a pause for this long, and then at the interval
 * of the second, as the worker always does. A pause frees a processor, and may notice it late. */
#define SOCL_POLL_SPIN_NS 10000000
#define SOCL_POLL_EVERY_NS 50000

/* ---- Temporaries and large results ---- */

/* A rolling window, and what is spilled, must each be at most 1 / this of their temporary. */
#define SOCL_LEAST_FOLDING 2

/* A window has room for this many times the bytes that slide back when it is full. More means fewer
 * copies, and takes more of the cache. */
#define SOCL_WINDOW_SLACK 4

/* The memory for windows that a cluster keeps between tasks. More would have to be faulted in. */
#define SOCL_KEPT_WINDOW_BYTES (16 << 20)

/* A result of 1 / this of the last cache is not expected to stay in it. Smaller ones may be read
 * from there by the next batch. */
#define SOCL_NON_TEMPORAL_SHARE 2

/* ---- Idle threads ---- */

/* A thread without work polls for this long before it sleeps, or for SOCL_CHUNK_NS while others are
 * still working. Tiny commands are left to the thread that submits them for as long. */
#define SOCL_SPIN_NS 60000

/* A thread wakes at most so many, which wake the next. More start sooner, and delay its own work.
 */
#define SOCL_WAKE_FAN_OUT 4

/* One sleeping worker looks for work this often, so that a submission need not wake it. Work that
 * nobody waits for may start this late. */
#define SOCL_WATCH_EVERY_NS 200000

/* It goes on doing so for this long after the last submission. */
#define SOCL_WATCH_NS 5000000

/* At exit, running jobs get this long. A kernel that never ends must not keep the process alive. */
#define SOCL_STOP_NS 2000000000
