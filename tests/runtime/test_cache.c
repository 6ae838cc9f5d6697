// The cache, under damage, crowds and disks that cannot be written.
#include <errno.h>
#include <linux/capability.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/cache.h"
#include "tests/runtime/rig.h"

// The linker sends the library's calls of write and rename here.
static bool disk_is_full, writing_kills, published_files_vanish;
ssize_t real_write(int file, const void *bytes, size_t size) __asm__("__real_write");
extern ssize_t faulty_write(int file, const void *bytes, size_t size) __asm__("__wrap_write");
int real_rename(const char *from, const char *to) __asm__("__real_rename");
extern int faulty_rename(const char *from, const char *to) __asm__("__wrap_rename");

ssize_t faulty_write(int file, const void *bytes, size_t size) {
    struct stat info;
    if (!(disk_is_full || writing_kills) || fstat(file, &info) != 0 ||
        info.st_nlink == 0) // in memory
        return real_write(file, bytes, size);
    if (info.st_size == 0)
        return real_write(file, bytes, size / 2);
    if (writing_kills)
        raise(SIGKILL);
    errno = ENOSPC;
    return -1;
}

int faulty_rename(const char *from, const char *to) {
    int result = real_rename(from, to);
    return published_files_vanish ? unlink(to) : result;
}

// What the two variants must come out as, however they are obtained.
static const char *const sizes[2] = {SMALL, TALL};
static wt_binary expected[2];

static bool is_expected(const wt_binary *binary, int variant) {
    const wt_binary *wanted = &expected[variant];
    return binary->code_bytes == wanted->code_bytes &&
           memcmp(binary->code, wanted->code, wanted->code_bytes) == 0 &&
           memcmp(&binary->record, &wanted->record, sizeof wanted->record) == 0;
}

static int build_expected(void **state) {
    (void)state;
    rig self;
    wt_plan plan;
    rig_open(&self, (wt_options){.flags = WT_NO_CACHE}, NULL);
    for (int i = 0; i < 2; i++)
        assert_ok(rig_build(&self, "gfx942", sizes[i], NULL, &plan, &expected[i]));
    rig_close(&self);
    assert_false(is_expected(&expected[0], 1));
    return 0;
}

static rig latest; // closed, but with its log

// Obtains a variant in a fresh context, and says whether it came from the cache.
static bool hits_with(wt_options options, const char *more_spec, int variant, bool same_code) {
    wt_plan plan;
    wt_binary binary;
    rig_open(&latest, options, more_spec);
    assert_ok(rig_build(&latest, "gfx942", sizes[variant], NULL, &plan, &binary));
    assert_true(!same_code || is_expected(&binary, variant));
    assert_int_equal(latest.compiles, !binary.cache_hit);
    wt_binary_free(&binary);
    rig_close(&latest);
    return binary.cache_hit;
}

static bool hits(const char *folder) {
    return hits_with((wt_options){.cache_folder = folder}, NULL, 0, true);
}

// A new cache that holds the first variant.
static const char *filled(const char *name) {
    const char *first = test_scratch_path("first"), *folder = test_scratch_path(name);
    if (access(first, F_OK) != 0)
        assert_false(hits(first));
    assert_int_equal(test_shell("cp -r '%s' '%s'", first, folder).status, 0);
    return folder;
}

typedef struct {
    int sound, damaged;
    const char *path;
} listing;

static void count_item(void *data, const wt_cache_item *item) {
    listing *all = data;
    all->damaged += item->damaged;
    all->sound += !item->damaged;
    all->path = test_format("%s", item->path);
    assert_string_equal(item->kernel, item->damaged ? "" : "scaled");
}

static listing list(const char *folder) {
    rig self;
    listing all = {0};
    rig_open(&self, (wt_options){.cache_folder = folder}, NULL);
    assert_ok(wt_cache_list(self.context, count_item, &all, &last_error));
    rig_close(&self);
    return all;
}

