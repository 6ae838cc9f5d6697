// Runs at build time: `embed OUTPUT FILE...`. It writes the .hip files as a C table, with a hash of
// all the files as the build id.
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// A template's name is its folder and its file, as in "tile/feed.hip".
static const char *template_name(const char *path) {
    const char *name = strrchr(path, '/');
    while (name > path && name[-1] != '/')
        name--;
    return name;
}

static void print_template(FILE *out, const char *path, const char *text) {
    fprintf(out, "    {\"%s\",\n     \"", template_name(path));
    for (; *text; text++) {
        if (*text == '\n')
            fputs("\\n\"\n     \"", out);
        else if (*text != '\r')
            fprintf(out, "%s%c", strchr("\"\\?", *text) ? "\\" : "", *text);
    }
    fputs("\"},\n", out);
}

int main(int argc, char **argv) {
    FILE *out = fopen(argv[1], "w");
    if (!out)
        err(1, "%s", argv[1]);
    fputs("#include \"gen/emit/templates.h\"\n#include \"gen/generate.h\"\n\n"
          "const wt_template wt_templates[] = {\n",
          out);
    uint64_t hash = 0;
    char *text = NULL;
    size_t capacity = 0;
    for (int i = 2; i < argc; i++) {
        FILE *in = fopen(argv[i], "r");
        ssize_t length = in ? getdelim(&text, &capacity, '\0', in) : -1;
        if (length < 0)
            err(1, "%s", argv[i]);
        fclose(in);
        hash = XXH3_64bits_withSeed(text, (size_t)length, hash);
        if (strcmp(strrchr(argv[i], '.'), ".hip") == 0)
            print_template(out, argv[i], text);
    }
    free(text);
    fprintf(out,
            "};\nconst int wt_template_count = sizeof wt_templates / sizeof wt_templates[0];\n"
            "_Static_assert(sizeof wt_templates / sizeof wt_templates[0] <= WT_MAX_TEMPLATES, "
            "\"raise WT_MAX_TEMPLATES\");\n"
            "const char wt_build_id[] = \"%016" PRIx64 "\";\n",
            hash);
    if (fclose(out) != 0)
        err(1, "%s", argv[1]);
    return 0;
}
