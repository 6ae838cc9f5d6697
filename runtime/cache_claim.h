// Threads of one context that want the same key at once share one build.
#ifndef WT_RUNTIME_CACHE_CLAIM_H
#define WT_RUNTIME_CACHE_CLAIM_H

#include "runtime/cache.h"

typedef wt_status (*wt_builder)(void *data, wt_binary *binary, wt_error *error);

// The first thread runs its builder. The others wait and get a copy of its binary or its error, so
// they need no cache that works, and do not each sit through a compiler that hangs.
wt_status wt_build_once(wt_context *context, const wt_key *key, wt_builder builder, void *data,
                        wt_binary *binary, wt_error *error);

#endif
