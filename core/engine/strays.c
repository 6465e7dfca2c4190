/* Rows that nobody reads, and failures.
 *
 * Threads meet them in any order, so they are only noted where they happen, with a copy of all that is needed to report
 * them. When the packet is settled, in turn, they are put in input order, and those beyond a satisfied limit are
 * forgotten. The rest go to the run's rejects, up to the first that fails the run. So the same one always does. */
#include <stdlib.h>

#include "core/engine/packet.h"
#include "core/value/json.h"

static bool make_room(tw_packet *packet, uint32_t more) {
  if (packet->stray_capacity - packet->stray_count >= more) return true;
  uint32_t capacity = 2 * packet->stray_capacity + more;
  tw_stray *strays = TW_TAKE_ARRAY(&packet->notes, tw_stray, capacity);
  if (!strays) return false;
  if (packet->stray_count) memcpy(strays, packet->strays, sizeof *strays * packet->stray_count);
  packet->strays = strays;
  packet->stray_capacity = capacity;
  return true;
}

static tw_stray *add_stray(tw_packet *packet, uint32_t root, uint32_t output) {
  if (!make_room(packet, 1)) return NULL;
  tw_stray *stray = &packet->strays[packet->stray_count];
  *stray = (tw_stray){.root = root, .serial = packet->stray_count++, .stop = packet->stop, .output = output};
  return stray;
}

/* Keeps what follows a failure from the steps after it, and so out of pipes and scripts. */
static void fence_off(tw_packet *packet, uint32_t root) {
  const tw_course *course = packet->course;
  tw_visit *visit = &packet->visits[packet->stop];
  for (uint32_t i = 0; i < visit->call.step->output_count; i++) {
    tw_batch *batch = &visit->call.outputs[i];
    while (batch->rows.count && tw_root_of(batch, batch->rows.index[batch->rows.count - 1]) >= root)
      batch->rows.count--;
  }
  for (uint32_t i = packet->stop; i < course->stops[packet->stop].end; i++) {
    uint64_t fence = atomic_load(&course->stops[i].fence);
    while (packet->sequence < fence && !atomic_compare_exchange_weak(&course->stops[i].fence, &fence, packet->sequence))
      continue;
  }
}

void tw_strays_note_failure(tw_packet *packet, uint32_t root) {
  tw_error *error = &packet->error;
  if (!error->reason[0]) tw_fail_memory(error);
  if (!error->step) error->step = packet->course->stops[packet->stop].route.step->number;
  tw_stray *stray = add_stray(packet, root, (uint32_t)error->output);
  if (stray) stray->failure = (const tw_error *)tw_arena_copy(&packet->notes, error, sizeof *error);
  packet->out_of_memory |= !stray || !stray->failure;
  *error = (tw_error){0};
  fence_off(packet, root);
}

static void describe(const tw_fault *fault, uint64_t position, uint32_t output, tw_error *error) {
  tw_fail(error, "%s", fault->reason);
  tw_error_set_cell(error, fault->column, fault->value);
  error->position = position;
  error->output = (int32_t)output;
}

static tw_fault fault_of(const tw_batch *batch, uint32_t row) {
  return batch->faults ? batch->faults[row] : (tw_fault){.reason = "reached an output that nothing reads"};
}

/* Neighbours mostly share their words, and one copy serves them all. */
typedef struct {
  const char *original, *copy;
} latest_string;

static bool keep_string(tw_arena *arena, latest_string *latest, const char **string) {
  if (!*string) return true;
  if (*string != latest->original) *latest = (latest_string){*string, tw_arena_string(arena, *string)};
  return (*string = latest->copy);
}

static bool note_rejects(tw_packet *packet, const tw_output *output, uint32_t number, const tw_batch *batch) {
  tw_work work = {.arena = &packet->notes, .capacity = batch->capacity};
  uint32_t shown = output->schema.count - (output->explains ? 3 : 0);
  tw_vector json = {0};
  if (packet->course->run->shows_rejected_rows &&
      !tw_json_objects(&work, output->schema.columns, shown, batch->columns, batch->rows, &json))
    return false;
  if (!make_room(packet, batch->rows.count)) return false;
  latest_string reason = {0}, column = {0};
  TW_EACH_ROW (row, batch->rows) {
    tw_fault fault = fault_of(batch, row);
    if (!keep_string(work.arena, &reason, &fault.reason) || !keep_string(work.arena, &column, &fault.column))
      return false;
    if (fault.value.bytes && !(fault.value.bytes = tw_arena_copy(work.arena, fault.value.bytes, fault.value.size)))
      return false;
    tw_stray *stray = add_stray(packet, tw_root_of(batch, row), number);
    if (!stray) return false;
    stray->position = batch->positions[row];
    stray->fault = fault;
    if (json.texts) stray->json = json.texts[row];
  }
  return true;
}

