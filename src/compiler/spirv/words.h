/* A SPIR-V module as its words. The host reads these too, so nothing here trusts them. */
#pragma once

#include "compiler/spirv/numbers.h"

#include <glib.h>
#include <stdint.h>

G_BEGIN_DECLS

enum { SOCL_SPIRV_MAGIC = 0x07230203, SOCL_SPIRV_BOUND_AT = 3, SOCL_SPIRV_HEADER_WORDS = 5 };

typedef struct {
    uint32_t *words; /* in the host's byte order */
    size_t count;
    uint32_t bound;        /* every id is less */
    uint32_t *definitions; /* for each id, where its instruction starts, or 0 */
    uint32_t pointer_bits;
    /* It declares a capability that no device has, so instructions may be unknown and unchecked. */
    gboolean is_foreign;
} socl_words;

/* Copies a module, and checks its header, the order of its functions and blocks, and each
 * instruction's length and ids. Types are left to the translator. Fails with SOCL_ERROR_BINARY. */
socl_words *socl_words_read(const void *bytes, size_t size, GError **error);
void socl_words_free(socl_words *module);

/* An instruction is a pointer to its first word. */
static inline uint32_t socl_opcode(const uint32_t *instruction)
{
    return instruction[0] & 0xffff;
}

static inline uint32_t socl_word_count(const uint32_t *instruction)
{
    return instruction[0] >> 16;
}

/* 0 past the instruction's end. */
static inline uint32_t socl_word(const uint32_t *instruction, uint32_t index)
{
    return index < socl_word_count(instruction) ? instruction[index] : 0;
}

#define SOCL_FOR_EACH_INSTRUCTION(at, module)                                                      \
    for (uint32_t *(at) = (module)->words + SOCL_SPIRV_HEADER_WORDS;                               \
         (at) < (module)->words + (module)->count; (at) += socl_word_count(at))

/* An OpNop if there is none. */
const uint32_t *socl_words_definition(const socl_words *module, uint32_t id);
/* The id of a value's type, or 0. */
uint32_t socl_words_type_of(const socl_words *module, uint32_t id);

/* See socl_spirv_constant_size() and socl_spirv_specialise(). The second changes the default. */
size_t socl_words_constant_size(const socl_words *module, uint32_t id);
void socl_words_specialise(socl_words *module, uint32_t id, const void *value);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(socl_words, socl_words_free)

G_END_DECLS
