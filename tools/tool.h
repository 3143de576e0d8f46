/* What the commands of `streamocl` share. A command gathers its result as JSON, and its text is
 * printed from that, so the two forms cannot disagree. */
#pragma once

#include <glib.h>
#include <jansson.h>

/* streamocl(1) lists these. `run` also passes on its program's status. */
typedef enum {
    EXIT_OK = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_FAULTS = 3,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNALLED = 128, /* plus the signal */
} exit_status;

/* An error's code is the status to exit with. */
#define TOOL_ERROR g_quark_from_static_string("streamocl-tool-error")

/* Sets `error`, and returns FALSE. */
gboolean fail(GError **error, int status, const char *format, ...) G_GNUC_PRINTF(3, 4);

typedef struct {
    const char *name;
    const char *operands; /* for the usage line */
    const char *summary;
    const char *examples;
    const GOptionEntry *options; /* may be NULL */
    int least_operands;
    int most_operands;       /* -1: they are a program and its arguments */
    int own_operands;        /* those before the program, which options may follow */
    gboolean text_on_stderr; /* standard output is the program's */

    /* May store a result even if it fails. */
    gboolean (*execute)(char **operands, json_t **result, GError **error);
    void (*print)(const json_t *result, GString *out);
} command;

extern const command run_command, compare_command, sweep_command, explain_command, compile_command,
    offload_command, devices_command, config_command, cache_command, register_command;

/* Whether --json was given. */
extern gboolean wants_json;

/* Overrides a setting, unless `value` is NULL. Only works before check_settings(). */
void override_setting(const char *variable, const char *value);

/* Loads the settings, and fails if they have a mistake. */
gboolean check_settings(GError **error);

gboolean is_same_file(const char *first, const char *second);

/* In place, as the path may be a link or a pipe. */
gboolean write_file(const char *path, const void *data, size_t size, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* ---- Results ---- */

/* A string, with any bytes that are not UTF-8 replaced; null for NULL. */
json_t *text_value(const char *text);

/* NULL or 0 for a missing member. */
const char *text_of(const json_t *object, const char *key);
double number_of(const json_t *object, const char *key);

/* Declares `item`, and runs the next statement for each element of a JSON array.
 * `break` only skips to the next element. */
#define FOR_EACH(item, array)                                                                      \
    for (size_t item##_index = 0; item##_index < json_array_size(array); item##_index++)           \
        for (json_t * (item) = json_array_get(array, item##_index); item; (item) = NULL)
