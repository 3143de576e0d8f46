/* The serial model of a script.
 *
 * Here even a buffer without contents starts with random words, and a word that still has that
 * value counts as undefined. If a command may read one, the buffer gets those words as its contents
 * after all. So no result depends on an undefined word, and composers need not track them. */
#include "scheduler/script.h"

#include <string.h>

static cl_uint *model_of(place where)
{
    return where.in->model + where.offset;
}

gboolean is_defined(place where, int word, cl_uint value)
{
    return where.in->root->storage != STORAGE_EMPTY ||
           value != where.in->initial[where.offset + word];
}

static void define(place read)
{
    for (int word = 0; word < read.words && read.in->root->storage == STORAGE_EMPTY; word++) {
        if (!is_defined(read, word, model_of(read)[word]))
            read.in->root->storage = STORAGE_COPIED;
    }
}

static void launch(const step *next)
{
    define(next->a);
    if (next->kernel->traits & READS_B)
        define(next->b);
    if (next->kernel->traits & READS_OUT)
        define(next->out);
    pattern_args args = {
        next->out.in->model, next->a.in->model, next->b.in->model, next->out.offset,
        next->a.offset,      next->w,           next->h,           next->k};
    pattern_run(next->kernel, &args, &next->range);
}

static void model_step(script *self, step *next)
{
    switch (next->kind) {
    case STEP_LAUNCH:
        launch(next);
        break;
    case STEP_WRITE:
    case STEP_WRITE_MAPPED:
    case STEP_WRITE_HOST:
        memcpy(model_of(next->out), next->data, bytes(next->out.words));
        break;
    case STEP_FILL:
        for (int word = 0; word < next->out.words; word++)
            model_of(next->out)[word] = (cl_uint)next->k;
        break;
    case STEP_COPY:
    case STEP_RELAY:
        define(next->a);
        memcpy(model_of(next->out), model_of(next->a), bytes(next->out.words));
        break;
    case STEP_COPY_RECTANGLE:
        for (int y = 0; y < next->h; y++) {
            place row = {next->a.in, next->a.offset + (y * next->k), next->w};
            define(row);
            memcpy(model_of(next->out) + ((ptrdiff_t)y * next->k), model_of(row), bytes(next->w));
        }
        break;
    case STEP_READ:
    case STEP_MAP:
    case STEP_INSPECT:
        next->expected = script_copy_words(self, model_of(next->a), next->a.words);
        break;
    default:
        break;
    }
}

void script_model(script *self)
{
    for (guint s = 0; s < self->steps->len; s++)
        model_step(self, script_step(self, s));
}
