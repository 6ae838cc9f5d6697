// The banks that the lanes of one LDS read fall on, without the swizzle and with it.
#include "gen/swizzle.h"
#include "tools/page/parts.h"

enum { BANK_BYTES = 4 };

// A column of the table is the banks that one lane's access covers.
static uint64_t lanes_in_column(const wt_access *read, const wt_bit_map *swizzle, int column) {
    uint64_t lanes = 0;
    for (int lane = 0; lane < WT_MAX_LANES; lane++) {
        int offset = read->offsets[lane] ^ wt_bits_apply(swizzle, read->offsets[lane]);
        if (offset % (read->phases->banks * BANK_BYTES) / read->bytes == column)
            lanes |= 1ULL << lane;
    }
    return lanes;
}

static void print_cell(FILE *out, uint64_t lanes) {
    int count = __builtin_popcountll(lanes);
    fputs(count == 0   ? "<td>"
          : count == 1 ? "<td class=\"alone\">"
                       : "<td class=\"conflict\">",
          out);
    for (; lanes; lanes &= lanes - 1)
        fprintf(out, "%d%s", __builtin_ctzll(lanes), lanes & (lanes - 1) ? " " : "");
}

static void print_table(FILE *out, const wt_access *read, const wt_bit_map *swizzle) {
    int width = read->bytes / BANK_BYTES, columns = read->phases->banks / width;
    fputs("<div class=\"scroll\"><table class=\"cells\">\n<tr><th>first bank", out);
    for (int column = 0; column < columns; column++)
        fprintf(out, "<th>%d", column * width);
    for (int group = 0; group < read->phases->group_count; group++) {
        fprintf(out, "\n<tr><th>phase %d", group);
        for (int column = 0; column < columns; column++)
            print_cell(out, lanes_in_column(read, swizzle, column) & read->phases->groups[group]);
    }
    fputs("\n</table></div>", out);
}

static void print_read(FILE *out, const wt_parameter *tensor, const wt_access *read,
                       const char *when, const wt_bit_map *swizzle) {
    int ways = wt_conflict_ways(read, swizzle);
    page_open_figure(out, when, tensor);
    fprintf(out, ", %d bytes a lane, %s the swizzle: ", read->bytes, when);
    if (ways > 1)
        fprintf(out, "<b>%d-way conflicts</b></figcaption>\n", ways);
    else
        fputs("<b>no conflict</b></figcaption>\n", out);
    print_table(out, read, swizzle);
    fputs("</figure>\n", out);
}

static void print_operand(FILE *out, const wt_parameter *tensor, const wt_operand_view *view) {
    const wt_bit_map *swizzle = &view->operand->swizzle;
    fputs("<div class=\"beside\">\n", out);
    print_read(out, tensor, &view->read, "before", &(wt_bit_map){0});
    print_read(out, tensor, &view->read, "after", swizzle);
    fputs("</div>\n<p>", out);
    if (wt_bits_sources(swizzle)) {
        // The expression is the generator's own, and a lone & or > is text in HTML.
        fputs("The swizzle is <code>offset ^ ", out);
        wt_bits_print(out, swizzle, "offset", " ^ ");
        fputs("</code>.", out);
    } else {
        fputs("The swizzle moves nothing.", out);
    }
    if (view->operand->write_ways > 1)
        fprintf(out, " The writes keep %d-way conflicts.", view->operand->write_ways);
    fputs("</p>\n", out);
}

void page_banks(FILE *out, const page_facts *facts) {
    wt_operand_view views[WT_MAX_OPERANDS];
    int count = wt_plan_operands(facts->plan, views);
    bool is_introduced = false;
    for (const wt_operand_view *view = views; view < views + count; view++) {
        const wt_parameter *tensor = &facts->spec->parameters[view->parameter];
        if (!view->in_lds) {
            fputs("<p><code>", out);
            page_text(out, tensor->name);
            fputs("</code> goes from memory straight to registers, and meets no bank.</p>\n", out);
            continue;
        }
        if (!is_introduced)
            fputs("<p>The lanes of a wave's first read. LDS serves one phase of them at a time, "
                  "and those that meet in a bank take turns.</p>\n",
                  out);
        is_introduced = true;
        print_operand(out, tensor, view);
    }
}
