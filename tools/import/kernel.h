// The kernel that computes one of hipBLASLt's operations.
#ifndef WT_TOOLS_IMPORT_KERNEL_H
#define WT_TOOLS_IMPORT_KERNEL_H

#include "tools/import/call.h"

// The name spells out the operation, so two are the same exactly if their names are.
void import_name_kernel(const import_operation *operation, char name[WT_MAX_NAME + 1]);

// Its in, let and out statements.
void import_print_statements(FILE *out, const import_operation *operation);

// Asks the parser whether the language has it. The diagnostic names the flag that is to blame.
bool import_check_kernel(const import_operation *operation, wt_diagnostic *diagnostic);

#endif
