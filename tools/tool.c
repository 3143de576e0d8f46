#include "tool.h"

#include "util/settings.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

gboolean fail(GError **error, int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(TOOL_ERROR, status, format, arguments));
    va_end(arguments);
    return FALSE;
}

void override_setting(const char *variable, const char *value)
{
    if (value)
        g_setenv(variable, value, TRUE);
}

gboolean check_settings(GError **error)
{
    /* The library has already printed each mistake. */
    return !socl_settings_error() || fail(error, EXIT_USAGE, "the settings cannot be used");
}

gboolean is_same_file(const char *first, const char *second)
{
    struct stat a;
    struct stat b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

gboolean write_file(const char *path, const void *data, size_t size, GError **error)
{
    FILE *file = fopen(path, "we");
    gboolean written = file && fwrite(data, 1, size, file) == size;
    return (file && fclose(file) == 0 && written) ||
           fail(error, EXIT_FAILED, "cannot write %s: %s", path, g_strerror(errno));
}

json_t *text_value(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

double number_of(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}
