#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <time.h>

#include "gen/arithmetic.h"
#include "tools/cli/cache_warm.h"
#include "tools/cli/report.h"

static int show_path(const wt_context *context, json_t *result) {
    if (!result)
        puts(wt_cache_folder(context));
    return CLI_OK;
}

typedef struct {
    json_t *entries; // NULL for text
    size_t count;
    int64_t bytes;
} listing;

static void list_entry(void *data, const wt_cache_item *item) {
    listing *list = data;
    list->count++;
    list->bytes += item->bytes;
    if (list->entries) {
        json_array_append_new(
            list->entries,
            json_pack("{so so sI sI sb so so so}", "path", cli_json_text(item->path), "arch",
                      cli_json_text(item->target), "bytes", (json_int_t)item->bytes, "modified",
                      (json_int_t)item->modified, "damaged", item->damaged, "kernel",
                      cli_json_text(item->kernel), "variant", cli_json_text(item->variant),
                      "compiler", cli_json_text(item->compiler)));
        return;
    }
    char date[32] = "";
    struct tm local;
    if (localtime_r(&(time_t){item->modified}, &local))
        strftime(date, sizeof date, "%Y-%m-%d %H:%M", &local);
    printf("%-7s %s %7.1f kB  %s  %s\n", item->target, date, (double)item->bytes / 1e3,
           item->damaged ? "(damaged, or of another format)" : item->kernel,
           item->damaged ? item->path : item->variant);
}

static int list_entries(const wt_context *context, json_t *result) {
    listing list = {0};
    if (result) {
        list.entries = json_array();
        json_object_set_new(result, "entries", list.entries);
    }
    wt_error error;
    if (wt_cache_list(context, list_entry, &list, &error))
        return cli_fail(&error);
    if (!result)
        printf("%zu %s, %.1f kB, in %s\n", list.count, list.count == 1 ? "entry" : "entries",
               (double)list.bytes / 1e3, wt_cache_folder(context));
    return CLI_OK;
}

static int clear_entries(const wt_context *context, json_t *result) {
    size_t removed = 0;
    wt_error error;
    if (wt_cache_clear(context, &removed, &error))
        return cli_fail(&error);
    if (result)
        json_object_set_new(result, "removed", json_integer((json_int_t)removed));
    else
        printf("removed %zu %s from %s\n", removed, removed == 1 ? "entry" : "entries",
               wt_cache_folder(context));
    return CLI_OK;
}

// An action adds to `result`, or prints text if that is NULL.
typedef int (*cache_action)(const wt_context *context, json_t *result);

static int act(cache_action action, const wt_context *context, bool json) {
    const char *folder = wt_cache_folder(context);
    if (!folder)
        return CLI_FAIL("there is no cache; set WAVETILE_CACHE_DIR, XDG_CACHE_HOME or HOME");
    json_t *result = json ? json_pack("{so}", "path", cli_json_text(folder)) : NULL;
    int status = action(context, result);
    if (status == CLI_OK && json)
        return cli_print_json(result);
    json_decref(result);
    return status;
}

static int cache(const cli_arguments *arguments) {
    static const struct {
        const char *name;
        cache_action action;
    } actions[] = {{"path", show_path}, {"list", list_entries}, {"clear", clear_entries}};

    if (arguments->operand_count == 0)
        return CLI_REFUSE("cache needs an action: path, list, clear or warm");
    const char *name = arguments->operands[0];
    if (strcmp(name, "warm") == 0)
        return cli_warm_cache(arguments);
    for (int i = 0; i < WT_COUNT_OF(actions); i++) {
        if (strcmp(actions[i].name, name) != 0)
            continue;
        if (arguments->operand_count > 1)
            return CLI_REFUSE("'%s' is one argument too many; cache %s acts on the whole cache",
                              arguments->operands[1], name);
        for (const cli_option *option = cli_cache.options; option->name; option++)
            if (cli_value(arguments, option->name))
                return CLI_REFUSE("--%s is for warm; cache %s acts on the whole cache",
                                  option->name, name);
        wt_context *context = NULL;
        int status = cli_open_context(&context);
        if (status == CLI_OK)
            status = act(actions[i].action, context, arguments->json);
        wt_context_destroy(context);
        return status;
    }
    return CLI_REFUSE("cache has no action '%s'; use path, list, clear or warm", name);
}

const cli_command cli_cache = {
    .name = "cache",
    .summary = "fill, show or clear the cache of compiled kernels",
    .usage = "path | list | clear | warm SPEC... --arch TARGETS",
    .description = "path prints the folder: $WAVETILE_CACHE_DIR, else $XDG_CACHE_HOME/wavetile,\n"
                   "else ~/.cache/wavetile. list shows its entries. clear removes the files that\n"
                   "wavetile wrote there, and no others. warm compiles what wt_prepare would for\n"
                   "each kernel of the files, and needs no GPU.",
    .example = "wavetile cache warm docs/examples/dense.wt --arch gfx942 --size m=16\n"
               "wavetile cache list",
    .max_operands = INT_MAX,
    .options =
        (const cli_option[]){
            {"arch", 0, "TARGETS", "to warm, such as gfx90a,gfx942"},
            {"cus", 0, "N", "compute units, if not the usual number"},
            {"kernel", 0, "NAME", "warm this kernel alone"},
            {"size", 0, "SIZES", "the hints of one wt_prepare; may be repeated"},
            {"text", 'e', "TEXT", "a spec itself, in place of a file"},
            {"tuning", 0, "FILE", "add the plans of a file that tune wrote"},
            {0},
        },
    .run = cache,
};
