// Reads an operand of dot as x, x*s, x - z, (x - z)*s or x*s - z, and writes it in one standard
// way.
#include "gen/spec/parser.h"

static const wt_node *draft_at(const wt_parser *parser, int node) {
    return &parser->draft[node].node;
}

static bool has_every_k(const wt_parameter *tensor) {
    return tensor && (wt_parameter_indices(tensor) & ~wt_grouped_indices(tensor) & WT_BIT(WT_K));
}

static bool is_leaf(const wt_node *node) {
    return node->kind == WT_NODE_NUMBER || node->kind == WT_NODE_PARAMETER;
}

static bool refuse_form(wt_parser *parser, const wt_form *form, const char *reason) {
    return wt_refuse(parser->diagnostic, form->at,
                     "an operand of dot is an input tensor x, or x*s, x - z, (x - z)*s or x*s - z, "
                     "where z is a number or an input, and s a product of such; %s",
                     reason);
}

static bool refuse_operation(wt_parser *parser, const wt_form *form, int node) {
    switch (draft_at(parser, node)->kind) {
    case WT_NODE_DIVIDE:
        return refuse_form(parser, form, "multiply by the reciprocal, or divide the dot's result");
    case WT_NODE_ADD:
        return refuse_form(parser, form, "write x + z as x - z, with z negated beforehand");
    case WT_NODE_NEGATE:
        return refuse_form(parser, form, "write -x as x*-1");
    default:
        return refuse_form(parser, form, "compute any other value beforehand");
    }
}

static bool refuse_ungrouped(wt_parser *parser, const wt_form *form, const wt_parameter *tensor) {
    return wt_refuse(parser->diagnostic, form->at,
                     "'%s' has an element for each k, so it is no scale or zero point; those have "
                     "no k, or one element for a group of it, as in k/128",
                     tensor->name);
}

// Adds a product's factors to the form. `core` gets the one that can be no scale. `room` counts
// down the multiplications, since a few lets can make a product of any length.
static bool read_product(wt_parser *parser, wt_form *form, int node, int *core, int *room) {
    const wt_node *value = draft_at(parser, node);
    const wt_parameter *tensor = wt_draft_parameter(parser, node);
    if (value->kind == WT_NODE_MULTIPLY && --*room < 0)
        return wt_refuse(parser->diagnostic, form->at,
                         "a scale may have at most %d factors; multiply some beforehand",
                         WT_MAX_FACTORS);
    if (value->kind == WT_NODE_MULTIPLY)
        return read_product(parser, form, value->operands[0], core, room) &&
               read_product(parser, form, value->operands[1], core, room);
    if (is_leaf(value) && !has_every_k(tensor)) {
        form->factors[form->factor_count++] = node;
        return true;
    }
    if (!is_leaf(value) && value->kind != WT_NODE_SUBTRACT)
        return refuse_operation(parser, form, node);
    if (*core >= 0)
        return tensor && wt_draft_parameter(parser, *core)
                   ? refuse_ungrouped(parser, form, tensor)
                   : refuse_form(parser, form, "a scale holds no difference");
    *core = node;
    return true;
}

static bool read_difference(wt_parser *parser, wt_form *form, const wt_node *difference,
                            int *room) {
    int outer = form->factor_count;
    form->tensor = -1;
    form->zero = difference->operands[1];
    if (!read_product(parser, form, difference->operands[0], &form->tensor, room))
        return false;
    if (form->tensor < 0)
        return refuse_form(parser, form, "x, which has every k, comes before the minus");
    if (!is_leaf(draft_at(parser, form->tensor)) || !is_leaf(draft_at(parser, form->zero)))
        return refuse_form(parser, form, "compute one zero point beforehand");
    form->zero_after_scale = form->factor_count > outer;
    if (form->zero_after_scale && outer > 0)
        return refuse_form(parser, form, "scale either before the subtraction or after it");
    const wt_parameter *zero = wt_draft_parameter(parser, form->zero);
    return !has_every_k(zero) || refuse_ungrouped(parser, form, zero);
}

bool wt_form_read(wt_parser *parser, int node, wt_location at, wt_form *form) {
    *form = (wt_form){.tensor = -1, .zero = -1, .at = at};
    if (wt_draft_parameter(parser, node)) { // the dot has more to say about a wrong one
        form->tensor = node;
        return true;
    }
    int room = WT_MAX_FACTORS;
    if (!read_product(parser, form, node, &form->tensor, &room))
        return false;
    if (form->tensor < 0)
        return refuse_form(parser, form, "here no tensor has an element for each k");
    const wt_node *core = draft_at(parser, form->tensor);
    return is_leaf(core) || read_difference(parser, form, core, &room);
}

