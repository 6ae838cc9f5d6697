#include "tools/sim/checks/lds_shadow.h"

#include <stdio.h>
#include <stdlib.h>

#include "tools/sim/isa/transfer.h"

// A cell stands for 16 bytes at first. All cells are split when an access covers part of one.
enum { WIDEST_CELL_SHIFT = 4 };

typedef struct {
    uint32_t number;      // in its wave's queue; 0 if there is no such access
    uint32_t instruction; // its index in the module
} record;

typedef struct {
    record write;
    uint16_t readers; // a bit for each wave that has read since
    uint8_t writer, queue;
    bool is_atomic;
} cell;

struct sim_lds_shadow {
    const sim_workgroup *group;
    const sim_counters *counters;
    unsigned shift;
    size_t count, unwritten;
    cell *cells;
    record *reads; // by wave, then by cell
};

static bool allocate_cells(sim_lds_shadow *shadow, unsigned shift) {
    const sim_launch *launch = shadow->group->launch;
    shadow->shift = shift;
    shadow->count = ((size_t)launch->lds_bytes + (1U << shift) - 1) >> shift;
    shadow->cells = calloc(shadow->count + 1, sizeof(cell));
    shadow->reads = calloc(shadow->count * launch->waves + 1, sizeof(record));
    if (shadow->cells && shadow->reads)
        return true;
    free(shadow->cells);
    free(shadow->reads);
    return false;
}

sim_lds_shadow *sim_lds_shadow_create(const sim_workgroup *group, const sim_counters *counters) {
    sim_lds_shadow *shadow = malloc(sizeof *shadow);
    if (!shadow)
        return NULL;
    *shadow = (sim_lds_shadow){.group = group, .counters = counters};
    if (allocate_cells(shadow, WIDEST_CELL_SHIFT))
        return shadow;
    free(shadow);
    return NULL;
}

void sim_lds_shadow_destroy(sim_lds_shadow *shadow) {
    free(shadow->cells);
    free(shadow->reads);
    free(shadow);
}

void sim_lds_shadow_clear(sim_lds_shadow *shadow) {
    memset(shadow->cells, 0, shadow->count * sizeof(cell));
    shadow->unwritten = shadow->count;
}

static bool fit_cells_to(sim_lds_shadow *shadow, const sim_lds_access *access) {
    uint32_t edges = access->bytes;
    SIM_FOR_LANES(lane, access->lanes) {
        edges |= access->address[lane];
    }
    unsigned shift = (unsigned)__builtin_ctz(edges);
    if (shift >= shadow->shift)
        return true;
    sim_lds_shadow finer = *shadow;
    if (!allocate_cells(&finer, shift))
        return false;
    finer.unwritten = 0;
    for (size_t i = 0; i < finer.count; i++) {
        size_t from = i >> (shadow->shift - shift);
        finer.cells[i] = shadow->cells[from];
        finer.unwritten += !finer.cells[i].write.number;
        SIM_FOR_LANES(wave, finer.cells[i].readers) {
            finer.reads[wave * finer.count + i] = shadow->reads[wave * shadow->count + from];
        }
    }
    free(shadow->cells);
    free(shadow->reads);
    *shadow = finer;
    return true;
}

// The access that is being noted.
typedef struct {
    sim_lds_shadow *shadow;
    sim_wave *wave;
    record record;
    sim_queue queue;
    bool writes, is_atomic;
} visit;

static sim_operation operation_of(const visit *v, record other, sim_queue queue) {
    return (sim_operation){&v->wave->launch->module->instructions[other.instruction], other.number,
                           queue};
}

static void report_race(const visit *v, size_t index, unsigned other_wave, sim_operation other) {
    const sim_counters *counters = &v->shadow->counters[other_wave];
    if (!(v->wave->group->options->checks & WTSIM_CHECK_LDS_RACES))
        return;
    bool other_writes = other.instruction->traits & (SIM_STORES | SIM_TO_LDS);
    char reason[120] = "no barrier lies between the two";
    if (other.number <= counters->issued_at_barrier[other.queue])
        snprintf(reason, sizeof reason, "wave %u passed the barrier before any s_waitcnt %s for it",
                 other_wave, other.queue == SIM_QUEUE_VMEM ? "vmcnt" : "lgkmcnt");
    sim_fail(v->wave, "LDS race: wave %u %s LDS address %zu, which wave %u %s in %s; %s",
             v->wave->index, v->writes ? "writes" : "reads", index << v->shadow->shift, other_wave,
             other_writes ? "writes" : "reads", sim_describe_instruction(other.instruction).text,
             reason);
}

