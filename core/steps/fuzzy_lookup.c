/* fuzzy_lookup: the reference becomes a matcher, with the first row of each entry kept as a record. Rows then stream
 * past it. Each thread remembers its answers, so a value that repeats is searched for once. */
#include "core/steps/fuzzy_steps.h"
#include "core/store/record.h"

typedef struct {
  const char *record;
  bool is_repeated;
} reference_row;

typedef struct {
  const char *record; /* NULL if nothing matches */
  double similarity, confidence;
} answer;

typedef struct {
  tw_groups answers;
  tw_buffer matches;
} searcher;

typedef struct {
  tw_fuzzy_lookup_options options;
  tw_matcher matcher;
  tw_arena records;
  tw_buffer rows; /* a reference_row for each entry */
  searcher searchers[TW_MOST_THREADS];
} fuzzy_lookup;

static tw_flow prepare_reference(tw_step *step, tw_call *call) {
  const tw_match_policy *policy = &((const fuzzy_lookup *)step->state)->options.policy;
  tw_match_rows *prepared = call->state = TW_NEW(call->work.arena, tw_match_rows);
  return tw_done_if(prepared &&
                    tw_match_rows_prepare(policy, &policy->reference_key, &call->work, &call->input, prepared));
}

static tw_flow add_reference(tw_step *step, tw_call *call) {
  fuzzy_lookup *self = step->state;
  const tw_match_rows *prepared = call->state;
  uint32_t *entries = TW_TAKE_ARRAY(call->work.arena, uint32_t, call->work.capacity);
  tw_batch fresh = call->input;
  tw_records packed;
  if (!entries || !tw_matcher_add(&self->matcher, &call->work, prepared, entries, &fresh.rows, call->error) ||
      !tw_records_pack(call->work.arena, &self->options.stored, &fresh, NULL, 0, &packed))
    return TW_FAILED;
  const char *record = tw_arena_copy(&self->records, packed.bytes, packed.size);
  if (!record) return TW_FAILED;
  TW_EACH_ROW (row, prepared->rows) {
    if (entries[row] < self->rows.size / sizeof(reference_row)) {
      ((reference_row *)self->rows.bytes)[entries[row]].is_repeated = true;
      continue;
    }
    if (!tw_buffer_append(&self->rows, &(reference_row){record, false}, sizeof(reference_row))) return TW_FAILED;
    record += tw_record_size(record);
  }
  return TW_DONE;
}

static answer best_of(const fuzzy_lookup *self, const tw_buffer *found) {
  const tw_fuzzy_match *matches = (const tw_fuzzy_match *)found->bytes;
  if (!found->size) return (answer){0};
  tw_fuzzy_match best = matches[0];
  double next = 0;
  for (size_t i = 1; i < found->size / sizeof *matches; i++) {
    tw_fuzzy_match match = matches[i];
    bool wins = match.score > best.score || (match.score == best.score && match.entry < best.entry);
    next = TW_MAX(next, wins ? best.score : match.score);
    if (wins) best = match;
  }
  reference_row row = ((const reference_row *)self->rows.bytes)[best.entry];
  double confidence = row.is_repeated || next == best.score ? 0 : (best.score - next) / (1 - next);
  return (answer){row.record, tw_match_rounded(best.score), tw_match_rounded(confidence)};
}

/* By row; NULL for a row that cannot match. They last until the thread's next batch. */
static char **find_answers(fuzzy_lookup *self, tw_call *call) {
  const tw_match_policy *policy = &self->options.policy;
  const tw_run *run = call->step->run;
  searcher *own = &self->searchers[call->worker];
  tw_arena *arena = call->work.arena;
  if (own->answers.size > run->memory / 8 / run->threads) tw_groups_free(&own->answers);
  own->answers.state_size = sizeof(answer);
  char **answers = TW_NEW_ARRAY(arena, char *, call->work.capacity);
  tw_match_rows prepared;
  if (!answers || !tw_match_rows_prepare(policy, &policy->row_key, &call->work, &call->input, &prepared) ||
      !tw_groups_add(&own->answers, arena, prepared.whole, prepared.rows, answers, &prepared.rows))
    return NULL;
  const uint32_t *blocks = tw_matcher_find_blocks(&self->matcher, &call->work, &prepared);
  if (!blocks) return NULL;
  tw_arena_mark mark = tw_arena_here(arena);
  TW_EACH_ROW (row, prepared.rows) {
    if (blocks[row] == TW_NO_ENTRY) continue;
    tw_probe probe;
    if (!tw_probe_of_row(&self->matcher, arena, &prepared, row, blocks[row], &probe) ||
        !tw_matcher_search_best(&self->matcher, arena, probe, &own->matches))
      return NULL;
    *(answer *)answers[row] = best_of(self, &own->matches);
    tw_arena_rewind(arena, mark);
  }
  return answers;
}

