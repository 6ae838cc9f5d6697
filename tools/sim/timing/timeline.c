#include "tools/sim/timing/timeline.h"

typedef struct {
    const sim_launch *launch;
    wtsim_span_callback callback;
    void *user;
    // For each wave, the wait that is yet to be reported. It may be empty, and ends at its turn.
    wtsim_span waits[TIMING_SIMDS * TIMING_MAX_WAVES_PER_SIMD];
} tracer;

static wtsim_span_kind kind_of_issue(const timing_op *op) {
    switch (op->unit) {
    case SIM_UNIT_MFMA:
        return WTSIM_SPAN_MFMA;
    case SIM_UNIT_VALU:
        return WTSIM_SPAN_VALU;
    case SIM_UNIT_LDS:
        return op->flags & TIMING_LOADS ? WTSIM_SPAN_LDS_READ : WTSIM_SPAN_LDS_WRITE;
    case SIM_UNIT_VMEM:
        return WTSIM_SPAN_GLOBAL;
    default:
        return WTSIM_SPAN_OTHER;
    }
}

static wtsim_span_kind kind_of_wait(wtsim_use use) {
    switch (use) {
    case WTSIM_USE_VALU:
        return WTSIM_SPAN_WAIT_UNIT;
    case WTSIM_USE_LDS:
        return WTSIM_SPAN_WAIT_LDS;
    case WTSIM_USE_MEMORY_QUEUE:
    case WTSIM_USE_MEMORY_WAIT:
        return WTSIM_SPAN_WAIT_MEMORY;
    case WTSIM_USE_BARRIER:
        return WTSIM_SPAN_WAIT_BARRIER;
    default:
        return WTSIM_SPAN_WAIT_OTHER;
    }
}

static void report(const tracer *t, const wtsim_span *span) {
    if (span->end > span->start)
        t->callback(t->user, span);
}

static void on_turn(void *user, const timing_trace *trace, const timing_turn *turn) {
    tracer *t = user;
    const timing_op *op = turn->op;
    const sim_instruction *instruction = &t->launch->module->instructions[op->instruction];
    if (instruction->unit != op->unit) // the end of a trace that was cut short
        return;
    const co_instruction *text = instruction->text;
    wtsim_span *wait = &t->waits[turn->wave];
    wtsim_span span = {
        .place = (uint16_t)(turn->wave / trace->wave_count),
        .wave = (uint8_t)(turn->wave % trace->wave_count),
        .simd = turn->wave % TIMING_SIMDS,
        .kind = kind_of_wait(turn->waited_for),
        .start = wait->start,
        .end = turn->cycle,
        .address = text->address,
        .mnemonic = text->mnemonic,
        .operands = text->operands,
        .in_main_loop = op->flags & TIMING_IN_MAIN_LOOP,
    };
    if (span.kind != wait->kind) {
        report(t, wait);
        span.start = wait->end;
    }
    *wait = span;
    if (!turn->issues)
        return;
    report(t, wait);
    // A wave has a turn every fourth cycle.
    wait->start = wait->end = turn->cycle + TIMING_SIMDS;
    span.kind = kind_of_issue(op);
    span.start = turn->cycle;
    span.end = span.kind <= WTSIM_SPAN_VALU ? turn->cycle + op->cycles : wait->start;
    report(t, &span);
}

bool timing_trace_launch(const sim_launch *launch, wtsim_span_callback callback, void *user,
                         sim_fault *fault) {
    tracer t = {.launch = launch, .callback = callback, .user = user};
    timing_sample sample;
    bool succeeded = timing_take_sample(launch, &sample, fault) &&
                     (timing_observe_sample(&sample, &(timing_observer){on_turn, &t}) ||
                      timing_lacks_memory(fault));
    timing_sample_free(&sample);
    return succeeded;
}
