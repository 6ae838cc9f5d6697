// The one text operation on templates: each quoted include is inlined, once.
#include <string.h>

#include "gen/emit/emit.h"

void wt_emit_section(wt_emitter *e, const char *title) {
    static const char rule[] =
        "--------------------------------------------------------------------------------------------";
    WT_PRINT(e, "\n// ---- %s %s\n", title, rule + strlen(title) + 1);
}

// target/ is AMD's. Another vendor's target has its own folder, with the same names in it.
static int find_template(const wt_target *target, const char *name, size_t length) {
    static const char amd[] = "target/";
    bool is_own = target->vendor != WT_AMD && strncmp(name, amd, strlen(amd)) == 0;
    size_t skipped = is_own ? strlen(amd) - 1 : 0;
    char path[64];
    snprintf(path, sizeof path, "%s%.*s", is_own ? target->name : "", (int)(length - skipped),
             name + skipped);
    int number = 0;
    while (number < wt_template_count && strcmp(wt_templates[number].name, path) != 0)
        number++;
    return number;
}

static void inline_template(wt_emitter *e, const char *name, size_t length) {
    static const char directive[] = "#include \"";
    int number = find_template(e->plan->target, name, length);
    if (number == wt_template_count) {
        WT_PRINT(e, "#error \"wavetile lacks its template %.*s\"\n", (int)length, name);
        return;
    }
    if (e->included[number])
        return;
    e->included[number] = true;

    // Blank lines are held back, so that none is left over from around an include.
    bool titled = false, blank = false;
    for (const char *line = wt_templates[number].text; *line; line += strcspn(line, "\n") + 1) {
        int line_length = (int)strcspn(line, "\n");
        if (strncmp(line, directive, strlen(directive)) == 0) {
            inline_template(e, line + strlen(directive), strcspn(line + strlen(directive), "\""));
            titled = false;
        } else if (line_length > 0) {
            if (!titled)
                wt_emit_section(e, wt_templates[number].name);
            WT_PRINT(e, "%s%.*s\n", blank || !titled ? "\n" : "", line_length, line);
            titled = true;
        }
        blank = line_length == 0;
    }
}

void wt_include(wt_emitter *e, const char *folder, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "%s/%s.hip", folder, name);
    inline_template(e, path, strlen(path));
}
