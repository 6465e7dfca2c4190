/* A tree of losers. Each inner node holds the run that lost the match there, and node 0 the winner of them all, so
 * after the winner moves on, only the matches on its own way up are played again:
 *
 *            0: B             heads   A 7   B 2   C 5   D 9
 *            1: C
 *        2: A     3: D        B moves on to 8, loses to A at node 2, and A loses to C at node 1.
 *        A  B     C  D
 *
 * Each run keeps the first 16 bytes of its next key as a number, which settles most matches without a branch. */
#include "core/store/merger.h"

#include "core/store/radix.h"

typedef struct {
  tw_uint128 opening;
  const char *record; /* NULL at the end of the run */
  char *buffer, *end;
  tw_sorted_run unread;
  uint64_t extent_used;
} cursor;

struct tw_merger {
  const tw_temp_file *file;
  size_t buffer_size;
  uint32_t count, *losers;
  cursor *cursors;
};

/* Moves what is left to the front of the buffer, and fills the rest. */
static bool refill(const tw_merger *merger, cursor *run, tw_error *error) {
  size_t held = (size_t)(run->end - run->record);
  run->record = memmove(run->buffer, run->record, held);
  while (run->unread.count && held < merger->buffer_size) {
    const tw_extent *extent = run->unread.extents;
    size_t size = TW_MIN(extent->size - run->extent_used, merger->buffer_size - held);
    if (!tw_temp_file_read(merger->file, extent->offset + run->extent_used, run->buffer + held, size, error))
      return false;
    held += size;
    if ((run->extent_used += size) < extent->size) continue;
    run->unread = (tw_sorted_run){run->unread.extents + 1, run->unread.count - 1};
    run->extent_used = 0;
  }
  run->end = run->buffer + held;
  return true;
}

TW_INLINE bool show_record(const tw_merger *merger, cursor *run, tw_error *error) {
  size_t held = (size_t)(run->end - run->record);
  if (TW_UNLIKELY(held < TW_RECORD_HEADER || held < tw_record_size(run->record))) {
    if (!refill(merger, run, error)) return false;
    if (run->record == run->end) {
      *run = (cursor){.opening = ~(tw_uint128)0};
      return true;
    }
  }
  __builtin_prefetch(run->record + 256);
  run->opening = (tw_uint128)tw_key_word(run->record, 0) << 64 | tw_key_word(run->record, 8);
  return true;
}

static bool wins_tie(const cursor *a, const cursor *b) {
  if (!a->record || !b->record) return a->record;
  int order = tw_record_order(a->record, b->record, sizeof a->opening);
  return order ? order < 0 : a < b;
}

TW_INLINE bool wins(const cursor *a, const cursor *b) {
  return TW_UNLIKELY(a->opening == b->opening) ? wins_tie(a, b) : a->opening < b->opening;
}

/* Plays all the matches below a node, and returns their winner. The runs are the nodes from `count` on. */
static uint32_t play(tw_merger *merger, uint32_t node) {
  if (node >= merger->count) return node - merger->count;
  uint32_t left = play(merger, 2 * node), right = play(merger, 2 * node + 1);
  bool left_wins = wins(&merger->cursors[left], &merger->cursors[right]);
  merger->losers[node] = left_wins ? right : left;
  return left_wins ? left : right;
}

tw_merger *tw_merger_new(tw_arena *arena, const tw_temp_file *file, const tw_sorted_run *runs, uint32_t count,
                         size_t buffer_size, tw_error *error) {
  tw_merger *merger = TW_NEW(arena, tw_merger);
  if (merger)
    *merger =
        (tw_merger){file, buffer_size, count, TW_NEW_ARRAY(arena, uint32_t, count), TW_NEW_ARRAY(arena, cursor, count)};
  if (!merger || !merger->losers || !merger->cursors) return tw_fail_memory(error), NULL;
  for (uint32_t i = 0; i < count; i++) {
    char *buffer = tw_arena_take(arena, buffer_size);
    if (!buffer) return tw_fail_memory(error), NULL;
    merger->cursors[i] = (cursor){.record = buffer, .buffer = buffer, .end = buffer, .unread = runs[i]};
    if (!show_record(merger, &merger->cursors[i], error)) return NULL;
  }
  merger->losers[0] = play(merger, 1);
  return merger;
}

bool tw_merger_take(tw_merger *merger, tw_arena *arena, size_t size, tw_records *taken, tw_error *error) {
  cursor *cursors = merger->cursors;
  uint32_t *losers = merger->losers, winner = losers[0], count = 0;
  if (cursors[winner].record) size = TW_MAX(size, tw_record_size(cursors[winner].record));
  char *start = tw_arena_take(arena, size + TW_SLACK), *out = start;
  if (!start) return tw_fail_memory(error);
  for (const char *record; (record = cursors[winner].record) && tw_record_size(record) <= (size_t)(start + size - out);
       count++) {
    cursors[winner].record += tw_record_size(record);
    out = mempcpy(out, record, tw_record_size(record));
    if (!show_record(merger, &cursors[winner], error)) return false;
    for (uint32_t node = (winner + merger->count) / 2; node; node /= 2) {
      uint32_t rival = losers[node], swap = (winner ^ rival) & -(uint32_t)wins(&cursors[rival], &cursors[winner]);
      losers[node] = rival ^ swap;
      winner ^= swap;
    }
  }
  losers[0] = winner;
  *taken = (tw_records){start, (size_t)(out - start), count};
  return true;
}
