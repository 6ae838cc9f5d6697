#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "gen/blocked.h"
#include "tools/cli/files.h"
#include "tools/cli/report.h"
#include "tools/pack/convert.h"

typedef struct {
    const cli_arguments *arguments;
    const char *path;
    pack_checkpoint checkpoint;
    pack_config config;
} pack_request;

static int refuse(const char *layer, const wt_diagnostic *diagnostic) {
    cli_print_error("%s%s%s", layer ? layer : "", layer ? ": " : "", diagnostic->message);
    return diagnostic->out_of_memory ? CLI_FAILED : CLI_BAD_REQUEST;
}

static int read_config(pack_request *request) {
    const cli_arguments *arguments = request->arguments;
    const char *name = cli_value(arguments, "format");
    pack_format format = PACK_UNKNOWN;
    for (pack_format each = PACK_GPTQ; name && each < PACK_FORMAT_COUNT; each++)
        if (strcasecmp(name, pack_format_names[each]) == 0)
            format = each;
    if (name && format == PACK_UNKNOWN)
        return CLI_REFUSE("--format takes gptq, gptqmodel, gptq_v2 or awq, not '%s'", name);
    wt_diagnostic diagnostic;
    pack_config *config = &request->config;
    if (!pack_config_read(cli_value(arguments, "config"), request->checkpoint.folder, format,
                          config, &diagnostic))
        return refuse(NULL, &diagnostic);
    if (cli_integer(arguments, "bits", 1, 8, &config->bits) ||
        cli_integer(arguments, "group-size", -1, INT32_MAX, &config->group))
        return CLI_BAD_REQUEST;
    return CLI_OK;
}

static json_t *describe(const pack_layer *layer) {
    return json_pack("{so ss si sI sI sI sb sb}", "layer", cli_json_text(layer->name), "format",
                     pack_format_names[layer->format], "bits", layer->bits, "n",
                     (json_int_t)layer->n, "k", (json_int_t)layer->k, "group_size",
                     (json_int_t)layer->group, "reordered", layer->is_reordered, "bias",
                     layer->bias != NULL);
}

// Listing

static void print_plainly(const char *text) {
    for (; *text; text++)
        putchar(iscntrl((unsigned char)*text) ? '?' : *text);
}

// `layers` is NULL for text.
static void list_layer(const pack_request *request, const char *name, json_t *layers) {
    pack_layer layer;
    wt_diagnostic why;
    bool is_valid = pack_layer_read(&request->checkpoint, &request->config, name, &layer, &why);
    if (layers) {
        json_array_append_new(layers, is_valid ? describe(&layer)
                                               : json_pack("{so so}", "layer", cli_json_text(name),
                                                           "error", cli_json_text(why.message)));
        return;
    }
    print_plainly(name);
    if (is_valid) {
        printf("  n=%" PRId64 " k=%" PRId64 " bits=%d group=%" PRId64 " format=%s%s%s", layer.n,
               layer.k, layer.bits, layer.group, pack_format_names[layer.format],
               layer.is_reordered ? " reordered" : "", layer.bias ? " bias" : "");
    } else {
        fputs("  cannot be packed: ", stdout);
        print_plainly(why.message);
    }
    putchar('\n');
}

static int list_layers(const pack_request *request) {
    json_t *layers = request->arguments->json ? json_array() : NULL;
    for (size_t i = 0; i < request->checkpoint.count; i++) {
        const tensorfile_entry *tensor = request->checkpoint.tensors[i];
        size_t length = pack_layer_name_length(tensor);
        char *name = length ? strndup(tensor->name, length) : NULL;
        if (length && !name) {
            json_decref(layers);
            return CLI_FAIL("out of memory");
        }
        if (name)
            list_layer(request, name, layers);
        free(name);
    }
    return layers ? cli_print_json(json_pack("{so}", "layers", layers)) : CLI_OK;
}

// Packing

static int check_output(const pack_request *request, const char *path) {
    if (!path || strcmp(path, "-") == 0)
        return CLI_REFUSE("pack needs a file for the weights, since it prints the spec: -o FILE");
    int status = *request->config.path ? cli_check_output(path, request->config.path) : CLI_OK;
    for (size_t i = 0; i < request->checkpoint.paths.gl_pathc && status == CLI_OK; i++)
        status = cli_check_output(path, request->checkpoint.paths.gl_pathv[i]);
    return status;
}

static bool write_result(FILE *out, const void *result) {
    return pack_write(out, result);
}

