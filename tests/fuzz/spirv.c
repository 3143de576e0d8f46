/* SPIR-V modules, up to where the translator gets them. */
#include "fuzz/fuzz.h"

#include "compiler/spirv/capabilities.h"
#include "compiler/spirv/rewrite.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(socl_words) module = socl_words_read(data, size, &error);
    g_assert_cmpint(module != NULL, ==, error == NULL);
    if (!module)
        return 0;

    for (uint32_t id = 10; id < 12; id++) {
        g_autofree void *value = g_malloc0(socl_words_constant_size(module, id));
        if (value)
            socl_words_specialise(module, id, value);
    }
    g_autoptr(GString) log = g_string_new(NULL);
    const gboolean suits = socl_spirv_suits(module, &(socl_target){.pointer_bits = 64}, log);
    g_assert_false(suits && module->is_foreign);
    if (!module->is_foreign)
        g_bytes_unref(socl_spirv_rewrite(module));
    return 0;
}
