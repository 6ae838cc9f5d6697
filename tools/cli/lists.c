#include "tools/cli/lists.h"

#include <stdlib.h>
#include <string.h>

#include "tools/cli/report.h"

int cli_for_each_item(const cli_arguments *arguments, const char *option,
                      int (*take)(char *item, void *data), void *data) {
    int status = CLI_OK;
    for (int i = 0; i < arguments->given_count && !status; i++) {
        if (strcmp(arguments->given[i].option->name, option) != 0)
            continue;
        char *list = strdup(arguments->given[i].value), *rest = NULL;
        if (!list)
            return CLI_FAIL("out of memory");
        char *item = strtok_r(list, ", ", &rest);
        if (!item)
            status = CLI_REFUSE("--%s needs at least one name", option);
        for (; item && !status; item = strtok_r(NULL, ", ", &rest))
            status = take(item, data);
        free(list);
    }
    return status;
}

bool cli_next_kernel_name(wt_lexer *lexer, char name[WT_MAX_NAME + 1]) {
    while (lexer->token.kind != WT_TOKEN_END) {
        bool found = wt_token_is(lexer->token, "kernel");
        if (found) {
            wt_take(lexer);
            snprintf(name, WT_MAX_NAME + 1, "%.*s", lexer->token.length, lexer->token.text);
        }
        while (!wt_at_statement_end(lexer))
            wt_take(lexer);
        wt_take(lexer);
        if (found)
            return true;
    }
    return false;
}
