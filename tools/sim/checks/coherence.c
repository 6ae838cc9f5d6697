#include "tools/sim/checks/coherence.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

#include "tools/sim/isa/transfer.h"

// Each dword has a note: its latest store's number, and which of the four bytes that workgroup has
// written. Until there is a store, it has the number of the first load, and no bytes. Accesses
// beyond the last number go unchecked.
enum { BYTE_BITS = 4, BYTE_MASK = 0xf, MAX_RECORDS = 1 << (32 - BYTE_BITS) };

// One execution of a memory instruction.
typedef struct {
    uint64_t workgroup;
    const sim_instruction *instruction;
    _Atomic uint32_t published; // the number of the signal that did so, or 0
    uint32_t next;              // in its list
    // What has to complete: at first the store, and then the write-back that takes it along.
    uint32_t number, barriers;
    uint8_t wave;
    bool has_left_l2;
} record;

struct sim_coherence {
    pthread_mutex_t lock;
    bool has_one_l2;
    record *records;
    _Atomic uint32_t count;
};

static uint64_t note_bytes(const sim_allocation *allocation) {
    return roundup(allocation->size, sizeof(uint32_t));
}

sim_coherence *sim_coherence_create(const sim_launch *launch) {
    sim_coherence *coherence = malloc(sizeof *coherence);
    if (!coherence)
        return NULL;
    *coherence =
        (sim_coherence){.lock = PTHREAD_MUTEX_INITIALIZER,
                        .has_one_l2 = sim_chip_of(launch->device.target.processor)->xcds == 1,
                        .records = sim_map_zeros(MAX_RECORDS * sizeof(record))};
    if (coherence->records)
        return coherence;
    free(coherence);
    return NULL;
}

void sim_coherence_destroy(sim_coherence *coherence) {
    if (!coherence)
        return;
    sim_allocation *allocation = NULL;
    for (size_t i = 0; (allocation = sim_allocation_at(i)); i++) {
        sim_unmap((void *)allocation->notes, note_bytes(allocation));
        allocation->notes = NULL;
    }
    sim_unmap(coherence->records, MAX_RECORDS * sizeof(record));
    free(coherence);
}

bool sim_may_signal(const sim_coherence *coherence, const sim_instruction *instruction) {
    return instruction->traits & SIM_COHERENT ||
           (coherence->has_one_l2 && instruction->traits & SIM_STORES &&
            instruction->unit != SIM_UNIT_LDS);
}

void sim_coherence_lock(sim_coherence *coherence) {
    pthread_mutex_lock(&coherence->lock);
}

void sim_coherence_unlock(sim_coherence *coherence) {
    pthread_mutex_unlock(&coherence->lock);
}

// The instruction that is being checked.
typedef struct {
    sim_coherence *coherence;
    record *records;
    sim_group_coherence *group;
    const sim_counters *counters;
    sim_wave *wave;
    const sim_instruction *instruction;
    uint32_t number; // of its record, once it has one
} visit;

static void append(record *records, sim_store_list *list, uint32_t number) {
    records[number].next = 0;
    *(list->first ? &records[list->last].next : &list->first) = number;
    list->last = number;
}

static void send_on_its_way(const visit *v, uint32_t number, sim_store_list *list) {
    record *s = &v->records[number];
    s->number = v->counters->issued[SIM_QUEUE_VMEM];
    s->barriers = v->wave->group->barriers;
    append(v->records, list, number);
}

// A fence covers the wave's own stores, and other waves' from before a barrier.
static void write_back(const visit *v) {
    for (unsigned wave = 0; wave < v->wave->launch->waves; wave++) {
        sim_store_list *list = &v->group->in_l2[wave];
        while (list->first && (wave == v->wave->index ||
                               v->records[list->first].barriers < v->wave->group->barriers)) {
            uint32_t number = list->first;
            list->first = v->records[number].next;
            v->records[number].has_left_l2 = true;
            send_on_its_way(v, number, &v->group->on_the_way[v->wave->index]);
        }
    }
}

