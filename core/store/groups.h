/* Groups: a hash table that grows as keys come, and remembers the order in which they first did. A group is a state of
 * fixed size, which is the caller's and starts as zeros, and then its key. It never moves.
 *
 * Call order: zero it and set `state_size`; for each batch, tw_group_keys_hash on any thread and tw_groups_add on one
 * at a time; tw_groups_next to walk them; tw_groups_free, after which it is empty and may be used again. Any number of
 * threads may call tw_groups_find while nothing is added. */
#ifndef TW_GROUPS_H
#define TW_GROUPS_H

#include "core/base/memory.h"
#include "core/value/vector.h"

typedef struct {
  size_t state_size;
  uint64_t count;
  size_t size; /* of all its memory */
  uint64_t *slots;
  unsigned slot_bits;
  tw_buffer chunks;
} tw_groups;

/* Both by row. */
typedef struct {
  const tw_text *bytes;
  const uint32_t *hashes;
} tw_group_keys;

/* Zero it to begin at the first group. */
typedef struct {
  size_t chunk, offset;
} tw_groups_cursor;

/* Each of these fails only when memory runs out. `bytes` may be the NULL that says it has. */
bool tw_group_keys_hash(tw_work *work, const tw_text *bytes, tw_rows rows, tw_group_keys *keys);
/* Sets `found`, by row, to each row's group. `fresh` gets the rows that began one. */
bool tw_groups_add(tw_groups *groups, tw_arena *arena, tw_group_keys keys, tw_rows rows, char **found, tw_rows *fresh);
/* The same, but `missing` gets the rows that have no group, and `found` is NULL for them. */
bool tw_groups_find(const tw_groups *groups, tw_arena *arena, tw_group_keys keys, tw_rows rows, char **found,
                    tw_rows *missing);

/* About how many more bytes it would take to add `count` groups. */
size_t tw_groups_growth(const tw_groups *groups, uint32_t count);
/* Lists the next `count` groups, which must exist. */
void tw_groups_next(const tw_groups *groups, tw_groups_cursor *cursor, uint32_t count, char **list);
tw_text tw_groups_key(const tw_groups *groups, const char *group);
void tw_groups_free(tw_groups *groups);

/* Narrows `rows` to those that are not among `others`, which are some of them. */
bool tw_rows_except(tw_arena *arena, tw_rows others, tw_rows *rows);

#endif
