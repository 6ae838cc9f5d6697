// What the runtime needs to know of a code object. HIP itself trusts any bytes that it is given.
#ifndef WT_RUNTIME_IMAGE_H
#define WT_RUNTIME_IMAGE_H

#include <stdbool.h>
#include <stddef.h>

// Whether it is an AMD or NVIDIA GPU's ELF whose tables and their contents lie within `size`.
bool wt_image_valid(const void *image, size_t size);

// The rest take a valid image.

// Whether it runs on a device such as "gfx90a:sramecc+:xnack-". A feature that either side leaves
// open matches both settings.
bool wt_image_suits(const void *image, const char *target_id);

// The compiler's own note, such as "Debian clang version 22.1.8", or NULL.
const char *wt_image_producer(const void *image);

#endif
