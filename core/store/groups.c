/* Open addressing over 8-byte slots, each a key's hash above its group's place. A slot's home is the top of its hash,
 * so the table grows in one sweep that never looks at a group. Groups lie back to back in chunks, state and key
 * together, so a row costs one miss in the slots and one in its group. Both are fetched some rows ahead. */
#include "core/store/groups.h"

#include "core/base/hash.h"

enum {
  UNIT = 16,        /* groups are aligned to this, and a place counts in it */
  OFFSET_BITS = 17, /* a place is 1 + the number of its chunk, above its offset there */
  MOST_CHUNKS = (1 << (32 - OFFSET_BITS)) - 1,
  SMALLEST_CHUNK = 4 << 10,
  LARGEST_CHUNK = UNIT << OFFSET_BITS,
  CHUNK_OVERHEAD = 128, /* what tw_alloc adds, so that a chunk fills its pages exactly */
  OVERSHOOT = 32,       /* of a loose copy */
  FEWEST_SLOT_BITS = 6,
  MOST_SPARSE_BITS = 14,
  CACHED_SIZE = 512 << 10, /* a table up to this size gains nothing from fetching ahead */
  AHEAD = 16,
};

typedef struct {
  char *bytes;
  size_t used, size;
} chunk;

static chunk *chunks_of(const tw_groups *groups) { return (chunk *)groups->chunks.bytes; }
static size_t chunk_count(const tw_groups *groups) { return groups->chunks.size / sizeof(chunk); }
static size_t slots_size(const tw_groups *groups) { return groups->slots ? sizeof(uint64_t) << groups->slot_bits : 0; }
static size_t home_of(unsigned slot_bits, uint32_t hash) { return hash >> (32 - slot_bits); }
static size_t group_size(const tw_groups *groups, size_t key_size) {
  return (groups->state_size + 4 + key_size + UNIT - 1) & ~(size_t)(UNIT - 1);
}

TW_INLINE tw_text key_of(const tw_groups *groups, const char *group) {
  return (tw_text){group + groups->state_size + 4, tw_load32(group + groups->state_size)};
}

TW_INLINE char *group_in(const tw_groups *groups, uint64_t slot) {
  return chunks_of(groups)[((uint32_t)slot >> OFFSET_BITS) - 1].bytes + (slot & ((1 << OFFSET_BITS) - 1)) * UNIT;
}

bool tw_group_keys_hash(tw_work *work, const tw_text *bytes, tw_rows rows, tw_group_keys *keys) {
  uint32_t *hashes = TW_TAKE_ARRAY(work->arena, uint32_t, work->capacity);
  if (!bytes || !hashes) return false;
  TW_EACH_ROW (row, rows) hashes[row] = (uint32_t)tw_hash(bytes[row]);
  *keys = (tw_group_keys){bytes, hashes};
  return true;
}

/* A small table is kept sparse: it stays in cache, and a probe that goes on is a mispredicted branch. */
static unsigned slot_bits_for(uint64_t count) {
  unsigned bits = FEWEST_SLOT_BITS;
  while (count > (UINT64_C(1) << bits) / 8 * (bits < MOST_SPARSE_BITS ? 2 : 5)) bits++;
  return bits;
}

size_t tw_groups_growth(const tw_groups *groups, uint32_t count) {
  unsigned bits = slot_bits_for(groups->count + count);
  if (bits > 32 || chunk_count(groups) > MOST_CHUNKS / 2) return SIZE_MAX / 4; /* no budget has room for that */
  return (bits > groups->slot_bits ? sizeof(uint64_t) << bits : 0) + count * group_size(groups, UNIT);
}

static bool make_room(tw_groups *groups, uint32_t more) {
  unsigned bits = slot_bits_for(groups->count + more);
  if (bits <= groups->slot_bits) return true;
  size_t mask = ((size_t)1 << bits) - 1, old_count = slots_size(groups) / sizeof(uint64_t);
  uint64_t *slots = bits <= 32 ? tw_alloc(sizeof *slots << bits) : NULL;
  if (!slots) return false;
  memset(slots, 0, sizeof *slots << bits); /* a fresh page that is read before it is written faults twice */
  for (size_t i = 0; i < old_count;) {
    uint64_t taken[256];
    size_t count = 0;
    for (size_t end = TW_MIN(i + TW_COUNT(taken), old_count); i < end; i++) {
      taken[count] = groups->slots[i];
      count += !!groups->slots[i];
    }
    for (size_t k = 0; k < count; k++) {
      size_t at = home_of(bits, (uint32_t)(taken[k] >> 32));
      while (slots[at]) at = (at + 1) & mask;
      slots[at] = taken[k];
    }
  }
  groups->size += (sizeof *slots << bits) - slots_size(groups);
  tw_free(groups->slots);
  groups->slots = slots;
  groups->slot_bits = bits;
  return true;
}

static chunk *add_chunk(tw_groups *groups, size_t least) {
  size_t usual = SMALLEST_CHUNK;
  while (usual < groups->size / 2 && usual < LARGEST_CHUNK) usual *= 2;
  chunk added = {.size = TW_MAX(least, usual - CHUNK_OVERHEAD)};
  added.bytes = chunk_count(groups) < MOST_CHUNKS ? tw_alloc(added.size) : NULL;
  if (!added.bytes || !tw_buffer_append(&groups->chunks, &added, sizeof added)) {
    tw_free(added.bytes);
    return NULL;
  }
  groups->size += added.size;
  return &chunks_of(groups)[chunk_count(groups) - 1];
}

