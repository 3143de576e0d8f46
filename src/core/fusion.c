#include "core/fusion.h"

#include "core/background.h"
#include "core/kernel_call.h"
#include "util/log.h"
#include "util/settings.h"

#include <string.h>

enum {
    MOST_RECIPES = 512,
    RECIPE_BYTES = 64 << 10, /* what each counts for in the cache */
    /* A device that queues its jobs without fences is so much slower than the compiler. */
    QUEUED_SLOWDOWN = 1024,
    SCRATCH_SHARE = 8, /* a stencil may take 1 / this of the device's memory */
};

typedef enum { UNSEEN, EARNING, COMPILING, COMPILED, IMPOSSIBLE } progress;

/* What is known of one recipe, with its kernels. */
typedef struct {
    GMutex lock;
    progress state;
    uint64_t bytes; /* that its members have touched by themselves */
    socl_device_kernel *kernel;
} chain;

typedef struct scratch scratch;

typedef struct {
    socl_device *device;
    socl_plan_cache *chains;
    GMutex scratch_lock;
    scratch *scratch; /* the newest, while it has users */
    uint64_t earning_bytes;
    /* Code is compiled when it has been earned, and waited for. What runs then depends on no timing
     * and no cache. */
    gboolean waits;
    gboolean is_eager; /* the host has nothing else to do, so even a new chain is compiled */
} fuser;

/* All batches of a device with fences can share one, since each runs as a whole. */
struct scratch {
    fuser *owner;
    socl_block *block;
    unsigned users;
};

/* All that a compilation needs, since the members may be gone by then. */
typedef struct {
    socl_device *device;
    chain *chain;
    gboolean may_compile;
    socl_recipe recipe;
    socl_device_kernel *kernels[SOCL_MAX_MEMBERS];
    streamocl_range range;
    socl_launch_traits traits;
} order;

/* One allocation holds this, and then the argument block. */
typedef struct {
    socl_kernel_call call;
    socl_binding bindings[];
} fused_call;

static const socl_kernel_call *call_of(const socl_fusion *fusion, uint32_t member)
{
    return (const socl_kernel_call *)fusion->members[member].node->kernel;
}

static void clear_chain(void *data)
{
    chain *known = data;
    g_clear_pointer(&known->kernel, socl_device_kernel_unref);
    g_mutex_clear(&known->lock);
}

static void chain_unref(void *known)
{
    g_atomic_rc_box_release_full(known, clear_chain);
}

/* ---- Recipes ---- */

/* The bits of a float that is not tiny or zero make a larger number. */
static gboolean read_small_integer(const socl_kernel_call *call, uint32_t index, int32_t *value)
{
    enum { LIMIT = 1 << 23 };
    const socl_arg_info *arg = &call->device_kernel->info->args[index];
    int64_t wide = 0;
    if (arg->kind != SOCL_ARG_VALUE || (arg->size != sizeof *value && arg->size != sizeof wide))
        return FALSE;
    memcpy(value, call->arguments + arg->offset, sizeof *value);
    memcpy(&wide, call->arguments + arg->offset, arg->size);
    return (arg->size == sizeof *value || wide == *value) && *value > -LIMIT && *value < LIMIT;
}

/* Those that are the same in all steps of its kernel are taken to be sizes. */
static void find_constants(const socl_fusion *fusion, const socl_kernel_call *call,
                           const socl_recipe *recipe, socl_recipe_member *member)
{
    uint32_t first = 0;
    while (call_of(fusion, first)->device_kernel != call->device_kernel)
        first++;
    if (member != &recipe->members[first]) {
        member->constant_args = recipe->members[first].constant_args;
        memcpy(member->constants, recipe->members[first].constants, sizeof member->constants);
        return;
    }
    uint32_t count = 0;
    for (uint32_t a = 0;
         a < MIN(call->device_kernel->info->arg_count, 32) && count < SOCL_MAX_MEMBER_CONSTANTS;
         a++) {
        int32_t value = 0, others = 0;
        gboolean is_constant = read_small_integer(call, a, &value);
        for (uint32_t m = 0; is_constant && m < fusion->recipe.member_count; m++)
            is_constant = call_of(fusion, m)->device_kernel != call->device_kernel ||
                          (read_small_integer(call_of(fusion, m), a, &others) && others == value);
        if (is_constant) {
            member->constant_args |= 1U << a;
            member->constants[count++] = value;
        }
    }
}

