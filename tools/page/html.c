#include <ctype.h>
#include <string.h>

#include "tools/page/parts.h"

void page_text(FILE *out, const char *text) {
    for (const unsigned char *c = (const unsigned char *)text; c && *c; c++) {
        if (strchr("&<>\"'", *c))
            fprintf(out, "&#%d;", *c);
        else
            fputc(iscntrl(*c) && *c != '\n' ? '?' : *c, out);
    }
}

void page_open_figure(FILE *out, const char *class, const wt_parameter *tensor) {
    fprintf(out, "<figure class=\"%s\"><figcaption>" PAGE_COUNTED " <code>", class);
    page_text(out, tensor->name);
    fputs("</code>", out);
}
