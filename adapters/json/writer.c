/* The JSON destination. Any thread prints a batch, and the turn only writes the bytes. In an array every record opens
 * with a comma and a line break, and the turn leaves out the first comma. */
#include "adapters/json/json.h"

typedef struct {
  tw_json_writing options;
  tw_target *target;
  bool has_records;
} writer;

static tw_flow format(tw_step *step, tw_call *call) {
  const tw_json_writing *options = &((const writer *)step->state)->options;
  call->state = TW_NEW(call->work.arena, tw_text);
  return tw_done_if(call->state &&
                    tw_json_print(&call->work, step->inputs->columns, step->inputs->count, call->input.columns,
                                  call->input.rows, options->slots, options->ending, call->state));
}

static tw_flow write_records(tw_step *step, tw_call *call) {
  writer *self = step->state;
  tw_text text = *(const tw_text *)call->state;
  if (!text.size) return TW_DONE;
  if (!self->options.is_lines && !self->has_records) text = (tw_text){text.bytes + 1, text.size - 1};
  self->has_records = true;
  return tw_done_if(tw_target_write(self->target, text, call->error));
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
