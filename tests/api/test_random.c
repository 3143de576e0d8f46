/* Seeded random programs on several queues, against a serial model. They lean on every guarantee
 * that OpenCL gives: after a blocking call or clFinish, earlier reads have arrived, earlier writes
 * have let go of their source, and other queues may use the buffers without an event; an object
 * may be released at any moment, and lives until its commands are complete.
 * It runs 1,000 programs, or with `-m slow` 100,000. */
#include "api/common.h"

#include <string.h>

enum {
    QUEUES = 3,
    BUFFERS = 5,
    HEAD = 256,            /* the ints that small transfers touch */
    MOST_COUNT = 64 << 10, /* in a buffer: enough for its memory to be recycled while in use */
    JUNK = 0x55,
};

/* The contents of a buffer: one value in the head, and one in the rest. */
typedef struct {
    cl_int head;
    cl_int tail;
} contents;

/* What a destructor callback checks and frees. */
typedef struct {
    GPtrArray *uses; /* the events of all commands on the object */
    void *host;      /* of CL_MEM_USE_HOST_PTR, or NULL */
    size_t bytes;
    int *destroyed;
} watch;

typedef struct {
    cl_mem mem;
    watch *watch; /* may be NULL */
    contents model;
    int queue;     /* that used it last; -1 once the host has waited for that */
    cl_event last; /* that use */
} buffer;

/* Host memory that a pending transfer reads or writes. */
typedef struct {
    cl_int *values;
    contents expected;
} loan;

typedef struct {
    test_cl *cl;
    GRand *random;
    cl_kernel kernel;
    size_t count; /* of ints in each buffer */
    size_t bytes;
    gboolean asks_for_events; /* without them, a blocking write may return early */
    cl_command_queue queues[QUEUES];
    GArray *loans[QUEUES];
    buffer buffers[BUFFERS + 1]; /* the last stands for the ring, and has no object */
    test_ring *ring;
    cl_event gate; /* unset; or NULL */
    int watched;
    int destroyed;

    /* The command being made. */
    int queue;
    cl_event waits[3];
    cl_uint wait_count;
    cl_event event;
} program;

#define QUEUE(p) (p)->queues[(p)->queue]
#define ORDER(p) (p)->wait_count, (p)->wait_count ? (p)->waits : NULL, next_event(p)

static guint32 current_seed;

static cl_event *next_event(program *p)
{
    g_clear_pointer(&p->event, clReleaseEvent);
    return p->asks_for_events ? &p->event : NULL;
}

static int pick(const program *p, int limit)
{
    return g_rand_int_range(p->random, 0, limit);
}

static void paint(cl_int *values, size_t count, contents with)
{
    for (size_t i = 0; i < count; i++)
        values[i] = i < HEAD ? with.head : with.tail;
}

static void verify(const cl_int *values, size_t count, contents expected)
{
    for (size_t i = 0; i < count; i++) {
        if (values[i] != (i < HEAD ? expected.head : expected.tail))
            g_error("seed %u: element %zu is %d, not %d or %d", current_seed, i, values[i],
                    expected.head, expected.tail);
    }
}

static void open_gate(program *p)
{
    if (p->gate)
        assert_cl(clSetUserEventStatus(p->gate, CL_COMPLETE));
    g_clear_pointer(&p->gate, clReleaseEvent);
}

/* The host has been told that all commands of the current queue are complete. */
static void synchronised(program *p)
{
    GArray *loans = p->loans[p->queue];
    for (guint i = 0; i < loans->len; i++) {
        const loan *lent = &g_array_index(loans, loan, i);
        verify(lent->values, p->count, lent->expected);
        memset(lent->values, JUNK, p->bytes);
        g_free(lent->values);
    }
    g_array_set_size(loans, 0);

    for (buffer *b = p->buffers; b <= p->buffers + BUFFERS; b++) {
        if (b->queue != p->queue)
            continue;
        b->queue = -1;
        if (b->last && pick(p, 16) == 0)
            assert_status(status_of(b->last), CL_COMPLETE);
    }
}

