/* The hash table: open addressing over 8-byte slots, each a record's address below 16 bits of its hash. So a search
 * costs one miss in the slots and one in the record, which holds the key beside the values. Searches go a batch at a
 * time and fetch ahead, so that those misses overlap.
 *
 * The index is built once the number of records is known, and never grows. A large one is cut into parts, within which
 * probing wraps around; each thread fills its own parts without a lock, going through the records in input order.
 *
 * The records of a repeated key form a ring, and its slot holds the last. The gap before a record is, by byte:
 *
 *   0        flags
 *   1 to 6   its hash, and once it is in a ring, the address of the next record
 *   7        the top of its hash, which gives its part. While the index is built, other threads read only this */
#include "core/store/table.h"

#include <sched.h>

#include "core/base/hash.h"
#include "core/base/memory.h"

enum {
  IN_RING = 1,
  MARKED = 2,
  ADDRESS_BITS = 48,
  AHEAD = 24,
  SCAN_AHEAD = 2048,
  OVERSHOOT = 28, /* how far past a record's last text a strided copy reads */
  MOST_PARTS = 8,
  FEWEST_FOR_PARTS = 1 << 15,
};

static uint64_t hash_of(tw_text key) { return tw_hash(key) & ~UINT64_C(0xFF); }
static uint8_t *gap_of(const char *record) { return (uint8_t *)record - TW_TABLE_GAP; }
static const char *record_in(uint64_t slot) { return (const char *)(slot & ((UINT64_C(1) << ADDRESS_BITS) - 1)); }
static uint64_t tag_of(uint64_t hash) { return (uint16_t)(hash >> 8); }
static bool may_hold(uint64_t slot, uint64_t hash) { return slot >> ADDRESS_BITS == tag_of(hash); }
static uint64_t home_of(const tw_table *table, uint64_t hash) { return hash >> (64 - table->slot_bits); }

static const char *next_in_ring(const char *record) {
  uint64_t next = (uintptr_t)record;
  if (__atomic_load_n(gap_of(record), __ATOMIC_RELAXED) & IN_RING) memcpy(&next, gap_of(record) + 1, ADDRESS_BITS / 8);
  return record_in(next);
}

static void link_records(const char *record, const char *next) {
  *gap_of(record) = IN_RING;
  memcpy(gap_of(record) + 1, (const void *)&next, ADDRESS_BITS / 8);
}

/* A small table is kept sparse: it stays in cache, and a probe that goes on is a mispredicted branch. */
static unsigned slot_bits_for(uint64_t count) {
  uint64_t wanted = count < FEWEST_FOR_PARTS ? 4 * count : count + count * 2 / 3;
  unsigned bits = 4;
  while (UINT64_C(1) << bits < wanted) bits++;
  return bits;
}

void tw_table_start(tw_table *table, const tw_run *run, tw_repeats repeats, bool stays_readable) {
  *table = (tw_table){.repeats = repeats, .stays_readable = stays_readable};
  tw_spool_start(&table->blocks, run);
}

bool tw_table_pack(tw_arena *arena, const tw_schema *schema, const tw_batch *batch, const tw_text *keys,
                   tw_table_addition *addition) {
  tw_records *packed = &addition->packed;
  if (!tw_records_pack(arena, schema, batch, keys, TW_TABLE_GAP, packed)) return false;
  const char *record = packed->bytes + TW_TABLE_GAP;
  for (uint32_t i = 0; i < packed->count; i++, record = tw_table_record_after(record))
    tw_store64(gap_of(record), hash_of(tw_record_key(record)));
  return true;
}

static bool add_to_file(tw_table *table, const tw_records *packed, tw_error *error) {
  return tw_table_file_add(table->file, packed, error) &&
         (!table->stays_readable || tw_spool_add(&table->blocks, packed, error));
}

