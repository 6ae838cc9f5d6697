#include "tools/cli/report.h"

#include <ctype.h>
#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Messages quote files and arguments, whose control characters must not reach a terminal.
static void print_message(const char *prefix, const char *message) {
    cli_progress_clear();
    fflush(stdout);
    fputs(prefix, stderr);
    for (const unsigned char *c = (const unsigned char *)message; *c; c++)
        fputc(iscntrl(*c) && *c != '\n' && *c != '\t' ? '?' : *c, stderr);
    if (!*message || message[strlen(message) - 1] != '\n')
        fputc('\n', stderr);
    fflush(stderr);
}

static void print_formatted(const char *prefix, const char *format, va_list arguments) {
    char message[8192];
    vsnprintf(message, sizeof message, format, arguments);
    print_message(prefix, message);
}

void cli_print_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_formatted("wavetile: error: ", format, arguments);
    va_end(arguments);
}

void cli_warn(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_formatted("wavetile: warning: ", format, arguments);
    va_end(arguments);
}

int cli_fail(const wt_error *error) {
    // An error in a spec already begins with its place.
    const char *label = strstr(error->message, ": error: ");
    bool has_place =
        error->status == WT_BAD_REQUEST && label && label < strchrnul(error->message, '\n');
    print_message(has_place ? "" : "wavetile: error: ", error->message);
    bool is_request = error->status == WT_BAD_REQUEST || error->status == WT_NO_DEVICE;
    return is_request ? CLI_BAD_REQUEST : CLI_FAILED;
}

int cli_fail_spec(const cli_arguments *arguments, const wt_diagnostic *diagnostic) {
    char message[8192];
    wt_diagnostic_render(message, sizeof message, diagnostic, arguments->file, arguments->text,
                         arguments->length);
    print_message("", message);
    return diagnostic->out_of_memory ? CLI_FAILED : CLI_BAD_REQUEST;
}

static int compare_messages(const void *x, const void *y) {
    return strcmp(x, y);
}

// A command opens several contexts and builds many variants, and each meets the same trouble.
static bool is_news(const char *message) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static void *said; // a tree of messages, kept until the program ends
    pthread_mutex_lock(&lock);
    bool is_new = !tfind(message, &said, compare_messages);
    char *copy = is_new ? strdup(message) : NULL;
    if (copy && !tsearch(copy, &said, compare_messages))
        free(copy);
    pthread_mutex_unlock(&lock);
    return is_new;
}

void cli_log(void *unused, wt_log_level level, const char *message) {
    (void)unused;
    if (level >= WT_LOG_WARNING && is_news(message))
        cli_warn("%s", message);
}

int cli_print_json(json_t *value) {
    if (!value)
        return CLI_FAIL("out of memory");
    cli_progress_clear();
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    putchar('\n');
    json_decref(value);
    return CLI_OK;
}

json_t *cli_json_text(const char *text) {
    if (!text)
        return json_null();
    json_t *value = json_string(text);
    char *ascii = value ? NULL : strdup(text);
    if (!ascii)
        return value;
    for (char *c = ascii; *c; c++)
        if (*c & 0x80)
            *c = '?';
    value = json_string(ascii);
    free(ascii);
    return value;
}

json_t *cli_json_sizes(const wt_spec *spec, const int64_t sizes[WT_INDEX_COUNT]) {
    json_t *object = json_object();
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        if (spec->indices >> index & 1)
            json_object_set_new(object, wt_index_names[index], json_integer(sizes[index]));
    return object;
}

void cli_print_sizes(const wt_spec *spec, const int64_t sizes[WT_INDEX_COUNT]) {
    const char *separator = "";
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        if (spec->indices >> index & 1) {
            printf("%s%s=%" PRId64, separator, wt_index_names[index], sizes[index]);
            separator = " ";
        }
}

void cli_print_plan(const wt_plan *plan) {
    // A setting that has its dull value is left out.
    static const struct {
        const char *name, *dull;
    } shown[] = {{"pipeline", ""}, {"tile", ""},     {"waves", ""},
                 {"mfma", ""},     {"split_k", "1"}, {"stream_k", "off"}};
    wt_fact facts[WT_MAX_FACTS];
    int count = wt_plan_facts(plan, facts);
    const char *separator = "";
    for (int i = 0; i < count; i++)
        for (size_t k = 0; k < sizeof shown / sizeof *shown; k++)
            if (strcmp(facts[i].name, shown[k].name) == 0 &&
                strcmp(facts[i].value, shown[k].dull) != 0) {
                printf("%s%s=%s", separator, facts[i].name, facts[i].value);
                separator = " ";
            }
}

int cli_compiler_length(const char *identity) {
    const char *note = strstr(identity, " (");
    return (int)(note ? (size_t)(note - identity) : strlen(identity));
}

// Progress

static char progress_line[80];

void cli_progress(const char *label, double fraction) {
    char line[sizeof progress_line];
    snprintf(line, sizeof line, fraction < 0 ? "%.70s" : "%.70s %d%%", label,
             (int)(100 * fraction));
    if (strcmp(line, progress_line) == 0)
        return;
    memcpy(progress_line, line, sizeof line);
    if (isatty(STDERR_FILENO)) {
        fprintf(stderr, "\r%s\033[K", line);
        fflush(stderr);
    }
}

void cli_progress_clear(void) {
    cli_progress("", -1);
}

void cli_progress_workgroups(void *label, uint64_t done, uint64_t workgroups) {
    cli_progress(label, workgroups ? (double)done / (double)workgroups : 1);
}

void cli_progress_fraction(void *label, double fraction) {
    cli_progress(label, fraction);
}
