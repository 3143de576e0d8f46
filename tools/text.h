/* Tables and paragraphs for a terminal. */
#pragma once

#include <glib.h>

typedef struct table table;

/* `headings` ends with NULL. One that starts with '>' has its column aligned to the right. */
table *table_new(const char *const *headings);
#define TABLE(...) table_new((const char *const[]){__VA_ARGS__, NULL})

/* Adds the next cell, row by row. */
void table_add(table *rows, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends the table to `out`, and frees it. */
void table_finish(table *rows, GString *out);

/* Appends `text` as lines that fit a terminal, each after `indent` spaces. */
void print_wrapped(GString *out, int indent, const char *text);

/* Appends a heading, the first few of the `cases`, which are strings of whole lines, and the
 * advice. Without cases it appends nothing. */
void print_finding(GString *out, const char *heading, const GPtrArray *cases, const char *advice);

/* Appends "1 launch" or "2 launches". */
void print_count(GString *out, double count, const char *one, const char *several);

/* As in "1.5 MiB", for g_free. */
char *format_bytes(double bytes);

/* Cuts off the white space at the end of `text`, and returns its last line. */
const char *last_line(char *text);

/* Blanks the control characters but for line feeds, as the user's names and source lines must not
 * steer the terminal. Returns `text`. */
char *disarm(char *text);
