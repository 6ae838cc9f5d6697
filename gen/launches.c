// Builds a launch record: formulas for its grids, its workspace and the counts that it passes.
#include <string.h>

#include "gen/family.h"

int wt_term_of(wt_launches *b, wt_term_kind kind, int left, int right) {
    wt_record *record = b->record;
    for (int i = 0; i < record->term_count; i++)
        if (!memcmp(&record->terms[i], &(wt_term){kind, left, right}, sizeof(wt_term)))
            return i;
    record->terms[record->term_count] = (wt_term){kind, left, right};
    return record->term_count++;
}

int wt_constant(wt_launches *b, int value) {
    return wt_term_of(b, WT_TERM_CONSTANT, value, 0);
}

int wt_with_constant(wt_launches *b, wt_term_kind kind, int left, int value) {
    return wt_term_of(b, kind, left, wt_constant(b, value));
}

int wt_pass(wt_launches *b, const char *name, int term) {
    wt_fields_add_term(b->fields, name, -1, term);
    return term;
}

void wt_count_in_32_bits(wt_launches *b, int term) {
    b->record->limited_term = wt_term_of(b, WT_TERM_MAX, b->record->limited_term, term);
}

void wt_add_launch(wt_launches *b, const char *prefix, int workgroups, int lds_bytes) {
    wt_record_launch *launch = &b->record->launches[b->record->launch_count++];
    snprintf(launch->entry, sizeof launch->entry, "%s_%s", prefix, b->spec->name);
    launch->block = b->plan->threads;
    *(b->plan->target->vendor == WT_NVIDIA ? &launch->dynamic_lds_bytes : &launch->lds_bytes) =
        lds_bytes;
    launch->grid[0] = wt_with_constant(b, WT_TERM_MIN, workgroups, WT_GRID_WIDTH);
    launch->grid[1] = wt_with_constant(b, WT_TERM_DIVIDE_UP, workgroups, WT_GRID_WIDTH);
    launch->grid[2] = wt_constant(b, 1);
    wt_count_in_32_bits(b, workgroups);
}

void wt_launches_make(const wt_spec *spec, const wt_plan *plan, wt_record *record,
                      wt_fields *fields) {
    memset(record, 0, sizeof *record);
    fields->count = fields->bytes = 0;
    wt_launches b = {.spec = spec, .plan = plan, .record = record, .fields = fields};
    record->limited_term = record->workspace_bytes = wt_constant(&b, 0);
    record->limit = INT32_MAX;
    record->workspace_alignment = WT_WORKSPACE_ALIGNMENT;
    for (int i = 0, slot = 0; i < WT_INDEX_COUNT; i++) {
        bool present = spec->indices >> i & 1;
        b.sizes[i] = present ? wt_term_of(&b, WT_TERM_SIZE, slot++, 0) : wt_constant(&b, 1);
        if (present && i != WT_BATCH && !spec->fixed.size[i].given)
            wt_pass(&b, wt_index_names[i], b.sizes[i]);
    }
    wt_family_of(spec, plan->target)->launches(&b);
    wt_fields_add_parameters(fields, spec, wt_plan_uses_workspace(plan));
}

void wt_record_make(const wt_spec *spec, const wt_plan *plan, wt_record *record) {
    wt_fields fields;
    wt_launches_make(spec, plan, record, &fields);
    record->version = WT_RECORD_VERSION;
    record->argument_count = fields.count;
    record->argument_bytes = fields.bytes;
    for (int i = 0; i < fields.count; i++)
        record->arguments[i] = fields.fields[i].place;
    wt_signature_make(spec, &record->signature);
}
