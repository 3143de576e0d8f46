/* The command line: finds the command, parses its options, and prints its result. */
#include "text.h"
#include "tool.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

static const command *const commands[] = {
    &run_command,     &compare_command,
#ifdef WITH_STREAM_MACHINE
    &sweep_command,
#endif
    &explain_command, &compile_command, &offload_command,  &devices_command,
    &config_command,  &cache_command,   &register_command,
};

gboolean wants_json;

static const GOptionEntry common_options[] = {
    {"json", 0, 0, G_OPTION_ARG_NONE, &wants_json, "Print the result as JSON", NULL},
    G_OPTION_ENTRY_NULL,
};

static void print_overview(FILE *file)
{
    fputs("Usage: streamocl COMMAND [OPTION...]\n\n"
          "Runs OpenCL programs on StreamOCL, and shows what streams and why not.\n\n"
          "Commands:\n",
          file);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(file, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExamples:\n"
          "  streamocl compare -- ./program input    Is it faster?\n"
          "  streamocl run -- ./program input        Why not?\n\n"
          "`streamocl COMMAND --help` lists a command's options, and `man streamocl` has more.\n",
          file);
}

static const command *find_command(const char *name, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(commands[i]->name, name))
            return commands[i];
    fail(error, EXIT_USAGE, "'%s' is not a command; see `streamocl --help`", name);
    return NULL;
}

static gboolean takes_value(const command *chosen, const char *word)
{
    for (const GOptionEntry *option = chosen->options; option && option->long_name; option++)
        if (word[1] == '-' ? g_str_equal(word + 2, option->long_name)
                           : word[1] == option->short_name)
            return option->arg != G_OPTION_ARG_NONE;
    return FALSE;
}

/* GLib knows "-D NAME" but not "-DNAME". And it must stop at a program's name, so the operands
 * before that move behind the options. `words` start with the command's name. */
static char **arrange(const command *chosen, char **words)
{
    g_autoptr(GStrvBuilder) result = g_strv_builder_new();
    g_autoptr(GPtrArray) held = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    g_strv_builder_add(result, *words++);
    while (
        *words && !g_str_equal(*words, "--") &&
        (**words == '-' || chosen->most_operands >= 0 || (int)held->len < chosen->own_operands)) {
        char *word = *words++;
        gboolean has_value = word[0] == '-' && word[1] && takes_value(chosen, word);
        if (word[0] != '-' && chosen->most_operands < 0) {
            g_ptr_array_add(held, word);
        } else if (has_value && word[1] != '-' && word[2]) {
            g_strv_builder_add_many(result, (char[]){'-', word[1], '\0'}, word + 2, NULL);
        } else {
            g_strv_builder_add(result, word);
            if (has_value && *words)
                g_strv_builder_add(result, *words++);
        }
    }
    g_strv_builder_addv(result, (const char **)held->pdata);
    words += held->len > 0 && g_strcmp0(*words, "--") == 0;
    g_strv_builder_addv(result, (const char **)words);
    return g_strv_builder_end(result);
}

/* Takes the options out of `words`, which start with the command's name. Returns the operands. */
static char **parse(const command *chosen, char ***words, GError **error)
{
    g_autofree char *program = g_strconcat("streamocl ", chosen->name, NULL);
    g_autofree char *examples = g_strconcat("Examples:\n", chosen->examples, NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(chosen->operands);
    g_option_context_set_summary(context, chosen->summary);
    g_option_context_set_description(context, examples);
    g_option_context_set_strict_posix(context, chosen->most_operands < 0);
    if (chosen->options)
        g_option_context_add_main_entries(context, chosen->options, NULL);
    g_option_context_add_main_entries(context, common_options, NULL);

    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, words, &cause)) {
        fail(error, EXIT_USAGE, "%s; see `%s --help`", cause->message, program);
        return NULL;
    }
    char **operands = *words + 1;
    operands += g_strcmp0(*operands, "--") == 0;
    int count = (int)g_strv_length(operands);
    if (count >= chosen->least_operands &&
        (chosen->most_operands < 0 || count <= chosen->most_operands))
        return operands;
    fail(error, EXIT_USAGE, "usage: %s [OPTION...] %s", program, chosen->operands);
    return NULL;
}

static void print_result(const command *chosen, const json_t *result)
{
    if (wants_json) {
        json_dumpf(result, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
        putchar('\n');
        return;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    chosen->print(result, text);
    fputs(disarm(text->str), chosen->text_on_stderr ? stderr : stdout);
}

static void dispatch(char **arguments, GError **error)
{
    static const char *const help[] = {"--help", "-h", "help", NULL};
    gboolean wants_help = g_strv_contains(help, arguments[0]);
    if (wants_help && !arguments[1]) {
        print_overview(stdout);
        return;
    }
    if (g_str_equal(arguments[0], "--version")) {
        puts("streamocl " SOCL_VERSION);
        return;
    }

    char *help_request[] = {arguments[1], "--help", NULL};
    if (wants_help)
        arguments = help_request;
    const command *chosen = find_command(arguments[0], error);
    if (!chosen)
        return;
    g_auto(GStrv) words = arrange(chosen, arguments);
    char **operands = parse(chosen, &words, error);
    g_autoptr(json_t) result = NULL;
    if (operands)
        chosen->execute(operands, &result, error);
    if (result)
        print_result(chosen, result);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }

    GError *error = NULL;
    dispatch(argv + 1, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && !error)
        fail(&error, EXIT_FAILED, "cannot write the result: %s", g_strerror(errno));
    if (error)
        fprintf(stderr, "streamocl: %s\n", disarm(g_strchomp(error->message)));
    /* Without the library's exit code, which would overwrite the files that the settings name. */
    _exit(!error ? EXIT_OK : error->domain == TOOL_ERROR ? error->code : EXIT_FAILED);
}
