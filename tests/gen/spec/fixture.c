#include "tests/gen/spec/fixture.h"

#include <stdlib.h>
#include <string.h>

wt_spec parse(const char *text, const char *name) {
    wt_spec spec;
    wt_diagnostic error;
    if (!wt_spec_parse(text, strlen(text), name, &spec, &error))
        fail_msg("%.2000s\n%d:%d: %s", text, error.at.line, error.at.column, error.message);
    return spec;
}

wt_diagnostic refusal(const char *text, const char *name) {
    wt_spec spec;
    wt_diagnostic error;
    if (wt_spec_parse(text, strlen(text), name, &spec, &error))
        fail_msg("accepted:\n%.2000s", text);
    assert_false(error.out_of_memory);
    return error;
}

void refused(const char *marked, const char *message) {
    const char *mark = strchr(marked, '^');
    wt_location at = {1, 1};
    for (const char *c = marked; c < mark; c++)
        at = *c == '\n' ? (wt_location){at.line + 1, 1} : (wt_location){at.line, at.column + 1};
    wt_diagnostic error =
        refusal(test_format("%.*s%s", (int)(mark - marked), marked, mark + 1), NULL);
    if (error.at.line != at.line || error.at.column != at.column || !strstr(error.message, message))
        fail_msg("%.500s\nwanted: %s\ngot %d:%d: %s", marked, message, error.at.line,
                 error.at.column, error.message);
}

static bool same_use(const wt_use *x, const wt_use *y) {
    return x->count == y->count && !memcmp(x->nonzero, y->nonzero, x->count * sizeof *x->nonzero);
}

static bool same_parameter(const wt_parameter *x, const wt_parameter *y) {
    return !strcmp(x->name, y->name) && x->role == y->role && x->type == y->type &&
           x->rank == y->rank && !memcmp(x->dims, y->dims, sizeof x->dims) && x->node == y->node &&
           !memcmp(x->groups, y->groups, sizeof x->groups) && x->reduction == y->reduction &&
           x->combined == y->combined && x->extra == y->extra && same_use(&x->use, &y->use);
}

static bool same_node(const wt_node *x, const wt_node *y) {
    return x->kind == y->kind && x->type == y->type && x->indices == y->indices &&
           !memcmp(x->operands, y->operands, sizeof x->operands) && x->number == y->number &&
           x->parameter == y->parameter && x->function == y->function &&
           x->comparison == y->comparison && x->outputs == y->outputs &&
           x->inside_dot == y->inside_dot && x->zeroed_by == y->zeroed_by &&
           same_use(&x->use, &y->use);
}

static bool same_attention(const wt_attention *x, const wt_attention *y) {
    return x->node == y->node && x->q == y->q && x->k == y->k && x->v == y->v &&
           x->q_scale == y->q_scale && x->k_scale == y->k_scale && x->v_scale == y->v_scale &&
           x->scale == y->scale && x->softcap == y->softcap && x->bias == y->bias &&
           x->sinks == y->sinks && x->q_len == y->q_len && x->k_len == y->k_len &&
           x->q_start == y->q_start && x->k_start == y->k_start && x->pages == y->pages &&
           x->causal == y->causal && x->window == y->window && x->group == y->group &&
           x->value_index == y->value_index;
}

static bool same_spec(const wt_spec *x, const wt_spec *y) {
    bool same = !strcmp(x->name, y->name) && x->parameter_count == y->parameter_count &&
                x->node_count == y->node_count && x->dot_count == y->dot_count &&
                x->indices == y->indices && same_attention(&x->attention, &y->attention);
    for (int i = 0; same && i < x->parameter_count; i++)
        same = same_parameter(&x->parameters[i], &y->parameters[i]);
    for (int i = 0; same && i < x->node_count; i++)
        same = same_node(&x->nodes[i], &y->nodes[i]);
    for (int i = 0; same && i < WT_INDEX_COUNT; i++)
        same = x->fixed.size[i].given == y->fixed.size[i].given &&
               x->fixed.size[i].low == y->fixed.size[i].low;
    return same;
}

char *print_and_read_back(const wt_spec *spec) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    wt_spec_print(out, "", spec);
    fclose(out);
    wt_spec again = parse(text, NULL);
    if (!same_spec(spec, &again))
        fail_msg("this reads back as another spec:\n%s", text);
    wt_spec_free(&again);
    return text;
}

static const char *keep(char *text) {
    const char *kept = test_format("%s", text);
    free(text);
    return kept;
}

const char *canonical(const char *text, const char *name) {
    wt_spec spec = parse(text, name);
    char *printed = print_and_read_back(&spec);
    wt_spec_free(&spec);
    return keep(printed);
}

const char *repeat(const char *format, int count) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (int i = 0; i < count; i++)
        fprintf(out, format, i);
    fclose(out);
    return keep(text);
}
