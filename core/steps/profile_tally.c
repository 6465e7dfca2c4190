/* Each list is split by hash into SHARDS, hash tables with a lock each, so threads seldom wait for one another. When
 * memory runs short, the larger shards are emptied into one sorter. If any was, all are at the end, and the counts of
 * equal texts are added up as they come out side by side. */
#include "core/steps/profile_tally.h"

#include "core/store/groups.h"

enum {
  MOST_SHARDS = 16,
  AT_ONCE = 2048,
  /* A spilled record's key is the list, the text's size and the text. The count follows. */
  TEXT_AT = TW_RECORD_HEADER + 8,
};

typedef struct tw_tally_shard {
  pthread_mutex_t lock;
  tw_groups groups; /* the state is the count */
} shard;

typedef struct {
  tw_tally *tally;
  tw_tally_visitor *visit;
  void *context;
} draining;

bool tw_tally_start(tw_tally *tally, tw_run *run, uint32_t list_count) {
  uint32_t per_list = 1;
  while (per_list < 2 * run->threads - 1 && per_list < MOST_SHARDS && per_list * list_count < 256) per_list *= 2;
  tally->shards = TW_NEW_ARRAY(&run->arena, shard, (size_t)per_list * list_count);
  if (!tally->shards) return false;
  tally->run = run;
  tally->shards_per_list = per_list;
  tally->shard_count = per_list * list_count;
  pthread_mutex_init(&tally->spilling, NULL);
  for (uint32_t i = 0; i < tally->shard_count; i++) {
    pthread_mutex_init(&tally->shards[i].lock, NULL);
    tally->shards[i].groups.state_size = sizeof(uint64_t);
  }
  return true;
}

static bool make_room(tw_tallied *some, tw_arena *arena, uint32_t count) {
  some->work = (tw_work){.arena = arena, .capacity = count};
  some->rows = tw_all_rows(arena, count);
  some->texts = TW_TAKE_ARRAY(arena, tw_text, count);
  some->counts = TW_TAKE_ARRAY(arena, uint64_t, count);
  return some->rows.index && some->texts && some->counts;
}

static bool drain_shard(void *context, uint32_t number, uint32_t worker, tw_error *error) {
  const draining *drain = context;
  tw_groups *groups = &drain->tally->shards[number].groups;
  tw_groups_cursor cursor = {0};
  tw_arena arena = {0};
  bool ok = true;
  (void)worker;
  error->reason[0] = '\0';
  for (uint64_t done = 0; ok && done < groups->count; done += AT_ONCE) {
    tw_tallied some = {.list = number / drain->tally->shards_per_list};
    char *found[AT_ONCE];
    tw_arena_rewind(&arena, (tw_arena_mark){0});
    ok = make_room(&some, &arena, (uint32_t)TW_MIN(groups->count - done, AT_ONCE));
    if (!ok) break;
    tw_groups_next(groups, &cursor, some.rows.count, found);
    TW_EACH_ROW (row, some.rows) {
      some.texts[row] = tw_groups_key(groups, found[row]);
      some.counts[row] = tw_load64(found[row]);
    }
    ok = drain->visit(drain->context, &some, error);
  }
  tw_arena_free(&arena);
  drain->tally->held -= groups->size;
  tw_groups_free(groups);
  return ok;
}

static bool spill(void *context, tw_tallied *some, tw_error *error) {
  tw_tally *tally = context;
  tw_records packed = {.count = some->rows.count};
  TW_EACH_ROW (row, some->rows) packed.size += TEXT_AT + some->texts[row].size + sizeof(uint64_t);
  char *record = packed.bytes = tw_arena_take(some->work.arena, packed.size);
  if (!record) return false;
  TW_EACH_ROW (row, some->rows) {
    uint32_t size = (uint32_t)some->texts[row].size;
    uint32_t head[] = {TEXT_AT + size + 8, 8 + size, some->list, size};
    memcpy(record, head, sizeof head);
    memcpy(record + TEXT_AT, some->texts[row].bytes, size);
    tw_store64(record + TEXT_AT + size, some->counts[row]);
    record += head[0];
  }
  pthread_mutex_lock(&tally->spilling);
  if (!tally->spilled) tally->spilled = tw_sorter_new(tally->run);
  bool ok = tally->spilled && tw_sorter_add(tally->spilled, &packed, error);
  pthread_mutex_unlock(&tally->spilling);
  return ok;
}

static bool spill_shard(tw_tally *tally, uint32_t number, tw_error *error) {
  return drain_shard(&(draining){tally, spill, tally}, number, 0, error);
}

