/* Plays scripts through OpenCL, and compares what the host sees with the model. */
#include "scheduler/sharing.h"

typedef struct {
    const test_cl *cl;
    cl_command_queue unmaps; /* a queue of their own, in which they hold nothing else back */
    cl_program programs[PROGRAMS];
    GHashTable *kernels[PROGRAMS]; /* by name, created when first needed */
    gboolean shares;
    cl_event enqueued; /* user events of the current script */
    cl_event compared;
    test_ring *ring;
} player;

static void release_kernel(void *kernel)
{
    assert_cl(clReleaseKernel(kernel));
}

static cl_kernel kernel_named(player *self, int build, const char *name)
{
    if (!self->programs[build]) {
        g_autofree char *options =
            g_strdup_printf("-DPROGRAM=%d%s", build, self->shares ? " -DSHARED -cl-std=CL3.0" : "");
        self->programs[build] = test_cl_build(self->cl, "scheduler/commands.cl", options);
        self->kernels[build] =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release_kernel);
    }
    if (!g_hash_table_contains(self->kernels[build], name))
        g_hash_table_insert(self->kernels[build], g_strdup(name),
                            test_cl_kernel(self->programs[build], name));
    return g_hash_table_lookup(self->kernels[build], name);
}

static cl_kernel kernel_of(player *self, const step *launch)
{
    g_autofree char *name =
        g_strconcat(launch->kernel->name, self->shares ? passing_of(launch) : "", NULL);
    return kernel_named(self, launch->program, name);
}

static void create(const player *self, script *played, view *made)
{
    cl_int status = CL_SUCCESS;
    size_t size = bytes(made->words);
    if (made->root != made) {
        cl_buffer_region region = {bytes(made->origin), size};
        made->memory = clCreateSubBuffer(made->root->memory, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                         &region, &status);
    } else if (made->storage == STORAGE_COPIED) {
        made->memory = test_cl_buffer(self->cl, size, made->initial);
    } else {
        if (made->storage == STORAGE_HOST)
            made->host = script_copy_words(played, made->initial, made->words);
        made->memory = clCreateBuffer(self->cl->context, made->host ? CL_MEM_USE_HOST_PTR : 0, size,
                                      made->host, &status);
    }
    assert_cl(status);
}

/* A mapping stays valid without a handle for as long as its unmapping is pending. */
static void release(const player *self, view *gone)
{
    if (gone->mapping)
        assert_cl(clEnqueueUnmapMemObject(self->unmaps, gone->memory, gone->mapping, 1,
                                          &self->compared, NULL));
    assert_cl(clReleaseMemObject(g_steal_pointer(&gone->memory)));
}

static void launch(player *self, const step *next)
{
    cl_kernel kernel = kernel_of(self, next);
    if (self->shares) {
        launch_shared(self->cl, kernel, kernel_named(self, next->program, "choose"), next);
        return;
    }
    test_cl_set_args(kernel, ARG(next->out.in->memory), ARG(next->a.in->memory),
                     ARG(next->b.in->memory), ARG(next->out.offset), ARG(next->a.offset),
                     ARG(next->w), ARG(next->h), ARG(next->k));
    test_cl_launch(self->cl, kernel, next->range);
}

static const cl_uint *read_place(const player *self, script *played, place from, gboolean blocking)
{
    cl_uint *words = script_copy_words(played, NULL, from.words);
    assert_cl(clEnqueueReadBuffer(self->cl->queue, from.in->memory, blocking, bytes(from.offset),
                                  bytes(from.words), words, 0, NULL, NULL));
    /* A blocking read must be complete now, and not just in the end. */
    return blocking ? script_copy_words(played, words, from.words) : words;
}

static const cl_uint *map_place(const player *self, place from, gboolean blocking)
{
    cl_int status = CL_SUCCESS;
    from.in->mapping =
        clEnqueueMapBuffer(self->cl->queue, from.in->memory, blocking, CL_MAP_READ,
                           bytes(from.offset), bytes(from.words), 0, NULL, NULL, &status);
    assert_cl(status);
    return from.in->mapping;
}

static void write_mapped(const player *self, place to, const cl_uint *data)
{
    cl_int status = CL_SUCCESS;
    void *mapping = clEnqueueMapBuffer(self->cl->queue, to.in->memory, CL_TRUE, CL_MAP_WRITE,
                                       bytes(to.offset), bytes(to.words), 0, NULL, NULL, &status);
    assert_cl(status);
    memcpy(mapping, data, bytes(to.words));
    assert_cl(clEnqueueUnmapMemObject(self->cl->queue, to.in->memory, mapping, 0, NULL, NULL));
}

/* A device with memory of its own only brings the host's up to date for a mapping. */
static const cl_uint *inspect_place(const player *self, place from)
{
    cl_device_type type = 0;
    assert_cl(clGetDeviceInfo(self->cl->device, CL_DEVICE_TYPE, sizeof type, &type, NULL));
    if (!(type & CL_DEVICE_TYPE_CPU)) {
        map_place(self, from, FALSE);
        assert_cl(clEnqueueUnmapMemObject(self->cl->queue, from.in->memory,
                                          g_steal_pointer(&from.in->mapping), 0, NULL, NULL));
    }
    return from.in->root->host + from.in->origin + from.offset;
}

