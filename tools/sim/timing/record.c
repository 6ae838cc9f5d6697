#include "tools/sim/timing/record.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/codeobject/loop.h"
#include "tools/sim/timing/cost.h"
#include "tools/sim/timing/memory.h"
#include "tools/sim/workgroup.h"

enum {
    // Iterations of a loop. The window is a multiple of the usual numbers of rotating buffers.
    WARM_UP = 6,
    WINDOW = 12,
    MAX_OPS = 1 << 18, // of a workgroup, which is cut there and scaled
    TAKEN_BRANCH_CYCLES = 16,
    MAX_LOOPS = 8, // that a wave may be in at once
};

// A backward branch that a wave keeps taking.
typedef struct {
    const sim_instruction *branch;
    unsigned iterations;
    size_t window_start;  // in the wave's ops
    uint64_t window_time; // the value of `visits` then
} open_loop;

typedef struct {
    open_loop loops[MAX_LOOPS];
    unsigned loop_count;
    uint64_t *visited;   // for each instruction, the latest `visits` at which the wave recorded it
    uint64_t fold_time;  // while it is in a folded loop, that loop's window_time
    uint64_t fold_start; // and the instructions that it had passed when the window closed
} wave_record;

typedef struct {
    const sim_launch *launch;
    timing_streams *streams;
    timing_trace *trace;
    timing_visitor visitor;
    co_range main_loop; // empty if there is none
    wave_record waves[SIM_MAX_WAVES];
    timing_tags tags;
    uint64_t visits;
    double folded;  // instructions that the windows stand for
    double covered; // those of the first wave that are recorded or folded
    bool lacks_memory;
} recorder;

unsigned timing_stream_of(timing_streams *streams, uint64_t address) {
    for (unsigned i = 0; i < streams->count; i++)
        if (address - streams->list[i].address < streams->list[i].bytes)
            return i;
    const sim_allocation *allocation = sim_find_allocation(address, 1);
    if (!allocation || streams->count == TIMING_MAX_STREAMS)
        return TIMING_MAX_STREAMS - 1;
    streams->list[streams->count].address = allocation->address;
    streams->list[streams->count].bytes = allocation->size;
    return streams->count++;
}

void timing_trace_free(timing_trace *trace) {
    for (unsigned i = 0; i < trace->wave_count; i++)
        free(trace->waves[i].ops);
    free(trace->lines);
    *trace = (timing_trace){0};
}

// Returns the array, with room for `count` items if there is memory.
static void *with_room(recorder *r, void *items, size_t *capacity, size_t count, size_t size) {
    if (count <= *capacity)
        return items;
    void *grown = reallocarray(items, 2 * count + 1024, size);
    r->lacks_memory |= !grown;
    if (grown)
        *capacity = 2 * count + 1024;
    return grown ? grown : items;
}

static void append(recorder *r, timing_wave *wave, timing_op op) {
    wave->ops = with_room(r, wave->ops, &wave->capacity, wave->count + 1, sizeof op);
    if (!r->lacks_memory)
        wave->ops[wave->count++] = op;
}

static void add_global_access(recorder *r, const sim_global_access *access, timing_op *op) {
    timing_trace *trace = r->trace;
    uint64_t lines[SIM_LANES];
    timing_add_global_cost(r->launch->device.target.processor, access, op, lines);
    trace->lines = with_room(r, trace->lines, &trace->line_capacity, trace->line_count + SIM_LANES,
                             sizeof *trace->lines);
    if (!access->lanes || r->lacks_memory)
        return;
    unsigned stream = timing_stream_of(r->streams, access->address[__builtin_ctzll(access->lanes)]);
    op->memory.stream = (uint8_t)stream;
    op->memory.first_line = (uint32_t)trace->line_count;
    r->streams->list[stream].is_written |= op->flags & TIMING_STORES;
    for (unsigned i = 0; i < op->memory.line_count && !(op->flags & TIMING_STORES); i++) {
        uint32_t line = trace->lines[trace->line_count++] = (uint32_t)sim_scramble(lines[i]);
        op->memory.new_lines += timing_touch(&r->tags, line) == TIMING_NEW;
    }
}

