// The options that commands share, and a command's --help.
#include <string.h>

#include "tools/cli/command.h"

// An option is shared by the commands that have any of these bits, or by all if there are none.
static const struct {
    unsigned shared;
    cli_option option;
} shared_options[] = {
    {CLI_SPEC, {"text", 'e', "TEXT", "the spec itself, in place of a file"}},
    {CLI_SPEC, {"kernel", 0, "NAME", "pick one of the spec's kernels"}},
    {CLI_SPEC, {"size", 0, "SIZES", "such as m=64,n=4096,k=4096"}},
    {CLI_TARGET | CLI_DEVICE, {"arch", 0, "TARGET", "gfx908, gfx90a, gfx942, gfx950 or sm_90"}},
    {CLI_TARGET | CLI_DEVICE, {"cus", 0, "N", "compute units, if not the usual number"}},
    {CLI_DEVICE, {"device", 0, "sim|N", "the simulator or a GPU (default: a GPU if any)"}},
    {CLI_TUNING, {"tuning", 0, "FILE", "take the plan from a file that tune wrote"}},
    {0, {"json", 0, NULL, "print the result as JSON"}},
    {0, {"help", 'h', NULL, "print this text"}},
};

void cli_list_options(const cli_command *command, const cli_option *options[CLI_MAX_OPTIONS]) {
    for (const cli_option *own = command->options; own && own->name; own++)
        *options++ = own;
    for (size_t i = 0; i < sizeof shared_options / sizeof *shared_options; i++)
        if (!shared_options[i].shared || shared_options[i].shared & command->shared)
            *options++ = &shared_options[i].option;
    *options = NULL;
}

static void print_lines(const char *indent, const char *text) {
    while (*text) {
        int length = (int)strcspn(text, "\n");
        printf("%s%.*s\n", indent, length, text);
        text += length + (text[length] == '\n');
    }
}

void cli_print_help(const cli_command *command) {
    printf("usage: wavetile %s %s\n\n", command->name, command->usage);
    print_lines("", command->description);
    if (command->shared & CLI_SPEC)
        puts("\nSPEC is a file, - for standard input, or -e TEXT.");

    puts("\noptions:");
    const cli_option *options[CLI_MAX_OPTIONS];
    cli_list_options(command, options);
    for (const cli_option **each = options; *each; each++) {
        const cli_option *option = *each;
        char letter[] = {'-', option->letter, ',', '\0'}, form[64];
        snprintf(form, sizeof form, "%3s --%s %s", option->letter ? letter : "", option->name,
                 option->value ? option->value : "");
        printf("  %-25s  %s\n", form, option->help);
    }
    puts("\nexample:");
    print_lines("  ", command->example);
}
