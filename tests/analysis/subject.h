/* A kernel under analysis, with one launch of it. Any failure fails the test. */
#pragma once

#include "analysis/analysis.h"
#include "compiler/compiler.h"

typedef struct {
    socl_kernel_ir *ir;
    const socl_kernel_info *info;
    socl_relations *relations;
    streamocl_range range;
    char *arguments;
    socl_footprint footprint;
} subject;

/* The text of a file in a folder of tests/analysis. */
char *subject_read(const char *folder, const char *name);
socl_module *subject_build(const char *source, const char *options);
/* The same, for a target with 32-bit pointers. */
socl_module *subject_build_narrow(const char *source);
/* NULL if the binary is refused. */
socl_module *subject_load(const void *binary, size_t size);

subject *subject_new(socl_module *module, const char *kernel);
void subject_free(subject *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(subject, subject_free)

void subject_set_range(subject *self, const uint64_t global[3], const uint64_t local[3]);
/* Stores the low bytes of `value` in the argument of that name. */
void subject_set_integer(subject *self, const char *name, int64_t value);

/* Sets the range and some arguments from text such as "64x48 8x8 pitch=70 scale=0.5 size=64,48".
 * A list fills a vector or a structure of ints, and an image is "width,height,depth,pixel size". */
void subject_parse_launch(subject *self, const char *text);

/* Updates `footprint`. */
void subject_specialise(subject *self);
/* A line for each region, which starts with `prefix` and the argument's name. */
char *subject_describe(const subject *self, const char *prefix);
