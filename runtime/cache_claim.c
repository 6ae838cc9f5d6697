#include "runtime/cache_claim.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/context.h"
#include "runtime/error.h"

// Each thread that wants a key has one in the context's list, until the key is built.
typedef struct wt_claim {
    struct wt_claim *next;
    const wt_key *key;
    wt_binary *binary;
    wt_error outcome;
    bool is_settled;
} claim;

static bool is_same_key(const claim *a, const claim *b) {
    return memcmp(a->key->hash, b->key->hash, sizeof a->key->hash) == 0;
}

// Returns at once if the claim is the first to its key, and otherwise when it is settled.
static void make_claim(wt_context *context, claim *own) {
    pthread_mutex_lock(&context->lock);
    const claim *earlier = context->claims;
    while (earlier && !is_same_key(earlier, own))
        earlier = earlier->next;
    own->next = context->claims;
    context->claims = own;
    while (earlier && !own->is_settled)
        pthread_cond_wait(&context->claims_settled, &context->lock);
    pthread_mutex_unlock(&context->lock);
}

static void copy_outcome(claim *to, const claim *from) {
    to->outcome = from->outcome;
    if (from->outcome.status)
        return;
    void *code = malloc(from->binary->code_bytes);
    if (!code) {
        wt_fail_memory(&to->outcome);
        return;
    }
    memcpy(to->binary, from->binary, sizeof *to->binary);
    to->binary->code = memcpy(code, from->binary->code, from->binary->code_bytes);
}

static void settle_claims(wt_context *context, const claim *built) {
    pthread_mutex_lock(&context->lock);
    for (claim **link = &context->claims; *link;) {
        claim *each = *link;
        if (!is_same_key(each, built)) {
            link = &each->next;
            continue;
        }
        *link = each->next;
        each->is_settled = true;
        if (each != built)
            copy_outcome(each, built);
    }
    pthread_cond_broadcast(&context->claims_settled);
    pthread_mutex_unlock(&context->lock);
}

wt_status wt_build_once(wt_context *context, const wt_key *key, wt_builder builder, void *data,
                        wt_binary *binary, wt_error *error) {
    claim own = {.key = key, .binary = binary};
    make_claim(context, &own);
    if (!own.is_settled) {
        own.outcome.status = builder(data, binary, &own.outcome);
        settle_claims(context, &own);
    }
    if (own.outcome.status && error)
        *error = own.outcome;
    return own.outcome.status;
}
