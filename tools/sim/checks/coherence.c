#include "tools/sim/checks/coherence.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

#include "tools/sim/isa/transfer.h"

// Each dword of a written allocation has a note: its latest store's number, and which of the four
// bytes that workgroup has written. Stores beyond the last number go unchecked.
enum { BYTE_BITS = 4, BYTE_MASK = 0xf, MAX_STORES = 1 << (32 - BYTE_BITS) };

// One execution of a store or an atomic.
typedef struct {
    uint64_t workgroup;
    const sim_instruction *instruction;
    uint32_t published; // the number of the signal that did so, or 0
    uint32_t next;      // in its list
    // What has to complete: at first the store, and then the write-back that takes it along.
    uint32_t number, barriers;
    uint8_t wave;
    bool has_left_l2;
} store;

struct sim_coherence {
    pthread_mutex_t lock;
    bool has_one_l2;
    store *stores;
    uint32_t count;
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
                        .stores = sim_map_zeros(MAX_STORES * sizeof(store))};
    if (coherence->stores)
        return coherence;
    free(coherence);
    return NULL;
}

void sim_coherence_destroy(sim_coherence *coherence) {
    if (!coherence)
        return;
    sim_allocation *allocation = NULL;
    for (size_t i = 0; (allocation = sim_allocation_at(i)); i++) {
        sim_unmap(allocation->store_notes, note_bytes(allocation));
        allocation->store_notes = NULL;
    }
    sim_unmap(coherence->stores, MAX_STORES * sizeof(store));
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
    store *stores;
    sim_group_coherence *group;
    const sim_counters *counters;
    sim_wave *wave;
    const sim_instruction *instruction;
    uint32_t store; // its number, or 0 if it only loads
} visit;

static void append(store *stores, sim_store_list *list, uint32_t number) {
    stores[number].next = 0;
    *(list->first ? &stores[list->last].next : &list->first) = number;
    list->last = number;
}

static void send_on_its_way(const visit *v, uint32_t number, sim_store_list *list) {
    store *s = &v->stores[number];
    s->number = v->counters->issued[SIM_QUEUE_VMEM];
    s->barriers = v->wave->group->barriers;
    append(v->stores, list, number);
}

// A fence covers the wave's own stores, and other waves' from before a barrier.
static void write_back(const visit *v) {
    for (unsigned wave = 0; wave < v->wave->launch->waves; wave++) {
        sim_store_list *list = &v->group->in_l2[wave];
        while (list->first && (wave == v->wave->index ||
                               v->stores[list->first].barriers < v->wave->group->barriers)) {
            uint32_t number = list->first;
            list->first = v->stores[number].next;
            v->stores[number].has_left_l2 = true;
            send_on_its_way(v, number, &v->group->on_the_way[v->wave->index]);
        }
    }
}

static void publish(const visit *v) {
    for (unsigned wave = 0; wave < v->wave->launch->waves; wave++) {
        sim_store_list *list = &v->group->on_the_way[wave];
        while (list->first) {
            store *s = &v->stores[list->first];
            if (wave == v->wave->index ? s->number > v->counters->complete[SIM_QUEUE_VMEM]
                                       : s->barriers == v->wave->group->barriers)
                break;
            __atomic_store_n(&s->published, v->store, __ATOMIC_RELEASE);
            list->first = s->next;
        }
    }
}

static void begin_store(visit *v) {
    if (__atomic_load_n(&v->coherence->count, __ATOMIC_RELAXED) >= MAX_STORES - (1 << 16))
        return;
    v->store = __atomic_add_fetch(&v->coherence->count, 1, __ATOMIC_RELAXED);
    bool is_coherent = v->instruction->traits & SIM_COHERENT;
    bool leaves_l2 = is_coherent || v->coherence->has_one_l2;
    unsigned wave = v->wave->index;
    v->stores[v->store] = (store){.workgroup = v->wave->group->index,
                                  .instruction = v->wave->current,
                                  .wave = (uint8_t)wave,
                                  .has_left_l2 = leaves_l2};
    // With one L2, a signal is an ordinary store too.
    if (leaves_l2)
        publish(v);
    send_on_its_way(v, v->store, leaves_l2 ? &v->group->on_the_way[wave] : &v->group->in_l2[wave]);
}