static void a_hit_runs_no_compiler(void **state) {
    (void)state;
    const char *folder = filled("hit");
    assert_contains(list(folder).path, "/hit/gfx942/");
    wt_options options = {.cache_folder = folder, .helper = rig_script("fail", "exit 1")};
    assert_true(hits_with(options, NULL, 0, true));
    assert_true(hits_with(options, "\r\n# A comment changes nothing.\r\n", 0, true));
}

static void the_key_covers_what_changes_the_code(void **state) {
    (void)state;
    wt_options options = {.cache_folder = filled("key")};
    assert_false(hits_with(options, NULL, 1, true));
    assert_false(hits_with(options, "size k=64\n", 0, false));
    setenv("HIPRTC_COMPILE_OPTIONS_APPEND", "-O2", 1);
    bool hit = hits_with(options, NULL, 0, false);
    unsetenv("HIPRTC_COMPILE_OPTIONS_APPEND");
    assert_false(hit);
    assert_true(hits(options.cache_folder));
    assert_int_equal(list(options.cache_folder).sound, 4);
}

static void a_damaged_entry_is_a_miss(void **state) {
    (void)state;
    const char *folder = filled("damaged"), *path = list(folder).path;
    size_t size = 0;
    char *bytes = (char *)test_read_file(path, &size);
    // The magic, the version, the checksum, the name, the record and the code.
    const size_t places[] = {0, 8, 16, 32, 2000, size - 1};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        bytes[places[i]] ^= 2;
        test_write_file(path, bytes, size);
        bytes[places[i]] ^= 2;
        assert_int_equal(list(folder).damaged, 1);
    }
    const size_t lengths[] = {0, 20, size - 1, size + 1};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        test_write_file(path, bytes, lengths[i]);
        assert_int_equal(list(folder).damaged, 1);
    }
    assert_false(hits(folder));
    assert_contains(latest.news, "/damaged is damaged");
    assert_true(hits(folder));

    assert_true(unlink(path) == 0 && mkfifo(path, 0666) == 0); // a plain open would wait for ever
    assert_false(hits(folder));
}

static void a_newer_launch_record_is_a_miss(void **state) {
    (void)state;
    rig self;
    wt_binary binary = expected[0], found;
    wt_key key = wt_key_make(&wt_targets[WT_GFX942], "any", 1, 3);
    rig_open(&self, (wt_options){.cache_folder = test_scratch_path("newer")}, NULL);
    wt_cache_write(self.context, &key, "scaled", "", &binary);
    assert_int_equal(wt_cache_read(wt_cache_folder(self.context), &key, &found), WT_FOUND);
    wt_binary_free(&found);
    binary.record.version++;
    wt_cache_write(self.context, &key, "scaled", "", &binary);
    assert_int_equal(wt_cache_read(wt_cache_folder(self.context), &key, &found), WT_DAMAGED);
    rig_close(&self);
}

static void an_entry_of_another_compiler_is_rebuilt(void **state) {
    (void)state;
    test_need("WAVETILE_TEST_HIPRTC");
    wt_options clang = {.cache_folder = filled("other"), .compiler = WT_COMPILER_CLANG};
    assert_false(hits_with(clang, NULL, 0, false));
    assert_true(hits_with(clang, NULL, 0, false));
    assert_false(hits(clang.cache_folder));
}

static void a_compiler_that_changed_is_asked_again(void **state) {
    (void)state;
    wt_options options = {.cache_folder = test_scratch_path("upgraded"),
                          .compiler = WT_COMPILER_CLANG,
                          .clang = rig_script("clang", "exec clang-22 \"$@\"")};
    assert_false(hits_with(options, NULL, 0, false));
    assert_true(hits_with(options, NULL, 0, false));
    rig_script("clang", "exec clang-22 \"$@\" # a later release");
    assert_false(hits_with(options, NULL, 0, false));
    assert_contains(latest.news, "the compiler is new or has changed");
}

