#include "compiler/spirv/words.h"

#include "compiler/spirv.h"
#include "compiler/spirv/capabilities.h"
#include "compiler/spirv/grammar.h"
#include "util/error.h"

#include <string.h>

#define MOST_BYTES ((size_t)256 << 20)
#define MOST_IDS ((1U << 22) - 1) /* SPIR-V's own limit */

static gboolean refuse(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
static gboolean refuse(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(SOCL_ERROR, SOCL_ERROR_BINARY, format, arguments));
    va_end(arguments);
    return FALSE;
}

const uint32_t *socl_words_definition(const socl_words *module, uint32_t id)
{
    static const uint32_t nothing = 1 << 16 | OpNop;
    return id < module->bound && module->definitions[id] ? module->words + module->definitions[id]
                                                         : &nothing;
}

uint32_t socl_words_type_of(const socl_words *module, uint32_t id)
{
    const uint32_t *definition = socl_words_definition(module, id);
    return socl_spirv_operands(socl_opcode(definition))[0] == 't' ? definition[1] : 0;
}

/* ---- Reading ---- */

static gboolean check_header(const socl_words *module, GError **error)
{
    const uint32_t version = module->words[1];
    const uint32_t minor = version >> 8 & 0xff;
    if (version - (minor << 8) != 1 << 16 || minor > SOCL_SPIRV_LAST_MINOR_VERSION)
        return refuse(error, "its version is %u.%u, not one from 1.0 to 1.%d", version >> 16, minor,
                      SOCL_SPIRV_LAST_MINOR_VERSION);
    if (module->bound == 0 || module->bound > MOST_IDS)
        return refuse(error, "its bound on ids is %u", module->bound);
    return module->words[4] == 0 || refuse(error, "the last word of its header is not 0");
}

static gboolean check_lengths(const socl_words *module, GError **error)
{
    SOCL_FOR_EACH_INSTRUCTION (at, module) {
        const size_t place = (size_t)(at - module->words);
        if (socl_word_count(at) == 0 || socl_word_count(at) > module->count - place)
            return refuse(error, "the instruction at word %zu has an impossible length", place);
    }
    return TRUE;
}

static gboolean read_declarations(socl_words *module, GError **error)
{
    gboolean has_kernels = FALSE;
    unsigned models = 0;
    SOCL_FOR_EACH_INSTRUCTION (at, module) {
        const uint32_t first = socl_word(at, 1);
        if (socl_opcode(at) == OpCapability) {
            has_kernels |= first == CapabilityKernel;
            module->is_foreign |= !socl_spirv_knows_capability(first);
        } else if (socl_opcode(at) == OpEntryPoint && first != ExecutionModelKernel) {
            return refuse(error, "it has an entry point that is not a kernel");
        } else if (socl_opcode(at) == OpMemoryModel) {
            if ((first != AddressingModelPhysical32 && first != AddressingModelPhysical64) ||
                socl_word(at, 2) != MemoryModelOpenCL)
                return refuse(error, "its memory model is not OpenCL's, with physical addresses");
            module->pointer_bits = first == AddressingModelPhysical32 ? 32 : 64;
            models++;
        }
    }
    if (models != 1)
        return refuse(error, "it has %u memory models", models);
    return has_kernels || refuse(error, "it does not declare the capability Kernel");
}

static gboolean define(socl_words *module, const uint32_t *at, const char *operands, GError **error)
{
    const char *result = strchr(operands, 'r');
    if (!result)
        return TRUE;
    const uint32_t id = socl_word(at, (uint32_t)(result - operands) + 1);
    if (id == 0 || id >= module->bound)
        return refuse(error, "its result, %%%u, is out of bounds", id);
    if (module->definitions[id])
        return refuse(error, "%%%u is defined twice", id);
    module->definitions[id] = (uint32_t)(at - module->words);
    return TRUE;
}

static gboolean check_id(const socl_words *module, uint32_t id, gboolean is_type, GError **error)
{
    const uint32_t opcode = socl_opcode(socl_words_definition(module, id));
    if (opcode == OpNop)
        return module->is_foreign || refuse(error, "%%%u is never defined", id);
    return !is_type || (opcode >= OpTypeVoid && opcode < OpTypeForwardPointer) ||
           refuse(error, "%%%u is not a type", id);
}

static gboolean check_operands(socl_words *module, const uint32_t *at, const char *operands,
                               GError **error)
{
    const uint32_t count = socl_word_count(at);
    uint32_t next = 1;
    if (socl_opcode(at) == OpCompositeConstruct && count == UINT16_MAX) /* its stand-in is longer */
        return refuse(error, "it has too many operands");
    for (const char *kind = operands; *kind; kind += *kind != '*') {
        if (*kind == '+' || (*kind == '*' && next == count))
            return TRUE;
        if (next == count)
            return refuse(error, "it has too few operands");
        if (strchr("ti*", *kind) && !check_id(module, at[next], *kind == 't', error))
            return FALSE;
        if (*kind == 's')
            next += (uint32_t)(strnlen((const char *)&at[next], (size_t)(count - next) * 4) / 4);
        if (next++ == count)
            return refuse(error, "a string has no end");
    }
    return next == count || refuse(error, "it has too many operands");
}

typedef gboolean instruction_check(socl_words *module, const uint32_t *at, const char *operands,
                                   GError **error);

