#include "compiler/spirv/rewrite.h"

#include "compiler/spirv/grammar.h"
#include "compiler/spirv/rewriter.h"

#include <string.h>

/* ---- Writing ---- */

static void keep_if(rewriter *r, const uint32_t *at, gboolean condition)
{
    if (condition)
        keep_as(r, at, socl_opcode(at));
}

/* The id makes the name unique. */
static void import_as(rewriter *r, uint32_t id, const char *name)
{
    uint32_t operands[20] = {id, DecorationLinkageAttributes};
    const int length = g_snprintf((char *)&operands[2], 64, "%s.%u", name, id);
    const size_t end = 2 + ((size_t)length / 4) + 1;
    operands[end] = LinkageTypeImport;
    emit(r, PREAMBLE, OpDecorate, operands, end + 1);
}

/* ---- Memory operands ---- */

typedef struct {
    uint32_t mask;
    uint32_t alignment; /* 0 if none is given */
    uint32_t end;       /* the index of the next word */
} memory_operand;

static memory_operand read_memory_operand(const uint32_t *at, uint32_t index)
{
    const uint32_t plain = MemoryAccessVolatile | MemoryAccessAligned | MemoryAccessNontemporal;
    const uint32_t mask = socl_word(at, index++);
    const uint32_t alignment = mask & MemoryAccessAligned ? socl_word(at, index++) : 0;
    return (memory_operand){mask & plain, alignment,
                            index + (uint32_t)__builtin_popcount(mask & ~plain)};
}

/* DPC++'s alias scopes follow the alignment. */
static void rewrite_access(rewriter *r, const uint32_t *at, uint32_t fixed)
{
    const memory_operand access = read_memory_operand(at, fixed + 1);
    uint32_t operands[5];
    memcpy(operands, at + 1, fixed * sizeof *at);
    operands[fixed] = access.mask;
    operands[fixed + 1] = access.alignment;
    emit(r, r->current, socl_opcode(at), operands,
         fixed + (access.mask != 0) + ((access.mask & MemoryAccessAligned) != 0));
}

static uint32_t copy_literal(const uint32_t *at)
{
    const memory_operand to = read_memory_operand(at, socl_opcode(at) == OpCopyMemory ? 3 : 4);
    const memory_operand from = to.end < socl_word_count(at) ? read_memory_operand(at, to.end) : to;
    return MIN(to.alignment, from.alignment) << 1 | ((to.mask | from.mask) & MemoryAccessVolatile);
}

/* ---- Stand-ins ---- */

static gboolean is_pointer(const rewriter *r, uint32_t type)
{
    return socl_opcode(socl_words_definition(r->module, type)) == OpTypePointer;
}

/* Translator 15 lacks these, mistakes some of their types, or insists on constant operands. */
static gboolean needs_stand_in(const rewriter *r, const uint32_t *at)
{
    static const uint32_t ranges[][2] = {
        {OpCopyMemory, OpCopyMemorySized},
        {OpCompositeConstruct, OpCompositeConstruct},
        {OpSMod, OpSMod},
        {OpIAddCarry, OpSMulExtended},
        {OpBitFieldInsert, OpBitCount},
        {OpControlBarrier, OpAtomicXor},
        {OpGroupAll, OpGroupSMax},
        {OpAtomicFlagTestAndSet, OpSizeOf},
        {OpGroupNonUniformElect, OpGroupNonUniformLogicalXor},
        {OpCopyLogical, OpPtrDiff},
        {OpGroupNonUniformRotateKHR, OpGroupNonUniformRotateKHR},
        {OpSDot, OpSUDotAccSat},
        {OpAtomicFMinEXT, OpAtomicFMaxEXT},
        {OpAtomicFAddEXT, OpAtomicFAddEXT},
        {OpGroupIMulKHR, OpGroupLogicalXorKHR},
    };
    const uint32_t opcode = socl_opcode(at);
    for (size_t i = 0; i < G_N_ELEMENTS(ranges); i++)
        if (opcode >= ranges[i][0] && opcode <= ranges[i][1])
            return TRUE;
    if (opcode >= OpShiftRightLogical && opcode <= OpShiftLeftLogical)
        return socl_words_type_of(r->module, at[4]) != at[1];
    return opcode == OpBitcast &&
           is_pointer(r, at[1]) != is_pointer(r, socl_words_type_of(r->module, at[3]));
}

/* `type` holds room for an id, the result's type, and those of the parameters. */
static uint32_t declare_function(rewriter *r, GArray *type, const char *name)
{
    uint32_t *words = (uint32_t *)(void *)type->data;
    words[0] = r->next_id++;
    emit(r, GLOBALS, OpTypeFunction, words, type->len);
    const uint32_t function = r->next_id++;
    import_as(r, function, name);
    EMIT(r, IMPORTS, OpFunction, words[1], function, 0, words[0]);
    for (guint i = 2; i < type->len; i++)
        EMIT(r, IMPORTS, OpFunctionParameter, words[i], r->next_id++);
    emit(r, IMPORTS, OpFunctionEnd, NULL, 0);
    return function;
}

