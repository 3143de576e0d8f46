#include "text/json.h"

static void append_quoted(GString *out, const char *text)
{
    g_autofree char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    g_string_append_c(out, '"');
    for (const char *c = mended ? mended : text; *c; c++) {
        if (*c == '"' || *c == '\\' || g_ascii_iscntrl(*c))
            g_string_append_printf(out, "\\u%04x", (unsigned)*c);
        else
            g_string_append_c(out, *c);
    }
    g_string_append_c(out, '"');
}

/* `units` with a point before its last `decimals` digits. Not through printf, which allocates for
 * a GString, and a trace has millions of numbers. */
static void append_number(GString *out, uint64_t units, int decimals)
{
    char digits[sizeof "18446744073709551615."];
    char *first = digits + sizeof digits;
    for (int place = 0; units > 0 || place <= decimals; place++, units /= 10) {
        if (place > 0 && place == decimals)
            *--first = '.';
        *--first = (char)('0' + (units % 10));
    }
    g_string_append_len(out, first, digits + sizeof digits - first);
}

static void break_line(socl_json *json)
{
    if (json->line_depth > 0)
        return;
    g_string_append_c(json->text, '\n');
    for (int level = 0; level < json->depth; level++)
        g_string_append(json->text, "  ");
}

static void begin_value(socl_json *json, const char *key)
{
    if (json->follows_value)
        g_string_append_c(json->text, ',');
    if (json->depth > 0)
        break_line(json);
    if (key) {
        append_quoted(json->text, key);
        g_string_append(json->text, json->line_depth > 0 ? ":" : ": ");
    }
    json->follows_value = TRUE;
}

void socl_json_begin(socl_json *json, const char *key, char bracket)
{
    begin_value(json, key);
    g_string_append_c(json->text, bracket);
    json->depth++;
    json->follows_value = FALSE;
}

void socl_json_begin_line(socl_json *json, const char *key, char bracket)
{
    socl_json_begin(json, key, bracket);
    if (json->line_depth == 0)
        json->line_depth = json->depth;
}

void socl_json_end(socl_json *json, char bracket)
{
    json->depth--;
    if (json->follows_value)
        break_line(json);
    g_string_append_c(json->text, bracket);
    if (json->depth < json->line_depth)
        json->line_depth = 0;
    if (json->depth == 0)
        g_string_append_c(json->text, '\n');
    json->follows_value = TRUE;
}

void socl_json_text(socl_json *json, const char *key, const char *value)
{
    if (!value)
        return;
    begin_value(json, key);
    append_quoted(json->text, value);
}

void socl_json_count(socl_json *json, const char *key, uint64_t value)
{
    begin_value(json, key);
    append_number(json->text, value, 0);
}

void socl_json_ms(socl_json *json, const char *key, uint64_t ns)
{
    begin_value(json, key);
    append_number(json->text, ns, 6);
}

void socl_json_us(socl_json *json, const char *key, uint64_t ns)
{
    begin_value(json, key);
    append_number(json->text, ns, 3);
}
