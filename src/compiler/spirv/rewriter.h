/* What rewrite.c and legalise.c share. */
#pragma once

#include "compiler/spirv/fold.h"

/* Each is appended to, and they are joined in this order. */
typedef enum { PREAMBLE, GLOBALS, IMPORTS, FUNCTIONS, SECTION_COUNT } section;

typedef struct {
    const socl_words *module;
    socl_scalar *constants;
    uint8_t *is_built_in; /* for each id */
    uint32_t next_id;
    uint32_t void_type;
    uint32_t index_type; /* of 32 bits */
    GHashTable *edges;   /* see socl_count_edges() */
    GArray *sections[SECTION_COUNT];
    section current; /* that of the instruction at hand */
    uint32_t block;  /* likewise */
} rewriter;

static inline void emit(rewriter *r, section where, uint32_t opcode, const uint32_t *operands,
                        size_t count)
{
    const uint32_t first = (uint32_t)(count + 1) << 16 | opcode;
    g_array_append_val(r->sections[where], first);
    g_array_append_vals(r->sections[where], operands, (guint)count);
}

#define EMIT(r, where, opcode, ...)                                                                \
    emit(r, where, opcode, (const uint32_t[]){__VA_ARGS__},                                        \
         G_N_ELEMENTS(((const uint32_t[]){__VA_ARGS__})))

static inline void keep_as(rewriter *r, const uint32_t *at, uint32_t opcode)
{
    emit(r, r->current, opcode, at + 1, socl_word_count(at) - 1);
}

/* How many edges lead from one block to another, where a terminator has several. */
GHashTable *socl_count_edges(const socl_words *module);

/* Emits the instruction in a form that translator 15 takes. FALSE if it is not of a kind that needs
 * this. */
gboolean socl_legalise(rewriter *r, const uint32_t *at);