static gboolean check_each(socl_words *module, instruction_check *check, GError **error)
{
    SOCL_FOR_EACH_INSTRUCTION (at, module) {
        const char *operands = socl_spirv_operands(socl_opcode(at));
        if (operands ? check(module, at, operands, error)
                     : module->is_foreign || refuse(error, "OpenCL has no such instruction"))
            continue;
        g_prefix_error(error, "at word %td, opcode %u: ", at - module->words, socl_opcode(at));
        return FALSE;
    }
    return TRUE;
}

static gboolean check_blocks(const socl_words *module, GError **error)
{
    enum { OUTSIDE, IN_FUNCTION, IN_BLOCK } state = OUTSIDE;
    SOCL_FOR_EACH_INSTRUCTION (at, module) {
        const uint32_t opcode = socl_opcode(at);
        gboolean fits = TRUE;
        if (opcode == OpFunction) {
            fits = state == OUTSIDE;
            state = IN_FUNCTION;
        } else if (opcode == OpFunctionParameter) {
            fits = state == IN_FUNCTION;
        } else if (opcode == OpLabel || opcode == OpFunctionEnd) {
            fits = state == IN_FUNCTION;
            state = opcode == OpLabel ? IN_BLOCK : OUTSIDE;
        } else if (opcode >= OpBranch && opcode <= OpUnreachable) {
            fits = state == IN_BLOCK;
            state = IN_FUNCTION;
        }
        if (!fits)
            return refuse(error, "at word %td, opcode %u is out of place", at - module->words,
                          opcode);
    }
    return state == OUTSIDE || refuse(error, "it ends within a function");
}

static gboolean has_magic(const void *bytes, size_t size)
{
    uint32_t magic = 0;
    if (size >= sizeof magic)
        memcpy(&magic, bytes, sizeof magic);
    return magic == SOCL_SPIRV_MAGIC || GUINT32_SWAP_LE_BE(magic) == SOCL_SPIRV_MAGIC;
}

static gboolean read_into(socl_words *module, const void *bytes, size_t size, GError **error)
{
    if (!has_magic(bytes, size))
        return refuse(error, "it does not begin with the magic number");
    if (size % 4 != 0 || size / 4 < SOCL_SPIRV_HEADER_WORDS)
        return refuse(error, "its %zu bytes are not a header and whole words", size);
    if (size > MOST_BYTES)
        return refuse(error, "it has more than %zu MiB", MOST_BYTES >> 20);

    module->words = g_memdup2(bytes, size);
    module->count = size / 4;
    if (module->words[0] != SOCL_SPIRV_MAGIC)
        for (size_t i = 0; i < module->count; i++)
            module->words[i] = GUINT32_SWAP_LE_BE(module->words[i]);
    module->bound = module->words[SOCL_SPIRV_BOUND_AT];
    if (!check_header(module, error) || !check_lengths(module, error))
        return FALSE;
    module->definitions = g_new0(uint32_t, module->bound);
    return read_declarations(module, error) && check_each(module, define, error) &&
           check_each(module, check_operands, error) && check_blocks(module, error);
}

socl_words *socl_words_read(const void *bytes, size_t size, GError **error)
{
    g_autoptr(socl_words) module = g_new0(socl_words, 1);
    if (read_into(module, bytes, size, error))
        return g_steal_pointer(&module);
    g_prefix_error(error, "the SPIR-V module is malformed: ");
    return NULL;
}

void socl_words_free(socl_words *module)
{
    g_free(module->words);
    g_free(module->definitions);
    g_free(module);
}

/* ---- Specialisation constants ---- */

/* The size of the constant to which `decoration` gives the number `id`, or else 0. */
static size_t decorated_size(const socl_words *module, const uint32_t *decoration, uint32_t id)
{
    if (socl_opcode(decoration) != OpDecorate || socl_word_count(decoration) != 4 ||
        decoration[2] != DecorationSpecId || decoration[3] != id)
        return 0;
    const uint32_t *constant = socl_words_definition(module, decoration[1]);
    if (socl_opcode(constant) == OpSpecConstantTrue || socl_opcode(constant) == OpSpecConstantFalse)
        return 1;
    if (socl_opcode(constant) != OpSpecConstant)
        return 0;
    const size_t size = socl_word(socl_words_definition(module, constant[1]), 2) / 8;
    return (size + 3) / 4 == socl_word_count(constant) - 3 ? size : 0;
}

size_t socl_words_constant_size(const socl_words *module, uint32_t id)
{
    SOCL_FOR_EACH_INSTRUCTION (at, module) {
        const size_t size = decorated_size(module, at, id);
        if (size != 0)
            return size;
    }
    return 0;
}

void socl_words_specialise(socl_words *module, uint32_t id, const void *value)
{
    const size_t size = socl_words_constant_size(module, id);
    SOCL_FOR_EACH_INSTRUCTION (at, module) {
        if (size == 0 || decorated_size(module, at, id) != size)
            continue;
        uint32_t *constant = module->words + module->definitions[at[1]];
        if (socl_opcode(constant) == OpSpecConstant) {
            constant[3] = 0;
            memcpy(&constant[3], value, size);
        } else {
            constant[0] =
                3 << 16 | (*(const uint8_t *)value ? OpSpecConstantTrue : OpSpecConstantFalse);
        }
    }
}
