/* The step behind write_dimension: holds the input until it has been compared (dimension_compare.c), sends the updates
 * that come of that, and gives the refused rows back. See dimension.h for the call order. */
#include "adapters/database/dimension_rows.h"
#include "core/base/hash.h"

bool tw_held_row_refuse(tw_members *self, tw_held_row *held, tw_fault fault) {
  tw_fault *kept = TW_NEW(&self->arena, tw_fault);
  if (!kept || !fault.reason) return false;
  *kept = (tw_fault){tw_arena_string(&self->arena, fault.reason), NULL, fault.value};
  if (fault.column && !(kept->column = tw_arena_string(&self->arena, fault.column))) return false;
  if (fault.value.bytes && !(kept->value.bytes = tw_arena_copy(&self->arena, fault.value.bytes, fault.value.size)))
    return false;
  held->fault = kept;
  return kept->reason;
}

static bool make_hashes(const tw_members *self, tw_work *work, tw_batch *image) {
  const tw_dimension *plan = self->plan;
  tw_type type = plan->image.columns[self->places[TW_ROLE_HASH]].type;
  tw_vector *hashes = &image->columns[self->places[TW_ROLE_HASH]];
  const tw_text *bytes = tw_key_encode(&plan->attributes, work, image->columns, image->rows);
  char *digits = tw_arena_take(work->arena, (size_t)16 * work->capacity);
  if (!bytes || !digits || !tw_vector_new(work, type, hashes)) return false;
  TW_EACH_ROW (row, image->rows) {
    uint64_t hash = XXH3_64bits(bytes[row].bytes, bytes[row].size);
    if (!tw_is_text(type)) {
      hashes->integers[row] = (int64_t)hash;
      continue;
    }
    hashes->texts[row] = (tw_text){digits, 16};
    for (int shift = 60; shift >= 0; shift -= 4) *digits++ = "0123456789abcdef"[hash >> shift & 15];
  }
  return true;
}

static tw_flow prepare(tw_step *step, tw_call *call) {
  const tw_members *self = step->state;
  const tw_dimension *plan = self->plan;
  tw_work *work = &call->work;
  tw_arrival *arrival = call->state = TW_NEW(work->arena, tw_arrival);
  tw_text *encoded = TW_TAKE_ARRAY(work->arena, tw_text, work->capacity);
  if (!arrival || !encoded || !tw_members_image(self, call, &call->input, arrival)) return TW_FAILED;
  tw_batch *image = &arrival->image;
  if (plan->attributes.parts && !make_hashes(self, work, image)) return TW_FAILED;
  work->column = NULL;
  /* Encoding finds the values that the database would refuse, while they can still be row errors. */
  return tw_done_if(plan->db->driver->encode(&plan->table, work, image->columns, image->rows, encoded) &&
                    tw_records_pack(work->arena, &self->waiting, &call->input, NULL, 0, &arrival->waiting));
}

static tw_flow hold(tw_step *step, tw_call *call) {
  tw_members *self = step->state;
  tw_arrival *arrival = call->state;
  const tw_fault *faults = call->work.faults;
  tw_rows fresh;
  if (self->rows.size / sizeof(tw_held_row) + call->input.rows.count >= UINT32_MAX)
    return tw_done_if(tw_fail(call->error, "one load takes at most %u rows", UINT32_MAX - 1));
  const char **records = tw_members_pack(self, &call->work, &self->arena, &arrival->image);
  if (!records || !tw_groups_add(&self->members, call->work.arena, arrival->keys, arrival->image.rows,
                                 (char **)arrival->members, &fresh))
    return TW_FAILED;
  TW_EACH_ROW (row, call->input.rows) {
    tw_held_row held = {0};
    if (faults && faults[row].reason) {
      if (!tw_held_row_refuse(self, &held, faults[row])) return TW_FAILED;
    } else {
      held = (tw_held_row){.record = records[row], .member = arrival->members[row]};
      if (!tw_members_note_stranger(self, held.member, held.record)) return TW_FAILED;
    }
    if (!tw_buffer_append(&self->rows, &held, sizeof held)) return TW_FAILED;
  }
  return tw_done_if(tw_spool_add(&self->spool, &arrival->waiting, call->error));
}

uint32_t tw_dimension_rows(const tw_step *step) {
  return (uint32_t)(((const tw_members *)step->state)->rows.size / sizeof(tw_held_row));
}

bool tw_dimension_bar(tw_step *step, const char *reason, tw_error *error) {
  tw_members *self = step->state;
  tw_held_row *row = &tw_held_rows(self)[self->latest];
  row->is_barred = true;
  return tw_held_row_refuse(self, row, (tw_fault){.reason = reason}) || tw_fail_memory(error);
}

static bool stage_updates(tw_members *self, const tw_db_table *table, const char **records, uint32_t count,
                          tw_error *error) {
  tw_work work = {.arena = &self->scratch};
  tw_batch batch;
  uint32_t width = table->count - 2;
  if (!tw_records_to_batch(&work, &self->plan->image, records, count, &batch) ||
      !tw_batch_widen(work.arena, &batch, width, table->count) ||
      !tw_vector_new(&work, table->types[width], &batch.columns[width]) ||
      !tw_vector_new(&work, table->types[width + 1], &batch.columns[width + 1]))
    return false;
  TW_EACH_ROW (row, batch.rows) {
    batch.columns[width].integers[row] = (int64_t)(batch.positions[row] >> 1);
    batch.columns[width + 1].integers[row] = (int64_t)(batch.positions[row] & 1);
  }
  return tw_members_load(self, table, &work, &batch, error);
}

bool tw_dimension_stage_updates(tw_step *step, const tw_db_table *table, tw_error *error) {
  tw_members *self = step->state;
  const char **records = (const char **)self->updates.bytes;
  for (size_t left = self->updates.size / sizeof *records, count; left; left -= count, records += count) {
    count = TW_MIN(left, (size_t)TW_DIMENSION_LOAD);
    tw_arena_rewind(&self->scratch, (tw_arena_mark){0});
    if (!tw_explained(stage_updates(self, table, records, (uint32_t)count, error), error)) return false;
  }
  return true;
}

static tw_flow give_errors(tw_step *step, tw_call *call) {
  const tw_members *self = step->state;
  const tw_departure *departure = call->state;
  const tw_held_row *rows = tw_held_rows(self) + departure->first;
  uint32_t row = 0, count = departure->block->records.count;
  while (row < count && !rows[row].fault) row++;
  if (row == count) return TW_DONE;
  tw_batch batch;
  if (!tw_members_departing(self, call, &batch)) return TW_FAILED;
  for (; row < count; row++) {
    if (!rows[row].fault) continue;
    call->work.column = rows[row].fault->column;
    if (!tw_work_fault(&call->work, row, rows[row].fault->reason, rows[row].fault->value)) return TW_FAILED;
  }
  return tw_done_if(tw_call_divert(call, TW_SIDE, &batch, &batch.rows));
}

bool tw_dimension_write_init(tw_step *step, tw_dimension *plan, tw_error *error) {
  static const tw_phases phases = {.work = prepare, .in_turn = hold};
  static const tw_source source = {tw_members_claim, {.work = give_errors}};
  tw_members *self = tw_members_start(step, plan, error);
  if (!self) return false;
  self->waiting.wanted = step->outputs[TW_SIDE].schema.wanted;
  step->accept = &phases;
  step->source = &source;
  return true;
}
