// Shows a diagnostic with the line that it is about.
#include "gen/arithmetic.h"
#include "gen/spec.h"
#include "gen/spec/lexer.h"

// Of a long line, only the part around the column is shown.
enum { SHOWN_BEFORE = 100, SHOWN_AFTER = 60 };

static const char *find_line(const char *text, const char *end, int line) {
    while (line > 1 && text < end) {
        int ending = wt_line_ending(text, end);
        line -= ending > 0;
        text += wt_max(ending, 1);
    }
    return text + wt_byte_order_mark(text, end);
}

// Each byte stays one column wide, and none can steer a terminal or be invalid UTF-8.
static char printable(char c) {
    if (c == '\t')
        return ' ';
    return (char)((unsigned char)c < ' ' || (unsigned char)c > '~' ? '?' : c);
}

void wt_diagnostic_render(char *out, size_t size, const wt_diagnostic *diagnostic, const char *file,
                          const char *text, size_t length) {
    wt_location at = diagnostic->at;
    if (at.line == 0) {
        snprintf(out, size, "%s: error: %s", file, diagnostic->message);
        return;
    }
    const char *end = text + length, *line = find_line(text, end, at.line);
    int skipped = wt_max(at.column - 1 - SHOWN_BEFORE, 0), caret = at.column - 1 - skipped;
    const char *next = skipped < end - line ? line + skipped : end;
    char shown[SHOWN_BEFORE + SHOWN_AFTER + 1] = "";
    for (int i = 0; i < SHOWN_BEFORE + SHOWN_AFTER && next < end && !wt_line_ending(next, end); i++)
        shown[i] = printable(*next++);
    const char *before = skipped ? "..." : "";
    const char *after = next < end && !wt_line_ending(next, end) ? "..." : "";
    snprintf(out, size, "%s:%d:%d: error: %s\n  %s%s%s\n  %*s^", file, at.line, at.column,
             diagnostic->message, before, shown, after, caret + (skipped ? 3 : 0), "");
}
