/* The cpu driver's loader. Nothing that it loads is run. */
#include "fuzz/fuzz.h"

#include "loader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cpu_image image;
    streamocl_error error = {0};
    if (cpu_image_load(data, size, STREAMOCL_ENTRY_SYMBOL, true, &image, &error) == STREAMOCL_OK) {
        g_assert_cmpuint((char *)image.entry - (char *)image.pages, <, image.bytes);
        cpu_image_unload(&image);
    } else {
        g_assert_cmpstr(error.message, !=, "");
    }
    return 0;
}