static void need(program *p, const buffer *b)
{
    if (b->queue >= 0 && b->queue != p->queue)
        p->waits[p->wait_count++] = b->last;
}

static void used(const program *p, buffer *b)
{
    b->queue = p->queue;
    if (!p->event)
        return;
    assert_cl(clRetainEvent(p->event));
    g_clear_pointer(&b->last, clReleaseEvent);
    b->last = p->event;
    if (b->watch) {
        assert_cl(clRetainEvent(p->event));
        g_ptr_array_add(b->watch->uses, p->event);
    }
}

static cl_int *lend(const program *p, contents expected)
{
    loan lent = {g_malloc0(p->bytes), expected};
    g_array_append_val(p->loans[p->queue], lent);
    return lent.values;
}

/* ---- Lifetimes ---- */

static void CL_CALLBACK check_destruction(G_GNUC_UNUSED cl_mem mem, void *data)
{
    g_autofree watch *ended = data;
    g_autoptr(GPtrArray) uses = ended->uses;
    for (guint i = 0; i < uses->len; i++) {
        if (status_of(uses->pdata[i]) != CL_COMPLETE)
            g_error("seed %u: an object went before one of its commands", current_seed);
        assert_cl(clReleaseEvent(uses->pdata[i]));
    }
    if (ended->host)
        g_free(memset(ended->host, JUNK, ended->bytes));
    g_atomic_int_inc(ended->destroyed);
}

/* An object in a pooled block or in host memory. Some are sub-buffers of a released parent. */
static buffer create(program *p, gboolean may_use_host)
{
    void *host = may_use_host && pick(p, 6) == 0 ? g_malloc0(p->bytes) : NULL;
    cl_mem_flags flags = host ? CL_MEM_USE_HOST_PTR : pick(p, 2) ? CL_MEM_ALLOC_HOST_PTR : 0;
    buffer made = {.mem = clCreateBuffer(p->cl->context, flags, p->bytes, host, NULL), .queue = -1};
    if (host || pick(p, 4) == 0) {
        watch added = {g_ptr_array_new(), host, p->bytes, &p->destroyed};
        made.watch = g_memdup2(&added, sizeof added);
        assert_cl(clSetMemObjectDestructorCallback(made.mem, check_destruction, made.watch));
        p->watched++;
    }
    if (pick(p, 8) == 0) {
        g_auto(cl_mem) parent = made.mem;
        made.mem = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                     &(cl_buffer_region){0, p->bytes}, NULL);
    }
    g_assert_nonnull(made.mem);
    return made;
}

/* Lets go of an object, and often has the host write into whichever block is free after that. */
static void release(const program *p, buffer *b)
{
    static const cl_int zeros[MOST_COUNT];
    assert_cl(clReleaseMemObject(b->mem));
    g_clear_pointer(&b->last, clReleaseEvent);
    if (pick(p, 2))
        assert_cl(clReleaseMemObject(test_cl_buffer(p->cl, p->bytes, zeros)));
}

/* ---- Commands on a buffer that need() has been called for ---- */

static void launch_or_copy(program *p, buffer *b)
{
    buffer *source = &p->buffers[pick(p, BUFFERS)];
    need(p, source);
    b->model = source->model;
    if (source != b && pick(p, 4) == 0) {
        assert_cl(clEnqueueCopyBuffer(QUEUE(p), source->mem, b->mem, 0, 0, p->bytes, ORDER(p)));
    } else {
        test_cl_set_args(p->kernel, ARG(source->mem), ARG(b->mem));
        assert_cl(clEnqueueNDRangeKernel(QUEUE(p), p->kernel, 1, NULL, &(size_t){p->count}, NULL,
                                         ORDER(p)));
        b->model.head++;
        b->model.tail++;
    }
    used(p, source);
}

