// The kernel that multiplies by a packed layer.
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "gen/blocked.h"
#include "gen/spec.h"
#include "gen/text.h"
#include "tools/pack/convert.h"

// The end of a long name says more than its start.
static void print_identifier(FILE *out, const char *name) {
    size_t length = strlen(name), room = WT_MAX_NAME - 1;
    name += length > room ? length - room : 0;
    if (!*name || isdigit((unsigned char)*name))
        fputc('_', out);
    for (; *name; name++)
        fputc(isalnum((unsigned char)*name) ? *name : '_', out);
}

static const char *float_type(const tensorfile_entry *tensor) {
    return strcmp(tensor->dtype, "F16") == 0 ? "f16" : *tensor->dtype == 'B' ? "bf16" : "f32";
}

char *pack_spec(const pack_result *result) {
    const pack_layer *layer = result->layer;
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return NULL;
    const char *scale = float_type(layer->scales), *zero = wt_types[result->zero_type].name;
    const char *activation = strcmp(scale, "bf16") == 0 ? scale : "f16";
    if (layer->is_reordered)
        fputs(
            "# The layer's inputs are reordered. For activations x, pass a[i,j] = x[i,order[j]],\n"
            "# where order is a tensor of the packed file.\n",
            out);
    fputs("kernel ", out);
    print_identifier(out, layer->name);
    fprintf(out, "\nin  a %s[m,k]\n", activation);
    fprintf(out, "in  w %s[n,k]%s\n", wt_types[result->weight_type].name,
            result->is_blocked ? " layout=" WT_BLOCKED_NAME : "");
    if (layer->groups == 1)
        fprintf(out, "in  z %s[n]\nin  s %s[n]\n", zero, scale);
    else
        fprintf(out, "in  z %s[k/%" PRId64 ",n]\nin  s %s[n,k/%" PRId64 "]\n", zero, layer->group,
                scale, layer->group);
    if (layer->bias)
        fprintf(out, "in  bias %s[n]\n", float_type(layer->bias));
    fprintf(out, "out d %s[m,n] = dot(a, (w - z)*s)%s\n", activation, layer->bias ? " + bias" : "");
    fprintf(out, "size n=%" PRId64 " k=%" PRId64 "\n", layer->n, layer->k);
    return wt_close_text(out, &text);
}
