/* The hash table: open addressing over 8-byte slots, each a record's address below 16 bits of its hash. So a search
 * costs one miss in the slots and one in the record, which holds the key beside the values. Searches go a batch at a
 * time and fetch ahead, so that those misses overlap.
 *
 * The index is built once the number of records is known, and never grows. A large one is cut into parts, within which
 * probing wraps around; each thread fills its own parts without a lock, going through the records in input order. */
#include "core/store/table.h"

#include "core/base/hash.h"
#include "core/base/memory.h"

enum {
  HASH_GAP = 8, /* each record follows its hash */
  ADDRESS_BITS = 48,
  AHEAD = 24,
  OVERSHOOT = 28, /* how far past a record's last text a strided copy reads */
  MOST_PARTS = 8,
  FEWEST_FOR_PARTS = 1 << 15,
};

static uint64_t hash_before(const char *record) { return tw_load64(record - HASH_GAP); }
static const char *next_record(const char *record) { return record + tw_record_size(record) + HASH_GAP; }
static const char *record_in(uint64_t slot) { return (const char *)(slot & ((UINT64_C(1) << ADDRESS_BITS) - 1)); }
static bool may_hold(uint64_t slot, uint64_t hash) { return slot >> ADDRESS_BITS == (uint16_t)hash; }
static uint64_t home_of(const tw_table *table, uint64_t hash) { return hash >> (64 - table->slot_bits); }

bool tw_table_pack(tw_arena *arena, const tw_schema *schema, const tw_batch *batch, const tw_text *keys,
                   tw_records *packed) {
  if (!tw_records_pack(arena, schema, batch, keys, HASH_GAP, packed)) return false;
  const char *record = packed->bytes + HASH_GAP;
  for (uint32_t i = 0; i < packed->count; i++, record = next_record(record))
    tw_store64((char *)record - HASH_GAP, tw_hash(tw_record_key(record)));
  return true;
}

tw_table_block *tw_table_reserve(tw_table *table, const tw_records *packed) {
  tw_table_block *block = tw_arena_take(&table->arena, sizeof *block + packed->size);
  if (!block) return NULL;
  *block = (tw_table_block){.records = {(char *)(block + 1), packed->size, packed->count}};
  *(table->last ? &table->last->next : &table->first) = block;
  table->last = block;
  table->count += packed->count;
  return block;
}

void tw_table_fill(tw_table_block *block, const tw_records *packed) {
  memcpy(block->records.bytes, packed->bytes, packed->size);
}

/* The first slot from `at` on that is empty or may hold the hash. */
TW_INLINE uint64_t candidate(const tw_table *table, uint64_t at, uint64_t hash) {
  while (table->slots[at] && !may_hold(table->slots[at], hash))
    at = (at & ~table->part_mask) | ((at + 1) & table->part_mask);
  return at;
}

/* The slot that holds the key, or the empty one where it belongs. */
TW_INLINE uint64_t slot_of(const tw_table *table, uint64_t at, uint64_t hash, tw_text key) {
  for (;; at = (at & ~table->part_mask) | ((at + 1) & table->part_mask)) {
    at = candidate(table, at, hash);
    if (!table->slots[at] || tw_same_key(tw_record_key(record_in(table->slots[at])), key)) return at;
  }
}

typedef struct {
  const char *repeat, *original;
  uint64_t block_number;
} first_repeat;

typedef struct {
  tw_table *table;
  tw_repeats repeats;
  first_repeat found[MOST_PARTS];
} indexing;

/* Returns the record that had the key before, if any. */
static const char *insert(const tw_table *table, const char *record, bool replace) {
  uint64_t hash = hash_before(record);
  uint64_t *slot = &table->slots[slot_of(table, home_of(table, hash), hash, tw_record_key(record))];
  const char *earlier = record_in(*slot);
  if (!earlier || replace) *slot = hash << ADDRESS_BITS | (uintptr_t)record;
  return earlier;
}