static void fill(program *p, buffer *b)
{
    cl_int value = pick(p, 1000);
    b->model = (contents){value, value};
    assert_cl(clEnqueueFillBuffer(QUEUE(p), b->mem, &value, sizeof value, 0, p->bytes, ORDER(p)));
    used(p, b);
}

static void replace(program *p, buffer *b)
{
    release(p, b);
    *b = create(p, TRUE);
    p->wait_count = 0;
    fill(p, b);
}

static void migrate(program *p, buffer *b)
{
    assert_cl(clEnqueueMigrateMemObjects(QUEUE(p), 1, &b->mem, 0, ORDER(p)));
}

/* On a queue of its own, so that the others' commands stay pending. */
static cl_int *map_staging(const program *p, const buffer *staging)
{
    cl_int *values = clEnqueueMapBuffer(p->cl->queue, staging->mem, CL_TRUE, CL_MAP_WRITE, 0,
                                        p->bytes, 0, NULL, NULL, NULL);
    g_assert_nonnull(values);
    return values;
}

static void unmap(program *p, buffer *b, void *values)
{
    p->wait_count = 0;
    assert_cl(clEnqueueUnmapMemObject(QUEUE(p), b->mem, values, ORDER(p)));
    used(p, b);
}

static void write_through_mapping(program *p, buffer *b)
{
    gboolean unmaps = pick(p, 4) != 0;
    buffer staging = create(p, unmaps);
    cl_int *values = map_staging(p, &staging);
    b->model = (contents){pick(p, 1000), pick(p, 1000)};
    paint(values, p->count, b->model);
    assert_cl(clEnqueueWriteBuffer(QUEUE(p), b->mem, CL_FALSE, 0, p->bytes, values, ORDER(p)));
    used(p, b);
    used(p, &staging);
    if (unmaps)
        unmap(p, &staging, values);
    release(p, &staging);
}

/* Leaves the buffer as it was, by way of a staging object. */
static void read_through_mapping(program *p, buffer *b)
{
    buffer staging = create(p, TRUE);
    cl_int *values = map_staging(p, &staging);
    contents saved = b->model;
    assert_cl(clEnqueueReadBuffer(QUEUE(p), b->mem, CL_FALSE, 0, p->bytes, values, ORDER(p)));
    used(p, b);
    unmap(p, &staging, values);
    if (pick(p, 2)) {
        fill(p, b);
        assert_cl(clEnqueueCopyBuffer(QUEUE(p), staging.mem, b->mem, 0, 0, p->bytes, ORDER(p)));
        used(p, &staging);
        b->model = saved;
    }
    release(p, &staging);
}

/* A read into the ring, or a write from it, through either of its addresses. */
static void use_ring(program *p, buffer *b)
{
    buffer *ring = &p->buffers[BUFFERS];
    void *view = p->ring->views[pick(p, 2)];
    need(p, ring);
    if (pick(p, 2)) {
        assert_cl(clEnqueueReadBuffer(QUEUE(p), b->mem, CL_FALSE, 0, p->bytes, view, ORDER(p)));
        ring->model = b->model;
    } else {
        assert_cl(clEnqueueWriteBuffer(QUEUE(p), b->mem, CL_FALSE, 0, p->bytes, view, ORDER(p)));
        b->model = ring->model;
    }
    used(p, ring);
}

static void start_write(program *p, buffer *b)
{
    b->model = (contents){pick(p, 1000), pick(p, 1000)};
    cl_int *values = lend(p, b->model);
    paint(values, p->count, b->model);
    assert_cl(clEnqueueWriteBuffer(QUEUE(p), b->mem, CL_FALSE, 0, p->bytes, values, ORDER(p)));
}

static void start_read(program *p, buffer *b)
{
    assert_cl(
        clEnqueueReadBuffer(QUEUE(p), b->mem, CL_FALSE, 0, p->bytes, lend(p, b->model), ORDER(p)));
}

