#include "text.h"

#include <string.h>

enum { LINE_WIDTH = 80, GAP = 2 };

typedef struct {
    int width;
    gboolean to_the_right;
} column;

struct table {
    GPtrArray *cells;
    guint column_count;
    column columns[];
};

static int width_of(const char *text)
{
    return (int)g_utf8_strlen(text, -1);
}

table *table_new(const char *const *headings)
{
    guint count = g_strv_length((char **)headings);
    table *rows = g_malloc0(sizeof *rows + (count * sizeof(column)));
    rows->cells = g_ptr_array_new_with_free_func(g_free);
    rows->column_count = count;
    for (guint c = 0; c < count; c++) {
        rows->columns[c].to_the_right = headings[c][0] == '>';
        table_add(rows, "%s", headings[c] + rows->columns[c].to_the_right);
    }
    return rows;
}

void table_add(table *rows, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *cell = g_strdelimit(g_strdup_vprintf(format, arguments), "\n", ' ');
    va_end(arguments);
    column *place = &rows->columns[rows->cells->len % rows->column_count];
    place->width = MAX(place->width, width_of(cell));
    g_ptr_array_add(rows->cells, cell);
}

static void end_line(GString *out)
{
    while (out->len > 0 && out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
    g_string_append_c(out, '\n');
}

void table_finish(table *rows, GString *out)
{
    for (guint i = 0; i < rows->cells->len; i++) {
        const column *place = &rows->columns[i % rows->column_count];
        const char *cell = rows->cells->pdata[i];
        int padding = place->width - width_of(cell);
        int before = place->to_the_right ? padding : 0;
        g_string_append_printf(out, "%*s%s%*s", before, "", cell, padding - before + GAP, "");
        if ((i + 1) % rows->column_count == 0)
            end_line(out);
    }
    g_ptr_array_unref(rows->cells);
    g_free(rows);
}

void print_wrapped(GString *out, int indent, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    int used = 0;
    for (char **word = words; *word; word++) {
        if (used > 0 && used + width_of(*word) > LINE_WIDTH) {
            end_line(out);
            used = 0;
        }
        int margin = used == 0 ? indent : 0;
        g_string_append_printf(out, "%*s%s ", margin, "", *word);
        used += margin + width_of(*word) + 1;
    }
    end_line(out);
}

void print_finding(GString *out, const char *heading, const GPtrArray *cases, const char *advice)
{
    enum { MOST_CASES = 6 };
    if (cases->len == 0)
        return;
    g_string_append_printf(out, "\n%s:\n", heading);
    for (guint i = 0; i < MIN(cases->len, MOST_CASES); i++)
        g_string_append(out, cases->pdata[i]);
    if (cases->len > MOST_CASES)
        g_string_append_printf(out, "  and %u more\n", cases->len - MOST_CASES);
    print_wrapped(out, 2, advice);
}

void print_count(GString *out, double count, const char *one, const char *several)
{
    g_string_append_printf(out, "%.0f %s", count, count == 1 ? one : several);
}

char *format_bytes(double bytes)
{
    g_autofree char *text = g_format_size_full((guint64)bytes, G_FORMAT_SIZE_IEC_UNITS);
    return g_str_to_ascii(text, "C"); /* for its no-break space */
}

const char *last_line(char *text)
{
    char *start = strrchr(g_strchomp(text), '\n');
    return g_strchug(start ? start + 1 : text);
}

char *disarm(char *text)
{
    for (char *c = text; *c; c++)
        if (g_ascii_iscntrl(*c) && *c != '\n')
            *c = ' ';
    return text;
}
