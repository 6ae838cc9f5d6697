// Runs at build time: `embed OUTPUT HEADER...`. It writes each header as a C string that is named
// after it, less the lines by which they include each other.
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_line(FILE *out, const char *line) {
    fputs("\n    \"", out);
    for (; !strchr("\r\n", *line); line++)
        fprintf(out, "%s%c", strchr("\"\\?", *line) ? "\\" : "", *line);
    fputs("\\n\"", out);
}

int main(int argc, char **argv) {
    FILE *out = fopen(argv[1], "w");
    if (!out)
        err(1, "%s", argv[1]);
    char *line = NULL;
    size_t capacity = 0;
    for (int i = 2; i < argc; i++) {
        FILE *in = fopen(argv[i], "r");
        if (!in)
            err(1, "%s", argv[i]);
        const char *name = basename(argv[i]);
        fprintf(out, "const char aot_%.*s_text[] =", (int)strcspn(name, "."), name);
        while (getline(&line, &capacity, in) >= 0)
            if (strstr(line, "#include \"") != line)
                print_line(out, line);
        fputs(";\n", out);
        fclose(in);
    }
    free(line);
    if (fclose(out) != 0)
        err(1, "%s", argv[1]);
    return 0;
}
