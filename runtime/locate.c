#include "runtime/locate.h"

#include <dlfcn.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *wt_environment(const char *variable) {
    const char *value = secure_getenv(variable);
    return value && *value ? value : NULL;
}

static bool not_found(char path[PATH_MAX]) {
    path[0] = '\0';
    return false;
}

bool wt_path_format(char path[PATH_MAX], const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    return (length >= 0 && length < PATH_MAX) || not_found(path);
}

bool wt_user_folder(char path[PATH_MAX], const char *variable, const char *fallback) {
    const char *base = wt_environment(variable), *home = wt_environment("HOME");
    if (base)
        return wt_path_format(path, "%s/wavetile", base);
    return home ? wt_path_format(path, "%s/%s/wavetile", home, fallback) : not_found(path);
}

static bool is_file(const char *path, int permission) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) && access(path, permission) == 0;
}

typedef struct {
    char *path;
    const char *stem;
} loaded_search;

static int match_loaded(struct dl_phdr_info *object, size_t size, void *data) {
    (void)size;
    loaded_search *search = data;
    const char *name = basename(object->dlpi_name);
    size_t length = strlen(search->stem);
    if (strncmp(name, search->stem, length) != 0)
        return 0;
    // Python wheels put a hash after the stem. libhiprtc-builtins is another library.
    const char *rest = name + length;
    if (*rest == '-')
        rest += 1 + strspn(rest + 1, "0123456789abcdef");
    return strncmp(rest, ".so", 3) == 0 && wt_path_format(search->path, "%s", object->dlpi_name);
}

bool wt_locate_loaded(char path[PATH_MAX], const char *stem) {
    loaded_search search = {path, stem};
    return dl_iterate_phdr(match_loaded, &search) != 0 || not_found(path);
}

static bool locate_in(char path[PATH_MAX], const char *stem, const char *folder,
                      const char *below) {
    // The plain name may come only with a development package.
    static const char *const versions[] = {"", ".13", ".12", ".7", ".6", ".5", ".3", ".2"};
    for (size_t i = 0; folder && i < sizeof versions / sizeof *versions; i++)
        if (wt_path_format(path, "%s%s/%s.so%s", folder, below, stem, versions[i]) &&
            is_file(path, R_OK))
            return true;
    return not_found(path);
}

static bool folder_of(char folder[PATH_MAX], const char *file) {
    const char *slash = file ? strrchr(file, '/') : NULL;
    return slash && wt_path_format(folder, "%.*s", (int)(slash - file), file);
}

bool wt_locate_beside(char path[PATH_MAX], const char *stem, const char *neighbour) {
    char folder[PATH_MAX];
    return locate_in(path, stem, folder_of(folder, neighbour) ? folder : NULL, "");
}

static bool locate_on_loader_path(char path[PATH_MAX], const char *stem) {
    void *program = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo size;
    Dl_serinfo *folders = NULL;
    if (dlinfo(program, RTLD_DI_SERINFOSIZE, &size) == 0)
        folders = malloc(size.dls_size);
    bool found = false;
    if (folders) {
        *folders = size;
        const Dl_serpath *folder = folders->dls_serpath;
        if (dlinfo(program, RTLD_DI_SERINFO, folders) == 0)
            for (unsigned i = 0; i < folders->dls_cnt && !found; i++)
                found = locate_in(path, stem, folder[i].dls_name, "");
    }
    free(folders);
    dlclose(program);
    return found;
}

bool wt_locate_library(char path[PATH_MAX], const char *stem, const char *neighbour) {
    char data[PATH_MAX];
    return wt_locate_loaded(path, stem) || wt_locate_beside(path, stem, neighbour) ||
           locate_in(path, stem, wt_environment("ROCM_PATH"), "/lib") ||
           locate_on_loader_path(path, stem) || locate_in(path, stem, "/opt/rocm", "/lib") ||
           (wt_user_folder(data, "XDG_DATA_HOME", ".local/share") &&
            locate_in(path, stem, data, "/rocm/lib"));
}

bool wt_locate_nvrtc(char path[PATH_MAX]) {
    static const char stem[] = "libnvrtc";
    char runtime[PATH_MAX], folder[PATH_MAX];
    if (wt_locate_loaded(path, stem))
        return true;
    // Python's wheels for CUDA 12 have a folder for each library.
    if (wt_locate_loaded(runtime, "libcudart") && folder_of(folder, runtime) &&
        (locate_in(path, stem, folder, "") ||
         locate_in(path, stem, folder, "/../../cuda_nvrtc/lib")))
        return true;
    return locate_in(path, stem, wt_environment("CUDA_HOME"), "/lib64") ||
           locate_on_loader_path(path, stem) ||
           locate_in(path, stem, "/usr/local/cuda", "/lib64") ||
           (wt_user_folder(folder, "XDG_DATA_HOME", ".local/share") &&
            locate_in(path, stem, folder, "/cuda/lib"));
}

bool wt_locate_program(char path[PATH_MAX], const char *name) {
    if (strchr(name, '/'))
        return is_file(name, X_OK) ? wt_path_format(path, "%s", name) : not_found(path);
    const char *folder = wt_environment("PATH");
    for (folder = folder ? folder : "/usr/bin:/bin"; *folder; folder += strspn(folder, ":")) {
        int length = (int)strcspn(folder, ":");
        if (length && wt_path_format(path, "%.*s/%s", length, folder, name) && is_file(path, X_OK))
            return true;
        folder += length;
    }
    return not_found(path);
}

static const char helper_name[] = "wavetile-compile";

static bool locate_helper_near(char path[PATH_MAX], const char *file) {
    // Beside it; from tools/ of a build tree; from lib/ or lib/MACHINE/ of an installation.
    static const char *const places[] = {"", "../runtime/", "../bin/", "../../bin/"};
    char real[PATH_MAX], folder[PATH_MAX];
    if (!realpath(file, real) || !folder_of(folder, real))
        return false;
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        if (wt_path_format(real, "%s/%s%s", folder, places[i], helper_name) &&
            is_file(real, X_OK) && realpath(real, path))
            return true;
    return false;
}

bool wt_locate_helper(char path[PATH_MAX]) {
    Dl_info self;
    return (dladdr(helper_name, &self) && strchr(self.dli_fname, '/') &&
            locate_helper_near(path, self.dli_fname)) ||
           locate_helper_near(path, "/proc/self/exe") || wt_locate_program(path, helper_name);
}
