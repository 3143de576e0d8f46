/* The stream machine's loader. Nothing that it loads is run. */
#include "fuzz/fuzz.h"

#include "stream_machine/linker.h"

enum { MEMORY_BYTES = 1 << 20 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static machine_linker linker;
    if (!linker.memory)
        machine_linker_init(&linker, g_malloc0(MEMORY_BYTES), MEMORY_BYTES);

    machine_image image;
    g_autoptr(GError) error = NULL;
    gboolean loaded = machine_linker_load(&linker, data, size, &image, &error);
    g_assert_cmpint(loaded, ==, error == NULL);
    if (loaded) {
        g_assert_cmpuint(image.end, <=, MEMORY_BYTES);
        machine_linker_unload(&linker, &image);
    }
    return 0;
}
