// Sharing numbered tasks among threads.
#ifndef WT_RUNTIME_PARALLEL_H
#define WT_RUNTIME_PARALLEL_H

enum { WT_MAX_WORKERS = 256 };

// The cores that this process may use.
int wt_core_count(void);

// Runs tasks 0 to `count` - 1, which start in that order, on up to `workers` threads. The caller's
// is one of them, and does whatever the others do not.
void wt_run_tasks(int count, int workers, void (*task)(void *data, int number), void *data);

#endif
