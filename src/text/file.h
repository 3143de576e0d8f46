/* Files that people write, as clean text: UTF-8 with no byte-order mark and no zero byte, in which
 * a line feed ends each line. */
#pragma once

#include <glib.h>

/* The domain of all errors in src/text. Each message begins with the file, and the code is 0. */
#define SOCL_TEXT_ERROR g_quark_from_static_string("streamocl-text-error")

/* From UTF-8, UTF-16, Windows-1252 or Latin-1, with any line ends. For g_free, or NULL if the bytes
 * are not text. */
char *socl_text_decode(const char *bytes, size_t size);

/* The same for a file or a pipe, of which it reads little more than `max_bytes`, a multiple of a
 * KiB. `what` completes "cannot read" in an error. */
char *socl_text_read(const char *path, const char *what, size_t max_bytes, GError **error);
/* Likewise, but the bytes stay as they are. */
GString *socl_text_read_bytes(const char *path, const char *what, size_t max_bytes, GError **error);

/* Whether `text` begins with U+00A0, which text that was copied from a web page has for spaces. */
static inline gboolean socl_is_no_break_space(const char *text)
{
    return text[0] == '\xc2' && text[1] == '\xa0';
}

/* A copy, for g_free, with a space for each of those. */
char *socl_text_with_plain_spaces(const char *text);
