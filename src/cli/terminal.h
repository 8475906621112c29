/* terminal.h - Lines from the keyboard; Readline adds editing, history and completion. */
#ifndef POSI_CLI_TERMINAL_H
#define POSI_CLI_TERMINAL_H
#include "lang/eval/interp.h"

/* `interp` supplies the names to complete, until the terminal is closed. */
void posi_terminal_open(posi_interp *interp);
void posi_terminal_close(void);

/* A line without its line break, which the caller frees with g_free; NULL at the end of the input.
 * After Ctrl-C it returns at once with posi_interrupted() true, and the line means nothing. */
char *posi_terminal_read(const char *prompt);

#endif