static bool move_to_file(tw_table *table, tw_error *error) {
  while (atomic_load(&table->unfilled)) sched_yield(); /* each is one copy that is under way */
  tw_spool held = table->blocks;
  tw_spool_start(&table->blocks, held.run);
  bool moved = (table->file = tw_table_file_new(held.run)) || tw_fail_memory(error);
  for (const tw_spool_block *block = held.first; moved && block; block = block->next)
    moved = add_to_file(table, &block->records, error);
  tw_spool_free(&held);
  return moved;
}

bool tw_table_reserve(tw_table *table, tw_table_addition *addition, tw_error *error) {
  const tw_records *packed = &addition->packed;
  tw_spool *blocks = &table->blocks;
  addition->room = NULL;
  if (!packed->count) return true;
  table->count += packed->count;
  size_t more = packed->size + (sizeof *table->slots << slot_bits_for(table->count));
  if (!table->file && tw_run_must_spill(blocks->run, blocks->arena.size, more) && !move_to_file(table, error))
    return false;
  if (table->file) return add_to_file(table, packed, error);
  tw_spool_block *block = tw_arena_take(&blocks->arena, sizeof *block + packed->size);
  if (!block) return tw_fail_memory(error);
  addition->room = (char *)(block + 1);
  *block = (tw_spool_block){.records = {addition->room, packed->size, packed->count}};
  *(blocks->last ? &blocks->last->next : &blocks->first) = block;
  blocks->last = block;
  atomic_fetch_add(&table->unfilled, 1);
  return true;
}

void tw_table_fill(tw_table *table, const tw_table_addition *addition) {
  if (!addition->room) return;
  memcpy(addition->room, addition->packed.bytes, addition->packed.size);
  atomic_fetch_sub(&table->unfilled, 1);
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
  tw_repeat repeat;
  uint64_t block_number;
} first_repeat;

typedef struct {
  const tw_table *table;
  unsigned part_bits;
  first_repeat found[MOST_PARTS];
} indexing;

/* Returns the record that had the key before, if any. */
static const char *insert(const tw_table *table, const char *record) {
  uint64_t hash = tw_load64(gap_of(record));
  uint64_t *slot = &table->slots[slot_of(table, home_of(table, hash), hash, tw_record_key(record))];
  const char *earlier = record_in(*slot);
  if (earlier && table->repeats == TW_REPEATS_ALL) {
    link_records(record, next_in_ring(earlier));
    link_records(earlier, record);
  }
  if (!earlier || table->repeats == TW_REPEATS_ALL || table->repeats == TW_REPEATS_LAST)
    *slot = tag_of(hash) << ADDRESS_BITS | (uintptr_t)record;
  return earlier;
}

static bool index_part(void *context, uint32_t part, uint32_t worker, tw_error *error) {
  (void)worker, (void)error;
  indexing *job = context;
  const tw_table *table = job->table;
  first_repeat *found = &job->found[part];
  unsigned shift = 8 - job->part_bits;
  uint64_t number = 0;
  for (const tw_spool_block *block = table->blocks.first; block; block = block->next, number++) {
    const char *record = block->records.bytes + TW_TABLE_GAP, *mine[2 * AHEAD] = {0};
    for (uint32_t left = block->records.count; left;) {
      size_t count = 0;
      for (; left && count < TW_COUNT(mine); left--, record = tw_table_record_after(record)) {
        __builtin_prefetch(record + SCAN_AHEAD);
        mine[count] = record;
        count += (uint32_t)gap_of(record)[7] >> shift == part;
      }
      for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&table->slots[home_of(table, tw_load64(gap_of(mine[i])))], 1);
      for (size_t i = 0; i < count; i++) {
        const char *earlier = insert(table, mine[i]);
        if (!earlier || found->repeat.record) continue;
        *found = (first_repeat){{mine[i], earlier}, number};
        if (table->repeats == TW_REPEATS_FAIL) return true;
      }
    }
  }
  return true;
}

