/* A sequence as data. It is composed first, then modelled, and only then played through OpenCL, so
 * that the host enqueues without the pauses which would make the runtime issue a part of it. */
#pragma once

#include "scheduler/patterns.h"

enum {
    WORD = sizeof(cl_uint),
    SUB_BUFFER_WORDS = 32, /* the alignment of their origins */
    PROGRAMS = 2,
    RELAY_BYTES = 64 << 10,
};

typedef enum {
    STORAGE_EMPTY, /* the model makes it STORAGE_COPIED if a command would read an undefined word */
    STORAGE_COPIED,
    STORAGE_HOST, /* CL_MEM_USE_HOST_PTR */
} storage;

/* A buffer or sub-buffer. */
typedef struct view {
    guint number;
    struct view *root; /* a buffer is its own */
    int origin;        /* in the root */
    int words;
    storage storage;        /* of a root */
    const cl_uint *initial; /* also of an empty buffer, where only the model has them */
    cl_uint *model;
    /* The player's: */
    cl_mem memory;
    cl_uint *host;
    void *mapping;
    cl_uint *shared; /* of a root, on shared virtual memory */
    int holders;     /* of that: views, and what the host will look at */
} view;

/* Some words of a view. */
typedef struct {
    view *in;
    int offset;
    int words;
} place;

/* Commands write `out` and read `a`. The steps that are not commands act on `a`. */
typedef enum {
    STEP_LAUNCH,
    STEP_WRITE,
    STEP_WRITE_MAPPED, /* by the host, between a blocking map and its unmapping */
    STEP_WRITE_HOST,   /* by the host, through the host pointer, when all commands are complete */
    STEP_FILL,         /* with k */
    STEP_COPY,
    STEP_RELAY, /* a copy by way of host memory, which is written at one address and read at another
                 */
    STEP_COPY_RECTANGLE, /* of w x h words, in rows that are k apart */
    STEP_READ,
    STEP_MAP,     /* for reading at the end. No later step may write the view */
    STEP_INSPECT, /* the same through the host pointer */
    STEP_CREATE,
    STEP_RELEASE,
    STEP_FINISH,
    STEP_GATE, /* holds all later commands until the last is enqueued, so none may block */
} step_kind;

typedef struct {
    step_kind kind;
    place out, a, b;
    const pattern *kernel;
    int program; /* which of the builds of commands.cl */
    int w, h, k;
    test_range range;
    gboolean blocking;
    const cl_uint *data;     /* of a write */
    const cl_uint *expected; /* what the model shows to the host, if the step shows anything */
    const cl_uint *actual;
} step;

typedef struct {
    GArray *steps;
    GPtrArray *views;
    GPtrArray *owned; /* all the words that steps and views point to */
} script;

static inline size_t bytes(int words)
{
    return (size_t)words * WORD;
}

static inline place whole(view *of)
{
    return (place){of, 0, of->words};
}

static inline step *script_step(const script *of, guint index)
{
    return &g_array_index(of->steps, step, index);
}

script *script_new(void);
void script_free(script *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(script, script_free)

/* The script owns what these return. A copy of NULL is zeros. Views that no step releases are
 * released at the end. */
cl_uint *script_copy_words(script *self, const cl_uint *words, int count);
cl_uint *script_random_words(script *self, int count, GRand *random);
view *script_add_buffer(script *self, int words, storage kind, GRand *random);
view *script_add_sub_buffer(script *self, view *root, int origin, int words);
void script_add(script *self, step next);

gboolean overlap(place a, place b);
/* Whether the work-items of one launch would race. */
gboolean races(const pattern *which, place out, place in);

void script_print(const script *self);

/* Runs the steps one after another, and notes what they are expected to show. */
void script_model(script *self);
/* Whether `value`, which the model has had at a word of a place, is one that OpenCL must have. */
gboolean is_defined(place where, int word, cl_uint value);

typedef void script_composer(script *to, int seed, const void *data);

/* Composes, models and plays a script for each seed, as sequence.h describes. If TEST_SHARED is
 * set, they are played on shared virtual memory. */
int first_failing_script(script_composer *compose, const void *data, int first, int count);
