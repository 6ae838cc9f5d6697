// Reads a file of kernels, statement by statement, and keeps the one that was asked for.
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "gen/arithmetic.h"
#include "gen/spec/parser.h"

enum { KERNEL };

static const struct {
    const char *keyword;
    bool (*parse)(wt_parser *parser);
} statements[] = {
    [KERNEL] = {.keyword = "kernel"},
    {"in", wt_parse_in},
    {"let", wt_parse_let},
    {"out", wt_parse_out},
    {"size", wt_parse_size},
    {"hint", wt_parse_hint},
    {"schedule", wt_parse_schedule},
};

static const char *statement_keyword(int row) {
    return statements[row].keyword;
}

static const wt_vocabulary statement_words = {
    .noun = "statement",
    .expected = "a statement (kernel, in, let, out, size, hint or schedule; a comment starts with "
                "#, and an expression spans lines only inside parentheses)",
    .count = WT_COUNT_OF(statements),
    .name = statement_keyword};

// The kernels so far.
typedef struct {
    const char *wanted;
    int count;
    void *names; // a tree of wt_token
    wt_choices choices;
} kernel_list;

static void skip_separators(wt_lexer *lexer) {
    while (lexer->token.kind == WT_TOKEN_SEPARATOR)
        wt_take(lexer);
}

static bool end_statement(wt_parser *parser) {
    if (!wt_at_statement_end(&parser->lexer))
        return wt_unexpected(&parser->lexer, parser->diagnostic, "a new line or ';'");
    skip_separators(&parser->lexer);
    return true;
}

static bool list_kernel(kernel_list *kernels, wt_token name, wt_diagnostic *diagnostic) {
    wt_token **found = tfind(&name, &kernels->names, wt_compare_names);
    if (found)
        return wt_refuse(diagnostic, name.at,
                         "the kernel '%.*s' is already defined on line %d; choose another name",
                         WT_SHOW(name), (*found)->at.line);
    wt_token *copy = malloc(sizeof *copy);
    if (copy)
        *copy = name;
    if (!copy || !tsearch(copy, &kernels->names, wt_compare_names)) {
        free(copy);
        return wt_out_of_memory(diagnostic);
    }
    kernels->count++;
    wt_choices_add(&kernels->choices, name);
    return true;
}

static void start_kernel(wt_parser *parser, wt_token name) {
    wt_forget_names(parser);
    parser->spec = (wt_spec){.parameters = parser->parameters,
                             .nodes = parser->nodes,
                             .hints = parser->hints,
                             .schedules = parser->schedules,
                             .attention.node = -1};
    memcpy(parser->spec.name, name.text, name.length);
    memset(parser->sized_at, 0, sizeof parser->sized_at);
    parser->kernel_at = name.at;
    parser->draft_count = 0;
    parser->first_operand = NULL;
    parser->attention = (wt_draft_attention){0};
}

static bool finish_kernel(wt_parser *parser) {
    wt_spec *spec = &parser->spec;
    if ((parser->attention.at.line && !wt_check_attention(parser)) || !wt_build_nodes(parser) ||
        !wt_list_dots(parser))
        return false;
    for (int i = 0; i < spec->schedule_count; i++)
        if (!wt_schedule_suits(&parser->schedules[i], spec, parser->diagnostic))
            return false;
    wt_find_readers(spec);
    return wt_check_shapes(parser) && wt_check_layouts(parser) &&
           wt_find_uses(spec, parser->diagnostic);
}