TW_INLINE char *new_group(tw_groups *groups, tw_text key, uint32_t hash, uint64_t *slot) {
  size_t size = group_size(groups, key.size);
  chunk *last = groups->count ? &chunks_of(groups)[chunk_count(groups) - 1] : NULL;
  if (TW_UNLIKELY(!last || last->used + size + OVERSHOOT > last->size)) last = add_chunk(groups, size + OVERSHOOT);
  if (!last) return NULL;
  char *group = last->bytes + last->used;
  *slot = (uint64_t)hash << 32 | chunk_count(groups) << OFFSET_BITS | last->used / UNIT;
  last->used += size;
  groups->count++;
  memset(group, 0, groups->state_size);
  tw_store32(group + groups->state_size, (uint32_t)key.size);
  tw_copy_loosely(group + groups->state_size + 4, key.bytes, key.size);
  return group;
}

/* The first slot from `at` on that is empty or has the hash. */
TW_INLINE size_t candidate(const uint64_t *slots, size_t mask, size_t at, uint32_t hash) {
  while (slots[at] >> 32 != hash && slots[at]) at = (at + 1) & mask;
  return at;
}

/* Adds the missing keys to `growing`, if that is given. */
TW_INLINE bool probe(const tw_groups *groups, tw_groups *growing, tw_arena *arena, tw_group_keys keys, tw_rows rows,
                     char **found, tw_rows *missing) {
  uint32_t *index = TW_TAKE_ARRAY(arena, uint32_t, rows.count), count = 0;
  if (!index) return false;
  uint64_t *slots = groups->slots;
  unsigned bits = groups->slot_bits;
  size_t mask = ((size_t)1 << bits) - 1, fetched = groups->size > CACHED_SIZE ? rows.count : 0;
  for (size_t i = 0; i < TW_MIN(fetched, (size_t)2 * AHEAD); i++)
    __builtin_prefetch(&slots[home_of(bits, keys.hashes[rows.index[i]])]);
  for (size_t i = 0; i < rows.count; i++) {
    size_t near = i + AHEAD, far = near + AHEAD;
    if (far < fetched) __builtin_prefetch(&slots[home_of(bits, keys.hashes[rows.index[far]])]);
    if (near < fetched) {
      uint32_t row = rows.index[near], hash = keys.hashes[row];
      uint64_t slot = slots[candidate(slots, mask, home_of(bits, hash), hash)];
      if (slot) {
        const char *group = group_in(groups, slot);
        __builtin_prefetch(group);
        __builtin_prefetch(group + groups->state_size + TW_MAX(keys.bytes[row].size, 16) + 3);
      }
    }
    uint32_t row = rows.index[i], hash = keys.hashes[row];
    size_t at = candidate(slots, mask, home_of(bits, hash), hash);
    char *group = NULL;
    for (; slots[at]; at = candidate(slots, mask, (at + 1) & mask, hash), group = NULL) {
      group = group_in(groups, slots[at]);
      if (TW_LIKELY(tw_same_key(key_of(groups, group), keys.bytes[row]))) break;
    }
    if (!group) {
      index[count++] = row;
      if (growing && !(group = new_group(growing, keys.bytes[row], hash, &slots[at]))) return false;
    }
    found[row] = group;
  }
  *missing = (tw_rows){index, count};
  return true;
}

bool tw_groups_add(tw_groups *groups, tw_arena *arena, tw_group_keys keys, tw_rows rows, char **found, tw_rows *fresh) {
  return make_room(groups, rows.count) && probe(groups, groups, arena, keys, rows, found, fresh);
}

bool tw_groups_find(const tw_groups *groups, tw_arena *arena, tw_group_keys keys, tw_rows rows, char **found,
                    tw_rows *missing) {
  if (groups->count) return probe(groups, NULL, arena, keys, rows, found, missing);
  TW_EACH_ROW (row, rows) found[row] = NULL;
  *missing = rows;
  return true;
}

void tw_groups_next(const tw_groups *groups, tw_groups_cursor *cursor, uint32_t count, char **list) {
  const chunk *chunks = chunks_of(groups);
  tw_groups_cursor at = *cursor;
  for (uint32_t i = 0; i < count; i++) {
    if (at.offset == chunks[at.chunk].used) at = (tw_groups_cursor){at.chunk + 1, 0};
    list[i] = chunks[at.chunk].bytes + at.offset;
    __builtin_prefetch(list[i] + 2048);
    at.offset += group_size(groups, key_of(groups, list[i]).size);
  }
  *cursor = at;
}

tw_text tw_groups_key(const tw_groups *groups, const char *group) { return key_of(groups, group); }

void tw_groups_free(tw_groups *groups) {
  for (size_t i = 0; i < chunk_count(groups); i++) tw_free(chunks_of(groups)[i].bytes);
  tw_buffer_free(&groups->chunks);
  tw_free(groups->slots);
  *groups = (tw_groups){.state_size = groups->state_size};
}

bool tw_rows_except(tw_arena *arena, tw_rows others, tw_rows *rows) {
  if (!others.count) return true;
  tw_rows all = *rows;
  uint32_t *index = TW_TAKE_ARRAY(arena, uint32_t, all.count), count = 0, passed = 0;
  if (!index) return false;
  TW_EACH_ROW (row, all) {
    bool is_other = passed < others.count && others.index[passed] == row;
    index[count] = row;
    count += !is_other;
    passed += is_other;
  }
  *rows = (tw_rows){index, count};
  return true;
}
