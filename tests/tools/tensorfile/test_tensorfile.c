#include "tests/support/support.h"

#include <stdlib.h>
#include <string.h>

#include "gen/arithmetic.h"
#include "tools/tensorfile/tensorfile.h"

static const float floats[6] = {1, 2, 3, 4, 5, 6};
static const tensorfile_entry samples[] = {
    {.name = "codes", .dtype = "U8", .rank = 1, .shape = {3}, .data = "abc", .bytes = 3},
    {.name = "a \"b\"", .dtype = "F32", .rank = 2, .shape = {2, 3}, .data = floats, .bytes = 24},
    {.name = "scalar", .dtype = "F32", .data = floats, .bytes = 4},
    {.name = "empty", .dtype = "BF16", .rank = 2, .shape = {0, 7}},
};

static const char *write_samples(void) {
    const char *path = test_scratch_path("samples.safetensors");
    FILE *out = fopen(path, "wb");
    assert_non_null(out);
    assert_true(tensorfile_write(out, samples, WT_COUNT_OF(samples)));
    assert_int_equal(fclose(out), 0);
    return path;
}

// Parses a copy of exactly this size, so that a read past its end is caught.
static bool parses(const char *bytes, size_t size, wt_diagnostic *diagnostic) {
    char *copy = malloc(size ? size : 1);
    assert_non_null(copy);
    memcpy(copy, bytes, size);
    tensorfile file;
    bool parsed = tensorfile_parse(copy, size, &file, diagnostic);
    for (size_t i = 0; i < file.count; i++)
        assert_true((const char *)file.entries[i].data + file.entries[i].bytes <= copy + size);
    tensorfile_close(&file);
    free(copy);
    return parsed;
}

// The header is written with ' for ".
static bool header_parses(const char *header, size_t data_bytes, wt_diagnostic *diagnostic) {
    char bytes[512] = {0};
    uint64_t length = strlen(header);
    memcpy(bytes, &length, 8);
    for (size_t i = 0; i < length; i++)
        bytes[8 + i] = (char)(header[i] == '\'' ? '"' : header[i]);
    return parses(bytes, 8 + length + data_bytes, diagnostic);
}

static void what_is_written_reads_back_aligned(void **state) {
    (void)state;
    tensorfile file;
    wt_diagnostic diagnostic;
    assert_true(tensorfile_open(write_samples(), &file, &diagnostic));
    assert_int_equal(file.count, WT_COUNT_OF(samples));
    for (const tensorfile_entry *sample = samples; sample < samples + file.count; sample++) {
        const tensorfile_entry *entry = tensorfile_find(&file, sample->name);
        assert_non_null(entry);
        assert_string_equal(entry->dtype, sample->dtype);
        assert_int_equal(entry->rank, sample->rank);
        assert_memory_equal(entry->shape, sample->shape, sizeof entry->shape);
        assert_int_equal(entry->bytes, sample->bytes);
        assert_memory_equal(entry->data, sample->data, sample->bytes);
        assert_int_equal((uintptr_t)entry->data * 8 % tensorfile_dtype_bits(entry->dtype), 0);
    }
    assert_null(tensorfile_find(&file, "missing"));
    tensorfile_close(&file);
}

#define TENSOR(name, dtype, shape, offsets)                                                        \
    "'" name "':{'dtype':'" dtype "','shape':" shape ",'data_offsets':" offsets "}"