static bool parse_kernel(wt_parser *parser, kernel_list *kernels) {
    wt_lexer *lexer = &parser->lexer;
    wt_token name = wt_word("unnamed");
    name.at = lexer->token.at;
    bool named = wt_accept(lexer, statements[KERNEL].keyword);
    if (named && !(wt_take_name(parser, "the kernel's name, a C identifier", &name) &&
                   end_statement(parser)))
        return false;
    if (!list_kernel(kernels, name, parser->diagnostic))
        return false;
    start_kernel(parser, name);
    while (lexer->token.kind != WT_TOKEN_END &&
           !wt_token_is(lexer->token, statements[KERNEL].keyword)) {
        int row;
        if (!wt_take_word(lexer, &statement_words, &row, parser->diagnostic) ||
            !statements[row].parse(parser) || !end_statement(parser))
            return false;
    }
    if (!named && lexer->token.kind != WT_TOKEN_END)
        return wt_refuse(parser->diagnostic, lexer->token.at,
                         "the statements above belong to no kernel; start each kernel with "
                         "'kernel NAME'");
    return finish_kernel(parser);
}

static void *duplicate(const void *items, int count, size_t size) {
    void *copy = calloc(wt_max(count, 1), size);
    return copy ? memcpy(copy, items, count * size) : NULL;
}

static bool copy_spec(const wt_spec *from, wt_spec *to, wt_diagnostic *diagnostic) {
    *to = *from;
    to->parameters = duplicate(from->parameters, from->parameter_count, sizeof *to->parameters);
    to->nodes = duplicate(from->nodes, from->node_count, sizeof *to->nodes);
    to->hints = duplicate(from->hints, from->hint_count, sizeof *to->hints);
    to->schedules = duplicate(from->schedules, from->schedule_count, sizeof *to->schedules);
    return (to->parameters && to->nodes && to->hints && to->schedules) ||
           wt_out_of_memory(diagnostic);
}

static bool parse_kernels(wt_parser *parser, kernel_list *kernels, wt_spec *spec) {
    skip_separators(&parser->lexer);
    if (parser->lexer.token.kind == WT_TOKEN_END)
        return wt_refuse(parser->diagnostic, (wt_location){1, 1},
                         "the spec is empty; a small one is "
                         "'in a f16[m,k]; in b f16[n,k]; out d f16[m,n] = dot(a, b)'");
    while (parser->lexer.token.kind != WT_TOKEN_END) {
        if (!parse_kernel(parser, kernels))
            return false;
        bool wanted =
            kernels->wanted ? strcmp(kernels->wanted, parser->spec.name) == 0 : kernels->count == 1;
        if (wanted && !copy_spec(&parser->spec, spec, parser->diagnostic))
            return false;
    }
    if (!kernels->wanted && kernels->count > 1)
        return wt_refuse(
            parser->diagnostic, WT_NOWHERE,
            "the spec has %d kernels; choose one by name (--kernel on the command line): %s",
            kernels->count, kernels->choices.list);
    return spec->nodes || wt_refuse_choice(&kernels->choices, "kernel", parser->diagnostic);
}

bool wt_spec_parse(const char *text, size_t length, const char *name, wt_spec *spec,
                   wt_diagnostic *diagnostic) {
    *spec = (wt_spec){0};
    if (length > WT_MAX_SPEC_BYTES)
        return wt_refuse(diagnostic, WT_NOWHERE,
                         "the spec is larger than the limit of 1 MiB; split it into several files");
    if (length && memchr(text, 0, length))
        return wt_refuse(
            diagnostic, WT_NOWHERE,
            "the spec has a zero byte, as UTF-16 and binary data do; save it as UTF-8");
    wt_parser *parser = malloc(sizeof *parser); // its arrays are large, and need no clearing
    if (!parser)
        return wt_out_of_memory(diagnostic);
    parser->diagnostic = diagnostic;
    parser->binding_tree = NULL;
    wt_lexer_start(&parser->lexer, length ? text : "", length);
    kernel_list kernels = {.wanted = name, .choices.wrong = wt_word(name ? name : "")};
    bool ok = parse_kernels(parser, &kernels, spec);
    tdestroy(kernels.names, free);
    wt_forget_names(parser);
    free(parser);
    if (!ok)
        wt_spec_free(spec);
    return ok;
}

void wt_spec_free(wt_spec *spec) {
    free(spec->parameters);
    free(spec->nodes);
    free(spec->hints);
    free(spec->schedules);
    *spec = (wt_spec){0};
}
