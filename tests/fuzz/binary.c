/* Program binaries: the input as it is, and as changes to a good binary of each format. Only
 * those themselves may be accepted. The fields behind the digest are also tried with a digest that
 * fits. */
#include "fuzz/fuzz.h"

#include "analysis/analysis.h"
#include "compiler/compiler.h"

#include <llvm-c/blake3.h>
#include <string.h>

enum {
    VERSION_OFFSET = 8,
    DIGEST_OFFSET = 12,
    FIELDS_OFFSET = DIGEST_OFFSET + LLVM_BLAKE3_OUT_LEN
};

static const socl_target target = {
    .triple = "x86_64-unknown-linux-gnu",
    .cpu = "x86-64",
    .features = "",
    .pointer_bits = 64,
};

static GBytes *good_binary(gboolean annexed)
{
    static socl_module *module;
    g_autoptr(GString) log = g_string_new(NULL);
    if (!module)
        module = socl_build(&target, "kernel void nothing(void) {}", NULL, log, NULL);
    g_assert_nonnull(module);
    return annexed ? socl_binary_with_relations(module) : socl_module_binary(module);
}

static void load(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(socl_module) module = socl_module_from_binary(&target, data, size, &error);
    g_assert_cmpint(module != NULL, ==,
                    g_bytes_equal(bytes, good_binary(FALSE)) ||
                        g_bytes_equal(bytes, good_binary(TRUE)));
    g_assert_cmpint(!module, !=, !error);
}

/* The bitcode is only cut short: LLVM's reader is not hardened against forgery. */
static void load_forged(const uint8_t *data, size_t size, gboolean annexed)
{
    struct {
        uint32_t kind, pointer_bits, capabilities;
    } fields;
    size_t whole = g_bytes_get_size(good_binary(annexed));
    g_autofree uint8_t *forged = g_memdup2(g_bytes_get_data(good_binary(annexed), NULL), whole);
    for (size_t i = 0; i < MIN(size, sizeof fields); i++)
        forged[FIELDS_OFFSET + i] ^= data[i];
    memcpy(&fields, forged + FIELDS_OFFSET, sizeof fields);
    size_t length = size > sizeof fields ? MIN(whole, FIELDS_OFFSET + size) : whole;

    llvm_blake3_hasher hasher;
    llvm_blake3_hasher_init(&hasher);
    if (annexed)
        llvm_blake3_hasher_update(&hasher, forged + VERSION_OFFSET, DIGEST_OFFSET - VERSION_OFFSET);
    llvm_blake3_hasher_update(&hasher, forged + FIELDS_OFFSET, length - FIELDS_OFFSET);
    llvm_blake3_hasher_finalize(&hasher, forged + DIGEST_OFFSET, LLVM_BLAKE3_OUT_LEN);
    g_autoptr(GError) error = NULL;
    g_autoptr(socl_module) module = socl_module_from_binary(&target, forged, length, &error);
    gboolean fits = fields.kind <= SOCL_MODULE_EXECUTABLE &&
                    fields.pointer_bits == target.pointer_bits && fields.capabilities == 0;
    g_assert_cmpint(!module, !=, !error);
    g_assert_true(module ? fits : !fits || length < whole);
}

static void load_changed(const uint8_t *data, size_t size, gboolean annexed)
{
    size_t length = g_bytes_get_size(good_binary(annexed));
    g_autofree uint8_t *changed = g_memdup2(g_bytes_get_data(good_binary(annexed), NULL), length);
    for (; size >= 3; data += 3, size -= 3)
        changed[(data[0] | (data[1] << 8)) % length] ^= data[2];
    load(changed, size > 0 ? length - MIN(data[0], length) : length);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    load(data, size);
    for (gboolean annexed = FALSE; annexed <= TRUE; annexed++) {
        load_forged(data, size, annexed);
        load_changed(data, size, annexed);
    }
    return 0;
}
