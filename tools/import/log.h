// Reads the hipblaslt-bench lines of an application's log, and writes them as specs.
#ifndef WT_TOOLS_IMPORT_LOG_H
#define WT_TOOLS_IMPORT_LOG_H

#include "tools/import/call.h"
#include "tools/import/hints.h"

// With one hint each, that many kernels always fit in a spec.
enum { IMPORT_MAX_KERNELS = 512, IMPORT_MAX_PROBLEMS = 50 };

typedef struct {
    char name[WT_MAX_NAME + 1];
    int64_t line, calls; // the line of `example`
    import_call example; // the first call that has a stride which is not dense, or else the first
    bool narrows;        // any of the calls does
    import_hints hints;
} import_kernel;

// Why lines were left out.
typedef struct {
    import_verdict verdict;
    int64_t line, calls; // the first line
    wt_diagnostic cause;
} import_problem;

typedef struct {
    int kernel_count, problem_count; // each in the order of first appearance
    import_kernel *kernels[IMPORT_MAX_KERNELS];
    import_problem problems[IMPORT_MAX_PROBLEMS];
    int64_t inexpressible, cut_short; // calls, also those whose problem there was no room for
    import_problem ambiguous;         // reading stops at it; its line is 0 if there is none
} import_log;

// Sets errno if it fails. The log is to be freed either way.
bool import_read(FILE *in, import_fp8 fp8, import_log *log);
void import_free(import_log *log);

// The whole spec, which the caller frees, or NULL without memory. It has no word of the log's.
char *import_spec(const import_log *log);

#endif
