// The canonical text of a spec.
#include <inttypes.h>
#include <string.h>

#include "gen/arithmetic.h"
#include "gen/blocked.h"
#include "gen/spec.h"
#include "gen/spec/numbers.h"
#include "gen/spec/operators.h"
#include "gen/spec/words.h"

// A deeper expression is cut into lets, which bounds recursion here and nesting in the text.
enum { MAX_DEPTH = 32 };

typedef struct {
    FILE *out;
    const char *prefix;
    const wt_spec *spec;
    int passed;              // the nodes before this one have had their let
    short let[WT_MAX_NODES]; // a node is named t1, t2 and so on, or written in place if this is 0
} printer;

static bool name_is_taken(const wt_spec *spec, int let) {
    char name[16];
    snprintf(name, sizeof name, "t%d", let);
    for (int i = 0; i < spec->parameter_count; i++)
        if (strcmp(spec->parameters[i].name, name) == 0)
            return true;
    return false;
}

static void choose_lets(printer *print) {
    const wt_spec *spec = print->spec;
    short readers[WT_MAX_NODES] = {0}, depths[WT_MAX_NODES] = {0}, last = 0;
    for (int i = 0; i < spec->node_count; i++)
        for (int j = 0; j < spec->nodes[i].operand_count; j++)
            readers[spec->nodes[i].operands[j]]++;
    for (int i = 0; i < spec->parameter_count; i++)
        if (spec->parameters[i].role == WT_OUTPUT)
            readers[spec->parameters[i].node]++;
    for (int i = 0; i < spec->node_count; i++)
        if (spec->nodes[i].kind == WT_NODE_LOGSUMEXP) // each of its readers names attention again
            readers[spec->attention.node] += 2;
    for (int i = 0; i < spec->node_count; i++) {
        depths[i] = (short)(spec->nodes[i].kind == WT_NODE_ATTENTION);
        for (int j = 0; j < spec->nodes[i].operand_count; j++)
            depths[i] = (short)wt_max(depths[i], depths[spec->nodes[i].operands[j]] + 1);
        if (depths[i] == 0 || (readers[i] < 2 && depths[i] < MAX_DEPTH))
            continue;
        do
            last++;
        while (name_is_taken(spec, last));
        print->let[i] = last;
        depths[i] = 0;
    }
}

static const wt_operator *operator_of(const wt_node *node) {
    const wt_operator *found = wt_operators;
    while (found->symbol && (found->kind != node->kind || found->comparison != node->comparison))
        found++;
    return found;
}

static int call_of(const wt_node *node) {
    if (node->kind == WT_NODE_CALL)
        return (int)node->function;
    return node->kind == WT_NODE_DOT ? WT_CALL_DOT : WT_CALL_WHERE;
}

static void print_node(const printer *print, const wt_node *node);

// Puts parentheses around a value that binds less tightly than `precedence`.
static void print_value(const printer *print, int index, int precedence) {
    const wt_node *node = &print->spec->nodes[index];
    if (print->let[index]) {
        fprintf(print->out, "t%d", print->let[index]);
        return;
    }
    bool enclose = operator_of(node)->precedence < precedence;
    fputs(enclose ? "(" : "", print->out);
    print_node(print, node);
    fputs(enclose ? ")" : "", print->out);
}

static void print_scaled(const printer *print, const char *before, int tensor, int scale) {
    fprintf(print->out, "%s%s", before, print->spec->parameters[tensor].name);
    if (scale < 0)
        return;
    fputc('*', print->out);
    print_value(print, scale, WT_SUM_PRECEDENCE + 1);
}

static bool start_option(const printer *print, wt_part option, bool given) {
    if (given)
        fprintf(print->out, ", %s=", wt_option_words.name(option));
    return given;
}

static void print_attention(const printer *print) {
    const wt_attention *call = &print->spec->attention;
    print_scaled(print, "attention(", call->q, call->q_scale);
    print_scaled(print, ", ", call->k, call->k_scale);
    print_scaled(print, ", ", call->v, call->v_scale);
    if (start_option(print, WT_PART_SCALE, call->scale >= 0))
        print_value(print, call->scale, 0);
    if (start_option(print, WT_PART_SOFTCAP, call->softcap > 0))
        wt_literal_print(print->out, WT_F32, call->softcap);
    if (start_option(print, WT_PART_BIAS, call->bias >= 0))
        print_value(print, call->bias, 0);
    if (start_option(print, WT_PART_SINKS, call->sinks >= 0))
        print_value(print, call->sinks, 0);
    if (start_option(print, WT_PART_CAUSAL, call->causal != WT_NOT_CAUSAL))
        fputs(wt_causal_names[call->causal], print->out);
    if (start_option(print, WT_PART_WINDOW, call->window > 0))
        fprintf(print->out, "%" PRId64, call->window);
    const int tensors[] = {[WT_PART_Q_LEN] = call->q_len,
                           [WT_PART_K_LEN] = call->k_len,
                           [WT_PART_Q_START] = call->q_start,
                           [WT_PART_K_START] = call->k_start,
                           [WT_PART_PAGES] = call->pages};
    for (wt_part option = WT_PART_Q_LEN; option <= WT_PART_PAGES; option++)
        if (start_option(print, option, tensors[option] >= 0))
            fputs(print->spec->parameters[tensors[option]].name, print->out);
    fputc(')', print->out);
}