static void hold(program *p, G_GNUC_UNUSED buffer *b)
{
    if (!p->gate)
        p->gate = new_user_event(p->cl);
    p->waits[p->wait_count++] = p->gate;
    assert_cl(clEnqueueMarkerWithWaitList(QUEUE(p), ORDER(p)));
}

static void write_head(program *p, buffer *b)
{
    cl_int values[HEAD];
    b->model.head = pick(p, 1000);
    paint(values, HEAD, b->model);
    assert_cl(clEnqueueWriteBuffer(QUEUE(p), b->mem, CL_TRUE, 0, sizeof values, values, ORDER(p)));
}

static void read_head(program *p, buffer *b)
{
    cl_int values[HEAD];
    assert_cl(clEnqueueReadBuffer(QUEUE(p), b->mem, CL_TRUE, 0, sizeof values, values, ORDER(p)));
    verify(values, HEAD, b->model);
}

static void map(program *p, buffer *b)
{
    cl_int *values = clEnqueueMapBuffer(QUEUE(p), b->mem, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                        p->bytes, ORDER(p), NULL);
    verify(values, p->count, b->model);
    b->model = (contents){pick(p, 1000), pick(p, 1000)};
    paint(values, p->count, b->model);
    synchronised(p);
    unmap(p, b, values);
}

static void finish(program *p, G_GNUC_UNUSED buffer *b)
{
    assert_cl(clEnqueueBarrierWithWaitList(QUEUE(p), ORDER(p)));
    assert_cl(!p->event || pick(p, 2) ? clFinish(QUEUE(p)) : clWaitForEvents(1, &p->event));
}

typedef struct {
    void (*enqueue)(program *p, buffer *b);
    int weight;
    enum {
        BLOCKS = 1 << 0,
        SYNCHRONISES = 1 << 1,  /* as its last step */
        SPARES_BUFFER = 1 << 2, /* its last command may not be one on the buffer */
    } traits;
} operation;

static const operation operations[] = {
    {launch_or_copy, 24, 0},
    {replace, 6, 0},
    {migrate, 2, 0},
    {start_write, 2, 0},
    {start_read, 3, 0},
    {write_through_mapping, 3, SPARES_BUFFER},
    {read_through_mapping, 2, SPARES_BUFFER},
    {use_ring, 4, 0},
    {hold, 1, SPARES_BUFFER},
    {write_head, 3, BLOCKS | SYNCHRONISES},
    {read_head, 1, BLOCKS | SYNCHRONISES},
    {map, 1, BLOCKS},
    {finish, 1, BLOCKS | SYNCHRONISES | SPARES_BUFFER},
};

static const operation *pick_operation(const program *p)
{
    int total = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
        total += operations[i].weight;
    const operation *chosen = operations;
    for (int rest = pick(p, total); rest >= chosen->weight; chosen++)
        rest -= chosen->weight;
    return chosen;
}

static void perform(program *p, const operation *what, buffer *b)
{
    p->wait_count = 0;
    need(p, b);
    if (what->traits & BLOCKS)
        open_gate(p);
    what->enqueue(p, b);

    /* Later commands follow such an event, but the object may go before it. */
    watch *watched = b->watch;
    if (what->traits & SPARES_BUFFER)
        b->watch = NULL;
    used(p, b);
    b->watch = watched;
    if (what->traits & SYNCHRONISES)
        synchronised(p);
}

/* Without events, another queue can only take over once the host has waited for this one. */
static gboolean may_change_queue(const program *p)
{
    for (const buffer *b = p->buffers; !p->asks_for_events && b <= p->buffers + BUFFERS; b++) {
        if (b->queue >= 0)
            return FALSE;
    }
    return TRUE;
}

