/* output.c - Write a value or an error for the user. */
#include "cli/cli.h"

#include "base/process.h"
#include "builtins/core/json.h"
#include "builtins/core/show.h"

#include <stdio.h>
#include <stdlib.h>

posi_status posi_cli_show(posi_value value, bool json, posi_error *err)
{
    g_autoptr(GString) text = g_string_new("");
    POSI_TRY((json ? posi_json_append : posi_show)(text, value, err));
    return posi_print_line(text, err);
}

void posi_cli_report(const posi_error *err)
{
    char *text = posi_error_text(err);
    posi_status_hide();
    fputs(text, stderr);
    free(text);
}
