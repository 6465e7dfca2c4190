/* lookup_dimension: notes the keys that find no live version while the input goes to the spool, and once those are
 * settled gives each row the columns of its version. */
#include "adapters/database/dimension_members.h"

static bool find_members(const tw_members *self, tw_call *call, const tw_batch *input, tw_arrival *arrival) {
  tw_rows missing;
  return tw_members_image(self, call, input, arrival) &&
         tw_groups_find(&self->members, call->work.arena, arrival->keys, arrival->image.rows, (char **)arrival->members,
                        &missing);
}

static tw_flow prepare(tw_step *step, tw_call *call) {
  const tw_members *self = step->state;
  tw_arrival *arrival = call->state = TW_NEW(call->work.arena, tw_arrival);
  return tw_done_if(arrival && tw_members_image(self, call, &call->input, arrival) &&
                    tw_records_pack(call->work.arena, &self->waiting, &call->input, NULL, 0, &arrival->waiting));
}

static tw_flow enrol(tw_step *step, tw_call *call) {
  tw_members *self = step->state;
  tw_arrival *arrival = call->state;
  tw_batch strange = arrival->image;
  tw_rows fresh;
  uint32_t *index = TW_TAKE_ARRAY(call->work.arena, uint32_t, strange.rows.count), count = 0;
  if (!index ||
      !tw_groups_add(&self->members, call->work.arena, arrival->keys, strange.rows, (char **)arrival->members, &fresh))
    return TW_FAILED;
  TW_EACH_ROW (row, strange.rows)
    if (!arrival->members[row]->has_live && !arrival->members[row]->is_stranger) index[count++] = row;
  strange.rows = (tw_rows){index, count};
  const char **records = tw_members_pack(self, &call->work, &self->arena, &strange);
  if (!records) return TW_FAILED;
  TW_EACH_ROW (row, strange.rows)
    if (!tw_members_note_stranger(self, arrival->members[row], records[row])) return TW_FAILED;
  return tw_done_if(tw_spool_add(&self->spool, &arrival->waiting, call->error));
}

bool tw_dimension_infer(tw_step *step, tw_error *error) {
  tw_members *self = step->state;
  const tw_stranger *strangers = (const tw_stranger *)self->strangers.bytes;
  for (uint64_t i = 0; i < self->plan->counts.strangers; i++) {
    if (strangers[i].member->same_as || strangers[i].member->versions) continue;
    if (!tw_buffer_append(&self->inserts, (const void *)&strangers[i].record, sizeof(char *)))
      return tw_fail_memory(error);
    self->plan->counts.inserts = ++self->plan->counts.inferred;
  }
  return true;
}

static const tw_version *live_version(const tw_member *member) {
  const tw_version *version = member->versions;
  while (version && !version->is_live) version = version->next;
  return version;
}

static const tw_version *version_at(const tw_member *member, int64_t moment) {
  const tw_version *first = member->versions;
  for (const tw_version *version = first; version; version = version->next) {
    if (version->from <= moment && moment < version->to) return version;
    if (version->from < first->from) first = version;
  }
  return first && moment < first->from ? first : NULL;
}

static tw_flow match(tw_step *step, tw_call *call) {
  const tw_members *self = step->state;
  const tw_dimension *plan = self->plan;
  tw_work *work = &call->work;
  tw_batch batch;
  tw_arrival arrival;
  if (!tw_members_departing(self, call, &batch) || !find_members(self, call, &batch, &arrival)) return TW_FAILED;
  const char **records = TW_TAKE_ARRAY(work->arena, const char *, work->capacity);
  if (!records) return TW_FAILED;
  work->column = self->waiting.columns[plan->columns[0].source].name;
  TW_EACH_ROW (row, arrival.image.rows) {
    const tw_member *member = tw_member_itself(arrival.members[row]);
    const tw_version *version =
        plan->is_dated ? version_at(member, tw_members_ticks(self, arrival.image.columns, TW_ROLE_MOMENT, row, 0))
                       : live_version(member);
    const char *reason = !member->versions ? "not a key of the dimension"
                         : plan->is_dated  ? "a key with no version at that date"
                                           : "a key with no live version";
    if (version)
      records[row] = version->record;
    else if (!tw_work_fault(work, row, reason, tw_key_as_text(&plan->key, work->arena, arrival.image.columns, row)))
      return TW_FAILED;
  }
  uint32_t width = self->waiting.count, count = step->outputs[TW_MAIN].schema.count;
  if (!tw_call_divert(call, TW_SIDE, &batch, &batch.rows) || !tw_batch_widen(work->arena, &batch, width, count) ||
      !tw_records_unpack(work, &plan->image, records, batch.rows, false, arrival.image.columns, NULL))
    return TW_FAILED;
  for (uint32_t c = width; c < count; c++) batch.columns[c] = arrival.image.columns[plan->added[c - width]];
  call->outputs[TW_MAIN] = batch;
  return TW_DONE;
}

bool tw_dimension_lookup_init(tw_step *step, tw_dimension *plan, tw_error *error) {
  static const tw_phases phases = {.work = prepare, .in_turn = enrol};
  static const tw_source source = {tw_members_claim, {.work = match}};
  step->accept = &phases;
  step->source = &source;
  return tw_members_start(step, plan, error);
}
