// The wavetile program: picks a command and runs it.
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "gen/text.h"
#include "tools/cli/report.h"

static const cli_command *const commands[] = {
    &cli_gen,      //
    &cli_compile,  //
    &cli_run,      //
    &cli_explain,  //
    &cli_launch,   //
    &cli_bench,    //
    &cli_tune,     //
    &cli_aot,      //
    &cli_import,   //
    &cli_pack,     //
    &cli_cache,    //
    &cli_doctor,   //
    &cli_selftest, //
    NULL,
};

static void print_overview(FILE *out) {
    fputs("usage: wavetile COMMAND [OPTIONS]\n\n"
          "Turns a kernel's description into GPU code for AMD Instinct, and checks it.\n\n"
          "commands:\n",
          out);
    for (const cli_command *const *each = commands; *each; each++)
        fprintf(out, "  %-9s %s\n", (*each)->name, (*each)->summary);
    fputs("\nexample:\n"
          "  wavetile run docs/examples/dense.wt --kernel gemm_bf16 --size m=64,n=256,k=512\n\n"
          "Each command has --help. The exit status is 0 for success, 1 for a failed check\n"
          "or run, and 2 for a bad request. --version prints the release.\n",
          out);
}

static const cli_command *find_command(const char *name) {
    char names[256] = "";
    for (const cli_command *const *each = commands; *each; each++) {
        if (strcmp((*each)->name, name) == 0)
            return *each;
        wt_append(names, sizeof names, ", ", "%s", (*each)->name);
    }
    cli_print_error("there is no command '%s'; the commands are %s", name, names);
    return NULL;
}

static int dispatch(int argc, char **argv) {
    if (argc == 0) {
        print_overview(stderr);
        return CLI_BAD_REQUEST;
    }
    if (strcmp(argv[0], "--version") == 0) {
        printf("wavetile %s\n", wt_version());
        return CLI_OK;
    }
    bool wants_help = strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0 ||
                      strcmp(argv[0], "help") == 0;
    if (wants_help && argc == 1) {
        print_overview(stdout);
        return CLI_OK;
    }
    const cli_command *command = find_command(argv[wants_help]);
    if (!command)
        return CLI_BAD_REQUEST;
    if (wants_help) {
        cli_print_help(command);
        return CLI_OK;
    }
    cli_arguments arguments;
    int status = cli_arguments_parse(command, argc, argv, &arguments);
    if (status == CLI_OK && arguments.command)
        status = command->run(&arguments);
    cli_arguments_free(&arguments);
    return status;
}

int main(int argc, char **argv) {
    setvbuf(stderr, NULL, _IOLBF, 0);
    signal(SIGXFSZ, SIG_IGN); // a file that may not grow is then a failed write like any other
    int status = dispatch(argc - 1, argv + 1);
    cli_progress_clear();
    if (fflush(stdout) != 0 || ferror(stdout))
        return CLI_FAIL("cannot write to standard output: %s", strerror(errno));
    return status;
}
