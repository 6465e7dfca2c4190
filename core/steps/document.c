#include "core/steps/document.h"

#include "core/io/target.h"
#include "core/steps/steps.h"

static bool publish(tw_step *step, tw_error *error) { return tw_target_publish(step->state, error); }

bool tw_document_init(tw_step *step, const char *path, tw_error *error) {
  static const tw_sink sink = {.publish = publish};
  step->state = tw_target_open(&step->run->arena, &(tw_target_options){.path = path}, error);
  step->sink = &sink;
  return step->state && tw_idle_init(step, false, error);
}

bool tw_document_write(tw_step *step, const char *bytes, size_t size, tw_error *error) {
  return tw_target_write(step->state, (tw_text){bytes, size}, error) && tw_target_sync(step->state, error);
}