static void call_stand_in(rewriter *r, const uint32_t *at)
{
    const uint32_t opcode = socl_opcode(at);
    const char *kind = socl_spirv_operands(opcode);
    const gboolean has_result = *kind == 't';
    const uint32_t result_type = has_result ? at[1] : r->void_type;
    g_autoptr(GArray) type = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) call = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    const uint32_t type_start[] = {0, result_type};
    const uint32_t call_start[] = {result_type, has_result ? at[2] : r->next_id++, 0};
    g_array_append_vals(type, type_start, G_N_ELEMENTS(type_start));
    g_array_append_vals(call, call_start, G_N_ELEMENTS(call_start));

    uint32_t literal = opcode == OpCopyMemory || opcode == OpCopyMemorySized ? copy_literal(at) : 0;
    for (uint32_t i = 1; i < socl_word_count(at) && *kind != '+'; i++, kind += *kind != '*') {
        if (*kind == 'l')
            literal = at[i];
        if (*kind != 'i' && *kind != '*')
            continue;
        const uint32_t operand_type = socl_words_type_of(r->module, at[i]);
        g_array_append_val(type, operand_type);
        g_array_append_val(call, at[i]);
    }
    if (opcode == OpCopyMemory || opcode == OpSizeOf || opcode == OpPtrDiff) {
        const uint32_t *pointer =
            socl_words_definition(r->module, g_array_index(type, uint32_t, 2));
        const uint32_t undefined[] = {socl_word(pointer, 3), r->next_id++};
        emit(r, GLOBALS, OpUndef, undefined, 2);
        g_array_append_val(type, undefined[0]);
        g_array_append_val(call, undefined[1]);
    }

    g_autofree char *name = g_strdup_printf(SOCL_INSTRUCTION_PREFIX "%u.%u", opcode, literal);
    g_array_index(call, uint32_t, 2) = declare_function(r, type, name);
    emit(r, r->current, OpFunctionCall, (const uint32_t *)(void *)call->data, call->len);
}

/* ---- Declarations ---- */

static void rewrite_decoration(rewriter *r, const uint32_t *at)
{
    switch (at[2]) {
    case DecorationBuiltIn: {
        g_autofree char *name = g_strdup_printf(SOCL_VARIABLE_PREFIX "%u", socl_word(at, 3));
        import_as(r, at[1], name);
        break;
    }
    case DecorationFuncParamAttr:
        keep_if(r, at, socl_word(at, 3) < FunctionParameterAttributeNoReadWrite);
        break;
    case DecorationLinkageAttributes:
        keep_if(r, at, !r->is_built_in[at[1]]);
        break;
    case DecorationCPacked:
    case DecorationRestrict:
    case DecorationVolatile:
    case DecorationConstant:
    case DecorationSaturatedConversion:
    case DecorationFPRoundingMode:
    case DecorationFPFastMathMode:
    case DecorationAlignment:
    case DecorationNoSignedWrap:
    case DecorationNoUnsignedWrap:
        keep_as(r, at, OpDecorate);
        break;
    default:
        break;
    }
}

static void rewrite_execution_mode(rewriter *r, const uint32_t *at)
{
    const uint32_t mode = at[2];
    if (socl_opcode(at) == OpExecutionMode) {
        keep_if(r, at,
                mode == ExecutionModeLocalSize || mode == ExecutionModeLocalSizeHint ||
                    mode == ExecutionModeVecTypeHint || mode == ExecutionModeSubgroupSize);
    } else if (mode == ExecutionModeLocalSizeId || mode == ExecutionModeLocalSizeHintId) {
        uint32_t operands[5] = {at[1], mode == ExecutionModeLocalSizeId
                                           ? ExecutionModeLocalSize
                                           : ExecutionModeLocalSizeHint};
        for (uint32_t i = 2; i < 5; i++)
            operands[i] = (uint32_t)r->constants[socl_word(at, i + 1)].bits;
        emit(r, PREAMBLE, OpExecutionMode, operands, 5);
    }
}

static void rewrite_constant(rewriter *r, const uint32_t *at)
{
    const uint32_t opcode = socl_opcode(at);
    const uint32_t *type = socl_words_definition(r->module, at[1]);
    const socl_scalar value = r->constants[at[2]];
    const uint32_t operands[] = {at[1], at[2], (uint32_t)value.bits, (uint32_t)(value.bits >> 32)};

    if (socl_opcode(type) == OpTypeBool && value.width != 0)
        emit(r, r->current, value.bits ? OpConstantTrue : OpConstantFalse, operands, 2);
    else if (value.width != 0)
        emit(r, r->current, OpConstant, operands, value.width > 32 ? 4 : 3);
    else if (opcode == OpSpecConstant || opcode == OpSpecConstantComposite)
        keep_as(r, at, opcode == OpSpecConstant ? OpConstant : OpConstantComposite);
    else
        keep_as(r, at, opcode);
}

/* ---- The module ---- */

