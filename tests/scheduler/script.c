#include "scheduler/script.h"

script *script_new(void)
{
    script *self = g_new(script, 1);
    self->steps = g_array_new(FALSE, FALSE, sizeof(step));
    self->views = g_ptr_array_new_with_free_func(g_free);
    self->owned = g_ptr_array_new_with_free_func(g_free);
    return self;
}

void script_free(script *self)
{
    g_array_unref(self->steps);
    g_ptr_array_unref(self->views);
    g_ptr_array_unref(self->owned);
    g_free(self);
}

cl_uint *script_copy_words(script *self, const cl_uint *words, int count)
{
    cl_uint *copy = words ? g_memdup2(words, bytes(count)) : g_malloc0(bytes(count));
    g_ptr_array_add(self->owned, copy);
    return copy;
}

cl_uint *script_random_words(script *self, int count, GRand *random)
{
    cl_uint *words = script_copy_words(self, NULL, count);
    for (int i = 0; i < count; i++)
        words[i] = g_rand_int(random);
    return words;
}

void script_add(script *self, step next)
{
    g_array_append_val(self->steps, next);
}

static view *add_view(script *self, int words)
{
    view *added = g_new(view, 1);
    *added = (view){.number = self->views->len, .root = added, .words = words};
    g_ptr_array_add(self->views, added);
    script_add(self, (step){STEP_CREATE, .a = whole(added)});
    return added;
}

view *script_add_buffer(script *self, int words, storage kind, GRand *random)
{
    view *added = add_view(self, words);
    added->storage = kind;
    added->initial = script_random_words(self, words, random);
    added->model = script_copy_words(self, added->initial, words);
    return added;
}

view *script_add_sub_buffer(script *self, view *root, int origin, int words)
{
    view *added = add_view(self, words);
    added->root = root;
    added->origin = origin;
    added->initial = root->initial + origin;
    added->model = root->model + origin;
    return added;
}

static int start_in_root(place where)
{
    return where.in->origin + where.offset;
}

gboolean overlap(place a, place b)
{
    return a.in->root == b.in->root && start_in_root(a) < start_in_root(b) + b.words &&
           start_in_root(b) < start_in_root(a) + a.words;
}

gboolean races(const pattern *which, place out, place in)
{
    return overlap(out, in) &&
           !((which->traits & IN_PLACE) && start_in_root(out) == start_in_root(in));
}

static void print_place(const char *role, place where)
{
    if (where.in)
        g_printerr(" %sm%u[%d..%d)", role, where.in->number, where.offset,
                   where.offset + where.words);
}

static void print_sizes(const char *name, const size_t *sizes)
{
    if (sizes[0] || sizes[1] || sizes[2])
        g_printerr(" %s=%zu,%zu,%zu", name, sizes[0], sizes[1], sizes[2]);
}

static void print_creation(const view *of)
{
    static const char *const storages[] = {"without contents", "with contents", "on host memory"};
    if (of->root == of)
        g_printerr(" %s", storages[of->storage]);
    else
        g_printerr(" at word %d of m%u", of->origin, of->root->number);
}

void script_print(const script *self)
{
    static const char *const kinds[] = {
        [STEP_WRITE] = "write",
        [STEP_FILL] = "fill",
        [STEP_COPY] = "copy",
        [STEP_COPY_RECTANGLE] = "copy rectangle",
        [STEP_READ] = "read",
        [STEP_MAP] = "map",
        [STEP_INSPECT] = "inspect",
        [STEP_CREATE] = "create",
        [STEP_RELEASE] = "release",
        [STEP_FINISH] = "finish",
        [STEP_GATE] = "gate",
        [STEP_RELAY] = "relay",
        [STEP_WRITE_MAPPED] = "write mapped",
        [STEP_WRITE_HOST] = "write host",
    };
    for (guint s = 0; s < self->steps->len; s++) {
        const step *next = script_step(self, s);
        g_printerr("%3u %-15s", s, next->kernel ? next->kernel->name : kinds[next->kind]);
        print_place("out=", next->out);
        print_place(next->out.in ? "a=" : "", next->a);
        if (next->kernel && (next->kernel->traits & (READS_B | WRITES_B)))
            print_place("b=", next->b);
        if (next->w)
            g_printerr(" w=%d h=%d k=%d", next->w, next->h, next->k);
        print_sizes("global", next->range.global);
        print_sizes("local", next->range.local);
        print_sizes("offset", next->range.offset);
        if (next->program)
            g_printerr(" program=%d", next->program);
        if (next->kind == STEP_CREATE)
            print_creation(next->a.in);
        g_printerr("%s\n", next->blocking ? " blocking" : "");
    }
}