static bool add_to_shard(tw_tally *tally, uint32_t number, tw_work *work, tw_group_keys keys, const uint64_t *counts,
                         tw_rows rows, tw_error *error) {
  tw_groups *groups = &tally->shards[number].groups;
  bool is_large = groups->size * 2 >= tally->held / tally->shard_count;
  if (is_large && tw_run_must_spill(tally->run, tally->held, tw_groups_growth(groups, rows.count)) &&
      !spill_shard(tally, number, error))
    return false;
  char **found = TW_TAKE_ARRAY(work->arena, char *, work->capacity);
  size_t before = groups->size;
  tw_rows fresh;
  bool ok = found && tw_groups_add(groups, work->arena, keys, rows, found, &fresh);
  tally->held += groups->size - before;
  if (!ok) return false;
  TW_EACH_ROW (row, rows) tw_store64(found[row], tw_load64(found[row]) + (counts ? counts[row] : 1));
  return true;
}

bool tw_tally_add(tw_tally *tally, uint32_t list, tw_work *work, const tw_text *texts, const uint64_t *counts,
                  tw_rows rows, tw_error *error) {
  uint32_t per_list = tally->shards_per_list, sizes[MOST_SHARDS] = {0};
  uint32_t *index = TW_TAKE_ARRAY(work->arena, uint32_t, (size_t)per_list * rows.count);
  tw_group_keys keys;
  if (!index || !tw_group_keys_hash(work, texts, rows, &keys)) return false;
  TW_EACH_ROW (row, rows) {
    size_t part = keys.hashes[row] & (per_list - 1);
    index[part * rows.count + sizes[part]++] = row;
  }
  tw_arena_mark mark = tw_arena_here(work->arena);
  for (int waits = 0; waits <= 1; waits++) /* busy shards are left till last */
    for (uint32_t part = 0; part < per_list; part++) {
      uint32_t number = list * per_list + part;
      pthread_mutex_t *lock = &tally->shards[number].lock;
      if (!sizes[part] || (waits ? pthread_mutex_lock(lock) : pthread_mutex_trylock(lock))) continue;
      tw_rows own = {index + (size_t)part * rows.count, sizes[part]};
      bool ok = add_to_shard(tally, number, work, keys, counts, own, error);
      pthread_mutex_unlock(lock);
      if (!ok) return false;
      sizes[part] = 0;
      tw_arena_rewind(work->arena, mark);
    }
  return true;
}

/* Shows what has gathered, and makes room for more. */
static bool show(const draining *drain, tw_tallied *some, tw_arena *arena, tw_error *error) {
  if (some->rows.count && !drain->visit(drain->context, some, error)) return false;
  tw_arena_rewind(arena, (tw_arena_mark){0});
  bool ok = make_room(some, arena, AT_ONCE);
  some->rows.count = 0;
  return ok;
}

static bool take_spilled(const draining *drain, tw_tallied *some, const char *record, tw_error *error) {
  uint32_t list = tw_load32(record + TW_RECORD_HEADER), *count = &some->rows.count;
  tw_text text = {record + TEXT_AT, tw_load32(record + TW_RECORD_HEADER + 4)};
  if (!*count || list != some->list || !tw_text_equal(text, some->texts[*count - 1])) {
    if ((list != some->list || *count == AT_ONCE) && !show(drain, some, some->work.arena, error)) return false;
    const char *copy = tw_arena_copy(some->work.arena, text.bytes, text.size);
    if (!copy) return false;
    some->list = list;
    some->texts[*count] = (tw_text){copy, text.size};
    some->counts[(*count)++] = 0;
  }
  some->counts[*count - 1] += tw_load64(text.bytes + text.size);
  return true;
}

static bool drain_spilled(const draining *drain, tw_arena *pieces, tw_arena *gathered, tw_error *error) {
  tw_tally *tally = drain->tally;
  tw_tallied some = {0};
  tw_sorter_piece piece;
  for (uint32_t number = 0; number < tally->shard_count; number++)
    if (!spill_shard(tally, number, error)) return false;
  if (!tw_sorter_finish(tally->spilled, error) || !show(drain, &some, gathered, error)) return false;
  while (tw_sorter_claim(tally->spilled, pieces, &piece, error)) {
    if (!piece.count) return show(drain, &some, gathered, error);
    const char **records = tw_sorter_order(pieces, piece);
    if (!records) return false;
    for (uint32_t i = 0; i < piece.count; i++)
      if (!take_spilled(drain, &some, records[i], error)) return false;
    tw_arena_rewind(pieces, (tw_arena_mark){0});
  }
  return false;
}

bool tw_tally_drain(tw_tally *tally, tw_tally_visitor *visit, void *context, tw_error *error) {
  draining drain = {tally, visit, context};
  if (!tally->spilled) return tw_run_tasks(tally->run, tally->shard_count, drain_shard, &drain, error);
  tw_arena pieces = {0}, gathered = {0};
  bool ok = drain_spilled(&drain, &pieces, &gathered, error);
  tw_arena_free(&pieces);
  tw_arena_free(&gathered);
  tw_tally_free(tally);
  return ok;
}

void tw_tally_free(tw_tally *tally) {
  for (uint32_t i = 0; i < tally->shard_count; i++) tw_groups_free(&tally->shards[i].groups);
  tw_sorter_free(tally->spilled);
  tally->spilled = NULL;
}