bool tw_table_index(tw_table *table, tw_error *error) {
  if (table->file) return tw_table_file_index(table->file, table->repeats, &table->repeat, error);
  const tw_run *run = table->blocks.run;
  indexing job = {.table = table};
  while (table->count >= FEWEST_FOR_PARTS && 1u << job.part_bits < TW_MIN(run->threads, MOST_PARTS)) job.part_bits++;
  uint32_t parts = 1u << job.part_bits;
  table->slot_bits = slot_bits_for(table->count);
  table->part_mask = (UINT64_C(1) << table->slot_bits) / parts - 1;
  table->slots = tw_alloc_zeroed(sizeof *table->slots << table->slot_bits);
  if (!table->slots) return tw_fail_memory(error);
  if (!tw_run_tasks(run, parts, index_part, &job, error)) return false;
  first_repeat first = {.block_number = UINT64_MAX};
  for (const first_repeat *each = job.found; each < job.found + parts; each++)
    if (each->repeat.record && (each->block_number < first.block_number || (each->block_number == first.block_number &&
                                                                            each->repeat.record < first.repeat.record)))
      first = *each;
  if (table->repeats == TW_REPEATS_FAIL) table->repeat = first.repeat;
  table->has_rings = table->repeats == TW_REPEATS_ALL && first.repeat.record;
  return true;
}

void tw_table_free(tw_table *table) {
  tw_spool_free(&table->blocks);
  tw_table_file_free(table->file);
  tw_free(table->slots);
  *table = (tw_table){0};
}

static bool find_in_memory(tw_search *search, tw_rows rows) {
  const tw_text *keys = search->keys;
  const char **found = search->found;
  uint64_t *hashes = TW_TAKE_ARRAY(search->arena, uint64_t, rows.count);
  uint64_t *places = TW_TAKE_ARRAY(search->arena, uint64_t, rows.count);
  if (!hashes || !places) return false;
  const tw_table *table = search->table;
  const tw_table local = {.slots = table->slots, .slot_bits = table->slot_bits, .part_mask = table->part_mask};
  for (uint32_t i = 0; i < rows.count; i++) {
    hashes[i] = hash_of(keys[rows.index[i]]);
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
  return true;
}

bool tw_search_start(tw_search *search, const tw_table *table, tw_work *work, const tw_text *keys, tw_rows rows,
                     tw_error *error) {
  *search = (tw_search){.table = table, .arena = work->arena, .error = error, .keys = keys};
  if (!(search->found = TW_NEW_ARRAY(work->arena, const char *, work->capacity))) return false;
  if (!table->file) return find_in_memory(search, rows);
  TW_EACH_ROW (row, rows) search->found[row] = keys[row].bytes;
  return tw_file_cursor_init(&search->cursor, work->arena);
}

const char *tw_search_first_of_many(tw_search *search, uint32_t row) {
  const tw_table *table = search->table;
  search->latest = search->last = NULL;
  if (!search->found[row]) return NULL;
  if (table->file)
    tw_file_cursor_seek(&search->cursor, table->file, search->keys[row]);
  else
    search->latest = search->last = search->found[row];
  return tw_search_next_of_many(search);
}

/* A file does not say which record is a key's last, so there `last` stays NULL until the cursor runs out. */
const char *tw_search_next_of_many(tw_search *search) {
  const tw_table_file *file = search->table->file;
  if (!file) return search->latest = next_in_ring(search->latest);
  search->failed =
      search->failed || !tw_file_cursor_next(&search->cursor, file, search->arena, &search->latest, search->error);
  return search->failed ? NULL : search->latest;
}

static uint8_t *mark_of(const tw_table *table, const char *first, uint8_t *bit) {
  *bit = MARKED;
  return table->file ? tw_table_file_mark(table->file, first, bit) : gap_of(first);
}

bool tw_table_is_marked(const tw_table *table, const char *first) {
  uint8_t bit;
  const uint8_t *byte = mark_of(table, first, &bit);
  return __atomic_load_n(byte, __ATOMIC_RELAXED) & bit;
}

void tw_table_mark(const tw_table *table, const char *first) {
  uint8_t bit, *byte = mark_of(table, first, &bit);
  if (!tw_table_is_marked(table, first)) __atomic_fetch_or(byte, bit, __ATOMIC_RELAXED);
}
