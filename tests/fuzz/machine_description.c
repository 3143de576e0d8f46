/* The stream machine's description. */
#include "fuzz/fuzz.h"

#include "stream_machine/description.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(machine_description) description = {0};
    g_autoptr(GError) error = NULL;
    gboolean read = machine_description_read(fuzz_file(data, size), &description, &error);
    g_assert_cmpint(read, ==, error == NULL);
    if (!read)
        return 0;

    /* What is accepted can be written, and reads back as the same. */
    g_auto(machine_description) again = {0};
    g_autofree char *text = machine_description_to_yaml(&description);
    machine_description_read(fuzz_file((const uint8_t *)text, strlen(text)), &again, &error);
    g_assert_no_error(error);
    g_autofree char *text_again = machine_description_to_yaml(&again);
    g_assert_cmpstr(text, ==, text_again);
    return 0;
}
