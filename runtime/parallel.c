#include "runtime/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "gen/arithmetic.h"

int wt_core_count(void) {
    cpu_set_t cores;
    // It fails on a machine with more cores than the set holds.
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

typedef struct {
    void (*task)(void *data, int number);
    void *data;
    int count;
    atomic_int next;
} queue;

static void *work(void *data) {
    queue *all = data;
    for (int number; (number = all->next++) < all->count;)
        all->task(all->data, number);
    return NULL;
}

void wt_run_tasks(int count, int workers, void (*task)(void *data, int number), void *data) {
    queue all = {.task = task, .data = data, .count = count};
    pthread_t threads[WT_MAX_WORKERS];
    int helpers = wt_min(wt_min(workers, count), WT_MAX_WORKERS) - 1, started = 0;
    while (started < helpers && pthread_create(&threads[started], NULL, work, &all) == 0)
        started++;
    work(&all);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}
