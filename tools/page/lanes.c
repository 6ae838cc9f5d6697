// Tables of the lane that holds each element of a fragment, and of an instruction's sums.
#include "tools/page/parts.h"

enum { MAX_LINES = 256, MAX_RUNS = 64, NO_LANE = -1 };

// A lane holds whole runs of neighbouring elements of one line.
typedef struct {
    int8_t lanes[MAX_RUNS][MAX_LINES];
    int run_length;
} holders;

static void clear(holders *h, int run_length) {
    for (int run = 0; run < MAX_RUNS; run++)
        for (int line = 0; line < MAX_LINES; line++)
            h->lanes[run][line] = NO_LANE;
    h->run_length = run_length;
}

static void hold(holders *h, int line, int element, int lane) {
    if (line < MAX_LINES && element / h->run_length < MAX_RUNS)
        h->lanes[element / h->run_length][line] = (int8_t)lane;
}

static void print_run(FILE *out, const holders *h, int run, const char *index) {
    int first = run * h->run_length;
    fprintf(out, "\n<tr><th>%s %d", index, first);
    if (h->run_length > 1)
        fprintf(out, "&ndash;%d", first + h->run_length - 1);
    for (int line = 0; line < MAX_LINES; line++)
        if (h->lanes[0][line] != NO_LANE)
            fprintf(out, "<td class=\"quarter%d\">%d", h->lanes[run][line] / 16,
                    h->lanes[run][line]);
}

// Lines and runs that belong to other fragments are left out.
static void print_holders(FILE *out, const holders *h, const char *across, const char *down) {
    fprintf(out, "</figcaption>\n<div class=\"scroll\"><table class=\"cells\">\n<tr><th>%s",
            across);
    for (int line = 0; line < MAX_LINES; line++)
        if (h->lanes[0][line] != NO_LANE)
            fprintf(out, "<th>%d", line);
    for (int run = 0; run < MAX_RUNS; run++)
        if (h->lanes[run][0] != NO_LANE)
            print_run(out, h, run, down);
    fputs("\n</table></div></figure>\n", out);
}

// What the spec calls an operand's lines, what is summed over, and the other operand's lines.
typedef struct {
    wt_index lines, summed, others;
} indices;

static indices indices_of(const wt_spec *spec, const wt_operand_view *view, int number) {
    if (wt_spec_is_attention(spec)) // the keys come first, then the values
        return number == 0 ? (indices){WT_SK, WT_D, WT_SQ}
                           : (indices){spec->attention.value_index, WT_SK, WT_SQ};
    bool has_m = wt_parameter_indices(&spec->parameters[view->parameter]) >> WT_M & 1;
    return has_m ? (indices){WT_M, WT_K, WT_N} : (indices){WT_N, WT_K, WT_M};
}

// Where a fragment has several runs, the lanes of a line take turns at them.
static void print_fragment(FILE *out, const page_facts *facts, const wt_operand_view *view,
                           indices names) {
    const wt_operand *operand = view->operand;
    int lanes = facts->plan->target->wave_size, run = operand->run_k;
    int turn = run * lanes / wt_plan_instruction(facts->plan)->m;
    holders h;
    clear(&h, run);
    for (int lane = 0; lane < lanes; lane++) {
        int first = wt_bits_apply(&operand->holder.k, lane) / view->fragment_k * run;
        for (int i = 0; i < view->fragment_k / run; i++)
            hold(&h, wt_bits_apply(&operand->holder.line, lane), first + i * turn, lane);
    }
    page_open_figure(out, "fragment", &facts->spec->parameters[view->parameter]);
    fprintf(out, ": a wave's first fragment, %d elements a lane", view->fragment_k);
    print_holders(out, &h, wt_index_names[names.lines], wt_index_names[names.summed]);
}

// The operand of the columns is the instruction's first, so its lines stand for that one's m.
static void print_sums(FILE *out, const page_facts *facts, const wt_operand_view *columns,
                       indices names) {
    const wt_instruction *instruction = wt_plan_instruction(facts->plan);
    int sums = wt_result_sums(instruction, facts->plan->target), run = 1;
    int column_of_sum[WT_MAX_LANES] = {0};
    for (int sum = 0; sum < sums; sum++)
        column_of_sum[sum] = wt_bits_apply(&columns->operand->holder.line,
                                           wt_bits_apply(&instruction->result->m_of_sum, sum));
    while (run < sums && column_of_sum[run] == run)
        run *= 2;
    holders h;
    clear(&h, run);
    for (int lane = 0; lane < facts->plan->target->wave_size; lane++) {
        int first = wt_bits_apply(&columns->operand->holder.line,
                                  wt_bits_apply(&instruction->result->m_of_lane, lane));
        for (int sum = 0; sum < sums; sum++)
            hold(&h, lane % instruction->n, first + column_of_sum[sum], lane);
    }
    page_open_figure(out, "sums", &facts->spec->parameters[columns->parameter]);
    fprintf(out, ": the sums that this fragment adds to, %d a lane", sums);
    print_holders(out, &h, wt_index_names[names.others], wt_index_names[names.lines]);
}

void page_lanes(FILE *out, const page_facts *facts) {
    wt_operand_view views[WT_MAX_OPERANDS];
    int count = wt_plan_operands(facts->plan, views);
    fputs("<p>Each cell names a lane. Where an index skips, the wave's other fragments fill the "
          "gap, so that a lane's sums are neighbours.</p>\n<div class=\"beside\">\n",
          out);
    for (int i = 0; i < count; i++) {
        indices names = indices_of(facts->spec, &views[i], i);
        print_fragment(out, facts, &views[i], names);
        if (views[i].operand->side == WT_COLUMNS)
            print_sums(out, facts, &views[i], names);
    }
    fputs("</div>\n", out);
}
