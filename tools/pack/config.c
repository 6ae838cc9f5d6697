#include "tools/pack/config.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "gen/arithmetic.h"
#include "runtime/files.h"

#define REFUSE(format, ...)                                                                        \
    wt_refuse(diagnostic, WT_NOWHERE, "%.400s: " format, config->path, __VA_ARGS__)

const char *const pack_format_names[PACK_FORMAT_COUNT] = {
    [PACK_UNKNOWN] = "unknown", [PACK_GPTQ] = "gptq", [PACK_GPTQMODEL] = "gptqmodel",
    [PACK_GPTQ_V2] = "gptq_v2", [PACK_AWQ] = "awq",
};

// The first of these keys that has a value.
#define FIELD(object, ...) field(object, (const char *const[]){__VA_ARGS__, NULL})
static const json_t *field(const json_t *object, const char *const *keys) {
    for (; *keys; keys++)
        if (json_object_get(object, *keys) && !json_is_null(json_object_get(object, *keys)))
            return json_object_get(object, *keys);
    return NULL;
}

static bool is(const char *text, const char *word) {
    return text && strcasecmp(text, word) == 0;
}

static bool names_gptqmodel(const json_t *quantizer) {
    for (size_t i = 0; i < json_array_size(quantizer); i++)
        if (names_gptqmodel(json_array_get(quantizer, i)))
            return true;
    return json_is_string(quantizer) &&
           strncasecmp(json_string_value(quantizer), "gptqmodel:", strlen("gptqmodel:")) == 0;
}

static bool read_format(const json_t *fields, pack_config *config, wt_diagnostic *diagnostic) {
    const char *method = json_string_value(FIELD(fields, "quant_method", "method"));
    const char *layout = json_string_value(FIELD(fields, "checkpoint_format", "format", "version"));
    if (json_is_true(FIELD(fields, "is_marlin_format")))
        layout = "marlin";
    if (is(json_string_value(FIELD(fields, "backend")), "llm-awq"))
        layout = "llm-awq";
    if (!method) // as in the first files of both projects
        method = FIELD(fields, "w_bit", "zero_point") ? "awq" : "gptq";

    if (is(method, "awq")) {
        config->format = PACK_AWQ;
        if (json_is_false(FIELD(fields, "zero_point")))
            return REFUSE("%s", "AWQ without zero points is not supported");
        return !layout || is(layout, "gemm") ||
               REFUSE("AWQ's version '%.64s' is not supported; only gemm is", layout);
    }
    if (!is(method, "gptq"))
        return REFUSE("the method '%.64s' is not supported; only gptq and awq are", method);
    if (layout && !is(layout, "gptq") && !is(layout, "gptq_v2"))
        return REFUSE("GPTQ's format '%.64s' is not supported; only gptq and gptq_v2 are", layout);
    config->format = is(layout, "gptq_v2")                                        ? PACK_GPTQ_V2
                     : names_gptqmodel(FIELD(FIELD(fields, "meta"), "quantizer")) ? PACK_GPTQMODEL
                                                                                  : PACK_GPTQ;
    return true;
}

static bool read_fields(const json_t *fields, pack_config *config, wt_diagnostic *diagnostic) {
    if (json_object_size(FIELD(fields, "dynamic")) == 0) {
        config->bits = json_integer_value(FIELD(fields, "bits", "w_bit"));
        config->group = json_integer_value(FIELD(fields, "group_size", "q_group_size"));
        config->is_symmetric = json_is_true(FIELD(fields, "sym"));
    }
    config->is_reordered =
        json_is_true(FIELD(fields, "desc_act")) && !json_is_true(FIELD(fields, "static_groups"));
    return config->format != PACK_UNKNOWN || read_format(fields, config, diagnostic);
}

// Leaves the path empty if the file says nothing about quantisation.
static bool read_file(pack_config *config, wt_diagnostic *diagnostic) {
    int file = open(config->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return REFUSE("cannot read it: %s", strerror(errno));
    size_t size = 0;
    char *text = wt_read_all(file, &size);
    close(file);
    if (!text)
        return REFUSE("%s", "cannot read it as a regular file");
    size_t mark = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_error_t error;
    json_t *root = json_loadb(text + mark, size - mark, JSON_ALLOW_NUL, &error);
    free(text);
    if (!root)
        return REFUSE("line %d is not valid JSON: %s", error.line, error.text);
    const json_t *fields = FIELD(root, "quantization_config");
    if (!fields && FIELD(root, "bits", "w_bit", "quant_method"))
        fields = root;
    bool ok = !fields || read_fields(fields, config, diagnostic);
    if (!fields)
        *config->path = '\0';
    json_decref(root);
    return ok;
}

bool pack_config_read(const char *path, const char *folder, pack_format format, pack_config *config,
                      wt_diagnostic *diagnostic) {
    *config = (pack_config){.format = format};
    if (path) {
        snprintf(config->path, sizeof config->path, "%s", path);
        return read_file(config, diagnostic) &&
               (*config->path ||
                wt_refuse(diagnostic, WT_NOWHERE, "%.400s says nothing about quantisation", path));
    }
    static const char *const names[] = {"quantize_config.json", "quant_config.json", "config.json"};
    for (int i = 0; i < WT_COUNT_OF(names) && !*config->path; i++) {
        snprintf(config->path, sizeof config->path, "%s/%s", folder, names[i]);
        if (access(config->path, F_OK) != 0)
            *config->path = '\0';
        else if (!read_file(config, diagnostic))
            return false;
    }
    return true;
}