// Why this access may not follow another workgroup's store, or NULL if it may.
static const char *find_obstacle(const visit *v, uint32_t number) {
    const store *s = &v->stores[number];
    bool was_coherent = s->instruction->traits & SIM_COHERENT;
    bool is_coherent = v->instruction->traits & SIM_COHERENT;
    bool writes = v->instruction->traits & SIM_STORES;
    bool has_one_l2 = v->coherence->has_one_l2;
    if ((was_coherent || has_one_l2) && is_coherent)
        return NULL;
    uint32_t published = __atomic_load_n(&s->published, __ATOMIC_ACQUIRE);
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
    const store *s = &v->stores[number];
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

static void visit_dword(const visit *v, uint32_t *note, uint32_t bytes, uint64_t address,
                        bool changes) {
    uint32_t before = __atomic_load_n(note, __ATOMIC_ACQUIRE), number = before >> BYTE_BITS;
    bool is_own = number && v->stores[number].workgroup == v->wave->group->index;
    if (before & bytes && !is_own)
        meet_store(v, number, address, changes);
    if (v->instruction->traits & SIM_COHERENT && v->instruction->result_count)
        v->group->observed = MAX(v->group->observed, number);
    if (v->store)
        __atomic_store_n(note, v->store << BYTE_BITS | bytes | (is_own ? before & BYTE_MASK : 0),
                         __ATOMIC_RELEASE);
}

static uint32_t *notes_of(const visit *v, sim_allocation *allocation) {
    uint32_t *notes = __atomic_load_n(&allocation->store_notes, __ATOMIC_ACQUIRE);
    if (notes || !v->store)
        return notes;
    uint32_t *fresh = sim_map_zeros(note_bytes(allocation));
    if (!fresh)
        sim_fail(v->wave, "out of memory");
    if (__atomic_compare_exchange_n(&allocation->store_notes, &notes, fresh, false,
                                    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return fresh;
    sim_unmap(fresh, note_bytes(allocation));
    return notes;
}

static void visit_lanes(const visit *v) {
    const sim_global_access *access = &v->wave->access.global;
    sim_allocation *allocation = v->wave->recent;
    uint32_t *notes = notes_of(v, allocation);
    SIM_FOR_LANES(lane, access->lanes) {
        uint64_t address = access->address[lane];
        if (!sim_holds(allocation, address, access->length[lane])) {
            allocation = sim_find_allocation(address, access->length[lane]);
            notes = notes_of(v, allocation);
        }
        uint64_t at = address - allocation->address, end = at + access->length[lane];
        for (uint64_t next = 0; notes && at < end; at = next) {
            next = MIN(end, (at | 3) + 1);
            visit_dword(v, &notes[at / 4], (uint32_t)sim_low_bits(next - at) << at % 4,
                        allocation->address + at, v->wave->changed_lanes >> lane & 1);
        }
    }
}

void sim_check_coherence(sim_coherence *coherence, sim_group_coherence *group,
                         const sim_counters *counters, sim_wave *wave,
                         const sim_instruction *instruction) {
    visit v = {coherence, coherence->stores, group, counters, wave, instruction, 0};
    uint32_t traits = instruction->traits;
    if (traits & SIM_WRITES_BACK_L2)
        write_back(&v);
    if (traits & SIM_INVALIDATES_L1)
        group->acquired = group->observed;
    if (!(traits & (SIM_LOADS | SIM_STORES)) || !wave->access.global.lanes ||
        wave->state == SIM_FAULTED)
        return;
    if (traits & SIM_STORES)
        begin_store(&v);
    visit_lanes(&v);
}
