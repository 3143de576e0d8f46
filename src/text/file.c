#include "text/file.h"

#include "text/embedded.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define BYTE_ORDER_MARK "\ufeff"

static const char *encoding_of(const char *bytes, size_t size)
{
    if (size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || (bytes[0] && !bytes[1])))
        return "UTF-16LE";
    if (size >= 2 && (memcmp(bytes, "\xfe\xff", 2) == 0 || (!bytes[0] && bytes[1])))
        return "UTF-16BE";
    if (g_utf8_validate_len(bytes, size, NULL))
        return "UTF-8";
    /* Windows-1252 has printable characters for Latin-1's controls, except for these. */
    for (const char *undefined = "\x81\x8d\x8f\x90\x9d"; *undefined; undefined++) {
        if (memchr(bytes, *undefined, size))
            return "ISO-8859-1";
    }
    return "WINDOWS-1252";
}

/* In place. Files that were joined have a mark at the start of each. */
static char *clean(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++) {
        if (*from == *BYTE_ORDER_MARK &&
            strncmp(from, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
            from += strlen(BYTE_ORDER_MARK) - 1;
        else if (*from != '\r')
            *to++ = *from;
        else if (from[1] != '\n')
            *to++ = '\n';
    }
    *to = '\0';
    return text;
}

char *socl_text_decode(const char *bytes, size_t size)
{
    size_t length = 0;
    g_autofree char *text =
        g_convert(bytes, (gssize)size, "UTF-8", encoding_of(bytes, size), NULL, &length, NULL);
    return text && strlen(text) == length ? clean(g_steal_pointer(&text)) : NULL;
}

/* Stops once it has more than `max_bytes`. Returns errno's value, or 0. */
static int read_bytes(const char *path, size_t max_bytes, GString *bytes)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return errno;
    char block[BUFSIZ];
    while (!feof(file) && !ferror(file) && bytes->len <= max_bytes)
        g_string_append_len(bytes, block, (gssize)fread(block, 1, sizeof block, file));
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    return cause;
}

GString *socl_text_read_bytes(const char *path, const char *what, size_t max_bytes, GError **error)
{
    const socl_embedded_item *embedded = socl_embedded_find(SOCL_ITEM_FILE, path);
    if (embedded)
        return g_string_new_len(embedded->data, (gssize)embedded->size);

    g_autoptr(GString) bytes = g_string_new(NULL);
    int cause = read_bytes(path, max_bytes, bytes);
    if (cause != 0) {
        g_set_error_literal(error, SOCL_TEXT_ERROR, 0, g_strerror(cause));
    } else if (bytes->len > max_bytes) {
        gboolean in_mib = max_bytes % (1 << 20) == 0;
        g_set_error(error, SOCL_TEXT_ERROR, 0, "too large (over %zu %s)",
                    max_bytes >> (in_mib ? 20 : 10), in_mib ? "MiB" : "KiB");
    } else {
        return g_steal_pointer(&bytes);
    }
    g_prefix_error(error, "%s: cannot read %s: ", path, what);
    return NULL;
}

char *socl_text_read(const char *path, const char *what, size_t max_bytes, GError **error)
{
    g_autoptr(GString) bytes = socl_text_read_bytes(path, what, max_bytes, error);
    char *text = bytes ? socl_text_decode(bytes->str, bytes->len) : NULL;
    if (bytes && !text)
        g_set_error(error, SOCL_TEXT_ERROR, 0,
                    "%s: cannot read %s: not a text file in UTF-8, UTF-16 or Windows-1252", path,
                    what);
    return text;
}

char *socl_text_with_plain_spaces(const char *text)
{
    GString *plain = g_string_new(NULL);
    for (; *text; text++) {
        gboolean is_no_break = socl_is_no_break_space(text);
        g_string_append_c(plain, is_no_break ? ' ' : *text);
        text += is_no_break; /* its second byte */
    }
    return g_string_free(plain, FALSE);
}