static void complete_recipe(const socl_fusion *fusion, socl_recipe *recipe)
{
    *recipe = fusion->recipe;
    for (uint32_t m = 0; m < recipe->member_count; m++) {
        socl_recipe_member *member = &recipe->members[m];
        if (member->kind != SOCL_MEMBER_LAUNCH)
            continue;
        const socl_kernel_call *call = call_of(fusion, m);
        member->single_trip = call->traits.single_trip != FALSE;
        for (uint32_t d = 0; d < 3 && call->device_kernel->traits->uses_groups; d++)
            member->local_size[d] = (uint16_t)call->range.local_size[d];
        if (recipe->stencil.grid_count != 0)
            find_constants(fusion, call, recipe, member);
    }
}

static chain *find_chain(const fuser *self, const socl_fusion *fusion, const socl_recipe *recipe)
{
    GString *text = g_string_new_len((const char *)recipe,
                                     (gssize)(offsetof(socl_recipe, members) +
                                              (recipe->member_count * sizeof(socl_recipe_member))));
    for (uint32_t m = 0; m < recipe->member_count; m++)
        if (call_of(fusion, m))
            g_string_append_len(text, (const char *)call_of(fusion, m)->device_kernel->digest,
                                SOCL_DIGEST_BYTES);
    while (text->len % sizeof(uint64_t) != 0)
        g_string_append_c(text, 0);
    g_autoptr(GBytes) key = g_string_free_to_bytes(text);
    chain *known = socl_plan_cache_find(self->chains, key);
    if (!known) {
        known = g_atomic_rc_box_new0(chain);
        socl_plan_cache_add(self->chains, key, known, RECIPE_BYTES);
    }
    return known;
}

/* The bindings that the fused kernel's first arguments have. Returns how many there are. */
static uint32_t list_bindings(const socl_fusion *fusion, socl_binding *bindings)
{
    uint32_t count = 0;
    for (uint32_t b = 0; b < fusion->recipe.buffer_count; b++)
        if (socl_buffer_is_in_memory(&fusion->recipe.buffers[b]))
            bindings[count++] = fusion->bindings[b];
    return count;
}

static socl_launch_traits survey(const fuser *self, const socl_fusion *fusion)
{
    socl_binding bindings[SOCL_MAX_FUSED_BUFFERS];
    socl_launch_traits traits = socl_survey_bindings(bindings, list_bindings(fusion, bindings));
    traits.hot = self->earning_bytes != 0;
    return traits;
}

/* ---- Compiling ---- */

static socl_device_kernel *make_kernel(const order *job, GError **error)
{
    const socl_kernel_ir *irs[SOCL_MAX_MEMBERS];
    for (uint32_t m = 0; m < job->recipe.member_count; m++)
        irs[m] = job->kernels[m] ? job->kernels[m]->ir : NULL;
    socl_kernel_ir *ir =
        socl_fuse(&job->device->target, &job->recipe, irs, job->may_compile, error);
    if (!ir)
        return NULL;
    socl_device_kernel *kernel = socl_device_kernel_adopt(job->device, ir);
    g_autofree void *zeros = g_malloc0(kernel->info->argument_bytes);
    socl_variant variant = socl_device_kernel_choose(kernel, &job->range, zeros, &job->traits);
    if (!socl_device_kernel_compile(kernel, &variant, error))
        g_clear_pointer(&kernel, socl_device_kernel_unref);
    return kernel;
}

static void order_free(order *job)
{
    for (uint32_t m = 0; m < job->recipe.member_count; m++)
        g_clear_pointer(&job->kernels[m], socl_device_kernel_unref);
    chain_unref(job->chain);
    g_free(job);
}

static void compile(void *data)
{
    order *job = data;
    g_autoptr(GError) error = NULL;
    socl_device_kernel *kernel = make_kernel(job, &error);
    if (error)
        socl_log(SOCL_LOG_INFO, "%u commands are not fused: %s", job->recipe.member_count,
                 error->message);
    g_mutex_lock(&job->chain->lock);
    job->chain->kernel = kernel;
    job->chain->state = kernel ? COMPILED : error ? IMPOSSIBLE : EARNING;
    g_mutex_unlock(&job->chain->lock);
    order_free(job);
}

