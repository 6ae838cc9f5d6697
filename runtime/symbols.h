// Filling a table of function pointers from a shared library.
#ifndef WT_RUNTIME_SYMBOLS_H
#define WT_RUNTIME_SYMBOLS_H

#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

typedef struct {
    const char *name;
    size_t offset;
} wt_symbol;

// For a field of `table` that is named as its symbol.
#define WT_SYMBOL(table, name) {#name, offsetof(table, name)}

// `symbols` has one row or more, then a row of zeros. Returns the first name that the library
// lacks, or NULL.
static inline const char *wt_symbols_bind(void *library, const wt_symbol *symbols, void *table) {
    do {
        void *address = dlsym(library, symbols->name);
        if (!address)
            return symbols->name;
        memcpy((char *)table + symbols->offset, &address, sizeof address);
    } while ((++symbols)->name);
    return NULL;
}

#endif