static void a_machine_with_no_compiler_hits(void **state) {
    (void)state;
    wt_options options = {.cache_folder = filled("shipped"),
                          .hiprtc_library = test_scratch_path("absent.so"),
                          .clang = test_scratch_path("absent")};
    assert_true(hits_with(options, NULL, 0, true));
}

static void a_machine_with_no_helper_hits_what_clang_made(void **state) {
    (void)state;
    test_need("WAVETILE_TEST_HIPRTC");
    wt_options options = {.cache_folder = test_scratch_path("no-helper"),
                          .helper = test_scratch_path("absent")};
    assert_false(hits_with(options, NULL, 0, false));
    assert_contains(latest.warnings, "wavetile-compile");
    assert_true(hits_with(options, NULL, 0, false));
}

static void clearing_spares_other_files(void **state) {
    (void)state;
    const char *folder = filled("cleared");
    test_write_file(test_format("%s/gfx942/mine.entry", folder), "", 0);
    test_write_file(test_format("%s.part-0123456789abcdef", list(folder).path), "", 0);
    rig self;
    size_t removed = 0;
    rig_open(&self, (wt_options){.cache_folder = folder}, NULL);
    assert_ok(wt_cache_clear(self.context, &removed, &last_error));
    rig_close(&self);
    assert_int_equal(removed, 1);
    assert_string_equal(test_shell("ls -A '%s/gfx942'", folder).out, "mine.entry\n");
}

static const char *folder_from_environment(void) {
    wt_context *context = wt_context_create(NULL, NULL);
    const char *folder = wt_cache_folder(context);
    folder = test_format("%s", folder ? folder : "none");
    wt_context_destroy(context);
    return folder;
}

// Each test from here on that changes its process runs in a child.
static pid_t start(void (*run)(int), int argument) {
    test_scratch_path(""); // so that the child shares the folder
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        run(argument);
        _exit(0);
    }
    return child;
}

static int finish(pid_t child) {
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static void lose_home(int unused) {
    (void)unused;
    setenv("WAVETILE_CACHE_DIR", "/a", 1);
    setenv("XDG_CACHE_HOME", "/b", 1);
    setenv("HOME", "/c", 1);
    assert_string_equal(folder_from_environment(), "/a");
    unsetenv("WAVETILE_CACHE_DIR");
    assert_string_equal(folder_from_environment(), "/b/wavetile");
    unsetenv("XDG_CACHE_HOME");
    assert_string_equal(folder_from_environment(), "/c/.cache/wavetile");
    unsetenv("HOME");
    assert_string_equal(folder_from_environment(), "none");
    assert_false(hits_with((wt_options){.cache_folder = ""}, NULL, 0, false));
    assert_contains(latest.news, "there is no cache");
}

static void compiles_with_no_home(void **state) {
    (void)state;
    assert_int_equal(finish(start(lose_home, 0)), 0);
}

// Permissions bind root only once it has given up its capabilities.
static void obey_permissions(void) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    assert_int_equal(syscall(SYS_capset, &header, none), 0);
}

static void use_read_only(int unused) {
    (void)unused;
    obey_permissions();
    wt_options options = {.cache_folder = test_scratch_path("read-only")};
    assert_true(hits_with(options, NULL, 0, true));
    assert_false(hits_with(options, NULL, 1, true));
    assert_contains(latest.warnings, "Permission denied");

    // A home in which the cache's folder cannot even be made.
    setenv("HOME", options.cache_folder, 1);
    assert_false(unsetenv("WAVETILE_CACHE_DIR") || unsetenv("XDG_CACHE_HOME"));
    assert_false(hits_with((wt_options){.cache_folder = ""}, NULL, 0, false));
    assert_contains(latest.warnings, "read-only/.cache/wavetile (Permission denied)");
}

static void a_read_only_cache_hits_and_compiles(void **state) {
    (void)state;
    const char *folder = filled("read-only");
    assert_int_equal(test_shell("chmod -R a-w '%s'", folder).status, 0);
    int status = finish(start(use_read_only, 0));
    assert_int_equal(test_shell("chmod -R u+w '%s'", folder).status, 0);
    assert_int_equal(status, 0);
}

