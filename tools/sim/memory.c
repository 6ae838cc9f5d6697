#include "tools/sim/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

// Linux gives a program no addresses here, so a device pointer is never taken for a host one.
#define FIRST_ADDRESS 0x200000000000ULL
#define END_ADDRESS 0x500000000000ULL

// No 32-bit offset, signed or not, leads from one allocation into another while there is room.
#define WIDE_GAP (8ULL << 30)
#define NARROW_GAP (1ULL << 20)

static sim_allocation **allocations;
static size_t allocation_count;
static uint64_t next_address = FIRST_ADDRESS; // moves on, so that stale pointers stay invalid

// The index of the first allocation that starts above `address`.
static size_t index_above(uint64_t address) {
    size_t low = 0, high = allocation_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (allocations[middle]->address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint64_t find_room(uint64_t from, uint64_t size, uint64_t gap) {
    size_t above = index_above(from);
    for (size_t i = above ? above - 1 : 0; i < allocation_count; i++) {
        if (from + size + gap <= allocations[i]->address)
            break;
        from = MAX(from, roundup(allocations[i]->address + allocations[i]->size + gap, gap));
    }
    return from + size <= END_ADDRESS ? from : 0;
}

static uint64_t choose_address(uint64_t size) {
    uint64_t address = find_room(next_address, size, WIDE_GAP);
    if (!address)
        address = find_room(FIRST_ADDRESS, size, WIDE_GAP);
    if (!address)
        return find_room(FIRST_ADDRESS, size, NARROW_GAP);
    next_address = roundup(address + size + WIDE_GAP, WIDE_GAP);
    return address;
}

void *sim_map_zeros(uint64_t size) {
    void *bytes = mmap(NULL, size + 1, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED)
        return NULL;
    madvise(bytes, size + 1, MADV_NOHUGEPAGE); // a touched byte should cost one small page
    return bytes;
}

void sim_unmap(void *bytes, uint64_t size) {
    if (bytes)
        munmap(bytes, size + 1);
}

void sim_clear(uint8_t *bytes, uint64_t size) {
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t head = MIN(-(uintptr_t)bytes % page, size), tail = (size - head) % page;
    memset(bytes, 0, head);
    if (madvise(bytes + head, size - head - tail, MADV_DONTNEED) != 0) // locked pages stay
        tail = size - head;
    memset(bytes + size - tail, 0, tail);
}

bool sim_is_device_address(uint64_t address) {
    return address >= FIRST_ADDRESS && address < END_ADDRESS;
}

sim_allocation *sim_allocate(uint64_t size, int device, const char *name) {
    sim_allocation **grown = reallocarray(allocations, allocation_count + 1, sizeof(void *));
    if (!grown)
        return NULL;
    allocations = grown;
    sim_allocation *allocation = calloc(1, sizeof *allocation);
    uint8_t *bytes = size < END_ADDRESS - FIRST_ADDRESS ? sim_map_zeros(size) : NULL;
    uint64_t address = device == SIM_ON_HOST || !bytes ? (uintptr_t)bytes : choose_address(size);
    if (!allocation || !address) {
        sim_unmap(bytes, size);
        free(allocation);
        return NULL;
    }
    *allocation =
        (sim_allocation){.address = address, .size = size, .bytes = bytes, .device = device};
    snprintf(allocation->name, sizeof allocation->name, "%s", name);
    size_t index = index_above(address);
    memmove(allocations + index + 1, allocations + index,
            (allocation_count++ - index) * sizeof(void *));
    allocations[index] = allocation;
    return allocation;
}

void sim_free(sim_allocation *allocation) {
    if (!allocation)
        return;
    size_t after = index_above(allocation->address);
    memmove(allocations + after - 1, allocations + after,
            (allocation_count-- - after) * sizeof(void *));
    sim_unmap(allocation->bytes, allocation->size);
    free(allocation);
    if (!allocation_count) {
        free(allocations);
        allocations = NULL;
    }
}

sim_allocation *sim_find_allocation(uint64_t address, uint64_t size) {
    size_t above = index_above(address);
    return above && sim_holds(allocations[above - 1], address, size) ? allocations[above - 1]
                                                                     : NULL;
}

sim_allocation *sim_allocation_at(size_t index) {
    return index < allocation_count ? allocations[index] : NULL;
}

sim_place sim_describe_address(uint64_t address, uint64_t size) {
    size_t index = index_above(address);
    const sim_allocation *below = index ? allocations[index - 1] : NULL;
    const sim_allocation *above = sim_allocation_at(index);
    uint64_t past = below ? address + size - (below->address + below->size) : UINT64_MAX;
    uint64_t before = above ? above->address - address : UINT64_MAX;
    sim_place place = {"which is outside every allocation"};
    if (below && sim_holds(below, address, size))
        snprintf(place.text, sizeof place.text, "byte %" PRIu64 " of %s", address - below->address,
                 below->name);
    else if (below && past <= before && past < WIDE_GAP)
        snprintf(place.text, sizeof place.text,
                 "%" PRIu64 " bytes past the end of %s (%" PRIu64 " bytes)", past, below->name,
                 below->size);
    else if (above && before < WIDE_GAP)
        snprintf(place.text, sizeof place.text, "%" PRIu64 " bytes before the start of %s", before,
                 above->name);
    return place;
}
