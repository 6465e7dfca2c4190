/* The spool step: holds a stream's rows, in order, until the step that reads them is ready. The planner puts one
 * wherever a fork meets again. Each batch comes back as it went in. */
#include "core/store/spool.h"
#include "core/steps/steps.h"

typedef struct {
  tw_spool spool;
  const tw_spool_block *unread;
} holder;

static tw_flow pack(tw_step *step, tw_call *call) {
  tw_records *packed = call->state = TW_NEW(call->work.arena, tw_records);
  return tw_done_if(packed &&
                    tw_records_pack(call->work.arena, &step->outputs[TW_MAIN].schema, &call->input, NULL, 0, packed));
}

static tw_flow append(tw_step *step, tw_call *call) {
  return tw_done_if(tw_spool_add(&((holder *)step->state)->spool, call->state, call->error));
}

static tw_flow claim(tw_step *step, tw_call *call) {
  holder *self = step->state;
  const tw_spool_block *block = call->sequence ? self->unread : self->spool.first;
  if (!block) return TW_END;
  call->state = (void *)block;
  self->unread = block->next;
  return TW_DONE;
}

static tw_flow unpack(tw_step *step, tw_call *call) {
  tw_records packed;
  if (!tw_spool_load(&((const holder *)step->state)->spool, call->state, call->work.arena, &packed, call->error))
    return TW_FAILED;
  const char **records = tw_records_list(call->work.arena, &packed);
  return tw_done_if(records && tw_records_to_batch(&call->work, &step->outputs[TW_MAIN].schema, records, packed.count,
                                                   &call->outputs[TW_MAIN]));
}

static void release(void *state) { tw_spool_free(&((holder *)state)->spool); }

bool tw_spool_init(tw_step *step, tw_error *error) {
  static const tw_phases phases = {.work = pack, .in_turn = append};
  static const tw_source source = {claim, {.work = unpack}};
  holder *self = tw_step_new_state(step, sizeof *self, release, error);
  if (!self) return false;
  tw_spool_start(&self->spool, step->run);
  step->accept = &phases;
  step->source = &source;
  return true;
}
