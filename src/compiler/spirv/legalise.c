/* SPIR-V allows operands that LLVM does not, and translator 15 passes them on as they are.
 *
 *     %x = OpCompositeExtract %int %s 2 1   ->   %v = OpCompositeExtract %int4 %s 2
 *                                                %x = OpCompositeExtract %int %v 1
 */
#include "compiler/spirv/rewriter.h"

#include <string.h>

static const uint32_t *type_of(const rewriter *r, uint32_t id)
{
    return socl_words_definition(r->module, socl_words_type_of(r->module, id));
}

static uint32_t *copy_operands(const uint32_t *at)
{
    return g_memdup2(at + 1, (socl_word_count(at) - 1) * sizeof *at);
}

/* ---- Shuffles ---- */

enum { MOST_COMPONENTS = 16 };

/* 0 unless the value is a vector. */
static uint32_t length_of(const rewriter *r, uint32_t id)
{
    const uint32_t *type = type_of(r, id);
    return socl_opcode(type) == OpTypeVector && type[3] <= MOST_COMPONENTS ? type[3] : 0;
}

/* The operands must have one length, so the shorter is first padded. */
static void legalise_shuffle(rewriter *r, const uint32_t *at)
{
    enum { FIRST = 2, COMPONENTS = 4 }; /* among the operands */
    const uint32_t count = socl_word_count(at) - 1;
    const uint32_t lengths[] = {length_of(r, at[3]), length_of(r, at[4])};
    if (lengths[0] == lengths[1] || count > COMPONENTS + MOST_COMPONENTS) {
        keep_as(r, at, OpVectorShuffle);
        return;
    }
    uint32_t shuffle[COMPONENTS + MOST_COMPONENTS];
    memcpy(shuffle, at + 1, count * sizeof *at);
    const int shorter = lengths[1] < lengths[0];
    uint32_t padding[COMPONENTS + MOST_COMPONENTS] = {
        socl_words_type_of(r->module, shuffle[FIRST + !shorter]), r->next_id++,
        shuffle[FIRST + shorter], shuffle[FIRST + shorter]};
    for (uint32_t i = 0; i < lengths[shorter]; i++)
        padding[COMPONENTS + i] = i;
    emit(r, r->current, OpVectorShuffle, padding, COMPONENTS + lengths[!shorter]);

    shuffle[FIRST + shorter] = padding[1];
    for (uint32_t i = COMPONENTS; i < count; i++)
        if (shuffle[i] >= lengths[0] && shuffle[i] != UINT32_MAX) /* which is undefined */
            shuffle[i] += lengths[!shorter] - lengths[0];
    emit(r, r->current, OpVectorShuffle, shuffle, count);
}

/* ---- Members ---- */

/* The type of the vector that the last of several indices selects from, or else 0. */
static uint32_t inner_vector(const rewriter *r, const uint32_t *at, uint32_t composite)
{
    const uint32_t last = socl_word_count(at) - 1;
    const uint32_t *type = type_of(r, at[composite]);
    for (uint32_t i = composite + 1; i < last; i++)
        type = socl_words_definition(
            r->module, socl_word(type, socl_opcode(type) == OpTypeStruct ? 2 + at[i] : 2));
    return last > composite + 1 && socl_opcode(type) == OpTypeVector ? type[1] : 0;
}

/* One instruction cannot go through a structure or an array and on into a vector. */
static void legalise_member(rewriter *r, const uint32_t *at)
{
    const uint32_t opcode = socl_opcode(at);
    const uint32_t composite = opcode == OpCompositeExtract ? 3 : 4;
    const uint32_t last = socl_word_count(at) - 1;
    const uint32_t type = inner_vector(r, at, composite);
    if (!type) {
        keep_as(r, at, opcode);
        return;
    }
    const uint32_t vector = r->next_id++;
    g_autofree uint32_t *extraction = copy_operands(at);
    extraction[composite - 3] = type;
    extraction[composite - 2] = vector;
    emit(r, r->current, OpCompositeExtract, extraction + composite - 3, last + 2 - composite);
    if (opcode == OpCompositeExtract) {
        EMIT(r, r->current, opcode, at[1], at[2], vector, at[last]);
        return;
    }
    g_autofree uint32_t *insertion = copy_operands(at);
    insertion[2] = r->next_id++;
    EMIT(r, r->current, opcode, type, insertion[2], at[3], vector, at[last]);
    emit(r, r->current, opcode, insertion, last - 1);
}

