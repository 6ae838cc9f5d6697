// Hands a launch's workgroups to the host's cores.
//
// A workgroup normally runs to its end in one turn. One that waits for another is set aside, and
// keeps its place on the chip: no more are resident than the real device could hold.
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/sim/checks/checks.h"

enum { MAX_THREADS = 256 };

typedef struct {
    sim_workgroup *group;
    uint64_t stuck_at; // the epoch in which it was stuck, or 0
} waiting_group;

typedef struct {
    const sim_launch *launch;
    const sim_options *options;
    sim_coherence *coherence;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t capacity; // workgroups that can be resident
    uint64_t *order;   // of the current `capacity` workgroups
    uint64_t started, finished, running;
    uint64_t epoch; // moves on when global memory changes
    waiting_group *waiting;
    size_t waiting_count;
    bool failed;
    sim_fault *fault;
} dispatcher;

// The hardware starts workgroups by number, so only those that fit on it together are shuffled.
static uint64_t next_workgroup(dispatcher *d) {
    uint64_t place = d->started % d->capacity;
    if (place == 0) {
        uint64_t count = MIN(d->capacity, d->launch->workgroups - d->started);
        for (uint64_t i = 0; i < count; i++) {
            uint64_t other =
                sim_scramble(sim_scramble(d->options->seed + 1) + d->started + i) % (i + 1);
            d->order[i] = d->order[other];
            d->order[other] = d->started + i;
        }
    }
    d->started++;
    return d->order[place];
}

static sim_workgroup *create_group(dispatcher *d) {
    sim_workgroup *group = sim_workgroup_create(d->launch, d->options);
    if (!group || !d->options->checks || (group->checks = sim_checks_create(group, d->coherence)))
        return group;
    sim_workgroup_destroy(group);
    return NULL;
}

static sim_workgroup *take_waiting(dispatcher *d) {
    for (size_t i = 0; i < d->waiting_count; i++) {
        sim_workgroup *group = d->waiting[i].group;
        if (d->waiting[i].stuck_at == d->epoch)
            continue;
        memmove(&d->waiting[i], &d->waiting[i + 1], (--d->waiting_count - i) * sizeof *d->waiting);
        return group;
    }
    return NULL;
}

static void fail(dispatcher *d, const sim_fault *fault) {
    if (!d->failed)
        *d->fault = *fault;
    d->failed = true;
}

static void report_deadlock(dispatcher *d) {
    char reason[160] = "no workgroup is left that could end it";
    if (d->started < d->launch->workgroups)
        snprintf(reason, sizeof reason,
                 "all %zu workgroups that fit on the device wait, so the rest cannot start",
                 d->waiting_count);
    sim_workgroup_give_up(d->waiting[0].group, reason);
    fail(d, &d->waiting[0].group->fault);
}

// Called with the lock held, and drops it meanwhile. Returns the group if it is free for reuse.
static sim_workgroup *give_turn(dispatcher *d, sim_workgroup *group, bool is_new) {
    uint64_t epoch = d->epoch, index = is_new ? next_workgroup(d) : group->index;
    d->running++;
    pthread_mutex_unlock(&d->lock);
    if (is_new) {
        sim_workgroup_spoil(group);
        sim_workgroup_start(group, index);
    }
    sim_group_state state = sim_workgroup_run(group);
    pthread_mutex_lock(&d->lock);
    d->running--;
    d->epoch += group->changed_global_memory;
    if (state == SIM_GROUP_POLLING || state == SIM_GROUP_STUCK) {
        d->waiting[d->waiting_count++] =
            (waiting_group){group, state == SIM_GROUP_STUCK ? epoch : 0};
        return NULL;
    }
    d->finished++;
    if (state == SIM_GROUP_FAULTED)
        fail(d, &group->fault);
    else if (d->options->on_progress)
        d->options->on_progress(d->options->progress_user, d->finished, d->launch->workgroups);
    return group;
}

static void *work(void *shared) {
    dispatcher *d = shared;
    sim_workgroup *spare = NULL, *resumed = NULL;
    pthread_mutex_lock(&d->lock);
    while (!d->failed && d->finished < d->launch->workgroups) {
        if (d->started < MIN(d->launch->workgroups, d->finished + d->capacity)) {
            if (spare || (spare = create_group(d)))
                spare = give_turn(d, spare, true);
            else
                fail(d, &(sim_fault){.text = "out of memory"});
        } else if ((resumed = take_waiting(d))) {
            sim_workgroup_destroy(give_turn(d, resumed, false));
        } else if (d->running) {
            pthread_cond_wait(&d->changed, &d->lock);
            continue;
        } else {
            report_deadlock(d);
        }
        pthread_cond_broadcast(&d->changed);
    }
    pthread_mutex_unlock(&d->lock);
    sim_workgroup_destroy(spare);
    return NULL;
}

static void work_on_all_cores(dispatcher *d) {
    cpu_set_t cores;
    uint64_t wanted = d->options->threads;
    if (!wanted)
        wanted = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint64_t)CPU_COUNT(&cores) : 1;
    pthread_t threads[MAX_THREADS];
    size_t count = 0;
    while (count + 1 < MIN(MIN(wanted, MAX_THREADS), d->capacity) &&
           pthread_create(&threads[count], NULL, work, d) == 0)
        count++;
    work(d);
    while (count)
        pthread_join(threads[--count], NULL);
}

bool sim_run(const sim_launch *launch, const sim_options *options, sim_fault *fault) {
    uint64_t per_cu = sim_workgroups_per_cu(launch->device.target.processor, launch->kernel,
                                            launch->waves, launch->lds_bytes);
    dispatcher d = {.launch = launch,
                    .options = options,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .changed = PTHREAD_COND_INITIALIZER,
                    .capacity = MIN(per_cu * launch->device.compute_units, launch->workgroups),
                    .epoch = 1,
                    .fault = fault};
    bool checks_coherence = options->checks & WTSIM_CHECK_COHERENCE && launch->workgroups > 1;
    d.order = calloc(d.capacity, sizeof *d.order);
    d.waiting = calloc(d.capacity, sizeof *d.waiting);
    d.coherence = checks_coherence ? sim_coherence_create(launch) : NULL;
    if (d.order && d.waiting && (d.coherence || !checks_coherence))
        work_on_all_cores(&d);
    else
        fail(&d, &(sim_fault){.text = "out of memory"});
    while (d.waiting_count)
        sim_workgroup_destroy(d.waiting[--d.waiting_count].group);
    sim_coherence_destroy(d.coherence);
    free(d.waiting);
    free(d.order);
    return !d.failed;
}
