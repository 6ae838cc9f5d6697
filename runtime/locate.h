// Finding ROCm's libraries and the compilers without loading or running them.
#ifndef WT_RUNTIME_LOCATE_H
#define WT_RUNTIME_LOCATE_H

#include <limits.h>
#include <stdbool.h>

// NULL if the variable is unset or empty.
const char *wt_environment(const char *variable);

// The rest write `path`, or leave it empty and return false.

// Fails if the result is too long.
bool wt_path_format(char path[PATH_MAX], const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// wavetile's folder under an XDG variable, or else under `fallback` in the home folder.
bool wt_user_folder(char path[PATH_MAX], const char *variable, const char *fallback);

// A library that the process holds. `stem` is a name such as "libhiprtc".
bool wt_locate_loaded(char path[PATH_MAX], const char *stem);

// A library in the folder of the file `neighbour`.
bool wt_locate_beside(char path[PATH_MAX], const char *stem, const char *neighbour);

// Tries the two above (`neighbour` may be NULL), then WT_LIBRARY_PLACES.
bool wt_locate_library(char path[PATH_MAX], const char *stem, const char *neighbour);
#define WT_LIBRARY_PLACES "$ROCM_PATH, the loader's path, /opt/rocm or ~/.local/share/wavetile/rocm"

// The NVRTC that the process holds, or the one beside its CUDA runtime, or else WT_NVRTC_PLACES.
bool wt_locate_nvrtc(char path[PATH_MAX]);
#define WT_NVRTC_PLACES                                                                            \
    "$CUDA_HOME, the loader's path, /usr/local/cuda or ~/.local/share/wavetile/cuda"

// A name with a slash is a path, and any other is looked up on the PATH.
bool wt_locate_program(char path[PATH_MAX], const char *name);

// wavetile-compile, near this library or the program, or else on the PATH.
bool wt_locate_helper(char path[PATH_MAX]);

#endif