static void on_instruction(void *user, sim_wave *wave) {
    recorder *r = user;
    const sim_instruction *instruction = wave->current;
    co_processor processor = sim_processor(wave);
    timing_op op = timing_cost(processor, instruction);
    if (instruction->traits & (SIM_LOADS | SIM_STORES) && instruction->unit != SIM_UNIT_SMEM) {
        sim_find_access(wave, instruction);
        timing_add_lds_cost(processor, &wave->access, &op);
        if (instruction->unit == SIM_UNIT_VMEM)
            add_global_access(r, &wave->access.global, &op);
    }
    uint64_t address = instruction->text->address;
    if (address >= r->main_loop.first && address < r->main_loop.end)
        op.flags |= TIMING_IN_MAIN_LOOP;
    op.instruction = (uint32_t)(instruction - r->launch->module->instructions);
    r->waves[wave->index].visited[op.instruction] = ++r->visits;
    append(r, &r->trace->waves[wave->index], op);
}

// Taking a backward branch closes the loops that lie inside its own.
static open_loop *enter_loop(wave_record *record, const sim_instruction *branch,
                             const sim_instruction *target) {
    unsigned kept = 0, found = MAX_LOOPS;
    for (unsigned i = 0; i < record->loop_count; i++) {
        const sim_instruction *other = record->loops[i].branch;
        if (other < branch && other->target >= target)
            continue;
        if (other == branch)
            found = kept;
        record->loops[kept++] = record->loops[i];
    }
    if (found == MAX_LOOPS) {
        found = kept < MAX_LOOPS ? kept++ : 0;
        record->loops[found] = (open_loop){.branch = branch};
    }
    record->loop_count = kept;
    return &record->loops[found];
}

static void count_iteration(recorder *r, const sim_wave *wave) {
    wave_record *record = &r->waves[wave->index];
    timing_wave *traced = &r->trace->waves[wave->index];
    open_loop *loop = enter_loop(record, wave->current, wave->next);
    if (++loop->iterations == WARM_UP) {
        loop->window_start = traced->count;
        loop->window_time = r->visits + 1;
    } else if (loop->iterations == WARM_UP + WINDOW) {
        for (size_t i = loop->window_start; i < traced->count; i++)
            traced->ops[i].flags |= TIMING_IN_WINDOW;
        record->fold_time = loop->window_time;
        record->fold_start = wave->executed;
        record->loop_count = 0;
        r->visitor.is_watched[wave->index] = false;
    }
}

// A folded loop lasts until the wave comes to an instruction that the window did not hold.
static void on_branch(void *user, sim_wave *wave) {
    recorder *r = user;
    wave_record *record = &r->waves[wave->index];
    timing_wave *traced = &r->trace->waves[wave->index];
    r->visitor.has_enough = r->visits > MAX_OPS || r->lacks_memory;
    if (wave->index == 0)
        r->covered = (double)wave->executed;
    if (!r->visitor.is_watched[wave->index]) {
        r->folded += (double)(wave->executed - record->fold_start);
        record->fold_start = wave->executed;
        r->visitor.is_watched[wave->index] =
            record->visited[wave->next - r->launch->module->instructions] < record->fold_time;
    } else if (wave->next != wave->current + 1 && !r->lacks_memory) {
        traced->ops[traced->count - 1].cycles = TAKEN_BRANCH_CYCLES;
        if (wave->next <= wave->current)
            count_iteration(r, wave);
    }
}

