#include "tools/cli/source.h"

#include <stdlib.h>
#include <string.h>

#include "gen/text.h"
#include "tools/cli/files.h"
#include "tools/cli/report.h"

enum { MAX_SOURCE_MEBIBYTES = 16 };

static const wt_target *target_in_heading(const char *text) {
    static const char opening[] = "// schedule arch=";
    const char *line = strstr(text, opening);
    if (!line)
        return NULL;
    const char *name = line + strlen(opening);
    char id[32];
    snprintf(id, sizeof id, "%.*s", (int)strcspn(name, ", \t\r\n"), name);
    wt_diagnostic ignored;
    return wt_target_find(id, &ignored);
}

// The arguments and the reference follow the spec. A heading that differs is only a warning, since
// its author may have changed the code to match.
static void compare_heading(const wt_spec *spec, const char *path, const char *text) {
    char *heading = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&heading, &length);
    if (!out)
        return;
    wt_spec_print(out, "// ", spec);
    char *rest = fclose(out) == 0 ? heading : NULL, *line = NULL;
    while ((line = strsep(&rest, "\n")) && strstr(text, line))
        continue;
    if (line)
        cli_warn("%s may come from another spec: its heading lacks '%s'", path, line);
    free(heading);
}

// Makes the compiler's errors and the simulator's reports name the user's file.
static int name_lines(const char *path, char **text) {
    char *named = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&named, &length);
    if (!out)
        return CLI_FAIL("out of memory");
    fputs("#line 1 \"", out);
    for (const char *letter = path; *letter; letter++)
        fprintf(out, "\\%03o", (unsigned char)*letter);
    fprintf(out, "\"\n%s", *text + (strncmp(*text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0));
    free(*text);
    *text = wt_close_text(out, &named);
    return *text ? CLI_OK : CLI_FAIL("out of memory");
}

int cli_read_source(const cli_arguments *arguments, const char *path, cli_source *source) {
    *source = (cli_source){0};
    size_t length = 0, limit = (size_t)MAX_SOURCE_MEBIBYTES << 20;
    int status = cli_read_file(path, limit, &source->text, &length);
    if (status)
        return status;
    if (length > limit || strlen(source->text) != length)
        return CLI_REFUSE("%s is not HIP source: UTF-8 text of at most %d MiB", path,
                          MAX_SOURCE_MEBIBYTES);

    const wt_spec *spec = &arguments->spec;
    char entry[WT_RECORD_NAME_BYTES];
    snprintf(entry, sizeof entry, "wtk_%s", spec->name);
    if (!strstr(source->text, entry))
        return CLI_REFUSE("%s has no entry %s; give a copy of what gen wrote for %s", path, entry,
                          spec->name);
    compare_heading(spec, path, source->text);
    source->target = target_in_heading(source->text);
    return name_lines(strcmp(path, "-") == 0 ? CLI_STDIN_NAME : path, &source->text);
}