static void lying_headers_are_refused_with_the_cause(void **state) {
    (void)state;
    static const struct {
        const char *header;
        size_t data_bytes;
        const char *cause;
    } cases[] = {
        {"[]", 0, "not a safetensors file"},
        {"{'a':", 0, "not valid JSON"},
        {"{'a':1}", 0, "needs a dtype"},
        {"{" TENSOR("a", "F32", "[2]", "[0,8,9]") "}", 8, "two data_offsets"},
        {"{" TENSOR("a", "F32", "[2]", "[8,0]") "}", 8, "must rise"},
        {"{" TENSOR("a", "F32", "[2]", "[-8,0]") "}", 8, "must rise"},
        {"{" TENSOR("a", "F32", "[2]", "[0,8]") "}", 7, "truncated"},
        {"{" TENSOR("a", "F32", "[2]", "[0,8]") "}", 9, "last 1 bytes"},
        {"{" TENSOR("a", "F32", "[2]", "[4,12]") "}", 12, "4 bytes before 'a'"},
        {"{" TENSOR("a", "F32", "[3]", "[0,8]") "}", 8, "need 12 bytes"},
        {"{" TENSOR("a", "F4", "[3]", "[0,1]") "}", 1, "need 2 bytes"},
        {"{" TENSOR("a", "F32", "[-2]", "[0,8]") "}", 8, "whole numbers"},
        {"{" TENSOR("a", "F32", "[2.0]", "[0,8]") "}", 8, "whole numbers"},
        {"{" TENSOR("a", "F32", "2", "[0,8]") "}", 8, "must be a list"},
        {"{" TENSOR("a", "U8", "[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]", "[0,1]") "}", 1, "most 16"},
        {"{" TENSOR("a", "U8", "[4294967296,4294967296]", "[0,0]") "}", 0, "too large"},
        {"{" TENSOR("a", "U8", "[1]", "[0,99999999999999999999]") "}", 1, "not valid JSON"},
        {"{" TENSOR("a", "U8", "[4]", "[0,4]") "," TENSOR("b", "U8", "[4]", "[2,6]") "}", 6,
         "'a' and 'b' overlap"},
        {"{" TENSOR("a", "U8", "[4]", "[0,4]") "," TENSOR("a", "U8", "[4]", "[4,8]") "}", 8,
         "duplicate"},
    };
    for (int i = 0; i < WT_COUNT_OF(cases); i++) {
        wt_diagnostic diagnostic;
        if (header_parses(cases[i].header, cases[i].data_bytes, &diagnostic))
            fail_msg("accepted %s", cases[i].header);
        assert_contains(diagnostic.message, cases[i].cause);
    }
}

static void metadata_padding_and_later_types_are_accepted(void **state) {
    (void)state;
    wt_diagnostic diagnostic;
    assert_true(header_parses("{}", 0, &diagnostic));
    assert_true(header_parses(
        "{'__metadata__':{'format':'pt'}," TENSOR("a", "F3_FUTURE", "[8]", "[0,3]") "}   ", 3,
        &diagnostic));
}

static void every_truncation_is_refused_and_no_damage_escapes(void **state) {
    (void)state;
    size_t size = 0;
    char *bytes = (char *)test_read_file(write_samples(), &size);
    wt_diagnostic diagnostic;
    for (size_t cut = 0; cut < size; cut++)
        assert_false(parses(bytes, cut, &diagnostic));
    for (size_t bit = 0; bit < 8 * size; bit++) {
        bytes[bit / 8] = (char)(bytes[bit / 8] ^ (1 << bit % 8));
        parses(bytes, size, &diagnostic);
        bytes[bit / 8] = (char)(bytes[bit / 8] ^ (1 << bit % 8));
    }
    bytes[6] = 1;
    assert_false(parses(bytes, size, &diagnostic));
    assert_contains(diagnostic.message, "the format allows 100000000");
}

static void what_is_not_a_file_is_refused(void **state) {
    (void)state;
    tensorfile file;
    wt_diagnostic diagnostic;
    assert_false(tensorfile_open(test_scratch_path("missing"), &file, &diagnostic));
    assert_contains(diagnostic.message, "No such file");
    assert_false(tensorfile_open(test_scratch_path("."), &file, &diagnostic));
    assert_contains(diagnostic.message, "regular file");
    test_write_file(test_scratch_path("empty"), "", 0);
    assert_false(tensorfile_open(test_scratch_path("empty"), &file, &diagnostic));
    assert_contains(diagnostic.message, "empty");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_written_reads_back_aligned),
        cmocka_unit_test(lying_headers_are_refused_with_the_cause),
        cmocka_unit_test(metadata_padding_and_later_types_are_accepted),
        cmocka_unit_test(every_truncation_is_refused_and_no_damage_escapes),
        cmocka_unit_test(what_is_not_a_file_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
