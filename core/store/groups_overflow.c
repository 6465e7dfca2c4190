/* Two external sorts: the deferred rows by key, and the results by ordinal. */
#include "core/store/groups_overflow.h"

#include "core/base/memory.h"
#include "core/store/key.h"

static const tw_type ORDINAL = {.kind = TW_BIGINT};

bool tw_overflow_schema(tw_arena *arena, const tw_schema *base, uint32_t count, tw_schema *schema) {
  uint32_t width = base->count + count;
  tw_column *columns = TW_NEW_ARRAY(arena, tw_column, width);
  bool *wanted = TW_NEW_ARRAY(arena, bool, width);
  if (!columns || !wanted) return false;
  for (uint32_t c = 0; c < width; c++) {
    columns[c] = c < base->count ? base->columns[c] : (tw_column){.type = ORDINAL};
    wanted[c] = c >= base->count || base->wanted[c];
  }
  *schema = (tw_schema){columns, wanted, width};
  return true;
}

bool tw_overflow_check(tw_overflow *overflow, size_t held, size_t more) {
  size_t for_sorting = held / 2;
  if (held && tw_run_must_spill(overflow->run, held, more + for_sorting)) overflow->has_begun = true;
  return overflow->has_begun;
}

static bool add(const tw_run *run, tw_sorter **sorter, tw_arena *arena, const tw_schema *schema, const tw_batch *batch,
                const tw_text *keys, tw_error *error) {
  tw_records packed;
  if (!batch->rows.count) return true;
  if (!*sorter) *sorter = tw_sorter_new(run);
  if (!*sorter || !keys || !tw_records_pack(arena, schema, batch, keys, 0, &packed)) return tw_fail_memory(error);
  return tw_sorter_add(*sorter, &packed, error);
}

bool tw_overflow_defer(tw_overflow *overflow, tw_work *work, const tw_schema *schema, tw_batch batch,
                       const tw_text *keys, tw_error *error) {
  tw_vector *ordinals = &batch.columns[schema->count - 1];
  if (!tw_vector_new(work, ORDINAL, ordinals)) return tw_fail_memory(error);
  TW_EACH_ROW (row, batch.rows) ordinals->integers[row] = overflow->deferred++;
  return add(overflow->run, &overflow->by_key, work->arena, schema, &batch, keys, error);
}

/* `latest` holds the last key of the piece before, and then of this one. No key is empty. */
static bool replay_piece(tw_work *work, const tw_schema *schema, tw_sorter_piece piece, tw_buffer *latest,
                         tw_batch *batch, bool **repeats) {
  const char **records = tw_sorter_order(work->arena, piece);
  *repeats = TW_TAKE_ARRAY(work->arena, bool, piece.count);
  if (!records || !*repeats) return false;
  tw_text key = {latest->bytes, latest->size};
  for (uint32_t i = 0; i < piece.count; i++) {
    (*repeats)[i] = tw_text_equal(key, tw_record_key(records[i]));
    key = tw_record_key(records[i]);
  }
  latest->size = 0;
  return tw_buffer_append(latest, key.bytes, key.size) &&
         tw_records_to_batch(work, schema, records, piece.count, batch);
}

bool tw_overflow_replay(tw_overflow *overflow, const tw_schema *schema, tw_overflow_settle *settle, void *context,
                        tw_error *error) {
  if (!overflow->by_key) return true;
  tw_arena arena = {0};
  tw_buffer latest = {0};
  tw_sorter_piece piece;
  error->reason[0] = '\0';
  bool ok = tw_sorter_finish(overflow->by_key, error);
  while (ok && (ok = tw_sorter_claim(overflow->by_key, &arena, &piece, error)) && piece.count) {
    tw_work work = {.arena = &arena};
    tw_batch batch;
    bool *repeats;
    ok = replay_piece(&work, schema, piece, &latest, &batch, &repeats) && settle(context, &work, batch, repeats, error);
    tw_arena_rewind(&arena, (tw_arena_mark){0});
  }
  tw_arena_free(&arena);
  tw_buffer_free(&latest);
  tw_sorter_free(overflow->by_key);
  overflow->by_key = NULL;
  return ok || (!error->reason[0] && tw_fail_memory(error));
}

bool tw_overflow_keep(tw_overflow *overflow, tw_work *work, const tw_schema *schema, const tw_batch *batch,
                      tw_error *error) {
  tw_key_part ordinal = {.column = schema->count - 1, .type = ORDINAL, .as = ORDINAL};
  const tw_text *keys = tw_key_encode(&(tw_key){&ordinal, 1}, work, batch->columns, batch->rows);
  return add(overflow->run, &overflow->by_ordinal, work->arena, schema, batch, keys, error);
}

bool tw_overflow_finish(tw_overflow *overflow, tw_error *error) {
  return !overflow->by_ordinal || tw_sorter_finish(overflow->by_ordinal, error);
}

tw_flow tw_overflow_claim(tw_overflow *overflow, tw_call *call, tw_sorter_piece *piece) {
  if (!overflow->by_ordinal) return TW_END;
  if (!tw_sorter_claim(overflow->by_ordinal, call->work.arena, piece, call->error)) return TW_FAILED;
  call->fraction = piece->fraction;
  return piece->count ? TW_DONE : TW_END;
}

bool tw_overflow_give(tw_work *work, const tw_schema *schema, tw_sorter_piece piece, tw_batch *batch) {
  const char **records = tw_sorter_order(work->arena, piece);
  return records && tw_records_to_batch(work, schema, records, piece.count, batch);
}

void tw_overflow_free(tw_overflow *overflow) {
  tw_sorter_free(overflow->by_key);
  tw_sorter_free(overflow->by_ordinal);
  overflow->by_key = overflow->by_ordinal = NULL;
}
