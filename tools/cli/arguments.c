// Reads a command line, and checks what commands share: the spec, the target and the device.
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "gen/text.h"
#include "tools/cli/files.h"
#include "tools/cli/report.h"
#include "tools/codeobject/codeobject.h"

enum { FIRST_LONG_CODE = 256 };

const char *cli_value(const cli_arguments *arguments, const char *name) {
    for (int i = arguments->given_count - 1; i >= 0; i--)
        if (strcmp(arguments->given[i].option->name, name) == 0)
            return arguments->given[i].value;
    return NULL;
}

int cli_parse_integer(const char *name, const char *text, int64_t low, int64_t high,
                      int64_t *value) {
    char *end = NULL;
    errno = 0;
    int64_t number = strtoll(text, &end, 10);
    if (end == text || *end || errno || number < low || number > high)
        return CLI_REFUSE("--%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                          name, low, high, text);
    *value = number;
    return CLI_OK;
}

int cli_integer(const cli_arguments *arguments, const char *name, int64_t low, int64_t high,
                int64_t *value) {
    const char *text = cli_value(arguments, name);
    return text ? cli_parse_integer(name, text, low, high, value) : CLI_OK;
}

// Options

// What getopt_long returns for an option.
static int code_of(const cli_option *const *options, int index) {
    return options[index]->letter ? options[index]->letter : FIRST_LONG_CODE + index;
}

static const cli_option *option_with(const cli_option *const *options, int code) {
    for (int i = 0; options[i]; i++)
        if (code_of(options, i) == code)
            return options[i];
    return NULL;
}

static int refuse_option(const cli_command *command, const cli_option *const *options,
                         const char *word) {
    const cli_option *known = option_with(options, optopt);
    if (known && known->value)
        return CLI_REFUSE("--%s needs a value: --%s %s", known->name, known->name, known->value);
    if (known)
        return CLI_REFUSE("--%s takes no value", known->name);
    char names[CLI_MAX_OPTIONS * 32] = "";
    for (int i = 0; options[i]; i++)
        wt_append(names, sizeof names, " ", "--%s", options[i]->name);
    char letter[] = {'-', (char)optopt, '\0'};
    return CLI_REFUSE("%s has no option %s; it takes %s", command->name, optopt ? letter : word,
                      names);
}

static int read_options(int argc, char **argv, cli_arguments *arguments) {
    const cli_option *options[CLI_MAX_OPTIONS];
    cli_list_options(arguments->command, options);
    struct option table[CLI_MAX_OPTIONS] = {0};
    char letters[2 * CLI_MAX_OPTIONS + 2] = "-:", *next = letters + 2; // operands come as code 1
    for (int i = 0; options[i]; i++) {
        bool has_value = options[i]->value;
        table[i] = (struct option){options[i]->name, has_value, NULL, code_of(options, i)};
        if (options[i]->letter)
            *next++ = options[i]->letter;
        if (options[i]->letter && has_value)
            *next++ = ':';
    }
    // Letters may share a word, so there can be more options than words.
    size_t most = 1;
    for (int i = 0; i < argc; i++)
        most += 1 + strlen(argv[i]);
    arguments->given = calloc(most, sizeof *arguments->given);
    arguments->operands = calloc(most, sizeof *arguments->operands);
    if (!arguments->given || !arguments->operands)
        return CLI_FAIL("out of memory");

    for (int code; (code = getopt_long(argc, argv, letters, table, NULL)) != -1;) {
        const cli_option *option = option_with(options, code);
        if (code == 1)
            arguments->operands[arguments->operand_count++] = optarg;
        else if (option)
            arguments->given[arguments->given_count++] = (cli_given){option, optarg ? optarg : ""};
        else
            return refuse_option(arguments->command, options, argv[optind - 1]);
    }
    while (optind < argc)
        arguments->operands[arguments->operand_count++] = argv[optind++];
    return CLI_OK;
}

// The target and the device

int cli_read_arch(cli_arguments *arguments, const char *given) {
    wt_diagnostic diagnostic;
    arguments->target = wt_target_find(given, &diagnostic);
    if (!arguments->target)
        return CLI_REFUSE("%s", diagnostic.message);
    arguments->device.arch = arguments->arch;
    if (arguments->target->vendor == WT_NVIDIA) {
        snprintf(arguments->arch, sizeof arguments->arch, "%s", arguments->target->name);
        return strchr(given, ':') ? CLI_REFUSE("%s has no features to set", arguments->arch)
                                  : CLI_OK;
    }
    char id[128] = "";
    for (size_t i = 0; given[i] && i + 1 < sizeof id; i++)
        id[i] = (char)tolower((unsigned char)given[i]);
    co_target target;
    co_error error;
    if (!co_target_parse(id, &target, &error))
        return CLI_REFUSE("%s", error.text);
    snprintf(arguments->arch, sizeof arguments->arch, "%s", co_target_format(target).text);
    return CLI_OK;
}

static int read_device(cli_arguments *arguments) {
    const char *given = cli_value(arguments, "device");
    harness_device_request *request = &arguments->device;
    request->kind = given ? HARNESS_SIMULATOR : HARNESS_GPU_OR_SIMULATOR;
    if (!given || strcasecmp(given, "sim") == 0)
        return CLI_OK;
    if (!isdigit((unsigned char)*given))
        return CLI_REFUSE("--device takes sim or the number of a GPU, not '%s'", given);
    int64_t index = 0;
    int status = cli_parse_integer("device", given, 0, INT32_MAX, &index);
    request->kind = HARNESS_GPU;
    request->index = (int)index;
    return status;
}

static int read_target(cli_arguments *arguments) {
    const char *arch = cli_value(arguments, "arch");
    int64_t cus = 0;
    int status = cli_integer(arguments, "cus", 1, CLI_MAX_CUS, &cus);
    if (status == CLI_OK && arch)
        status = cli_read_arch(arguments, arch);
    if (status)
        return status;
    arguments->device.cus = (int)cus;
    if (arguments->command->shared & CLI_DEVICE)
        return read_device(arguments);
    if (!arguments->target)
        return CLI_REFUSE("%s needs a target: --arch gfx908, gfx90a, gfx942, gfx950 or sm_90",
                          arguments->command->name);
    if (cus == 0)
        arguments->device.cus = arguments->target->default_cus;
    return CLI_OK;
}

// The spec

int cli_apply_size(const char *text, wt_hint *size) {
    wt_hint hint = {0};
    wt_diagnostic diagnostic;
    if (!wt_hint_parse(text, &hint, &diagnostic))
        return CLI_REFUSE("in --size '%.200s': %s", text, diagnostic.message);
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        if (hint.size[index].given)
            size->size[index] = hint.size[index];
    return CLI_OK;
}

static int read_sizes(cli_arguments *arguments) {
    int status = CLI_OK;
    for (int i = 0; i < arguments->given_count && status == CLI_OK; i++)
        if (strcmp(arguments->given[i].option->name, "size") == 0)
            status = cli_apply_size(arguments->given[i].value, &arguments->size);
    return status;
}

// Takes the file's name, if there is one, off the operands.
static int name_spec(cli_arguments *arguments) {
    int texts = 0;
    for (int i = 0; i < arguments->given_count; i++)
        texts += arguments->given[i].option->letter == 'e';
    if (texts > 1)
        return CLI_REFUSE("-e may be given once; separate statements with ;");
    if (texts == 1)
        return CLI_OK;
    if (arguments->operand_count == 0)
        return CLI_REFUSE("%s needs a spec: a file, - for standard input, or -e TEXT",
                          arguments->command->name);
    arguments->file = arguments->operands[0];
    memmove(arguments->operands, arguments->operands + 1,
            (size_t)arguments->operand_count-- * sizeof *arguments->operands);
    return CLI_OK;
}

static int read_spec(cli_arguments *arguments) {
    int status = read_sizes(arguments);
    if (status)
        return status;
    if (arguments->file) {
        status =
            cli_read_file(arguments->file, WT_MAX_SPEC_BYTES, &arguments->text, &arguments->length);
        if (strcmp(arguments->file, "-") == 0)
            arguments->file = CLI_STDIN_NAME;
    } else {
        arguments->file = "<text>";
        arguments->text = strdup(cli_value(arguments, "text"));
        arguments->length = arguments->text ? strlen(arguments->text) : 0;
        status = arguments->text ? CLI_OK : CLI_FAIL("out of memory");
    }
    if (status)
        return status;
    wt_spec spec;
    wt_diagnostic diagnostic;
    if (!wt_spec_parse(arguments->text, arguments->length, cli_value(arguments, "kernel"), &spec,
                       &diagnostic))
        return cli_fail_spec(arguments, &diagnostic);
    arguments->spec = spec;
    return cli_check_sizes(arguments);
}

int cli_arguments_parse(const cli_command *command, int argc, char **argv,
                        cli_arguments *arguments) {
    *arguments = (cli_arguments){.command = command, .device.options.log = cli_log};
    int status = read_options(argc, argv, arguments);
    if (status)
        return status;
    if (cli_value(arguments, "help")) {
        cli_print_help(command);
        arguments->command = NULL;
        return CLI_OK;
    }
    arguments->json = cli_value(arguments, "json");
    // A launch description takes the place of a spec.
    bool has_spec = command->shared & CLI_SPEC && !cli_value(arguments, "launch");
    if (has_spec && (status = name_spec(arguments)))
        return status;
    if (arguments->operand_count > command->max_operands)
        return CLI_REFUSE("'%s' is one argument too many; usage: wavetile %s %s",
                          arguments->operands[command->max_operands], command->name,
                          command->usage);
    if (has_spec && (status = read_spec(arguments)))
        return status;
    return command->shared & (CLI_TARGET | CLI_DEVICE) ? read_target(arguments) : CLI_OK;
}

void cli_arguments_free(cli_arguments *arguments) {
    wt_spec_free(&arguments->spec);
    free(arguments->text);
    free(arguments->given);
    free(arguments->operands);
}
