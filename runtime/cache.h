// The cache: a folder per target, holding a file per variant and a note per compiler.
#ifndef WT_RUNTIME_CACHE_H
#define WT_RUNTIME_CACHE_H

#include "runtime/internal.h"

enum { WT_HASH_BYTES = 16, WT_FAMILY_BYTES = 8 };

// Names a file of the cache. The variants of a spec are a family, whose hashes start alike.
typedef struct {
    const wt_target *target;
    unsigned char hash[WT_HASH_BYTES];
} wt_key;

// `text` holds everything that the file's contents depend on, and starts with what a family shares.
wt_key wt_key_make(const wt_target *target, const char *text, size_t family_length, size_t length);

// `folder` is the context's own, which may be empty, or a layer. A file of another format counts as
// damaged.
typedef enum { WT_FOUND, WT_ABSENT, WT_DAMAGED } wt_lookup;
wt_lookup wt_cache_read(const char *folder, const wt_key *key, wt_binary *binary);

// Puts off the eviction of an entry in the context's own folder.
void wt_cache_mark_used(const wt_context *context, const wt_key *key);

// It cannot fail, though it may log a warning.
void wt_cache_write(wt_context *context, const wt_key *key, const char *kernel, const char *variant,
                    const wt_binary *binary);

// Evicts the entries that have gone unused longest, if the folder is over its limit.
void wt_cache_trim(wt_context *context);

// Visits the entries of the key's family, in the layers and then in the context's own folder.
void wt_cache_list_family(const wt_context *context, const wt_key *key,
                          void (*visit)(void *data, const wt_cache_item *item), void *data);

// A note holds a compiler's identity, which is empty if it lacks the target.
bool wt_cache_read_note(const wt_context *context, const wt_key *key,
                        char identity[WT_IDENTITY_BYTES]);
void wt_cache_write_note(wt_context *context, const wt_key *key, const char *identity);

// For the code that walks whole folders.

enum { WT_NAME_DIGITS = 2 * WT_HASH_BYTES };
#define WT_ENTRY_SUFFIX ".entry"
#define WT_NOTE_SUFFIX ".compiler"
#define WT_PART_SUFFIX ".part-" // follows either, while the file is being written

void wt_key_name(const wt_key *key, char name[WT_NAME_DIGITS + 1]);

// Fills in the rest of an item that has its path, and visits it.
void wt_cache_visit(wt_cache_item *item, void (*visit)(void *data, const wt_cache_item *item),
                    void *data);

#endif
