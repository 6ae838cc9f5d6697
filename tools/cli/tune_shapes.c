#include "tools/cli/tune_shapes.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tools/cli/files.h"
#include "tools/cli/report.h"

enum { MAX_TABLE_BYTES = 1 << 20, MAX_CELL = 48, NO_COLUMN = -1, PAGES_FOR_EACH_ROW = -1 };

// CSV

typedef struct {
    const char *path, *next;
    char separator;
    int line, row_line; // where `next` is, and where the row began
    bool open_quote;
} table;

// Keeps the start of the cell, without quotes or the space around it. Returns whether the row has
// more cells.
static bool read_cell(table *from, char cell[MAX_CELL]) {
    const char *at = from->next + strspn(from->next, " ");
    bool quoted = *at == '"';
    int length = 0;
    for (at += quoted; *at && (quoted || !(*at == from->separator || strchr("\r\n", *at))); at++) {
        from->line += *at == '\n';
        if (quoted && *at == '"' && at[1] != '"') {
            quoted = false;
            continue;
        }
        at += quoted && *at == '"';
        if (length < MAX_CELL - 1 && (length > 0 || !isspace((unsigned char)*at)))
            cell[length++] = *at;
    }
    while (length > 0 && isspace((unsigned char)cell[length - 1]))
        length--;
    cell[length] = '\0';
    from->open_quote = quoted;
    bool more = *at == from->separator;
    from->line += !more;
    from->next = at + (*at != '\0') + (at[0] == '\r' && at[1] == '\n');
    return more;
}

// Shapes

typedef struct {
    int column[WT_INDEX_COUNT];
    int width;
    int repeated; // an index that names two columns, or NO_COLUMN
} header;

// Returns how many indices the row names.
static int read_header(table *from, const wt_spec *spec, header *head) {
    *head = (header){.repeated = NO_COLUMN};
    int found = 0;
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        head->column[index] = NO_COLUMN;
    from->row_line = from->line;
    for (bool more = true; more; head->width++) {
        char cell[MAX_CELL];
        more = read_cell(from, cell);
        for (int index = 0; index < WT_INDEX_COUNT; index++) {
            // Any other word, such as d in a table of products, heads a column of remarks.
            bool is_index = index == WT_BATCH || (index > WT_K) == wt_spec_is_attention(spec);
            if (!is_index || strcasecmp(cell, wt_index_names[index]) != 0)
                continue;
            head->repeated = head->column[index] == NO_COLUMN ? head->repeated : index;
            head->column[index] = head->width;
            found++;
        }
    }
    return found;
}

// The header is the first row that names an index. What stands above it is a title.
static bool find_header(const wt_spec *spec, table *from, header *head) {
    while (*from->next) {
        table best = *from;
        int most = -1;
        for (const char *separator = ",;\t"; *separator; separator++) {
            table attempt = *from;
            header names;
            attempt.separator = *separator;
            int found = read_header(&attempt, spec, &names);
            if (found > most) {
                most = found;
                best = attempt;
                *head = names;
            }
        }
        *from = best;
        if (most > 0)
            return true;
    }
    return false;
}

// Spreadsheets may add decimals. Three of them could be thousands, and are refused.
static bool read_size(const char *text, int64_t *size) {
    char *end = NULL;
    errno = 0;
    *size = strtoll(text, &end, 10);
    size_t zeros = *end == '.' || *end == ',' ? strspn(end + 1, "0") : 0;
    return !errno && *size > 0 && !end[zeros == 1 || zeros == 2 ? zeros + 1 : 0];
}

static int compare_shapes(const void *a, const void *b) {
    return memcmp(((const tune_shape *)a)->sizes, ((const tune_shape *)b)->sizes,
                  sizeof((const tune_shape *)a)->sizes);
}

static int add_shape(tune_shapes *shapes, const tune_shape *shape) {
    if (tfind(shape, &shapes->seen, compare_shapes))
        return CLI_OK;
    if ((shapes->count & (shapes->count - 1)) == 0) { // full at each power of two
        tune_shape *items =
            reallocarray(shapes->items, 2 * (size_t)shapes->count + 1, sizeof *items);
        if (!items)
            return CLI_FAIL("out of memory");
        shapes->items = items;
    }
    tune_shape *copy = malloc(sizeof *copy);
    if (!copy || !tsearch(memcpy(copy, shape, sizeof *copy), &shapes->seen, compare_shapes)) {
        free(copy);
        return CLI_FAIL("out of memory");
    }
    shapes->items[shapes->count++] = *shape;
    return CLI_OK;
}

static bool holds_sizes(const header *head, char cells[WT_INDEX_COUNT][MAX_CELL]) {
    int64_t size = 0;
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        if (head->column[index] != NO_COLUMN && !read_size(cells[index], &size))
            return false;
    return true;
}