static void add_to_totals(timing_totals *totals, co_processor processor, const timing_op *op,
                          double times) {
    if (op->unit == SIM_UNIT_MFMA) {
        double cycles = times * op->cycles;
        totals->mfma_cycles[op->mfma.input] += cycles;
        totals->wide_mfma_cycles += op->mfma.is_wide ? cycles : 0;
        totals->flops +=
            2 * times * op->mfma.full_rate_cycles * co_mfma_peak(processor, op->mfma.input);
    } else if (op->unit == SIM_UNIT_VMEM) {
        totals->lines[op->memory.stream] += times * op->memory.new_lines;
        if (op->flags & TIMING_STORES)
            totals->written_bytes += times * op->memory.sectors * TIMING_SECTOR_BYTES;
    } else if (op->unit == SIM_UNIT_LDS && op->flags & TIMING_IN_MAIN_LOOP) {
        totals->loop_conflict_cycles += times * op->lds.conflict_cycles;
    }
}

// Where there is no main loop, or a wave runs a copy of it, its first and last MFMA bound it.
static void mark_main_loop(timing_wave *wave) {
    size_t first = wave->count, last = 0;
    for (size_t i = 0; i < wave->count; i++) {
        if (wave->ops[i].flags & TIMING_IN_MAIN_LOOP)
            return;
        if (wave->ops[i].unit == SIM_UNIT_MFMA) {
            first = MIN(first, i);
            last = i;
        }
    }
    for (size_t i = first; i <= last; i++)
        wave->ops[i].flags |= TIMING_IN_MAIN_LOOP;
}

static void finish(recorder *r, double scale) {
    timing_trace *trace = r->trace;
    double window_ops = 0;
    for (timing_wave *wave = trace->waves; wave < trace->waves + trace->wave_count; wave++) {
        if (!wave->count || wave->ops[wave->count - 1].unit != SIM_UNIT_END)
            append(r, wave, (timing_op){.unit = SIM_UNIT_END});
        mark_main_loop(wave);
        for (size_t i = 0; i < wave->count; i++)
            window_ops += (wave->ops[i].flags & TIMING_IN_WINDOW) != 0;
    }
    trace->extra_windows = window_ops ? r->folded / window_ops : 0;
    trace->scale = scale;
    for (timing_wave *wave = trace->waves; wave < trace->waves + trace->wave_count; wave++)
        for (const timing_op *op = wave->ops; op < wave->ops + wave->count; op++)
            add_to_totals(&trace->totals, r->launch->device.target.processor, op,
                          trace->scale *
                              (op->flags & TIMING_IN_WINDOW ? 1 + trace->extra_windows : 1));
    const co_disassembly *code = r->launch->module->disassembly;
    for (size_t i = 0; i < code->count; i++)
        trace->code_bytes += r->waves[0].visited[i] ? code->instructions[i].size : 0;
}

bool timing_record(const sim_launch *launch, timing_walker *walker, const timing_probe *probe,
                   timing_streams *streams, timing_trace *trace, sim_fault *fault) {
    const sim_module *module = launch->module;
    size_t count = module->disassembly->count + 1;
    *trace = (timing_trace){.wave_count = launch->waves};
    recorder *r = calloc(1, sizeof *r);
    uint64_t *visited = calloc(launch->waves * count, sizeof *visited);
    bool has_memory = r && visited, is_recorded = false;
    if (has_memory) {
        r->launch = launch;
        r->streams = streams;
        r->trace = trace;
        r->visitor = (timing_visitor){on_instruction, on_branch, .user = r};
        if (!co_find_main_loop(module->object, module->disassembly, launch->kernel, &r->main_loop))
            r->main_loop = (co_range){0};
        for (unsigned i = 0; i < launch->waves; i++) {
            r->waves[i].visited = visited + i * count;
            r->visitor.is_watched[i] = true;
        }
        timing_walk walk;
        is_recorded = timing_walk_workgroup(walker, probe->index, &r->visitor, &walk, fault);
        if (is_recorded)
            finish(r, walk.is_cut ? probe->length / MAX(r->covered, 1) : 1);
        has_memory = !r->lacks_memory;
    }
    free(r);
    free(visited);
    return has_memory ? is_recorded : timing_lacks_memory(fault);
}