/* An index into a structure must have 32 bits. Any constant index that fits gets them. */
static void legalise_indices(rewriter *r, const uint32_t *at, uint32_t first)
{
    g_autofree uint32_t *operands = copy_operands(at);
    for (uint32_t i = first; i < socl_word_count(at); i++) {
        const socl_scalar index = r->constants[at[i]];
        if (index.width == 0 || index.width == 32 || index.bits >> (MIN(index.width, 32) - 1))
            continue;
        operands[i - 1] = r->next_id++;
        EMIT(r, GLOBALS, OpConstant, r->index_type, operands[i - 1], (uint32_t)index.bits);
    }
    emit(r, r->current, socl_opcode(at), operands, socl_word_count(at) - 1);
}

/* ---- Variables and pointers ---- */

/* With an initialiser, a function's variable would become one that all calls share. */
static void legalise_variable(rewriter *r, const uint32_t *at)
{
    if (r->current != FUNCTIONS || socl_word_count(at) != 5) {
        keep_as(r, at, OpVariable);
        return;
    }
    EMIT(r, FUNCTIONS, OpVariable, at[1], at[2], at[3]);
    EMIT(r, FUNCTIONS, OpStore, at[2], at[4]);
}

/* A pointer to void becomes one to bytes. */
static void legalise_pointer(rewriter *r, const uint32_t *at)
{
    uint32_t pointee = at[3];
    if (socl_opcode(socl_words_definition(r->module, pointee)) == OpTypeVoid) {
        pointee = r->next_id++;
        EMIT(r, r->current, OpTypeInt, pointee, 8, 0);
    }
    EMIT(r, r->current, OpTypePointer, at[1], at[2], pointee);
}

/* ---- Phis ---- */

static gint64 edge(uint32_t from, uint32_t to)
{
    return (gint64)((uint64_t)from << 32 | to);
}

/* GLib's hash of 64 bits would confuse the many edges between blocks with neighbouring ids. */
static guint hash_edge(const void *key)
{
    const uint64_t bits = *(const uint64_t *)key;
    return (guint)((bits >> 32) * 65599) + (guint)bits;
}

static void count_edge(GHashTable *edges, gint64 key)
{
    const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(edges, &key));
    g_hash_table_insert(edges, g_memdup2(&key, sizeof key), GUINT_TO_POINTER(count + 1));
}

GHashTable *socl_count_edges(const socl_words *module)
{
    GHashTable *edges = g_hash_table_new_full(hash_edge, g_int64_equal, g_free, NULL);
    uint32_t block = 0;
    SOCL_FOR_EACH_INSTRUCTION (at, module) {
        if (socl_opcode(at) == OpLabel) {
            block = at[1];
        } else if (socl_opcode(at) == OpBranchConditional) {
            count_edge(edges, edge(block, at[2]));
            count_edge(edges, edge(block, at[3]));
        } else if (socl_opcode(at) == OpSwitch) {
            const uint32_t *type = socl_words_definition(module, socl_words_type_of(module, at[1]));
            for (uint32_t i = 2; i < socl_word_count(at); i += socl_word(type, 2) > 32 ? 3 : 2)
                count_edge(edges, edge(block, at[i]));
        }
    }
    return edges;
}

/* A phi needs a value for each edge, and not for each parent. Older writers already repeat them. */
static void legalise_phi(rewriter *r, const uint32_t *at)
{
    g_autoptr(GArray) operands = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GHashTable) parents = g_hash_table_new(NULL, NULL);
    g_array_append_vals(operands, at + 1, 2);
    for (uint32_t i = 3; i + 1 < socl_word_count(at); i += 2) {
        if (!g_hash_table_add(parents, GUINT_TO_POINTER(at[i + 1])))
            continue;
        const gint64 key = edge(at[i + 1], r->block);
        const guint count = MAX(GPOINTER_TO_UINT(g_hash_table_lookup(r->edges, &key)), 1);
        for (guint n = 0; n < count && operands->len + 2 < UINT16_MAX; n++)
            g_array_append_vals(operands, at + i, 2);
    }
    emit(r, r->current, OpPhi, (const uint32_t *)(void *)operands->data, operands->len);
}

gboolean socl_legalise(rewriter *r, const uint32_t *at)
{
    switch (socl_opcode(at)) {
    case OpVectorShuffle:
        legalise_shuffle(r, at);
        return TRUE;
    case OpCompositeExtract:
    case OpCompositeInsert:
        legalise_member(r, at);
        return TRUE;
    case OpAccessChain:
    case OpInBoundsAccessChain:
        legalise_indices(r, at, 4);
        return TRUE;
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain:
        legalise_indices(r, at, 5);
        return TRUE;
    case OpVariable:
        legalise_variable(r, at);
        return TRUE;
    case OpTypePointer:
        legalise_pointer(r, at);
        return TRUE;
    case OpPhi:
        legalise_phi(r, at);
        return TRUE;
    default:
        return FALSE;
    }
}
