#include "text.h"

#include <string.h>

enum { LINE_WIDTH = 80, GAP = 2, MOST_CASES = 6, MOST_NOTES = 8 };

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

typedef struct {
    char *subject;
    double launches;
    double host_ms;
    GPtrArray *notes; /* of the finding's strings */
} finding_case;

struct finding {
    GArray *cases;
    guint last;
    GHashTable *notes;
};

finding *finding_new(void)
{
    finding *found = g_new0(finding, 1);
    found->cases = g_array_new(FALSE, FALSE, sizeof(finding_case));
    found->notes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return found;
}

static finding_case *case_at(const finding *found, guint index)
{
    return &g_array_index(found->cases, finding_case, index);
}

void finding_add(finding *found, const char *subject, double launches, double host_ms)
{
    guint i = 0;
    while (i < found->cases->len && !g_str_equal(case_at(found, i)->subject, subject))
        i++;
    if (i == found->cases->len)
        g_array_append_val(found->cases,
                           ((finding_case){g_strdup(subject), .notes = g_ptr_array_new()}));
    case_at(found, i)->launches += launches;
    case_at(found, i)->host_ms += host_ms;
    found->last = i;
}

void finding_note(finding *found, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (g_hash_table_contains(found->notes, note))
        return;
    g_ptr_array_add(case_at(found, found->last)->notes, note);
    g_hash_table_add(found->notes, g_steal_pointer(&note));
}

static void print_case(const finding_case *one, GString *out)
{
    g_string_append_printf(out, "  %s: ", one->subject);
    print_count(out, one->launches, "launch", "launches");
    if (one->host_ms > 0)
        g_string_append_printf(out, ", %.2f ms late on average", one->host_ms / one->launches);
    g_string_append_c(out, '\n');
    for (guint n = 0; n < MIN(one->notes->len, MOST_NOTES); n++)
        g_string_append_printf(out, "    %s\n", (const char *)one->notes->pdata[n]);
    if (one->notes->len > MOST_NOTES)
        g_string_append_printf(out, "    and more for %s, which --json lists\n", one->subject);
}

void finding_finish(finding *found, const char *heading, const char *advice, GString *out)
{
    guint count = found->cases->len;
    if (count > 0)
        g_string_append_printf(out, "\n%s:\n", heading);
    for (guint i = 0; i < count; i++) {
        if (i < MOST_CASES)
            print_case(case_at(found, i), out);
        g_free(case_at(found, i)->subject);
        g_ptr_array_unref(case_at(found, i)->notes);
    }
    if (count > MOST_CASES)
        g_string_append_printf(out, "  and %u more\n", count - MOST_CASES);
    if (count > 0)
        print_wrapped(out, 2, advice);
    g_array_unref(found->cases);
    g_hash_table_unref(found->notes);
    g_free(found);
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
