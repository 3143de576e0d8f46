/* Prints JSON, whatever the application's locale. Keys are NULL outside objects. Bytes of a key or
 * a text that are not UTF-8 become replacement characters. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Start with only `text` set. It is only appended to, so it may be written out and emptied at any
 * time. */
typedef struct {
    GString *text;
    int depth;
    int line_depth; /* of the object or array that stands on one line, or 0 */
    gboolean follows_value;
} socl_json;

/* `bracket` is one of "{[", and at the end its partner. Each member gets an indented line. */
void socl_json_begin(socl_json *json, const char *key, char bracket);
/* Likewise, but all that it contains stands on one line, without blanks. */
void socl_json_begin_line(socl_json *json, const char *key, char bracket);
void socl_json_end(socl_json *json, char bracket);

/* Leaves the member out if `value` is NULL. */
void socl_json_text(socl_json *json, const char *key, const char *value);
void socl_json_count(socl_json *json, const char *key, uint64_t value);

/* A time in milliseconds or microseconds, exact to the nanosecond. */
void socl_json_ms(socl_json *json, const char *key, uint64_t ns);
void socl_json_us(socl_json *json, const char *key, uint64_t ns);
