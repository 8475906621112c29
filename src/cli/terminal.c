/* terminal.c - Lines from the keyboard, with or without Readline. */
#include "config.h"

#include "cli/terminal.h"

#include "base/process.h"
#include "lang/syntax/tree.h"

#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* False if a signal came first. Unlike read(), poll() is never restarted after one. */
static bool wait_for_key(void)
{
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1) >= 0 ||
           errno != EINTR;
}

static char *read_plain_line(const char *prompt)
{
    bool is_terminal = isatty(STDIN_FILENO);
    if (is_terminal)
        fputs(prompt, stderr);
    while (is_terminal && !posi_interrupted() && !wait_for_key())
        continue;
    char *line = NULL;
    size_t size = 0;
    if (!posi_interrupted() && getline(&line, &size, stdin) >= 0)
        return g_strchomp(line);
    g_free(line);
    if (is_terminal)
        fputc('\n', stderr);
    return NULL;
}

#ifdef HAVE_READLINE
#include <readline/history.h>
#include <readline/readline.h>

enum { HISTORY_LINES = 1000 };

/* Readline's callbacks take no context. */
static posi_interp *session;
static char *history_path; /* NULL while Readline is not in use */
static GPtrArray *candidates;

/* On Ctrl-C, end the line as if Enter had been pressed; the caller discards it. */
static int read_key(FILE *stream)
{
    while (!posi_interrupted() && !wait_for_key())
        rl_check_signals();
    return posi_interrupted() ? '\n' : rl_getc(stream);
}

/* `path` is a name with any fields, such as `result.policy`. Gives none if it leads nowhere. */
static posi_value follow(const char *path, size_t length)
{
    g_autofree char *text = g_strndup(path, length);
    g_auto(GStrv) parts = g_strsplit(text, ".", -1);
    posi_value value;
    if (!parts[0] || !posi_interp_lookup(session, parts[0], &value))
        return posi_none();
    for (char **field = parts + 1; *field; field++)
        value = value.type == POSI_RECORD ? posi_record_get(value, *field) : posi_none();
    return value;
}

/* Fields after a record and a dot; otherwise names and reserved words. */
static GPtrArray *gather_candidates(const char *word)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    const char *range = g_strrstr(word, ".."), *path = range ? range + 2 : word;
    const char *dot = strrchr(path, '.');
    int stem = (int)((dot ? dot + 1 : path) - word);
    posi_value record = dot ? follow(path, dot - path) : posi_none();
    if (record.type == POSI_RECORD) {
        for (int32_t i = 0; i < posi_record_count(record); i++)
            g_ptr_array_add(found,
                            g_strdup_printf("%.*s%s", stem, word, posi_record_key(record, i)));
    } else if (!dot) {
        g_autoptr(GPtrArray) names = posi_interp_names(session);
        for (const char *const *keyword = posi_keywords; *keyword; keyword++)
            g_ptr_array_add(names, (void *)*keyword);
        for (guint i = 0; i < names->len; i++)
            g_ptr_array_add(found, g_strdup_printf("%.*s%s", stem, word, (char *)names->pdata[i]));
    }
    return found;
}

static char *next_candidate(const char *word, int state G_GNUC_UNUSED)
{
    while (candidates->len > 0) {
        g_autofree char *candidate = g_ptr_array_steal_index_fast(candidates, 0);
        if (g_str_has_prefix(candidate, word))
            return g_steal_pointer(&candidate);
    }
    return NULL;
}

static char **complete(const char *word, int start G_GNUC_UNUSED, int end G_GNUC_UNUSED)
{
    /* Within a string, Readline's own completion of file names applies. */
    if (rl_completion_quote_character)
        return NULL;
    rl_attempted_completion_over = rl_completion_suppress_append = true;
    g_autoptr(GPtrArray) found G_GNUC_UNUSED = candidates = gather_candidates(word);
    return rl_completion_matches(word, next_candidate);
}

static int indent_or_complete(int count, int key)
{
    if ((int)strspn(rl_line_buffer, " ") >= rl_point) {
        rl_insert_text("  ");
        return 0;
    }
    return rl_last_func == indent_or_complete ? rl_possible_completions(count, key)
                                              : rl_complete(count, key);
}

void posi_terminal_open(posi_interp *interp)
{
    if (!isatty(STDIN_FILENO))
        return;
    session = interp;
    /* Readline needs the character set to edit UTF-8. Numbers keep the "C" locale. */
    setlocale(LC_CTYPE, "");
    rl_readline_name = "posi";
    rl_outstream = stderr;
    rl_getc_function = read_key;
    rl_attempted_completion_function = complete;
    rl_bind_key('\t', indent_or_complete);
    rl_completer_word_break_characters = (char *)" \t\n\"'()[]{},;:=~+-*/%^<>";
    rl_completer_quote_characters = "\"";

    g_autofree char *folder = g_build_filename(g_get_user_data_dir(), "posi", NULL);
    g_mkdir_with_parents(folder, 0700);
    history_path = g_build_filename(folder, "history", NULL);
    if (read_history(history_path) == ENOENT)
        write_history(history_path);
}

void posi_terminal_close(void)
{
    if (history_path)
        history_truncate_file(history_path, HISTORY_LINES);
    g_clear_pointer(&history_path, g_free);
}

char *posi_terminal_read(const char *prompt)
{
    if (!history_path)
        return read_plain_line(prompt);
    char *line = readline(prompt);
    if (!line)
        fputc('\n', stderr);
    /* Appended line by line, so that two prompts do not overwrite each other's history. */
    if (line && *line && !posi_interrupted()) {
        add_history(line);
        append_history(1, history_path);
    }
    return line;
}

#else

void posi_terminal_open(posi_interp *interp G_GNUC_UNUSED)
{
    if (isatty(STDIN_FILENO))
        fputs("For editing, history and completion, install libreadline-dev and build again.\n",
              stderr);
}

void posi_terminal_close(void)
{
}

char *posi_terminal_read(const char *prompt)
{
    return read_plain_line(prompt);
}

#endif
