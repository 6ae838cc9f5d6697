// Whole files, for descriptions, code objects and the contents of buffers.
#ifndef WT_TOOLS_FOREIGN_FILES_H
#define WT_TOOLS_FOREIGN_FILES_H

#include "tools/foreign/description.h"

// The caller frees the bytes. NULL on failure.
void *foreign_read_file(const char *path, size_t *size, co_error *error);

// As above, for a file that must be exactly as large as the buffer.
void *foreign_read_contents(const char *path, const foreign_buffer *buffer, co_error *error);

// Whether the files that the buffer is to be read from or compared with exist and have its size.
bool foreign_check_files(const foreign_buffer *buffer, co_error *error);

#endif