static void publish(const visit *v) {
    for (unsigned wave = 0; wave < v->wave->launch->waves; wave++) {
        sim_store_list *list = &v->group->on_the_way[wave];
        while (list->first) {
            record *s = &v->records[list->first];
            if (wave == v->wave->index ? s->number > v->counters->complete[SIM_QUEUE_VMEM]
                                       : s->barriers == v->wave->group->barriers)
                break;
            s->published = v->number;
            list->first = s->next;
        }
    }
}

static bool take_number(visit *v) {
    enum { MARGIN = 1 << 16 }; // for other threads that are doing the same
    if (v->coherence->count >= MAX_RECORDS - MARGIN)
        return false;
    v->number = ++v->coherence->count;
    v->records[v->number] = (record){.workgroup = v->wave->group->index,
                                     .instruction = v->wave->current,
                                     .wave = (uint8_t)v->wave->index};
    return true;
}

static void begin_store(const visit *v) {
    unsigned wave = v->wave->index;
    // With one L2, a signal is an ordinary store too.
    bool leaves_l2 = v->instruction->traits & SIM_COHERENT || v->coherence->has_one_l2;
    v->records[v->number].has_left_l2 = leaves_l2;
    if (leaves_l2)
        publish(v);
    send_on_its_way(v, v->number, leaves_l2 ? &v->group->on_the_way[wave] : &v->group->in_l2[wave]);
}

// Why this access may not follow another workgroup's store, or NULL if it may.
static const char *find_obstacle(const visit *v, uint32_t number) {
    const record *s = &v->records[number];
    bool was_coherent = s->instruction->traits & SIM_COHERENT;
    bool is_coherent = v->instruction->traits & SIM_COHERENT;
    bool writes = v->instruction->traits & SIM_STORES;
    bool has_one_l2 = v->coherence->has_one_l2;
    if ((was_coherent || has_one_l2) && is_coherent)
        return NULL;
    uint32_t published = s->published;
    if (sim_is_atomic(s->instruction) || (writes && (was_coherent || has_one_l2)))
        published = number;
    if (!published && !s->has_left_l2)
        return "that store may still be in the L2 of the writer's XCD: it needs sc1, or a "
               "release fence (buffer_wbl2 sc1) after it";
    if (!published)
        return "the writer did not wait for that store (s_waitcnt vmcnt) and then signal with an "
               "atomic";
    if (published > v->group->observed)
        return "this workgroup has seen no signal that was given after that store was released";
    if (published <= v->group->acquired || is_coherent || writes)
        return NULL;
    return has_one_l2 ? "this load may hit a stale line: it needs glc, or an acquire fence "
                        "(buffer_wbinvl1_vol) after the signal"
                      : "this load may hit a stale line: it needs sc1, or an acquire fence "
                        "(buffer_inv sc1) after the signal";
}

static void meet_store(const visit *v, uint32_t number, uint64_t address, bool changes) {
    const sim_instruction *instruction = v->instruction;
    const record *s = &v->records[number];
    bool only_writes = !(instruction->traits & SIM_LOADS);
    const char *obstacle = only_writes && !changes ? NULL : find_obstacle(v, number);
    if (obstacle)
        sim_fail(v->wave,
                 "race between workgroups: this %s %s, which wave %u of %.60s wrote in %s, without "
                 "the fences and cache scope that this needs; %s",
                 only_writes ? "overwrites" : "reads", sim_describe_address(address, 1).text,
                 s->wave, sim_describe_workgroup(v->wave->launch, s->workgroup).text,
                 sim_describe_instruction(s->instruction).text, obstacle);
}

// The same race, when the reader happens to run first.
static void meet_load(const visit *v, uint32_t number, uint64_t address) {
    const record *load = &v->records[number];
    if (v->group->observed < number)
        sim_fail(
            v->wave,
            "race between workgroups: this writes %s, which wave %u of %.60s read in %s, "
            "without the fences and cache scope that this needs; no signal lies between the two",
            sim_describe_address(address, 1).text, load->wave,
            sim_describe_workgroup(v->wave->launch, load->workgroup).text,
            sim_describe_instruction(load->instruction).text);
}

