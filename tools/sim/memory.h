// Device memory: sparse allocations that lie far apart in one address space for all devices.
// Nothing here locks: do not allocate or free while a kernel runs.
#ifndef WT_SIM_MEMORY_H
#define WT_SIM_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SIM_ON_HOST = -1 };

typedef struct sim_allocation {
    uint64_t address, size;
    uint8_t *bytes;
    int device; // or SIM_ON_HOST for pinned memory, whose address is the host's
    bool is_read_only, is_internal;
    char name[64];
    _Atomic uint32_t *_Atomic notes; // the coherence check's, during a launch
} sim_allocation;

// The memory reads as zeros and takes up room only where it is touched. NULL if there is none.
sim_allocation *sim_allocate(uint64_t size, int device, const char *name);
void sim_free(sim_allocation *allocation);

// Host memory of the same kind, for notes about a sparse allocation. NULL if there is none.
void *sim_map_zeros(uint64_t size);
void sim_unmap(void *bytes, uint64_t size);

// Sets bytes of such memory to zero, and gives back the room that whole pages took.
void sim_clear(uint8_t *bytes, uint64_t size);

// Whether the address is in the range that device memory comes from.
bool sim_is_device_address(uint64_t address);

// The allocation that holds all of these bytes, or NULL.
sim_allocation *sim_find_allocation(uint64_t address, uint64_t size);

// The live allocations in address order, then NULL.
sim_allocation *sim_allocation_at(size_t index);

typedef struct {
    char text[160];
} sim_place;

// "byte 12 of b", or "2 bytes past the end of b" for bytes that no allocation holds.
sim_place sim_describe_address(uint64_t address, uint64_t size);

static inline bool sim_holds(const sim_allocation *allocation, uint64_t address, uint64_t size) {
    uint64_t offset = address - allocation->address;
    return offset <= allocation->size && size <= allocation->size - offset;
}

#endif