static void report_missing_wait(const visit *v, size_t index, sim_operation own) {
    if (v->wave->group->options->checks & WTSIM_CHECK_WAITS)
        sim_fail(v->wave,
                 "missing wait: LDS address %zu is %s before the %s that covers the direct-to-LDS "
                 "load %s",
                 index << v->shadow->shift, v->writes ? "overwritten" : "read",
                 sim_describe_wait(&v->shadow->counters[v->wave->index], own).text,
                 sim_describe_instruction(own.instruction).text);
}

static inline bool follows_write(const visit *v, const cell *c) {
    const sim_counters *counters = &v->shadow->counters[c->writer];
    if (c->write.number <= counters->complete_at_barrier[c->queue])
        return true;
    if (c->writer != v->wave->index)
        return c->is_atomic && v->is_atomic;
    // A wave's own LDS instructions stay in order, and a load from memory does not overtake them.
    return c->queue == SIM_QUEUE_LDS || v->queue == SIM_QUEUE_VMEM ||
           c->write.number <= counters->complete[c->queue];
}

static void report_write(const visit *v, size_t index) {
    const cell *c = &v->shadow->cells[index];
    sim_operation write = operation_of(v, c->write, c->queue);
    if (c->writer == v->wave->index)
        report_missing_wait(v, index, write);
    else
        report_race(v, index, c->writer, write);
}

static inline void note_read(const visit *v, size_t index) {
    sim_lds_shadow *shadow = v->shadow;
    cell *c = &shadow->cells[index];
    if (!follows_write(v, c))
        report_write(v, index);
    c->readers |= (uint16_t)(1U << v->wave->index);
    shadow->reads[v->wave->index * shadow->count + index] = v->record;
}

static void check_readers(const visit *v, size_t index) {
    const sim_lds_shadow *shadow = v->shadow;
    SIM_FOR_LANES(reader, shadow->cells[index].readers & ~(1U << v->wave->index)) {
        const sim_counters *counters = &shadow->counters[reader];
        record read = shadow->reads[reader * shadow->count + index];
        if (read.number > counters->issued_at_barrier[SIM_QUEUE_LDS])
            report_race(v, index, (unsigned)reader, operation_of(v, read, SIM_QUEUE_LDS));
    }
}

// Waves may write the same value to the same place, as Triton's do when a tile is small.
static inline void note_write(const visit *v, size_t index, bool changes) {
    cell *c = &v->shadow->cells[index];
    if (follows_write(v, c))
        check_readers(v, index);
    else if (changes || v->is_atomic || c->is_atomic)
        report_write(v, index);
    v->shadow->unwritten -= !c->write.number;
    *c = (cell){v->record, 0, (uint8_t)v->wave->index, v->queue, v->is_atomic};
}

void sim_lds_shadow_note(sim_lds_shadow *shadow, sim_wave *wave,
                         const sim_instruction *instruction) {
    sim_queue queue = sim_queue_of(wave, instruction);
    visit v = {.shadow = shadow,
               .wave = wave,
               .record = {shadow->counters[wave->index].issued[queue],
                          (uint32_t)(wave->current - wave->launch->module->instructions)},
               .queue = queue,
               .writes = wave->access.lds[0].writes,
               .is_atomic = sim_is_atomic(instruction)};
    for (unsigned part = 0; part < wave->access.lds_count; part++) {
        const sim_lds_access *access = &wave->access.lds[part];
        if (!fit_cells_to(shadow, access)) {
            sim_fail(wave, "out of memory");
            return;
        }
        size_t span = access->bytes >> shadow->shift;
        SIM_FOR_LANES(lane, access->lanes) {
            size_t first = access->address[lane] >> shadow->shift;
            for (size_t index = first; index < first + span; index++) {
                if (v.writes)
                    note_write(&v, index, wave->changed_lanes >> lane & 1);
                else
                    note_read(&v, index);
            }
        }
    }
}

bool sim_lds_shadow_is_written(const sim_lds_shadow *shadow, uint32_t address) {
    return shadow->cells[address >> shadow->shift].write.number;
}

bool sim_lds_shadow_find_unwritten(const sim_lds_shadow *shadow, const sim_access *access,
                                   uint32_t *address) {
    for (unsigned part = 0; part < access->lds_count && shadow->unwritten; part++) {
        const sim_lds_access *lds = &access->lds[part];
        SIM_FOR_LANES(lane, lds->lanes) {
            size_t start = lds->address[lane], last = (start + lds->bytes - 1) >> shadow->shift;
            for (size_t i = start >> shadow->shift; i <= last && i < shadow->count; i++) {
                if (!shadow->cells[i].write.number) {
                    *address = (uint32_t)(i << shadow->shift > start ? i << shadow->shift : start);
                    return true;
                }
            }
        }
    }
    return false;
}
