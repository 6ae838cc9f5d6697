// The user's names. They are kept in a search tree, so that many of them stay quick.
#include <search.h>
#include <string.h>

#include "gen/spec/parser.h"

int wt_compare_names(const void *left, const void *right) {
    const wt_token *x = left, *y = right;
    return x->length != y->length ? x->length - y->length : memcmp(x->text, y->text, x->length);
}

bool wt_take_name(wt_parser *parser, const char *expected, wt_token *name) {
    *name = parser->lexer.token;
    if (name->kind != WT_TOKEN_NAME)
        return wt_unexpected(&parser->lexer, parser->diagnostic, expected);
    if (name->length > WT_MAX_NAME)
        return wt_refuse(parser->diagnostic, name->at,
                         "this name has %d characters; the limit is %d", name->length, WT_MAX_NAME);
    wt_take(&parser->lexer);
    return true;
}

bool wt_bind(wt_parser *parser, wt_token name, int node) {
    if (parser->binding_count == WT_MAX_NAMES)
        return wt_refuse(parser->diagnostic, name.at, "a kernel may define at most %d names",
                         WT_MAX_NAMES);
    wt_binding *binding = &parser->bindings[parser->binding_count++];
    *binding = (wt_binding){name, node};
    wt_binding **found = tsearch(binding, &parser->binding_tree, wt_compare_names);
    if (!found)
        return wt_out_of_memory(parser->diagnostic);
    if (*found != binding)
        return wt_refuse(parser->diagnostic, name.at,
                         "'%.*s' is already defined on line %d; choose another name", WT_SHOW(name),
                         (*found)->name.at.line);
    return true;
}

bool wt_look_up(wt_parser *parser, wt_token name, int *node) {
    wt_binding **found = tfind(&name, &parser->binding_tree, wt_compare_names);
    *node = found ? (*found)->node : -1;
    if (*node >= 0)
        return true;
    if (found)
        return wt_refuse(parser->diagnostic, name.at,
                         "an expression cannot read the output '%.*s'; name its value with let",
                         WT_SHOW(name));
    wt_choices choices = {.wrong = name};
    for (int i = 0; i < parser->binding_count; i++)
        if (parser->bindings[i].node >= 0)
            wt_choices_add(&choices, parser->bindings[i].name);
    if (choices.nearest.length)
        return wt_refuse_choice(&choices, "name", parser->diagnostic);
    return wt_refuse(parser->diagnostic, name.at,
                     "unknown name '%.*s'; define it earlier with in or let%s%s", WT_SHOW(name),
                     *choices.list ? ", or use one of " : "", choices.list);
}

void wt_forget_names(wt_parser *parser) {
    tdestroy(parser->binding_tree, wt_keep_key);
    parser->binding_tree = NULL;
    parser->binding_count = 0;
}