static order *order_new(const fuser *self, const socl_fusion *fusion, const socl_recipe *recipe,
                        chain *known, gboolean may_compile)
{
    order *job = g_new(order, 1);
    *job = (order){self->device, g_atomic_rc_box_acquire(known), may_compile,
                   *recipe,      .range = fusion->range,         .traits = survey(self, fusion)};
    for (uint32_t m = 0; m < recipe->member_count; m++)
        if (call_of(fusion, m))
            job->kernels[m] = socl_device_kernel_ref(call_of(fusion, m)->device_kernel);
    return job;
}

/* A chain that is seen for the first time may never come again, so it is only looked for in the
 * disk cache. */
static void earn(const fuser *self, const socl_fusion *fusion, const socl_recipe *recipe,
                 chain *known)
{
    g_mutex_lock(&known->lock);
    known->bytes += fusion->bytes;
    gboolean has_earned = known->state <= EARNING && known->bytes >= self->earning_bytes;
    gboolean is_new = known->state == UNSEEN && !self->waits && !(self->is_eager && has_earned);
    gboolean is_due = is_new || has_earned;
    known->state = is_due ? COMPILING : known->state;
    g_mutex_unlock(&known->lock);
    if (!is_due)
        return;

    order *job = order_new(self, fusion, recipe, known, !is_new);
    if (self->waits) {
        compile(job);
    } else if (!socl_run_in_background(compile, job)) {
        g_mutex_lock(&known->lock);
        known->state = EARNING;
        g_mutex_unlock(&known->lock);
        order_free(job);
    }
}

/* ---- Launching ---- */

static void copy_argument(const socl_fusion *fusion, socl_argument_source source, char *slot,
                          size_t size)
{
    if (source.kind == SOCL_FROM_LAYOUT) {
        memcpy(slot, (const char *)&fusion->layouts[source.index] + source.offset, size);
    } else if (source.kind == SOCL_FROM_RANGE) {
        memcpy(slot, (const char *)fusion->members[source.index].range + source.offset, size);
    } else if (call_of(fusion, source.index)) {
        memcpy(slot, call_of(fusion, source.index)->arguments + source.offset, size);
    } else {
        const socl_transfer_work *fill = fusion->members[source.index].node->transfer;
        for (size_t done = 0; done < size; done += fill->pattern_size)
            memcpy(slot + done, fill->source, fill->pattern_size);
    }
}

static socl_kernel_call *bind_arguments(const socl_fusion *fusion, socl_device_kernel *kernel)
{
    const socl_kernel_info *info = kernel->info;
    size_t head = sizeof(fused_call) + (fusion->recipe.buffer_count * sizeof(socl_binding));
    fused_call *self = g_malloc0(head + STREAMOCL_ALIGNMENT + info->argument_bytes);
    socl_kernel_call *call = &self->call;
    char *arguments = (char *)self + (socl_align((uintptr_t)self + head) - (uintptr_t)self);
    socl_kernel_call_init(call, kernel, &fusion->range, arguments, self->bindings);
    const socl_argument_source *sources = socl_fused_sources(kernel->ir);
    for (uint32_t a = 0; a < info->arg_count; a++)
        copy_argument(fusion, sources[a], arguments + info->args[a].offset, info->args[a].size);

    call->work.binding_count = list_bindings(fusion, self->bindings);
    for (uint32_t b = 0; b < call->work.binding_count; b++) {
        self->bindings[b].arg = b;
        self->bindings[b].offset = info->args[b].offset;
        self->bindings[b].mode = socl_relations_mode(kernel->relations, b);
    }
    const socl_kernel_call *last = call_of(fusion, fusion->recipe.member_count - 1U);
    call->local_start = last ? last->local_start : 0;
    call->local_bytes = last ? last->local_bytes : 0;
    return call;
}

static gboolean steps_by_rows(const socl_fusion *fusion, const socl_device_kernel *kernel)
{
    uint32_t count;
    const socl_row_step *steps = socl_fused_row_steps(kernel->ir, &count);
    for (uint32_t s = 0; s < count; s++) {
        const socl_row_step *step = &steps[s];
        int32_t value = 1;
        if (step->offset != 0)
            memcpy(&value, call_of(fusion, step->member)->arguments + step->offset, sizeof value);
        if ((int64_t)value * step->factor != fusion->layouts[step->buffer].pitch[0])
            return FALSE;
    }
    return TRUE;
}

