/* The spool: holds a stream's rows, in order, until the step that reads them is ready. The planner puts one wherever a
 * fork meets again, and the run's rejects wait in one. Each batch comes back as it went in. */
#include "core/steps/steps.h"
#include "core/store/record.h"

typedef struct block {
  struct block *next;
  tw_records records;
} block;

typedef struct {
  tw_arena arena;
  block *unread, *last;
} spool;

static tw_flow pack(tw_step *step, tw_call *call) {
  tw_records *packed = call->state = TW_NEW(call->work.arena, tw_records);
  return tw_done_if(packed &&
                    tw_records_pack(call->work.arena, &step->outputs[TW_MAIN].schema, &call->input, NULL, 0, packed));
}

static tw_flow append(tw_step *step, tw_call *call) {
  spool *self = step->state;
  const tw_records *packed = call->state;
  block *added = tw_arena_take(&self->arena, sizeof *added + packed->size);
  if (!added) return TW_FAILED;
  *added = (block){.records = {memcpy(added + 1, packed->bytes, packed->size), packed->size, packed->count}};
  *(self->last ? &self->last->next : &self->unread) = added;
  self->last = added;
  return TW_DONE;
}

static tw_flow claim(tw_step *step, tw_call *call) {
  spool *self = step->state;
  if (!self->unread) return TW_END;
  call->state = &self->unread->records;
  self->unread = self->unread->next;
  return TW_DONE;
}

static tw_flow unpack(tw_step *step, tw_call *call) {
  const tw_records *packed = call->state;
  const char **records = TW_TAKE_ARRAY(call->work.arena, const char *, packed->count), *record = packed->bytes;
  if (!records) return TW_FAILED;
  for (uint32_t i = 0; i < packed->count; i++, record += tw_record_size(record)) records[i] = record;
  return tw_done_if(tw_records_to_batch(&call->work, &step->outputs[TW_MAIN].schema, records, packed->count,
                                        &call->outputs[TW_MAIN]));
}

static void release(void *state) { tw_arena_free(&((spool *)state)->arena); }

bool tw_spool_init(tw_step *step, tw_error *error) {
  static const tw_phases phases = {.work = pack, .in_turn = append};
  static const tw_source source = {claim, {.work = unpack}};
  step->accept = &phases;
  step->source = &source;
  return tw_step_new_state(step, sizeof(spool), release, error);
}
