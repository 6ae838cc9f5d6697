// The files that commands read and write. Each function returns an exit status, and has said why if
// it is not CLI_OK.
#ifndef WT_TOOLS_CLI_FILES_H
#define WT_TOOLS_CLI_FILES_H

#include "tools/cli/command.h"

// What messages call standard input.
#define CLI_STDIN_NAME "<stdin>"

// Reads a file, or standard input for "-", up to one byte past `limit`. The text ends in an
// uncounted zero byte, and the caller frees it even after a failure.
int cli_read_file(const char *path, size_t limit, char **text, size_t *length);

// Refuses, before any slow work, a path that cannot be written or that is the file `input`, which
// may be NULL.
int cli_check_output(const char *path, const char *input);

// The same against the spec's file. It also refuses "-" where that is a terminal or carries JSON.
int cli_check_binary_output(const cli_arguments *arguments, const char *path);

// Sets errno if it fails.
typedef bool (*cli_writer)(FILE *out, const void *data);

// Both replace the file in one step or leave it as it was. "-" is standard output.
int cli_write_file(const char *path, cli_writer write, const void *data);
int cli_write_bytes(const char *path, const void *bytes, size_t size);

#endif
