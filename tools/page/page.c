// The frame of the page, and its tables of what `explain` prints.
#include <stdlib.h>

#include "gen/text.h"
#include "tools/page/parts.h"

static void print_value(FILE *out, const json_t *value) {
    const char *key = NULL, *separator = "";
    json_t *count = NULL;
    if (json_is_string(value))
        page_text(out, json_string_value(value));
    else if (json_is_integer(value))
        fprintf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        fprintf(out, "%.3g", json_real_value(value));
    else if (json_object_size(value) == 0)
        fputs("none", out);
    // An object counts accesses by their width.
    json_object_foreach((json_t *)value, key, count) {
        fprintf(out, "%s%" JSON_INTEGER_FORMAT " &times; %s bytes", separator,
                json_integer_value(count), key);
        separator = ", ";
    }
}

static void print_table(FILE *out, const char *caption, const json_t *rows) {
    const char *key = NULL;
    json_t *value = NULL;
    if (!json_is_object(rows))
        return;
    fprintf(out, "<figure><figcaption>" PAGE_COUNTED " %s</figcaption><table class=\"facts\">\n",
            caption);
    json_object_foreach((json_t *)rows, key, value) {
        fprintf(out, "<tr><th>%s<td>", key);
        print_value(out, value);
        fputc('\n', out);
    }
    fputs("</table></figure>\n", out);
}

static void print_tables(FILE *out, const page_facts *facts) {
    const json_t *launches = json_object_get(facts->explanation, "launches");
    fputs("<div class=\"beside\">\n", out);
    print_table(out, "What the planner chose", json_object_get(facts->explanation, "plan"));
    print_table(out, "One iteration of a wave's main loop",
                json_object_get(facts->explanation, "main_loop_counts"));
    for (size_t i = 0; i < json_array_size(launches); i++)
        print_table(out, i ? "A later launch" : "The launch", json_array_get(launches, i));
    fputs("</div>\n", out);
}

static void print_heading(FILE *out, const page_facts *facts, const char *spec) {
    const json_t *explanation = facts->explanation;
    const char *index = NULL;
    json_t *size = NULL;
    fputs("<h1>", out);
    page_text(out, facts->spec->name);
    fputs("</h1>\n<p>From <code id=\"file\">", out);
    page_text(out, facts->file);
    fputs("</code>, for ", out);
    print_value(out, json_object_get(explanation, "arch"));
    fputs(" with ", out);
    print_value(out, json_object_get(explanation, "cus"));
    fputs(" CUs, at", out);
    json_object_foreach(json_object_get(explanation, "sizes"), index, size) {
        fprintf(out, " %s=%" JSON_INTEGER_FORMAT, index, json_integer_value(size));
    }
    fputs(".</p>\n<pre id=\"spec\">", out);
    page_text(out, spec);
    fputs("</pre>\n<p>No GPU was used. " PAGE_COUNTED " figures follow from the plan or the "
          "compiled code, and " PAGE_SIMULATED " ones come from the timing model.</p>\n",
          out);
}

static void print_page(FILE *out, const page_facts *facts, const char *spec) {
    static const struct {
        const char *id, *title;
        void (*print)(FILE *out, const page_facts *facts);
    } sections[] = {
        {"roofline", "Roofline", page_roofline},
        {"timeline", "The main loop, wave by wave", page_timeline},
        {"lanes", "Which lane holds which element", page_lanes},
        {"banks", "LDS banks", page_banks},
        {"plan", "Plan and code", print_tables},
    };
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" "
          "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n<title>",
          out);
    page_text(out, facts->spec->name);
    fprintf(out, " on %s</title>\n<style>\n%s</style>\n", facts->plan->target->name, page_style);
    print_heading(out, facts, spec);
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++) {
        fprintf(out, "<section id=\"%s\">\n<h2>%s</h2>\n", sections[i].id, sections[i].title);
        sections[i].print(out, facts);
        fputs("</section>\n", out);
    }
    fprintf(out, "<footer>wavetile %s; compiled by ", wt_version());
    print_value(out, json_object_get(facts->explanation, "compiler"));
    fputs("</footer>\n</html>\n", out);
}

bool page_write(FILE *out, const void *facts) {
    char *spec = NULL;
    size_t length = 0;
    FILE *text = open_memstream(&spec, &length);
    if (!text)
        return false;
    wt_spec_print(text, "", ((const page_facts *)facts)->spec);
    if (!wt_close_text(text, &spec))
        return false;
    print_page(out, facts, spec);
    free(spec);
    return !ferror(out);
}
