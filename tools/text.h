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

/* Cases of one kind, with advice that holds for all of them. No line of it is printed twice. */
typedef struct finding finding;

finding *finding_new(void);

/* Adds to the case with this subject, or starts one. `host_ms` is shown unless it is 0. */
void finding_add(finding *found, const char *subject, double launches, double host_ms);

/* Adds a line below the case that was last added to. */
void finding_note(finding *found, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends the heading, the first few cases and the advice, or nothing if there is no case. Frees
 * the finding. */
void finding_finish(finding *found, const char *heading, const char *advice, GString *out);

/* Appends "1 launch" or "2 launches". */
void print_count(GString *out, double count, const char *one, const char *several);

/* As in "1.5 MiB", for g_free. */
char *format_bytes(double bytes);

/* Cuts off the white space at the end of `text`, and returns its last line. */
const char *last_line(char *text);

/* Blanks the control characters but for line feeds, as the user's names and source lines must not
 * steer the terminal. Returns `text`. */
char *disarm(char *text);
