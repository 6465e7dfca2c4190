/* The JSON destination. Any thread prints, encodes and compresses a batch, and the turn only writes the bytes. In an
 * array every record opens with a comma and a line break, so the turn packs the first batch anew, without its comma. */
#include "adapters/json/json.h"

typedef struct {
  tw_json_writing options;
  tw_target *target;
  bool has_records;
} writer;

typedef struct {
  tw_text plain, packed;
} records;

static tw_flow format(tw_step *step, tw_call *call) {
  const writer *self = step->state;
  records *made = call->state = TW_NEW(call->work.arena, records);
  if (!made || !tw_json_print(&call->work, step->inputs->columns, step->inputs->count, call->input.columns,
                              call->input.rows, self->options.slots, self->options.ending, &made->plain))
    return TW_FAILED;
  made->packed = made->plain;
  return tw_done_if(tw_target_pack(self->target, call->work.arena, &made->packed, call->error));
}

static tw_flow write_records(tw_step *step, tw_call *call) {
  writer *self = step->state;
  const records *made = call->state;
  if (!made->plain.size) return TW_DONE;
  bool opens_array = !self->options.is_lines && !self->has_records;
  self->has_records = true;
  if (!opens_array) return tw_done_if(tw_target_put(self->target, made->packed, call->error));
  return tw_done_if(tw_target_write(self->target, (tw_text){made->plain.bytes + 1, made->plain.size - 1}, call->error));
}

static bool finish_file(tw_step *step, tw_error *error) {
  const writer *self = step->state;
  tw_text closing = tw_text_of(self->has_records ? "\n]\n" : "]\n");
  return (self->options.is_lines || tw_target_write(self->target, closing, error)) &&
         tw_target_sync(self->target, error);
}

static bool publish(tw_step *step, tw_error *error) {
  return tw_target_publish(((writer *)step->state)->target, error);
}

bool tw_json_writer_init(tw_step *step, const tw_json_writing *options, tw_error *error) {
  static const tw_phases phases = {.work = format, .in_turn = write_records};
  static const tw_sink sink = {finish_file, publish};
  writer *self = tw_step_new_state(step, sizeof *self, NULL, error);
  if (!self) return false;
  *self = (writer){.options = *options, .target = tw_target_open(&step->run->arena, &options->target, error)};
  step->accept = &phases;
  step->sink = &sink;
  return self->target && (options->is_lines || tw_target_write(self->target, tw_text_of("["), error));
}