static void free_launch(socl_kernel_work *work)
{
    socl_kernel_call_clear((socl_kernel_call *)work);
    g_free(work);
}

static const socl_loaded_code *find_code(const fuser *self, const socl_kernel_call *call)
{
    socl_device_kernel *kernel = call->device_kernel;
    socl_variant variant =
        socl_device_kernel_choose(kernel, &call->range, call->arguments, &call->traits);
    return self->waits ? socl_device_kernel_compile(kernel, &variant, NULL)
                       : socl_device_kernel_nearest_code(kernel, &variant);
}

static socl_code_state fuse(void *data, const socl_fusion *fusion, gboolean wanted,
                            socl_kernel_work **work, socl_cost **cost)
{
    const fuser *self = data;
    socl_recipe recipe;
    complete_recipe(fusion, &recipe);
    chain *known = find_chain(self, fusion, &recipe);
    if (wanted || self->earning_bytes == 0)
        earn(self, fusion, &recipe, known);
    g_mutex_lock(&known->lock);
    progress state = known->state;
    g_mutex_unlock(&known->lock);
    if (state == COMPILED && !steps_by_rows(fusion, known->kernel))
        state = IMPOSSIBLE;
    socl_kernel_call *call =
        state == COMPILED && work ? bind_arguments(fusion, known->kernel) : NULL;
    chain_unref(known);
    if (state == COMPILED && !work)
        return SOCL_CODE_READY;
    if (!call)
        return state == IMPOSSIBLE ? SOCL_CODE_IMPOSSIBLE : SOCL_CODE_MISSING;

    call->traits = survey(self, fusion);
    const socl_loaded_code *loaded = find_code(self, call);
    if (!loaded || !socl_kernel_call_set_up(call, loaded, NULL)) {
        free_launch(&call->work);
        return SOCL_CODE_MISSING;
    }
    *work = &call->work;
    *cost = &call->device_kernel->cost;
    return SOCL_CODE_READY;
}

/* ---- Scratch memory ---- */

static void *take_scratch(void *data, size_t size, socl_binding *memory)
{
    fuser *self = data;
    if (size > self->device->info.memory_bytes / SCRATCH_SHARE)
        return NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->scratch_lock);
    if (!self->scratch || self->scratch->block->memory.size < size) {
        socl_block *block = socl_pool_take(self->device->pool, size, SOCL_BLOCK_AT_ONCE, NULL);
        if (!block)
            return NULL;
        self->scratch = g_memdup2(&(scratch){self, .block = block}, sizeof(scratch));
    }
    const streamocl_memory *all = &self->scratch->block->memory;
    *memory = (socl_binding){
        .address = (uintptr_t)all->host, .size = size, .device_address = all->address};
    self->scratch->users++;
    return self->scratch;
}

static void free_scratch(void *handle)
{
    scratch *used = handle;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&used->owner->scratch_lock);
    if (--used->users > 0)
        return;
    if (used->owner->scratch == used)
        used->owner->scratch = NULL;
    socl_block_free(used->block);
    g_free(used);
}

void socl_offer_fusion(socl_device *device)
{
    const socl_settings *settings = socl_settings_get();
    if (!settings->fuse || settings->check)
        return;
    gboolean queues = device->driver->run == NULL && device->driver->fence == NULL;
    fuser *self = g_new(fuser, 1);
    *self = (fuser){
        .device = device,
        .chains = socl_plan_cache_new((size_t)MOST_RECIPES * RECIPE_BYTES, chain_unref),
        .earning_bytes = settings->fuse_after / (queues ? QUEUED_SLOWDOWN : 1),
        .waits = queues || settings->fuse_after == 0,
        .is_eager = device->driver->fence != NULL,
    };
    gboolean fuses_stencils =
        socl_device_is_discrete(device) && device->info.max_group_size >= SOCL_STENCIL_GROUP;
    socl_scheduler_allow_rewriting(
        device->scheduler, &(socl_rewriter){.fuse = fuse,
                                            .free_launch = free_launch,
                                            .take_scratch = fuses_stencils ? take_scratch : NULL,
                                            .free_scratch = free_scratch,
                                            .local_bytes = (int64_t)device->info.local_memory_bytes,
                                            .data = self});
}