static void a_full_disk_costs_only_time(void **state) {
    (void)state;
    const char *folder = test_scratch_path("full");
    disk_is_full = true;
    bool hit = hits(folder);
    disk_is_full = false;
    assert_false(hit);
    assert_contains(latest.warnings, "No space left");
    assert_string_equal(test_shell("find '%s' -type f", folder).out, "");
}

static void a_builder_never_reads_back(void **state) {
    (void)state;
    published_files_vanish = true;
    bool hit = hits(test_scratch_path("vanishing"));
    published_files_vanish = false;
    assert_false(hit);
}

// Options whose compiler kills this process.
static wt_options deadly(const char *folder) {
    const char *killer =
        rig_script(test_format("killer-%d", getpid()), test_format("kill -KILL %d", getpid()));
    return (wt_options){.cache_folder = folder, .helper = killer, .clang = killer};
}

static void be_killed_mid_compile(int unused) {
    (void)unused;
    hits_with(deadly(test_scratch_path("killed")), NULL, 0, true);
}

static void a_dead_builder_blocks_nobody(void **state) {
    (void)state;
    int status = finish(start(be_killed_mid_compile, 0));
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    assert_false(hits(test_scratch_path("killed")));
    assert_true(hits(test_scratch_path("killed")));
}

// Of a crowd, the first two die while compiling and the next two while writing, if it comes to
// that.
enum { CROWD = 16, DIE_COMPILING = 2, VICTIMS = 4 };
static const char *crowds_folder;

static void join_the_crowd(int number) {
    obey_permissions();
    if (!*crowds_folder)
        assert_false(unsetenv("WAVETILE_CACHE_DIR") || unsetenv("XDG_CACHE_HOME") ||
                     unsetenv("HOME"));
    writing_kills = number >= DIE_COMPILING && number < VICTIMS;
    wt_options options = number < DIE_COMPILING ? deadly(crowds_folder)
                                                : (wt_options){.cache_folder = crowds_folder};
    rig self;
    wt_plan plan;
    wt_binary binary;
    gemm job;
    rig_open(&self, options, NULL);
    assert_ok(rig_build(&self, "gfx942", sizes[number % 2], NULL, &plan, &binary));
    // Without a home another compiler may be found.
    assert_true(!*crowds_folder || is_expected(&binary, number % 2));
    assert_ok(wt_prepare_binary(self.kernel, 0, &plan, &binary, &last_error));
    gemm_make(&job, &self, 9, 17, 40);
    assert_ok(gemm_run(&job, self.kernel, 0, &last_error));
    assert_true(gemm_is_right(&job));
    if (strstr(crowds_folder, "/crowded"))
        assert_true(hits_with(options, NULL, number % 2, true)); // while others replace the entry
}

static void run_crowd(const char *folder) {
    crowds_folder = folder;
    pid_t children[CROWD];
    int killed = 0;
    for (int i = 0; i < CROWD; i++)
        children[i] = start(join_the_crowd, i);
    for (int i = 0; i < CROWD; i++) {
        int status = finish(children[i]);
        bool was_killed = i < VICTIMS && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
        assert_true(was_killed || status == 0);
        killed += was_killed;
    }
    print_message("%d of %d were killed\n", killed, CROWD);
    assert_true(killed > 0);
}

static void sixteen_processes_share_an_empty_cache(void **state) {
    (void)state;
    run_crowd(test_scratch_path("crowded"));
    listing all = list(test_scratch_path("crowded"));
    assert_true(all.sound == 2 && all.damaged == 0);
}

