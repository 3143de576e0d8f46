/* Linkage of what libstreamocl-compiler shares with the runtime, the tools and the tests. */
#pragma once

/* Everything else in that library, ISL included, is hidden. */
#define SOCL_EXPORT __attribute__((visibility("default")))