static void begin_program(program *p)
{
    for (int i = 0; i < QUEUES; i++) {
        p->queues[i] = new_queue(p->cl, i == 0 ? CL_QUEUE_PROFILING_ENABLE : 0);
        p->loans[i] = g_array_new(FALSE, FALSE, sizeof(loan));
    }
    memset(p->ring->views[0], 0, p->bytes);
    p->buffers[BUFFERS].queue = -1;
    for (buffer *b = p->buffers; b < p->buffers + BUFFERS; b++) {
        *b = create(p, TRUE);
        fill(p, b);
    }
}

static void end_program(program *p)
{
    for (buffer *b = p->buffers; b < p->buffers + BUFFERS; b++) {
        if (pick(p, 2))
            perform(p, &(operation){.enqueue = map, .traits = BLOCKS}, b);
        else
            perform(p, &(operation){.enqueue = start_read}, b);
        release(p, b);
    }
    open_gate(p);
    for (p->queue = 0; p->queue < QUEUES; p->queue++) {
        assert_cl(clFinish(QUEUE(p)));
        synchronised(p);
        assert_cl(clReleaseCommandQueue(QUEUE(p)));
        g_array_unref(p->loans[p->queue]);
    }
    verify(p->ring->views[1], p->count, p->buffers[BUFFERS].model);
    g_clear_pointer(&p->buffers[BUFFERS].last, clReleaseEvent);
    g_clear_pointer(&p->event, clReleaseEvent);
    await_count(&p->destroyed, p->watched);
}

static void run_program(test_cl *cl, cl_kernel kernel, test_ring *ring, guint32 seed)
{
    enum { LONG_ONE_IN = 250 };
    g_autoptr(GRand) random = g_rand_new_with_seed(current_seed = seed);
    program p = {.cl = cl, .random = random, .kernel = kernel, .ring = ring};
    gboolean is_long = seed % LONG_ONE_IN == 0;
    p.count = is_long || pick(&p, 8) == 0 ? MOST_COUNT : (size_t)HEAD << pick(&p, 6);
    p.bytes = p.count * sizeof(cl_int);
    p.asks_for_events = is_long || pick(&p, 4) != 0;

    begin_program(&p);
    for (size_t left = is_long ? sized(1500, 250) : (size_t)pick(&p, 60); left > 0; left--) {
        if (may_change_queue(&p) && pick(&p, p.asks_for_events ? 6 : 2) == 0)
            p.queue = pick(&p, QUEUES);
        const operation *what = pick_operation(&p);
        perform(&p, what, &p.buffers[pick(&p, BUFFERS)]);
    }
    end_program(&p);
}

static const struct {
    const char *name;
    const char *settings[4];
} setups[] = {
    {"stream", {"STREAMOCL_MODE=stream"}},
    {"normal", {"STREAMOCL_MODE=normal"}},
    {"lazy", {"STREAMOCL_MODE=lazy"}},
    {"small-tiles",
     {"STREAMOCL_MODE=stream", "STREAMOCL_TILE_SIZE=4096", "STREAMOCL_CPU_WORKERS=5"}},
};

static void test_matches_the_model(const void *index)
{
    guint32 setup = GPOINTER_TO_UINT(index);
    guint32 programs = g_getenv("TEST_MANY_SEEDS") ? 100000 : sized(1000, 40);
    guint32 share = programs / G_N_ELEMENTS(setups);
    if (!in_child_with(setups[setup].settings)) {
        g_test_message("%u programs match", share);
        return;
    }
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_autoptr(test_ring) ring = test_ring_new(MOST_COUNT * sizeof(cl_int));
    for (guint32 i = 0; i < share; i++)
        run_program(cl, kernel, ring, (setup * 100000) + i);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    if (g_test_slow())
        g_setenv("TEST_MANY_SEEDS", "1", TRUE);
    for (guint s = 0; s < G_N_ELEMENTS(setups); s++) {
        g_autofree char *path = g_strconcat("/random/matches-the-model/", setups[s].name, NULL);
        g_test_add_data_func(path, GUINT_TO_POINTER(s), test_matches_the_model);
    }
    return g_test_run();
}