static void sixteen_processes_survive_a_cache_that_fails(void **state) {
    (void)state;
    if (!test_long())
        test_skip("takes 60 compiles; set WAVETILE_TEST_LONG=1");
    disk_is_full = true;
    run_crowd(test_scratch_path("crowd-on-a-full-disk"));
    disk_is_full = false;

    const char *folder = filled("crowd-read-only");
    assert_int_equal(test_shell("chmod -R a-w '%s'", folder).status, 0);
    run_crowd(folder);
    assert_int_equal(test_shell("chmod -R u+w '%s'", folder).status, 0);
    assert_int_equal(list(folder).sound, 1);

    run_crowd("");

    setenv("WAVETILE_CACHE_LIMIT", "1", 1); // each writer evicts all that it sees
    run_crowd(test_scratch_path("crowd-evicting"));
    unsetenv("WAVETILE_CACHE_LIMIT");
}

enum { THREADS = 8 };

typedef struct {
    const rig *shared;
    const wt_plan *plan;
    pthread_barrier_t *start;
    wt_binary binary;
    wt_error error;
} asker;

static void *ask(void *data) {
    asker *self = data;
    pthread_barrier_wait(self->start);
    wt_build(self->shared->context, wt_kernel_spec(self->shared->kernel), self->plan, NULL, NULL,
             &self->binary, &self->error);
    return NULL;
}

// Threads ask for the first variant at once, and all must end alike after one compile.
static void ask_together(wt_options options, wt_status status, const char *message) {
    static asker askers[THREADS];
    rig self;
    wt_plan plan;
    wt_binary binary;
    rig_open(&self, (wt_options){.cache_folder = test_scratch_path("planning")}, NULL);
    assert_ok(rig_build(&self, "gfx942", SMALL, NULL, &plan, &binary));
    wt_binary_free(&binary);
    rig_close(&self);

    rig_open(&self, options, NULL);
    pthread_t threads[THREADS];
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        askers[i] = (asker){.shared = &self, .plan = &plan, .start = &start};
        assert_int_equal(pthread_create(&threads[i], NULL, ask, &askers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(askers[i].error.status, status);
        assert_contains(askers[i].error.message, message);
        assert_true(status || is_expected(&askers[i].binary, 0));
        wt_binary_free(&askers[i].binary);
    }
    pthread_barrier_destroy(&start);
    rig_close(&self);
    assert_int_equal(self.compiles, 1);
}

static void threads_compile_a_variant_once(void **state) {
    (void)state;
    ask_together((wt_options){.cache_folder = test_scratch_path("threads")}, WT_OK, "");
    assert_int_equal(list(test_scratch_path("threads")).sound, 1);
    ask_together((wt_options){.flags = WT_NO_CACHE}, WT_OK, "");
}

static void threads_share_a_failure(void **state) {
    (void)state;
    ask_together((wt_options){.flags = WT_NO_CACHE,
                              .compiler = WT_COMPILER_CLANG,
                              .clang = rig_script("hangs", "exec sleep 1000"),
                              .compile_seconds = 2},
                 WT_COMPILE_FAILED, "stopped after 2 s");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hit_runs_no_compiler),
        cmocka_unit_test(the_key_covers_what_changes_the_code),
        cmocka_unit_test(a_damaged_entry_is_a_miss),
        cmocka_unit_test(a_newer_launch_record_is_a_miss),
        cmocka_unit_test(an_entry_of_another_compiler_is_rebuilt),
        cmocka_unit_test(a_compiler_that_changed_is_asked_again),
        cmocka_unit_test(a_machine_with_no_compiler_hits),
        cmocka_unit_test(a_machine_with_no_helper_hits_what_clang_made),
        cmocka_unit_test(clearing_spares_other_files),
        cmocka_unit_test(compiles_with_no_home),
        cmocka_unit_test(a_read_only_cache_hits_and_compiles),
        cmocka_unit_test(a_full_disk_costs_only_time),
        cmocka_unit_test(a_builder_never_reads_back),
        cmocka_unit_test(a_dead_builder_blocks_nobody),
        cmocka_unit_test(sixteen_processes_share_an_empty_cache),
        cmocka_unit_test(sixteen_processes_survive_a_cache_that_fails),
        cmocka_unit_test(threads_compile_a_variant_once),
        cmocka_unit_test(threads_share_a_failure),
    };
    return cmocka_run_group_tests(tests, build_expected, NULL);
}