static void print_node(const printer *print, const wt_node *node) {
    FILE *out = print->out;
    const wt_operator *binary = operator_of(node);
    if (binary->symbol) {
        print_value(print, node->operands[0], binary->precedence);
        fprintf(out, binary->precedence <= WT_SUM_PRECEDENCE ? " %s " : "%s", binary->symbol);
        print_value(print, node->operands[1], binary->precedence + 1);
    } else if (node->kind == WT_NODE_NUMBER) {
        wt_literal_print(out, node->type, node->number);
    } else if (node->kind == WT_NODE_PARAMETER) {
        fputs(print->spec->parameters[node->parameter].name, out);
    } else if (node->kind == WT_NODE_ATTENTION) {
        print_attention(print);
    } else if (node->kind == WT_NODE_LOGSUMEXP) {
        fprintf(out, "logsumexp(t%d)", print->let[print->spec->attention.node]);
    } else if (node->kind == WT_NODE_NEGATE) {
        // Without parentheses, the sign would be read as part of a number.
        bool number = print->spec->nodes[node->operands[0]].kind == WT_NODE_NUMBER;
        fputc('-', out);
        print_value(print, node->operands[0], WT_OPERAND_PRECEDENCE + number);
    } else {
        fputs(wt_function_words.name(call_of(node)), out);
        for (int i = 0; i < node->operand_count; i++) {
            fputs(i ? ", " : "(", out);
            print_value(print, node->operands[i], 0);
        }
        fputc(')', out);
    }
}

// Nodes come in the order of the outputs that first need them, so these read no later input.
static void print_lets(printer *print, const wt_parameter *output) {
    while (print->passed <= output->node) {
        int i = print->passed++;
        if (!print->let[i])
            continue;
        fprintf(print->out, "%slet t%d = ", print->prefix, print->let[i]);
        print_node(print, &print->spec->nodes[i]);
        fputc('\n', print->out);
    }
}

static void print_reduction(const printer *print, const wt_parameter *output) {
    FILE *out = print->out;
    bool sum = output->reduction == WT_REDUCE_SUM, combined = output->combined >= 0;
    if (combined) {
        fputs(sum ? "" : "max(", out);
        print_value(print, output->combined, 0);
        fputs(sum ? " + " : ", ", out);
    }
    fprintf(out, "%s(", wt_function_words.name(sum ? WT_CALL_SUM : WT_CALL_MAX));
    print_value(print, output->node, 0);
    fputs(combined && !sum ? "))" : ")", out);
}

static void print_parameter(const printer *print, const wt_parameter *parameter) {
    FILE *out = print->out;
    fprintf(out, "%s%s %s %s", print->prefix, parameter->role == WT_OUTPUT ? "out" : "in ",
            parameter->name, wt_types[parameter->type].name);
    if (parameter->role != WT_SCALAR) {
        fputc('[', out);
        for (int i = 0; i < parameter->rank; i++) {
            fprintf(out, "%s%s", i ? "," : "", wt_index_names[parameter->dims[i]]);
            if (parameter->groups[i] > 1)
                fprintf(out, "/%d", parameter->groups[i]);
        }
        fputs(parameter->extra ? "+1]" : "]", out);
        fputs(parameter->is_blocked ? " layout=" WT_BLOCKED_NAME : "", out);
    }
    if (parameter->role == WT_OUTPUT) {
        fputs(" = ", out);
        if (parameter->reduction)
            print_reduction(print, parameter);
        else
            print_value(print, parameter->node, 0);
    }
    fputc('\n', out);
}

static void print_sizes(const printer *print) {
    bool any = false;
    for (int index = 0; index < WT_INDEX_COUNT; index++) {
        wt_range size = print->spec->fixed.size[index];
        if (!size.given)
            continue;
        if (!any)
            fprintf(print->out, "%ssize", print->prefix);
        fprintf(print->out, " %s=%" PRId64, wt_index_names[index], size.low);
        any = true;
    }
    if (any)
        fputc('\n', print->out);
}

void wt_spec_print(FILE *out, const char *prefix, const wt_spec *spec) {
    printer print = {.out = out, .prefix = prefix, .spec = spec};
    choose_lets(&print);
    fprintf(out, "%skernel %s\n", prefix, spec->name);
    for (int i = 0; i < spec->parameter_count; i++) {
        if (spec->parameters[i].role == WT_OUTPUT)
            print_lets(&print, &spec->parameters[i]);
        print_parameter(&print, &spec->parameters[i]);
    }
    print_sizes(&print);
}
