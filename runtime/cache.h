// The cache: a folder per target, holding a file per variant and a note per compiler.
#ifndef WT_RUNTIME_CACHE_H
#define WT_RUNTIME_CACHE_H

#include "runtime/internal.h"

// Names a file of the cache.
typedef struct {
    const wt_target *target;
    unsigned char hash[16];
} wt_key;

// `text` holds everything that the file's contents depend on.
wt_key wt_key_make(const wt_target *target, const char *text, size_t length);

// Reading fails alike for a file that is absent, damaged or of another format. Writing cannot fail,
// though it may log a warning.

bool wt_cache_read(const wt_context *context, const wt_key *key, wt_binary *binary);
void wt_cache_write(wt_context *context, const wt_key *key, const char *kernel, const char *variant,
                    const wt_binary *binary);

// A note holds a compiler's identity, which is empty if it lacks the target.
bool wt_cache_read_note(const wt_context *context, const wt_key *key,
                        char identity[WT_IDENTITY_BYTES]);
void wt_cache_write_note(wt_context *context, const wt_key *key, const char *identity);

#endif