static bool index_part(void *context, uint32_t part, uint32_t worker, tw_error *error) {
  (void)worker, (void)error;
  indexing *job = context;
  const tw_table *table = job->table;
  uint64_t first_slot = part * (table->part_mask + 1), number = 0;
  for (const tw_table_block *block = table->first; block; block = block->next, number++) {
    const char *record = block->records.bytes + HASH_GAP, *mine[2 * AHEAD];
    for (uint32_t left = block->records.count; left;) {
      size_t count = 0;
      for (; left && count < TW_COUNT(mine); left--, record = next_record(record)) {
        uint64_t offset = home_of(table, hash_before(record)) - first_slot;
        bool is_mine = offset <= table->part_mask;
        __builtin_prefetch(&table->slots[first_slot + (is_mine ? offset : 0)], 1);
        mine[count] = record;
        count += is_mine;
      }
      for (size_t i = 0; i < count; i++) {
        const char *earlier = insert(table, mine[i], job->repeats == TW_REPEATS_LAST);
        if (!earlier || job->repeats != TW_REPEATS_FAIL) continue;
        job->found[part] = (first_repeat){mine[i], earlier, number};
        return true;
      }
    }
  }
  return true;
}

bool tw_table_index(tw_table *table, const tw_run *run, tw_repeats repeats, tw_error *error) {
  /* A small table is kept sparse: it stays in cache, and a probe that goes on is a mispredicted branch. */
  uint64_t wanted = table->count < FEWEST_FOR_PARTS ? 4 * table->count : table->count + table->count * 2 / 3;
  for (table->slot_bits = 4; UINT64_C(1) << table->slot_bits < wanted;) table->slot_bits++;
  uint32_t parts = 1;
  while (table->count >= FEWEST_FOR_PARTS && parts < TW_MIN(run->threads, MOST_PARTS)) parts *= 2;
  table->part_mask = (UINT64_C(1) << table->slot_bits) / parts - 1;
  table->slots = tw_alloc_zeroed(sizeof *table->slots << table->slot_bits);
  if (!table->slots) return tw_fail_memory(error);
  indexing job = {.table = table, .repeats = repeats};
  if (!tw_run_tasks(run, parts, index_part, &job, error)) return false;
  first_repeat first = {.block_number = UINT64_MAX};
  for (const first_repeat *each = job.found; each < job.found + parts; each++)
    if (each->repeat && (each->block_number < first.block_number ||
                         (each->block_number == first.block_number && each->repeat < first.repeat)))
      first = *each;
  table->repeat = first.repeat;
  table->original = first.original;
  return true;
}

const char **tw_table_find(const tw_table *table, tw_work *work, const tw_text *keys, tw_rows rows) {
  const char **found = TW_NEW_ARRAY(work->arena, const char *, work->capacity);
  uint64_t *hashes = TW_TAKE_ARRAY(work->arena, uint64_t, rows.count);
  uint64_t *places = TW_TAKE_ARRAY(work->arena, uint64_t, rows.count);
  if (!found || !hashes || !places) return NULL;
  const tw_table local = *table;
  for (uint32_t i = 0; i < rows.count; i++) {
    hashes[i] = tw_hash(keys[rows.index[i]]);
    __builtin_prefetch(&local.slots[home_of(&local, hashes[i])], 0, 2);
  }
  for (uint32_t i = 0; i < rows.count; i++) {
    places[i] = candidate(&local, home_of(&local, hashes[i]), hashes[i]);
    const char *record = record_in(local.slots[places[i]]);
    __builtin_prefetch(record, 0, 2);
    __builtin_prefetch((const void *)((uintptr_t)record + 40), 0, 2);
  }
  for (uint32_t i = 0; i < rows.count; i++) {
    const char *record = record_in(local.slots[slot_of(&local, places[i], hashes[i], keys[rows.index[i]])]);
    if (record) __builtin_prefetch(record + tw_record_size(record) + OVERSHOOT, 0, 2);
    found[rows.index[i]] = record;
  }
  return found;
}

void tw_table_free(tw_table *table) {
  tw_arena_free(&table->arena);
  tw_free(table->slots);
  *table = (tw_table){0};
}