static bool divert_unmatched(const fuzzy_lookup *self, tw_call *call, tw_rows matched) {
  tw_rows missed = call->input.rows;
  if (!tw_rows_except(call->work.arena, matched, &missed)) return false;
  call->work.column = self->options.key_names;
  TW_EACH_ROW (row, missed) {
    tw_text key = tw_key_as_text(&self->options.policy.row_key, call->work.arena, call->input.columns, row);
    if (!tw_work_fault(&call->work, row, self->options.miss_reason, key)) return false;
  }
  return tw_call_divert(call, TW_SIDE, &call->input, &call->outputs[TW_MAIN].rows);
}

static tw_flow look_up(tw_step *step, tw_call *call) {
  fuzzy_lookup *self = step->state;
  tw_work *work = &call->work;
  const tw_schema *schema = &step->outputs[TW_MAIN].schema;
  uint32_t own = step->inputs[1].count, scores = schema->count - 2, count = 0;
  tw_batch *output = &call->outputs[TW_MAIN];
  *output = call->input;
  char **answers = find_answers(self, call);
  const char **records = TW_TAKE_ARRAY(work->arena, const char *, work->capacity);
  uint32_t *index = TW_TAKE_ARRAY(work->arena, uint32_t, output->rows.count);
  tw_vector *reference = TW_NEW_ARRAY(work->arena, tw_vector, self->options.stored.count);
  if (!answers || !records || !index || !reference || !tw_batch_widen(work->arena, output, own, schema->count))
    return TW_FAILED;
  tw_vector *similarity = &output->columns[scores], *confidence = similarity + 1;
  if (!tw_vector_new(work, schema->columns[scores].type, similarity) ||
      !tw_vector_new(work, schema->columns[scores].type, confidence) || !tw_vector_own_nulls(work, similarity, NULL))
    return TW_FAILED;
  confidence->nulls = similarity->nulls;
  TW_EACH_ROW (row, output->rows) {
    answer found = answers[row] ? *(const answer *)answers[row] : (answer){0};
    records[row] = found.record;
    similarity->doubles[row] = found.similarity;
    confidence->doubles[row] = found.confidence;
    similarity->nulls[row] = !found.record;
    if (found.record) index[count++] = row;
  }
  tw_rows matched = {index, count};
  bool keeps = self->options.keeps_unmatched;
  if (!tw_records_unpack(work, &self->options.stored, records, matched, keeps, reference, NULL)) return TW_FAILED;
  for (uint32_t c = own; c < scores; c++) output->columns[c] = reference[self->options.sources[c - own]];
  return tw_done_if(keeps || divert_unmatched(self, call, matched));
}

static bool input_ended(tw_step *step, tw_error *error) {
  static const tw_phases phases = {.work = look_up};
  step->accept = &phases;
  return step->current_input > 0 || tw_matcher_index(&((fuzzy_lookup *)step->state)->matcher, error);
}

static void release(void *state) {
  fuzzy_lookup *self = state;
  tw_matcher_free(&self->matcher);
  tw_arena_free(&self->records);
  tw_buffer_free(&self->rows);
  for (size_t i = 0; i < TW_COUNT(self->searchers); i++) {
    tw_groups_free(&self->searchers[i].answers);
    tw_buffer_free(&self->searchers[i].matches);
  }
}

bool tw_fuzzy_lookup_init(tw_step *step, const tw_fuzzy_lookup_options *options, tw_error *error) {
  static const tw_phases phases = {.work = prepare_reference, .in_turn = add_reference};
  fuzzy_lookup *self = tw_step_new_state(step, sizeof *self, release, error);
  if (!self) return false;
  self->options = *options;
  step->accept = &phases;
  step->input_ended = input_ended;
  return tw_matcher_start(&self->matcher, step->run, &options->policy) || tw_fail_memory(error);
}
