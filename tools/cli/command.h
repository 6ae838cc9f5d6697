// A command of the wavetile program: a file that defines a cli_command, and a row in main.c.
#ifndef WT_TOOLS_CLI_COMMAND_H
#define WT_TOOLS_CLI_COMMAND_H

#include "tools/harness/device.h"

enum { CLI_OK = 0, CLI_FAILED = 1, CLI_BAD_REQUEST = 2 }; // exit statuses

typedef struct {
    const char *name;  // without its dashes
    char letter;       // or 0
    const char *value; // what --help calls its value; NULL if it takes none
    const char *help;
} cli_option;

// What commands share. Each is parsed and checked before the command runs. All take --json.
enum {
    CLI_SPEC = 1 << 0,   // SPEC or -e TEXT, with --kernel and --size
    CLI_TARGET = 1 << 1, // --arch, which is required, and --cus
    CLI_DEVICE = 1 << 2, // --device, with --arch and --cus as options
    CLI_TUNING = 1 << 3, // --tuning, which tools/cli/tuned.h reads
};

typedef struct {
    const cli_option *option;
    const char *value; // "" if it takes none
} cli_given;

typedef struct {
    const struct cli_command *command;
    bool json;
    char **operands; // what is neither an option nor the SPEC
    int operand_count;
    cli_given *given; // every option, in order
    int given_count;

    // CLI_SPEC
    const char *file; // for messages
    char *text;
    size_t length;
    wt_spec spec;
    wt_hint size;

    // CLI_TARGET and CLI_DEVICE. With the second, what was not given is NULL or 0.
    const wt_target *target;
    char arch[32];
    harness_device_request device; // its arch and cus serve both; pass it to harness_device_open
} cli_arguments;

typedef struct cli_command {
    const char *name;
    const char *summary;                        // one line, for the list of commands
    const char *usage;                          // what follows the name
    const char *description;                    // lines of at most 80 columns
    const char *example;                        // whole command lines
    unsigned shared;                            // CLI_SPEC and the like
    int max_operands;                           // besides the SPEC
    const cli_option *options;                  // its own, ending in {0}; may be NULL
    int (*run)(const cli_arguments *arguments); // returns the exit status
} cli_command;

extern const cli_command cli_gen, cli_compile, cli_run, cli_explain, cli_bench, cli_launch,
    cli_tune, cli_aot, cli_import, cli_pack, cli_cache, cli_doctor, cli_selftest;

// `argv[0]` is the command's name. It prints --help itself, and then leaves `command` NULL.
int cli_arguments_parse(const cli_command *command, int argc, char **argv,
                        cli_arguments *arguments);
void cli_arguments_free(cli_arguments *arguments);

// The command's own options, then those that it shares, ending in NULL.
enum { CLI_MAX_OPTIONS = 32 };
void cli_list_options(const cli_command *command, const cli_option *options[CLI_MAX_OPTIONS]);
void cli_print_help(const cli_command *command);

// The last value given for one of the command's options, or NULL.
const char *cli_value(const cli_arguments *arguments, const char *name);

// These return an exit status, and have said why if it is not CLI_OK.

// Reads a whole number for the option `name`.
int cli_parse_integer(const char *name, const char *text, int64_t low, int64_t high,
                      int64_t *value);

// The same for an option's last value. It leaves `value` alone if the option was not given.
int cli_integer(const cli_arguments *arguments, const char *name, int64_t low, int64_t high,
                int64_t *value);

// Sets the target and the arch from a target id.
enum { CLI_MAX_CUS = 1024 };
int cli_read_arch(cli_arguments *arguments, const char *given);

// Replaces the indices that one --size gives.
int cli_apply_size(const char *text, wt_hint *size);

// Refuses a --size that names an index which the spec lacks, or fixes at another size.
int cli_check_sizes(const cli_arguments *arguments);

// One size per index, from --size and the spec's size statements. Only batch and page may be left
// out.
int cli_exact_sizes(const cli_arguments *arguments, int64_t sizes[WT_INDEX_COUNT]);

// Enough for each sequence to have all of its keys in pages of its own.
int64_t cli_enough_pages(const int64_t sizes[WT_INDEX_COUNT]);

// A value of --size for a message.
const char *cli_example_sizes(const wt_spec *spec);

// The same as cli_exact_sizes, but it takes the top of a range, then the spec's hints, then a
// typical size.
void cli_typical_sizes(const cli_arguments *arguments, int64_t sizes[WT_INDEX_COUNT]);

// A hint for exactly these sizes.
wt_hint cli_hint_of(const wt_spec *spec, const int64_t sizes[WT_INDEX_COUNT]);

// The plan that is best at --size, for CLI_SPEC with CLI_TARGET.
int cli_plan(const cli_arguments *arguments, wt_plan *plan);

// A context whose messages go to standard error.
int cli_open_context(wt_context **context);

// Compiles a plan for --arch through the cache. After a failure there is nothing to free.
int cli_build(const cli_arguments *arguments, const wt_plan *plan, wt_binary *binary);

#endif
