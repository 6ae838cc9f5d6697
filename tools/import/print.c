// Writes a log's kernels as one spec.
#include <inttypes.h>
#include <stdlib.h>

#include "gen/text.h"
#include "tools/import/kernel.h"
#include "tools/import/log.h"

static const char HEADING[] =
    "# hipBLASLt's matrices are column-major, so d[n,m] is its M x N matrix D.\n"
    "# Leading dimensions and batch strides are launch arguments: a matrix's ld is the stride of\n"
    "# its last index but one, and its stride_ flag that of batch.\n";

// As options of `wavetile run`.
static void print_example(FILE *out, const import_call *call) {
    const import_operation *operation = &call->operation;
    fputs("#   --size ", out);
    for (int index = operation->is_batched ? WT_BATCH : WT_M; index <= WT_K; index++)
        fprintf(out, "%s=%" PRId64 "%s", wt_index_names[index], call->sizes[index],
                index < WT_K ? "," : "");
    fprintf(out, " --set alpha=%.10g,beta=%.10g", call->alpha, call->beta);
    if (operation->activation && operation->activation->has_limits)
        fprintf(out, ",low=%.10g,high=%.10g", call->low, call->high);
    for (import_matrix matrix = IMPORT_A; matrix < IMPORT_MATRICES; matrix++) {
        int64_t batch, leading;
        if (!import_is_strided(call, matrix, &batch, &leading))
            continue;
        // The strides of a packed type count bytes.
        int bits = wt_types[operation->types[matrix]].bits;
        if (bits < 8) {
            batch = batch / 8 * bits + (batch % 8 * bits + 7) / 8;
            leading = leading / 8 * bits + (leading % 8 * bits + 7) / 8;
        }
        fprintf(out, " --stride %c=", 'a' + matrix);
        if (operation->is_batched)
            fprintf(out, "%" PRId64 ",", batch);
        fprintf(out, "%" PRId64, leading);
    }
    fputc('\n', out);
}

static void print_hints(FILE *out, const import_kernel *kernel, int limit) {
    wt_hint hints[IMPORT_MAX_CORNERS];
    int count = import_hints_choose(&kernel->hints, limit, hints);
    for (int i = 0; i < count; i++) {
        fputs("hint", out);
        int first = kernel->example.operation.is_batched ? WT_BATCH : WT_M;
        for (int index = first; index <= WT_K; index++) {
            wt_range range = hints[i].size[index];
            fprintf(out, " %s=%" PRId64, wt_index_names[index], range.low);
            if (range.high != range.low)
                fprintf(out, "..%" PRId64, range.high);
        }
        fputc('\n', out);
    }
}

static void print_kernel(FILE *out, const import_kernel *kernel, int hint_limit) {
    fprintf(out, "\n# %" PRId64 " call%s. The one on line %" PRId64 " is:\n", kernel->calls,
            kernel->calls == 1 ? "" : "s", kernel->line);
    print_example(out, &kernel->example);
    if (kernel->narrows)
        fputs("# hipBLASLt was allowed to narrow a and b. This kernel does not.\n", out);
    fprintf(out, "kernel %s\n", kernel->name);
    import_print_statements(out, &kernel->example.operation);
    print_hints(out, kernel, hint_limit);
}

char *import_spec(const import_log *log) {
    for (int hint_limit = IMPORT_MAX_CORNERS;; hint_limit /= 2) {
        char *text = NULL;
        size_t length = 0;
        FILE *out = open_memstream(&text, &length);
        if (!out)
            return NULL;
        fputs(HEADING, out);
        for (int i = 0; i < log->kernel_count; i++)
            print_kernel(out, log->kernels[i], hint_limit);
        if (!wt_close_text(out, &text))
            return NULL;
        if (length <= WT_MAX_SPEC_BYTES || hint_limit == 1)
            return text;
        free(text);
    }
}