static bool check_indices(wt_parser *parser, const wt_form *form, int node, wt_index other) {
    const wt_parameter *tensor = wt_draft_parameter(parser, node);
    if (!tensor || !(wt_parameter_indices(tensor) & WT_BIT(other)))
        return true;
    return wt_refuse(parser->diagnostic, form->at,
                     "'%s' has the index %s, which '%s' lacks; a scale or zero point may have only "
                     "batch, k and %s. Apply it to the other operand, or to the dot's result",
                     tensor->name, wt_index_names[other],
                     wt_draft_parameter(parser, form->tensor)->name,
                     wt_index_names[other == WT_M ? WT_N : WT_M]);
}

bool wt_form_check(wt_parser *parser, const wt_form *form, wt_index other) {
    for (int i = 0; i < form->factor_count; i++) {
        if (!check_indices(parser, form, form->factors[i], other))
            return false;
        // Were it 0, the main loop would have to go on without reading x.
        const wt_parameter *factor = wt_draft_parameter(parser, form->factors[i]);
        if (form->zero_after_scale && factor && factor->role == WT_SCALAR)
            return wt_refuse(parser->diagnostic, form->at,
                             "the scale of x*s - z cannot hold the by-value scalar '%s'; declare "
                             "it as %s[], in device memory, or write (x - z)*s",
                             factor->name, wt_types[factor->type].name);
    }
    return form->zero < 0 || check_indices(parser, form, form->zero, other);
}

static bool leaves_the_dot(const wt_parser *parser, const wt_form *form, int factor) {
    const wt_parameter *tensor = wt_draft_parameter(parser, factor);
    return !form->zero_after_scale && !(tensor && (wt_parameter_indices(tensor) & WT_BIT(WT_K)));
}

// Either side may be -1, and the result is then the other.
static bool combine(wt_parser *parser, const wt_form *form, wt_node_kind kind, int *left,
                    int right) {
    if (*left < 0 || right < 0) {
        *left = *left < 0 ? right : *left;
        return true;
    }
    wt_node node = {.kind = kind, .operand_count = 2, .operands = {*left, right}, .at = form->at};
    return wt_add_draft_node(parser, node, left);
}

bool wt_form_write(wt_parser *parser, const wt_form *form, int *node) {
    int scale = -1;
    for (int i = 0; i < form->factor_count; i++)
        if (!leaves_the_dot(parser, form, form->factors[i]) &&
            !combine(parser, form, WT_NODE_MULTIPLY, &scale, form->factors[i]))
            return false;
    *node = form->tensor;
    return combine(parser, form, WT_NODE_MULTIPLY, node, form->zero_after_scale ? scale : -1) &&
           combine(parser, form, WT_NODE_SUBTRACT, node, form->zero) &&
           combine(parser, form, WT_NODE_MULTIPLY, node, form->zero_after_scale ? -1 : scale);
}

static bool is_integer(const wt_parser *parser, int factor) {
    const wt_parameter *tensor = wt_draft_parameter(parser, factor);
    return tensor ? !wt_types[tensor->type].is_float : parser->draft[factor].literal.is_integer;
}

bool wt_forms_hoist(wt_parser *parser, const wt_form forms[2], int *node) {
    // Floats first, or an integer factor could wrap a product that is a float as written.
    for (int integers = 0; integers < 2; integers++)
        for (const wt_form *form = forms; form < forms + 2; form++)
            for (const int *factor = form->factors; factor < form->factors + form->factor_count;
                 factor++)
                if (leaves_the_dot(parser, form, *factor) &&
                    is_integer(parser, *factor) == integers &&
                    !combine(parser, form, WT_NODE_MULTIPLY, node, *factor))
                    return false;
    return true;
}

wt_dot_operand wt_form_parts(const wt_spec *spec, int node) {
    wt_dot_operand parts = {.scale = -1, .zero = -1};
    const wt_node *value = &spec->nodes[node];
    for (; value->kind != WT_NODE_PARAMETER; value = &spec->nodes[value->operands[0]]) {
        if (value->kind == WT_NODE_SUBTRACT) {
            parts.zero = value->operands[1];
        } else {
            parts.scale = value->operands[1];
            parts.zero_after_scale = parts.zero >= 0;
        }
    }
    parts.tensor = value->parameter;
    return parts;
}