static bool is_own(const visit *v, uint32_t note) {
    return note && v->records[note >> BYTE_BITS].workgroup == v->wave->group->index;
}

// Returns the note as it was.
static uint32_t update_note(visit *v, _Atomic uint32_t *note, uint32_t bytes) {
    uint32_t before = *note;
    if (v->instruction->traits & SIM_STORES) {
        uint32_t own_bytes = is_own(v, before) ? before & BYTE_MASK : 0;
        return atomic_exchange(note, v->number << BYTE_BITS | bytes | own_bytes);
    }
    if (!before && bytes == BYTE_MASK && !(v->instruction->traits & SIM_COHERENT) &&
        (v->number || take_number(v)))
        atomic_compare_exchange_strong(note, &before, v->number << BYTE_BITS);
    return before;
}

static void visit_dword(visit *v, _Atomic uint32_t *note, uint32_t bytes, uint64_t address,
                        bool changes) {
    uint32_t before = update_note(v, note, bytes), number = before >> BYTE_BITS;
    bool was_stored = before & BYTE_MASK;
    if (before & bytes && !is_own(v, before))
        meet_store(v, number, address, changes);
    else if (before && !was_stored && changes && v->instruction->traits & SIM_STORES &&
             !is_own(v, before))
        meet_load(v, number, address);
    if (was_stored && v->instruction->traits & SIM_COHERENT && v->instruction->result_count)
        v->group->observed = MAX(v->group->observed, number);
}

// Nearly every load is of bytes that have been read before and never stored.
static bool is_only_read(const _Atomic uint32_t *notes, uint64_t start, uint64_t end) {
    for (uint64_t i = start / 4; 4 * i < end; i++) {
        uint32_t note = notes[i];
        if (!note || note & BYTE_MASK)
            return false;
    }
    return true;
}

static _Atomic uint32_t *notes_of(sim_wave *wave, sim_allocation *allocation) {
    _Atomic uint32_t *notes = allocation->notes;
    if (notes)
        return notes;
    void *fresh = sim_map_zeros(note_bytes(allocation));
    if (!fresh)
        sim_fail(wave, "out of memory");
    if (atomic_compare_exchange_strong(&allocation->notes, &notes, fresh))
        return fresh;
    sim_unmap(fresh, note_bytes(allocation));
    return notes;
}

static void visit_lanes(visit *v) {
    const sim_global_access *access = &v->wave->access.global;
    bool stores = v->instruction->traits & SIM_STORES;
    sim_allocation *allocation = v->wave->recent;
    SIM_FOR_LANES(lane, access->lanes) {
        uint64_t address = access->address[lane];
        if (!sim_holds(allocation, address, access->length[lane]))
            allocation = sim_find_allocation(address, access->length[lane]);
        uint64_t at = address - allocation->address, end = at + access->length[lane];
        _Atomic uint32_t *notes = notes_of(v->wave, allocation);
        if (!notes || (!stores && is_only_read(notes, at, end)))
            continue;
        for (uint64_t next = 0; at < end; at = next) {
            next = MIN(end, (at | 3) + 1);
            visit_dword(v, &notes[at / 4], (uint32_t)sim_low_bits(next - at) << at % 4,
                        allocation->address + at, v->wave->changed_lanes >> lane & 1);
        }
    }
}

void sim_check_coherence(sim_coherence *coherence, sim_group_coherence *group,
                         const sim_counters *counters, sim_wave *wave,
                         const sim_instruction *instruction) {
    visit v = {coherence, coherence->records, group, counters, wave, instruction, 0};
    uint32_t traits = instruction->traits;
    if (traits & SIM_WRITES_BACK_L2)
        write_back(&v);
    if (traits & SIM_INVALIDATES_L1)
        group->acquired = group->observed;
    if (!(traits & (SIM_LOADS | SIM_STORES)) || !wave->access.global.lanes ||
        wave->state == SIM_FAULTED)
        return;
    if (traits & SIM_STORES) {
        if (!take_number(&v))
            return;
        begin_store(&v);
    }
    visit_lanes(&v);
}
