// Captured work, and its replay.
#include <stdlib.h>
#include <string.h>

#include "tools/sim/hip/stream.h"

hipError_t hip_graph_add(hipGraph_t graph, const hip_work *work) {
    hip_work *nodes = reallocarray(graph->nodes, graph->count + 1, sizeof *nodes);
    if (!nodes)
        return hip_fail(hipErrorOutOfMemory, "out of memory");
    graph->nodes = nodes;
    hip_work *node = &nodes[graph->count];
    *node = *work;
    if (work->arguments) {
        if (!(node->arguments = malloc(work->bytes + 1)))
            return hip_fail(hipErrorOutOfMemory, "out of memory");
        memcpy(node->arguments, work->arguments, work->bytes);
    }
    graph->count++;
    return hipSuccess;
}

void hip_graph_free(hipGraph_t graph) {
    for (size_t i = 0; i < graph->count; i++)
        free(graph->nodes[i].arguments);
    free(graph->nodes);
    hip_destroy(graph);
}

hipError_t hipGraphGetNodes(hipGraph_t graph, void **nodes, size_t *count) {
    HIP_ENTER();
    HIP_TRY(hip_check_handle(graph, HIP_GRAPH));
    HIP_TRY(hip_check_pointer(count));
    for (size_t i = 0; nodes && i < *count; i++)
        nodes[i] = i < graph->count ? &graph->nodes[i] : NULL;
    if (!nodes || graph->count < *count)
        *count = graph->count;
    return hipSuccess;
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *executable, hipGraph_t graph,
                                        unsigned long long flags) {
    (void)flags; // they concern memory nodes and uploads
    HIP_ENTER();
    HIP_TRY(hip_check_pointer(executable));
    HIP_TRY(hip_check_handle(graph, HIP_GRAPH));
    hipGraphExec_t copy = hip_create(HIP_EXECUTABLE, sizeof *copy);
    if (!copy)
        return hipErrorOutOfMemory;
    for (size_t i = 0; i < graph->count; i++) {
        if (hip_graph_add(copy, &graph->nodes[i])) {
            hip_graph_free(copy);
            return hipErrorOutOfMemory;
        }
    }
    *executable = copy;
    return hipSuccess;
}

hipError_t hipGraphInstantiate(hipGraphExec_t *executable, hipGraph_t graph, void **error_node,
                               char *log, size_t log_size) {
    if (error_node)
        *error_node = NULL;
    if (log && log_size)
        *log = '\0';
    return hipGraphInstantiateWithFlags(executable, graph, 0);
}

hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream) {
    HIP_ENTER();
    HIP_TRY(hip_check_handle(executable, HIP_EXECUTABLE));
    HIP_TRY(hip_resolve_stream(&stream));
    for (size_t i = 0; i < executable->count; i++)
        HIP_TRY(hip_submit(stream, &executable->nodes[i]));
    return hipSuccess;
}

static hipError_t destroy(hipGraph_t graph, hip_kind kind) {
    HIP_ENTER();
    HIP_TRY(hip_check_handle(graph, kind));
    hip_graph_free(graph);
    return hipSuccess;
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
    return destroy(graph, HIP_GRAPH);
}

hipError_t hipGraphExecDestroy(hipGraphExec_t executable) {
    return destroy(executable, HIP_EXECUTABLE);
}
