// Refuses, by name, the parts of the language that the generator cannot emit yet.
#include "gen/gemm/gemm.h"

static bool not_yet(wt_diagnostic *diagnostic, wt_location at, const char *what, const char *name) {
    return wt_refuse(diagnostic, at, "%s%s is not yet supported by the generator", what, name);
}

static bool check_parameters(const wt_spec *spec, wt_diagnostic *diagnostic) {
    int outputs = 0;
    for (int i = 0; i < spec->parameter_count; i++) {
        const wt_parameter *parameter = &spec->parameters[i];
        if (parameter->type > WT_U8)
            return not_yet(diagnostic, parameter->at, "the type ", wt_types[parameter->type].name);
        if (wt_grouped_indices(parameter))
            return not_yet(diagnostic, parameter->at, "a grouped index", "");
        if (parameter->role != WT_OUTPUT)
            continue;
        if (parameter->reduction)
            return not_yet(diagnostic, parameter->at, "a reduction", "");
        if (++outputs > 1)
            return not_yet(diagnostic, parameter->at, "a second output", "");
    }
    return true;
}

static bool check_dots(const wt_spec *spec, wt_diagnostic *diagnostic) {
    wt_location at = spec->nodes[spec->dots[spec->dot_count - 1].node].at;
    if (spec->dot_count > 1)
        return not_yet(diagnostic, at, "a second dot", "");
    const wt_dot_operand *x = &spec->dots[0].operands[0], *y = &spec->dots[0].operands[1];
    if (x->scale >= 0 || x->zero >= 0 || y->scale >= 0 || y->zero >= 0)
        return not_yet(diagnostic, at, "a scale or zero point inside dot", "");
    wt_type type = spec->parameters[x->tensor].type;
    if (type != spec->parameters[y->tensor].type)
        return not_yet(diagnostic, at, "a dot of two different types", "");
    return type != WT_U8 || not_yet(diagnostic, at, "a dot of u8", "");
}

bool wt_gemm_is_supported(const wt_spec *spec, wt_diagnostic *diagnostic) {
    for (const wt_node *node = spec->nodes; node < spec->nodes + spec->node_count; node++) {
        if (node->kind == WT_NODE_WHERE)
            return not_yet(diagnostic, node->at, "where", "");
    }
    return check_parameters(spec, diagnostic) && check_dots(spec, diagnostic);
}
