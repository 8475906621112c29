/* prompt.c - The interactive prompt. */
#include "config.h"

#include "base/process.h"
#include "builtins/help.h"
#include "builtins/show.h"
#include "cli/cli.h"
#include "cli/terminal.h"
#include "lang/tree.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* An expression's value is shown, unless it is none, and a library function is explained.
 * Anything else runs as statements. */
static posi_status run_entry(posi_interp *interp, const posi_source *entry, posi_error *err)
{
    if (!posi_tree_is_expression(entry))
        return posi_interp_run_text(interp, entry->path, entry->text, err);
    g_auto(posi_value) value = {0};
    POSI_TRY(posi_interp_evaluate(interp, entry->path, entry->text, &value, err));
    /* A search that Ctrl-C stopped still has a result. */
    posi_interrupt_clear();
    if (value.type == POSI_NONE)
        return POSI_OK;
    bool json = posi_interp_settings(interp)->json;
    const posi_builtin *builtin = posi_function_builtin(value);
    if (json || !builtin)
        return posi_cli_show(value, json, err);
    g_autoptr(GString) help = g_string_new("");
    POSI_TRY(posi_help_name(help, interp, builtin->name, err));
    return posi_print_line(help, err);
}

/* Run `text` and empty it, unless it is unfinished and more may come. */
static void try_entry(posi_interp *interp, GString *text, int *number, bool last)
{
    g_auto(posi_error) err = {0};
    g_autoptr(posi_source) entry = NULL;
    g_autofree char *name = g_strdup_printf("<input %d>", *number);
    posi_status status = posi_source_new(name, text->str, text->len, &entry, &err);
    if (status == POSI_OK && !last && posi_tree_unfinished(entry))
        return;
    if (status != POSI_OK || run_entry(interp, entry, &err) != POSI_OK)
        posi_cli_report(&err);
    g_string_truncate(text, 0);
    posi_warn_reset();
    ++*number;
}

static bool asks_to_leave(posi_interp *interp, const char *line)
{
    posi_value defined;
    return g_regex_match_simple("^\\s*(exit|quit)(\\(\\))?\\s*$", line, G_REGEX_RAW, 0) &&
           !posi_interp_lookup(interp, strchr(line, 'q') ? "quit" : "exit", &defined);
}

posi_status posi_cli_prompt(posi_interp *interp, posi_error *err)
{
    g_autoptr(GString) text = g_string_new("");
    int number = 1;
    if (isatty(STDIN_FILENO))
        fputs("posi " PACKAGE_VERSION ". help() lists the library, Tab completes, Ctrl-D leaves.\n",
              stderr);
    posi_interp_open_prompt(interp);
    posi_terminal_open(interp);
    for (;;) {
        posi_interrupt_clear();
        g_autofree char *line = posi_terminal_read(text->len ? "  ... " : "posi> ");
        if (posi_interrupted()) {
            g_string_truncate(text, 0);
        } else if (!line || (text->len == 0 && asks_to_leave(interp, line))) {
            break;
        } else if (text->len > 0 || line[strspn(line, " \t")]) {
            g_string_append_printf(text, "%s\n", line);
            try_entry(interp, text, &number, false);
        }
    }
    if (text->len > 0)
        try_entry(interp, text, &number, true);
    posi_terminal_close();
    return ferror(stdin) ? posi_fail(err, POSI_EINPUT, "cannot read standard input") : POSI_OK;
}