static int print_result(const pack_request *request, const pack_result *result, const char *path) {
    char *spec = pack_spec(result);
    if (!spec)
        return CLI_FAIL("out of memory");
    int status = CLI_OK;
    if (request->arguments->json) {
        json_t *object = describe(result->layer);
        json_object_set_new(object, "output", cli_json_text(path));
        json_object_set_new(object, "spec", json_string(spec));
        status = cli_print_json(object);
    } else {
        fputs(spec, stdout);
    }
    free(spec);
    return status;
}

static int pack_one(const pack_request *request, const char *name) {
    const char *path = cli_value(request->arguments, "output");
    if (!pack_find(&request->checkpoint, name, "qweight"))
        return CLI_REFUSE("%s has no quantised layer '%s'; leave out --layer to list them",
                          request->path, name);
    const char *layout = cli_value(request->arguments, "layout");
    if (layout && strcasecmp(layout, WT_BLOCKED_NAME) != 0)
        return CLI_REFUSE("--layout takes " WT_BLOCKED_NAME ", not '%s'", layout);
    if (check_output(request, path))
        return CLI_BAD_REQUEST;
    pack_layer layer;
    wt_diagnostic diagnostic;
    if (!pack_layer_read(&request->checkpoint, &request->config, name, &layer, &diagnostic))
        return refuse(name, &diagnostic);
    if (layer.format == PACK_UNKNOWN)
        return CLI_REFUSE("no config beside %s says how its zero points are stored; give --config "
                          "FILE, or --format gptq, gptqmodel or gptq_v2",
                          request->path);
    pack_result result;
    int status =
        pack_convert(&layer, &result, &diagnostic) && (!layout || pack_block(&result, &diagnostic))
            ? cli_write_file(path, write_result, &result)
            : refuse(name, &diagnostic);
    if (status == CLI_OK && request->config.is_symmetric && !result.is_symmetric &&
        layer.format != PACK_AWQ)
        cli_warn("the config says sym, but read as %s the zero points are not all %d; if the "
                 "format is another, give --format",
                 pack_format_names[layer.format], 1 << (layer.bits - 1));
    if (status == CLI_OK)
        status = print_result(request, &result, path);
    pack_result_free(&result);
    return status;
}

static int pack_or_list(pack_request *request) {
    wt_diagnostic diagnostic;
    if (!pack_checkpoint_open(request->path, &request->checkpoint, &diagnostic))
        return refuse(NULL, &diagnostic);
    int status = read_config(request);
    if (status)
        return status;
    bool has_layer = false;
    for (size_t i = 0; i < request->checkpoint.count; i++)
        has_layer |= pack_layer_name_length(request->checkpoint.tensors[i]) > 0;
    if (!has_layer)
        return CLI_REFUSE("%s has no GPTQ or AWQ layer: no tensor's name ends in .qweight",
                          request->path);
    const char *name = cli_value(request->arguments, "layer");
    return name ? pack_one(request, name) : list_layers(request);
}

static int pack(const cli_arguments *arguments) {
    if (arguments->operand_count == 0)
        return CLI_REFUSE("pack needs a checkpoint: a .safetensors file, or its folder");
    if (cli_value(arguments, "output") && !cli_value(arguments, "layer"))
        return CLI_REFUSE("-o needs --layer NAME; leave out both to list the layers");
    pack_request request = {.arguments = arguments, .path = arguments->operands[0]};
    if (strcmp(request.path, "-") == 0)
        request.path = "/dev/stdin";
    int status = pack_or_list(&request);
    pack_checkpoint_close(&request.checkpoint);
    return status;
}

const cli_command cli_pack = {
    .name = "pack",
    .summary = "convert a layer of a GPTQ or AWQ checkpoint",
    .usage = "CHECKPOINT [--layer NAME -o FILE]",
    .description = "Writes one layer's weights in wavetile's layout, as a safetensors file, and\n"
                   "prints the spec that goes with them. Without --layer it lists the layers.\n"
                   "\n"
                   "CHECKPOINT is a .safetensors file, any one of its shards, or its folder.",
    .example = "wavetile pack model --layer model.layers.0.mlp.up_proj -o up.st >up.wt",
    .max_operands = 1,
    .options =
        (const cli_option[]){
            {"layer", 0, "NAME", "the layer to convert"},
            {"output", 'o', "FILE", "where to write its tensors"},
            {"layout", 0, "NAME", WT_BLOCKED_NAME ", which suits few rows"},
            {"config", 0, "FILE", "the JSON to read (default: the one beside it)"},
            {"format", 0, "NAME", "gptq, gptqmodel, gptq_v2 or awq (default: the config's)"},
            {"bits", 0, "N", "per weight (default: the config's)"},
            {"group-size", 0, "N", "or -1 for one group (default: the config's)"},
            {0},
        },
    .run = pack,
};
