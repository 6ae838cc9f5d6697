// Chooses the elements of each output to check, and the passes that compute them.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/reference/pass.h"

static bool check_problem(const ref_problem *problem, wt_diagnostic *diagnostic) {
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        if (problem->sizes[index] < 0)
            return wt_refuse(diagnostic, WT_NOWHERE, "%s is %" PRId64 "; no size may be negative",
                             wt_index_names[index], problem->sizes[index]);
    for (int i = 0; i < problem->spec->parameter_count; i++)
        if (ref_byte_count(problem, i) > PTRDIFF_MAX)
            return wt_refuse(diagnostic, WT_NOWHERE,
                             "'%s' would take more than 2^63 bytes; use smaller sizes",
                             problem->spec->parameters[i].name);
    return true;
}

static bool check_inputs(const ref_problem *problem, wt_diagnostic *diagnostic) {
    for (int i = 0; i < problem->spec->parameter_count; i++) {
        const wt_parameter *input = &problem->spec->parameters[i];
        if (input->role == WT_INPUT && !problem->tensors[i] && ref_is_read(problem, i) &&
            ref_element_count(problem, i) > 0)
            return wt_refuse(diagnostic, WT_NOWHERE, "the input '%s' is read, but has no values",
                             input->name);
    }
    return true;
}

static double product_of(const int64_t sampled[WT_INDEX_COUNT], unsigned indices) {
    double product = 1;
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        product *= indices >> index & 1 ? (double)sampled[index] : 1;
    return product;
}

// Halves the output's longest side until the sample is small enough, but keeps both ends of each.
// A reduction needs every position of the indices that it removes, and fails if those are too many.
static bool choose_sample(const wt_parameter *output, ref_pass *pass) {
    const ref_problem *problem = pass->problem;
    const wt_node *node = &problem->spec->nodes[output->node];
    unsigned kept = wt_parameter_indices(output), whole = 0;
    if (wt_spec_is_attention(problem->spec)) { // its outputs share one sample of whole rows
        whole = 1U << problem->spec->attention.value_index;
        kept |= whole;
    }
    pass->indices = kept | node->indices;
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        pass->sampled[index] = pass->indices >> index & 1 ? problem->sizes[index] : 1;
    for (;;) {
        bool affordable = !output->reduction || !node->from_dot ||
                          product_of(pass->sampled, pass->indices) <= (double)problem->max_reduced;
        int64_t *longest = NULL;
        for (int index = WT_INDEX_COUNT - 1; index >= 0; index--)
            if ((kept & ~whole) >> index & 1 && pass->sampled[index] > (longest ? *longest : 2))
                longest = &pass->sampled[index];
        if (!longest ||
            (affordable && product_of(pass->sampled, kept) <= (double)problem->max_checked))
            return affordable;
        *longest -= *longest / 2;
    }
}

static bool has_branches(const wt_spec *spec, int output) {
    for (const wt_node *node = spec->nodes; node < spec->nodes + spec->node_count; node++)
        if (node->outputs >> output & 1 &&
            (node->kind == WT_NODE_WHERE ||
             (node->kind == WT_NODE_CALL && node->function == WT_RELU_GRAD)))
            return true;
    return false;
}

// Sets up an output's answer, and the pass that would compute it alone. Fails if there is no
// memory.
static bool start_answer(int parameter, ref_pass *pass, ref_answer *answer) {
    const wt_spec *spec = pass->problem->spec;
    const wt_parameter *output = &spec->parameters[parameter];
    *answer = (ref_answer){.type = output->type, .rank = output->rank};
    answer->count = choose_sample(output, pass);
    for (int d = 0; d < output->rank; d++) {
        answer->extents[d] = pass->problem->sizes[output->dims[d]];
        answer->sampled[d] = pass->sampled[output->dims[d]];
        answer->count *= answer->sampled[d];
    }
    if (answer->count == 0)
        return true;
    answer->elements = calloc(answer->count, sizeof *answer->elements);
    if (output->reduction || !has_branches(spec, parameter))
        return answer->elements;
    answer->gaps = calloc(answer->count, sizeof *answer->gaps);
    return answer->elements && answer->gaps;
}

// Outputs that visit the same positions share a pass, and so their dots. Returns how many passes
// there are, or -1 if there is no memory.
static int plan_passes(const ref_problem *problem, const wt_target *target, ref_pass *passes,
                       ref_answer *answers) {
    int count = 0;
    for (int i = 0; i < problem->spec->parameter_count; i++) {
        if (problem->spec->parameters[i].role != WT_OUTPUT)
            continue;
        ref_pass *own = &passes[count], *pass = passes;
        *own = (ref_pass){.problem = problem, .target = target};
        if (!start_answer(i, own, &answers[i]))
            return -1;
        if (answers[i].count == 0)
            continue;
        while (pass->indices != own->indices ||
               memcmp(pass->sampled, own->sampled, sizeof own->sampled) != 0)
            pass++;
        pass->outputs[pass->output_count++] = i;
        count += pass == own;
    }
    return count;
}

typedef struct {
    const ref_progress *whole;
    int done, count;
} pass_progress;

static void report_pass(void *context, double fraction) {
    const pass_progress *passes = context;
    if (passes->whole)
        passes->whole->report(passes->whole->context, (passes->done + fraction) / passes->count);
}

bool ref_compute(const ref_problem *problem, const wt_target *target, const ref_progress *progress,
                 ref_answer answers[WT_MAX_PARAMETERS], wt_diagnostic *diagnostic) {
    memset(answers, 0, WT_MAX_PARAMETERS * sizeof *answers);
    if (!check_problem(problem, diagnostic))
        return false;
    ref_pass passes[WT_MAX_PARAMETERS];
    pass_progress state = {progress, .count = plan_passes(problem, target, passes, answers)};
    bool ok = state.count >= 0 || wt_out_of_memory(diagnostic);
    ok = ok && (state.count == 0 || check_inputs(problem, diagnostic));
    for (; ok && state.done < state.count; state.done++)
        ok = (wt_spec_is_attention(problem->spec) ? ref_attention_pass_run : ref_pass_run)(
                 &passes[state.done], &(ref_progress){report_pass, &state}, answers) ||
             wt_out_of_memory(diagnostic);
    if (!ok)
        ref_answers_free(answers);
    else if (progress)
        progress->report(progress->context, 1);
    return ok;
}

void ref_answers_free(ref_answer answers[WT_MAX_PARAMETERS]) {
    for (int i = 0; i < WT_MAX_PARAMETERS; i++) {
        free(answers[i].elements);
        free(answers[i].gaps);
        answers[i] = (ref_answer){0};
    }
}