void tw_strays_note_rows(tw_packet *packet, uint32_t output) {
  const tw_call *call = &packet->visits[packet->stop].call;
  const tw_batch *batch = &call->outputs[output];
  if (call->step->outputs[output].fate == TW_REJECTS) {
    packet->out_of_memory |= !note_rejects(packet, &call->step->outputs[output], output, batch);
    return;
  }
  uint32_t row = batch->rows.index[0];
  tw_fault fault = fault_of(batch, row);
  describe(&fault, batch->positions[row], output, &packet->error);
  tw_strays_note_failure(packet, tw_root_of(batch, row));
}

void tw_strays_note_samples(tw_packet *packet, uint32_t output) {
  tw_visit *visit = &packet->visits[packet->stop];
  const tw_batch *batch = &visit->call.outputs[output];
  if (__atomic_load_n(&visit->call.step->sample_count, __ATOMIC_RELAXED) == TW_SAMPLES) return;
  if (!visit->samples && !(visit->samples = TW_TAKE_ARRAY(&packet->notes, tw_error, TW_SAMPLES))) {
    packet->out_of_memory = true;
    return;
  }
  for (uint32_t i = 0; i < batch->rows.count && visit->sample_count < TW_SAMPLES; i++) {
    uint32_t row = batch->rows.index[i];
    if (batch->faults[row].reason)
      describe(&batch->faults[row], batch->positions[row], output, &visit->samples[visit->sample_count++]);
  }
}

void tw_strays_book_samples(tw_visit *visit) {
  tw_step *step = visit->call.step;
  for (uint32_t i = 0; i < visit->sample_count && step->sample_count < TW_SAMPLES; i++)
    step->samples[__atomic_fetch_add(&step->sample_count, 1, __ATOMIC_RELAXED)] = visit->samples[i];
  visit->samples = NULL;
  visit->sample_count = 0;
}

static int by_input_order(const void *a, const void *b) {
  const tw_stray *x = a, *y = b;
  if (x->root != y->root) return x->root < y->root ? -1 : 1;
  if (x->stop != y->stop) return x->stop < y->stop ? -1 : 1;
  return x->serial < y->serial ? -1 : 1;
}

/* Strays that all come from one step are in order already. */
static void put_in_order(tw_stray *strays, uint32_t count) {
  uint32_t ordered = 1;
  while (ordered < count && by_input_order(&strays[ordered - 1], &strays[ordered]) < 0) ordered++;
  if (ordered < count) qsort(strays, count, sizeof *strays, by_input_order);
}

static void fail_over_limit(tw_packet *packet, const tw_stray *last) {
  tw_error *error = TW_NEW(&packet->notes, tw_error);
  if (error) {
    describe(&last->fault, last->position, last->output, error);
    error->step = packet->course->stops[last->stop].route.step->number;
  }
  packet->out_of_memory |= !error;
  packet->failure = error;
  packet->is_over_limit = true;
}

void tw_strays_settle(tw_packet *packet) {
  tw_stray *strays = packet->strays;
  uint32_t count = packet->out_of_memory ? 0 : packet->stray_count;
  packet->rejects = strays;
  packet->reject_count = packet->stray_count = packet->stray_capacity = 0;
  put_in_order(strays, count);
  tw_run *run = packet->course->run;
  for (const tw_stray *stray = strays; count--; stray++) {
    if (tw_place_of(packet->sequence, stray->root) > packet->course->stops[stray->stop].last_that_counts) {
      if (stray->output) packet->visits[stray->stop].rows_given[stray->output]--;
    } else if (stray->failure) {
      packet->failure = stray->failure;
      packet->is_over_limit = false;
      return;
    } else {
      strays[packet->reject_count++] = *stray;
      if (++run->reject_count > run->reject_limit) {
        fail_over_limit(packet, stray);
        return;
      }
    }
  }
}