static gboolean is_debug_set(const uint32_t *import)
{
    if (socl_opcode(import) != OpExtInstImport)
        return FALSE;
    const char *name = (const char *)&import[2];
    return g_str_has_prefix(name, "NonSemantic.") || strstr(name, "DebugInfo") ||
           g_str_equal(name, "SPIRV.debug");
}

static gboolean is_dropped(const rewriter *r, const uint32_t *at)
{
    switch (socl_opcode(at)) {
    case OpCapability:
        return at[1] >= CapabilityGroupNonUniform;
    case OpExtInstImport:
        return is_debug_set(at);
    case OpExtInst:
        return is_debug_set(socl_words_definition(r->module, at[3]));
    case OpName: { /* the translator would take it for a symbol, such as a kernel's or a builtin's
                    */
        const uint32_t named = socl_opcode(socl_words_definition(r->module, at[1]));
        return named == OpFunction || named == OpVariable;
    }
    case OpNop:
    case OpSourceContinued:
    case OpSource:
    case OpSourceExtension:
    case OpMemberName:
    case OpLine:
    case OpNoLine:
    case OpModuleProcessed:
    case OpExtension:
    case OpMemberDecorate:
    case OpDecorateId:
    case OpDecorateString:
    case OpMemberDecorateString:
    case OpLifetimeStart:
    case OpLifetimeStop:
    case OpAssumeTrueKHR:
    case OpLoopControlINTEL:
    case OpAliasDomainDeclINTEL:
    case OpAliasScopeDeclINTEL:
    case OpAliasScopeListDeclINTEL:
        return TRUE;
    default:
        return FALSE;
    }
}

static void rewrite_instruction(rewriter *r, const uint32_t *at)
{
    const uint32_t opcode = socl_opcode(at);
    if (opcode == OpFunction)
        r->current = FUNCTIONS;
    else if (r->current == PREAMBLE && opcode >= OpTypeVoid && opcode <= OpTypeForwardPointer)
        r->current = GLOBALS;
    else if (opcode == OpLabel)
        r->block = at[1];

    if (needs_stand_in(r, at))
        call_stand_in(r, at);
    else if (opcode >= OpConstantTrue && opcode <= OpSpecConstantOp)
        rewrite_constant(r, at);
    else if (opcode == OpDecorate)
        rewrite_decoration(r, at);
    else if (opcode == OpExecutionMode || opcode == OpExecutionModeId)
        rewrite_execution_mode(r, at);
    else if (opcode == OpLoad || opcode == OpStore)
        rewrite_access(r, at, opcode == OpLoad ? 3 : 2);
    else if (opcode == OpFunction) /* every call is inlined, whatever its control says */
        EMIT(r, r->current, opcode, at[1], at[2], 0, at[4]);
    else if (opcode == OpLoopMerge)
        EMIT(r, r->current, opcode, at[1], at[2],
             at[3] & (LoopControlUnroll | LoopControlDontUnroll));
    else if (opcode == OpExpectKHR)
        EMIT(r, r->current, OpCopyObject, at[1], at[2], at[3]);
    else if (!socl_legalise(r, at))
        keep_if(r, at, !is_dropped(r, at));
}

static uint8_t *find_built_ins(const socl_words *module)
{
    uint8_t *is_built_in = g_new0(uint8_t, module->bound);
    SOCL_FOR_EACH_INSTRUCTION (at, module)
        if (socl_opcode(at) == OpDecorate && at[2] == DecorationBuiltIn)
            is_built_in[at[1]] = TRUE;
    return is_built_in;
}

GBytes *socl_spirv_rewrite(const socl_words *module)
{
    g_autofree socl_scalar *constants = socl_fold_constants(module);
    g_autofree uint8_t *is_built_in = find_built_ins(module);
    g_autoptr(GHashTable) edges = socl_count_edges(module);
    rewriter r = {.module = module,
                  .constants = constants,
                  .is_built_in = is_built_in,
                  .edges = edges,
                  .next_id = module->bound};
    for (int i = 0; i < SECTION_COUNT; i++)
        r.sections[i] = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    GArray *all = g_array_append_vals(r.sections[PREAMBLE], module->words, SOCL_SPIRV_HEADER_WORDS);
    /* The translator does not mind a second one of these. */
    r.void_type = r.next_id++;
    EMIT(&r, GLOBALS, OpTypeVoid, r.void_type);
    r.index_type = r.next_id++;
    EMIT(&r, GLOBALS, OpTypeInt, r.index_type, 32, 0);

    SOCL_FOR_EACH_INSTRUCTION (at, module)
        rewrite_instruction(&r, at);

    for (int i = PREAMBLE + 1; i < SECTION_COUNT; i++) {
        g_array_append_vals(all, r.sections[i]->data, r.sections[i]->len);
        g_array_unref(r.sections[i]);
    }
    g_array_index(all, uint32_t, SOCL_SPIRV_BOUND_AT) = r.next_id;
    const size_t size = all->len * sizeof(uint32_t);
    return g_bytes_new_take(g_array_free(all, FALSE), size);
}
