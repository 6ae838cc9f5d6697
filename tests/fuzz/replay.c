// Runs a harness once on each file named, with any compiler. Seeds must be good inputs, or the
// fuzzer would start far from the code that matters.
#include "tests/fuzz/fuzz.h"
#include "tests/support/support.h"

int main(int count, char **paths) {
    REQUIRE(count > 1);
    for (int i = 1; i < count; i++) {
        size_t size = 0;
        const char *bytes = test_read_file(paths[i], &size);
        uint8_t *exact = malloc(size); // so that a sanitizer sees a read past the end
        long before = fuzz_accepted;
        puts(paths[i]);
        fflush(stdout);
        LLVMFuzzerTestOneInput(memcpy(exact, bytes, size), size);
        free(exact);
        REQUIRE(fuzz_accepted > before);
    }
    return 0;
}