static void play_step(player *self, script *played, step *next)
{
    cl_command_queue queue = self->cl->queue;
    place to = next->out;
    place from = next->a;
    if (self->shares && play_shared_step(self->cl, played, next, self->ring))
        return;
    switch (next->kind) {
    case STEP_LAUNCH:
        launch(self, next);
        break;
    case STEP_WRITE:
        assert_cl(clEnqueueWriteBuffer(queue, to.in->memory, next->blocking, bytes(to.offset),
                                       bytes(to.words), next->data, 0, NULL, NULL));
        break;
    case STEP_WRITE_MAPPED:
        write_mapped(self, to, next->data);
        break;
    case STEP_WRITE_HOST:
        assert_cl(clFinish(queue));
        memcpy(to.in->root->host + to.in->origin + to.offset, next->data, bytes(to.words));
        break;
    case STEP_FILL:
        assert_cl(clEnqueueFillBuffer(queue, to.in->memory, &next->k, WORD, bytes(to.offset),
                                      bytes(to.words), 0, NULL, NULL));
        break;
    case STEP_COPY:
        assert_cl(clEnqueueCopyBuffer(queue, from.in->memory, to.in->memory, bytes(from.offset),
                                      bytes(to.offset), bytes(to.words), 0, NULL, NULL));
        break;
    case STEP_RELAY:
        assert_cl(clEnqueueReadBuffer(queue, from.in->memory, CL_FALSE, bytes(from.offset),
                                      bytes(to.words), self->ring->views[0], 0, NULL, NULL));
        assert_cl(clEnqueueWriteBuffer(queue, to.in->memory, CL_FALSE, bytes(to.offset),
                                       bytes(to.words), self->ring->views[1], 0, NULL, NULL));
        break;
    case STEP_COPY_RECTANGLE:
        assert_cl(clEnqueueCopyBufferRect(
            queue, from.in->memory, to.in->memory, (size_t[]){bytes(from.offset), 0, 0},
            (size_t[]){bytes(to.offset), 0, 0}, (size_t[]){bytes(next->w), (size_t)next->h, 1},
            bytes(next->k), 0, bytes(next->k), 0, 0, NULL, NULL));
        break;
    case STEP_READ:
        next->actual = read_place(self, played, from, next->blocking);
        break;
    case STEP_MAP:
        next->actual = map_place(self, from, next->blocking);
        break;
    case STEP_INSPECT:
        next->actual = inspect_place(self, from);
        break;
    case STEP_CREATE:
        create(self, played, from.in);
        break;
    case STEP_RELEASE:
        release(self, from.in);
        break;
    case STEP_FINISH:
        assert_cl(clFinish(queue));
        break;
    case STEP_GATE:
        assert_cl(clEnqueueBarrierWithWaitList(queue, 1, &self->enqueued, NULL));
        break;
    }
}

static gboolean matches_model(const script *played, int seed)
{
    for (guint s = 0; s < played->steps->len; s++) {
        const step *shown = script_step(played, s);
        for (int word = 0; shown->expected && word < shown->a.words; word++) {
            cl_uint expected = shown->expected[word];
            if (shown->actual[word] != expected && is_defined(shown->a, word, expected)) {
                g_printerr("seed %d: step %u shows %#x in m%u[%d], and the model has %#x\n", seed,
                           s, shown->actual[word], shown->a.in->number, shown->a.offset + word,
                           expected);
                return FALSE;
            }
        }
    }
    return TRUE;
}

static gboolean play(player *self, script *played, int seed)
{
    /* Building in the middle would be a pause, in which the commands so far are issued. */
    for (guint s = 0; s < played->steps->len; s++) {
        if (script_step(played, s)->kind == STEP_LAUNCH)
            kernel_of(self, script_step(played, s));
    }
    self->enqueued = clCreateUserEvent(self->cl->context, NULL);
    self->compared = clCreateUserEvent(self->cl->context, NULL);
    for (guint s = 0; s < played->steps->len; s++)
        play_step(self, played, script_step(played, s));
    assert_cl(clSetUserEventStatus(self->enqueued, CL_COMPLETE));
    assert_cl(clFinish(self->cl->queue));

    gboolean matches = matches_model(played, seed);
    assert_cl(clSetUserEventStatus(self->compared, CL_COMPLETE));
    for (guint v = 0; v < played->views->len; v++) {
        view *left = played->views->pdata[v];
        if (left->memory)
            release(self, left);
        if (left->shared)
            free_shared(self->cl, left);
    }
    assert_cl(clFinish(self->unmaps));
    assert_cl(clReleaseEvent(self->enqueued));
    assert_cl(clReleaseEvent(self->compared));
    return matches;
}

int first_failing_script(script_composer *compose, const void *data, int first, int count)
{
    const char *only_seed = g_getenv("TEST_SEED");
    if (only_seed) {
        first = (int)g_ascii_strtoll(only_seed, NULL, 10);
        count = 1;
    }
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_command_queue) unmaps = clCreateCommandQueue(cl->context, cl->device, 0, NULL);
    g_autoptr(test_ring) ring = test_ring_new(RELAY_BYTES);
    player self = {
        .cl = cl, .unmaps = unmaps, .shares = g_getenv("TEST_SHARED") != NULL, .ring = ring};

    int failing = -1;
    for (int seed = first; seed < first + count && failing < 0; seed++) {
        g_autoptr(script) played = script_new();
        compose(played, seed, data);
        script_model(played);
        if (only_seed)
            script_print(played);
        if (!play(&self, played, seed))
            failing = seed;
    }

    for (int p = 0; p < PROGRAMS; p++) {
        g_clear_pointer(&self.kernels[p], g_hash_table_unref);
        g_clear_pointer(&self.programs[p], clReleaseProgram);
    }
    return failing;
}
