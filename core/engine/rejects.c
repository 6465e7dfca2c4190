/* The step behind tw.rejects. It heads a second tree on the course of every stage, after the source's. Its turn settles
 * what the packet met in the first tree, and the strays that count become its rows. So rejects stream to their
 * destination on all threads, like any other rows. */
#include "core/engine/packet.h"

enum { STEP, SOURCE, LINE, COLUMN, VALUE, REASON, ROW, REJECT_COLUMNS };

static tw_packet *packet_of(tw_call *call) { return ((tw_visit *)call)->packet; }

static tw_flow admit(tw_step *step, tw_call *call) {
  (void)step;
  tw_packet *packet = packet_of(call);
  tw_packet_settle(packet, 0);
  if (packet->failure || packet->out_of_memory || packet->is_last)
    atomic_store(&packet->course->stops[packet->stop].fence, packet->sequence);
  return TW_DONE;
}

static void set_text(const tw_vector *column, uint32_t row, tw_text text) {
  column->texts[row] = text;
  column->nulls[row] = !text.bytes;
}

/* A string that the row above has too is not measured again. */
static void set_string(const tw_vector *column, uint32_t row, const char *string) {
  if (row && column->texts[row - 1].bytes == string)
    set_text(column, row, column->texts[row - 1]);
  else
    set_text(column, row, string ? tw_text_of(string) : (tw_text){0});
}

static tw_flow present(tw_step *step, tw_call *call) {
  const tw_packet *packet = packet_of(call);
  if (!packet->reject_count) return TW_DONE;
  tw_batch *batch = &call->outputs[TW_MAIN];
  if (!tw_batch_new(&call->work, REJECT_COLUMNS, packet->reject_count, batch)) return TW_FAILED;
  tw_vector *columns = batch->columns;
  for (uint32_t c = 0; c < REJECT_COLUMNS; c++)
    if (!tw_vector_new(&call->work, step->outputs->schema.columns[c].type, &columns[c]) ||
        !tw_vector_own_nulls(&call->work, &columns[c], NULL))
      return TW_FAILED;
  const tw_run *run = step->run;
  for (uint32_t row = 0; row < packet->reject_count; row++) {
    const tw_stray *stray = &packet->rejects[row];
    batch->positions[row] = stray->position;
    columns[LINE].integers[row] = (int64_t)tw_line_of(stray->position);
    columns[LINE].nulls[row] = !columns[LINE].integers[row];
    set_string(&columns[STEP], row, run->step_names[packet->course->stops[stray->stop].route.step->number]);
    set_string(&columns[SOURCE], row, tw_run_origin_name(run, stray->position));
    set_string(&columns[COLUMN], row, stray->fault.column);
    set_text(&columns[VALUE], row, stray->fault.value);
    set_string(&columns[REASON], row, stray->fault.reason);
    set_text(&columns[ROW], row, stray->json);
  }
  return TW_DONE;
}

void tw_rejects_init(tw_step *step, uint64_t limit) {
  static const tw_phases phases = {.in_turn = admit, .after = present};
  step->accept = &phases;
  step->run->reject_limit = limit;
  step->run->shows_rejected_rows = step->outputs->schema.wanted[ROW];
}