// `shape` holds the sizes that have no column.
static int read_row(table *from, const header *head, const wt_spec *spec, tune_shape shape,
                    tune_shapes *shapes) {
    char cells[WT_INDEX_COUNT][MAX_CELL] = {""}, cell[MAX_CELL];
    int filled = 0, line = from->line;
    bool may_be_comment = *from->next == '#'; // or its first cell is a name like "#2"
    for (int column = 0, more = true; more; column++) {
        more = read_cell(from, cell);
        filled = *cell ? column + 1 : filled;
        for (int index = 0; index < WT_INDEX_COUNT; index++)
            if (head->column[index] == column)
                memcpy(cells[index], cell, sizeof cell);
    }
    if (from->open_quote)
        return CLI_REFUSE("%s:%d: a quotation mark is never closed", from->path, line);
    if (filled == 0 || (may_be_comment && !holds_sizes(head, cells)))
        return CLI_OK;
    if (filled > head->width)
        return CLI_REFUSE("%s:%d: the row has more cells than the header; put quotation marks "
                          "around a cell that holds '%c'",
                          from->path, line, from->separator);
    for (int index = 0; index < WT_INDEX_COUNT; index++) {
        const char *name = wt_index_names[index];
        if (head->column[index] == NO_COLUMN)
            continue;
        if (!read_size(cells[index], &shape.sizes[index]))
            return CLI_REFUSE("%s:%d: %s is '%s'; write a size of 1 or more in digits alone",
                              from->path, line, name, cells[index]);
        wt_range only =
            spec->indices >> index & 1 ? spec->fixed.size[index] : (wt_range){true, 1, 1};
        if (only.given && only.low != shape.sizes[index])
            return CLI_REFUSE("%s:%d: %s is %s, but in %s it is always %" PRId64, from->path, line,
                              name, cells[index], spec->name, only.low);
    }
    if (shape.sizes[WT_PAGE] == PAGES_FOR_EACH_ROW)
        shape.sizes[WT_PAGE] = cli_enough_pages(shape.sizes);
    return add_shape(shapes, &shape);
}

static int read_given_sizes(const cli_arguments *arguments, tune_shape *shape) {
    int status = cli_exact_sizes(arguments, shape->sizes);
    for (int index = 0; index < WT_INDEX_COUNT && status == CLI_OK; index++)
        if (shape->sizes[index] == 0)
            status = CLI_REFUSE("there is nothing to tune where %s is 0", wt_index_names[index]);
    return status;
}

static int read_sizes_without_column(const cli_arguments *arguments, const table *from,
                                     const header *head, tune_shape *shape) {
    const wt_spec *spec = &arguments->spec;
    cli_arguments rest = *arguments;
    for (int index = 0; index < WT_INDEX_COUNT; index++) {
        const char *name = wt_index_names[index];
        bool has_column = head->column[index] != NO_COLUMN, given = rest.size.size[index].given;
        if (has_column && given)
            return CLI_REFUSE("%s has a column %s; leave %s out of --size", from->path, name, name);
        if (has_column)
            rest.size.size[index] = (wt_range){true, 1, 1};
        else if (!given && index != WT_BATCH && index != WT_PAGE && (spec->indices >> index & 1) &&
                 !spec->fixed.size[index].given)
            return CLI_REFUSE("%s:%d: the header has no column %s; add one, or give --size %s=N",
                              from->path, from->row_line, name, name);
    }
    int status = read_given_sizes(&rest, shape);
    if (spec->indices >> WT_PAGE & 1 && !rest.size.size[WT_PAGE].given &&
        !spec->fixed.size[WT_PAGE].given)
        shape->sizes[WT_PAGE] = PAGES_FOR_EACH_ROW;
    return status;
}

static int read_table(const cli_arguments *arguments, const char *path, const char *text,
                      size_t length, tune_shapes *shapes) {
    if (length > MAX_TABLE_BYTES)
        return CLI_REFUSE("%s is larger than the limit of 1 MiB", path);
    if (strlen(text) != length)
        return CLI_REFUSE("%s has a zero byte, as UTF-16 and workbooks do; save it as UTF-8 CSV",
                          path);
    table from = {
        .path = path, .next = text + (strncmp(text, "\xEF\xBB\xBF", 3) ? 0 : 3), .line = 1};
    header head;
    if (!find_header(&arguments->spec, &from, &head))
        return CLI_REFUSE("%s has no header; start it with a row such as %s", path,
                          wt_spec_is_attention(&arguments->spec) ? "batch,h,sq,sk" : "m,n,k");
    if (head.repeated != NO_COLUMN)
        return CLI_REFUSE("%s:%d: two columns are called %s", path, from.row_line,
                          wt_index_names[head.repeated]);
    tune_shape shape;
    int status = read_sizes_without_column(arguments, &from, &head, &shape);
    while (status == CLI_OK && *from.next)
        status = read_row(&from, &head, &arguments->spec, shape, shapes);
    if (status == CLI_OK && shapes->count == 0)
        return CLI_REFUSE("%s has no shapes under its header", path);
    return status;
}

// `text` is the table of --shapes, if there is one.
static int add_shapes(const cli_arguments *arguments, const char *text, size_t length,
                      tune_shapes *shapes) {
    int status = cli_check_sizes(arguments);
    if (status)
        return status;
    if (text)
        return read_table(arguments, cli_value(arguments, "shapes"), text, length, shapes);
    tune_shape shape;
    status = read_given_sizes(arguments, &shape);
    return status ? status : add_shape(shapes, &shape);
}

int tune_read_shapes(const cli_arguments *arguments, tune_shapes *shapes) {
    *shapes = (tune_shapes){0};
    const char *path = cli_value(arguments, "shapes");
    char *text = NULL;
    size_t length = 0;
    int status = path ? cli_read_file(path, MAX_TABLE_BYTES, &text, &length) : CLI_OK;
    if (status == CLI_OK && !cli_value(arguments, "size"))
        status = add_shapes(arguments, text, length, shapes);
    for (int i = 0; i < arguments->given_count && status == CLI_OK; i++) {
        if (strcmp(arguments->given[i].option->name, "size") != 0)
            continue;
        cli_arguments one = *arguments;
        status = cli_apply_size(arguments->given[i].value, &one.size);
        if (status == CLI_OK)
            status = add_shapes(&one, text, length, shapes);
    }
    tdestroy(shapes->seen, free);
    shapes->seen = NULL;
    free(text);
    return status;
}
