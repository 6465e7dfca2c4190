/* What text kernels share: looking at UTF-8 by whole words, which the slack after every text allows. */
#ifndef TW_EXPR_TEXT_H
#define TW_EXPR_TEXT_H

#include <unicode/utf8.h>

#include "core/expr/node.h"

/* The most that a function may make one text grow to. */
enum { TW_LONGEST_TEXT = 64 << 20 };
#define TW_TEXT_TOO_LONG "the result would be longer than 64 MB"

typedef int8_t tw_sixteen_bytes __attribute__((vector_size(16)));

#define TW_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* The eight bytes at `bytes`, with zeros in place of those past `size`. */
TW_INLINE uint64_t tw_word_within(const char *bytes, size_t size) {
  static const uint8_t masks[16] = {255, 255, 255, 255, 255, 255, 255, 255};
  return tw_load64(bytes) & tw_load64(masks + 8 - TW_MIN(size, 8));
}

TW_INLINE bool tw_text_is_ascii(tw_text text) {
  size_t head = TW_MIN(text.size, 8);
  uint64_t bits = tw_word_within(text.bytes, head) | tw_word_within(text.bytes + 8, text.size - head);
  for (size_t at = 16; at < text.size; at += 8) bits |= tw_word_within(text.bytes + at, text.size - at);
  return !(bits & TW_EACH_BYTE(0x80));
}

TW_INLINE size_t tw_character_count(tw_text text) {
  size_t count = text.size, at = 0;
  if (TW_LIKELY(tw_text_is_ascii(text))) return count;
  do {
    uint64_t word = tw_word_within(text.bytes + at, text.size - at);
    uint64_t trails = (word >> 7) & ~(word >> 6) & TW_EACH_BYTE(1);
    count -= trails * TW_EACH_BYTE(1) >> 56;
  } while ((at += 8) < text.size);
  return count;
}

TW_INLINE tw_text tw_text_after(tw_text text, size_t size) { return (tw_text){text.bytes + size, text.size - size}; }

/* The size in bytes of the first `count` characters, or of all if there are fewer. */
TW_INLINE size_t tw_size_of_characters(tw_text text, size_t count) {
  size_t size = TW_MIN(text.size, count);
  if (TW_LIKELY(tw_text_is_ascii((tw_text){text.bytes, size}))) return size;
  for (size = 0; size < text.size; size++)
    if (!U8_IS_TRAIL(text.bytes[size]) && count-- == 0) break;
  return size;
}

static inline size_t tw_total_size(tw_operand texts, tw_rows rows) {
  if (!texts.mask) return rows.count * tw_text_at(texts, 0).size;
  size_t total = 0;
  TW_EACH_ROW (row, rows) total += texts.vector.texts[row].size;
  return total;
}

/* Room for a kernel's new texts, with enough to spare for tw_copy_loosely. */
static inline char *tw_text_room(const tw_kernel_call *call, size_t size) {
  return tw_arena_take(call->work->arena, size + 32);
}

/* Makes texts whose sizes are not known ahead, one after another: reserve, write at `end`, and finish. */
typedef struct {
  tw_arena *arena;
  char *start, *end; /* of the text in hand */
  char *limit;
} tw_text_maker;

/* Makes room for `more` bytes, written loosely. The text in hand may move. */
TW_INLINE bool tw_maker_reserve(tw_text_maker *maker, size_t more) {
  if (TW_LIKELY(more < (size_t)(maker->limit - maker->end))) return true;
  size_t used = (size_t)(maker->end - maker->start), room = 2 * used + more + 8192;
  char *start = tw_arena_take(maker->arena, room + 32);
  if (!start) return false;
  if (used) memcpy(start, maker->start, used);
  *maker = (tw_text_maker){maker->arena, start, start + used, start + room};
  return true;
}

TW_INLINE void tw_maker_put(tw_text_maker *maker, tw_text text) {
  maker->end = tw_copy_loosely(maker->end, text.bytes, text.size);
}

TW_INLINE tw_text tw_maker_finish(tw_text_maker *maker) {
  tw_text text = {maker->start, (size_t)(maker->end - maker->start)};
  maker->start = maker->end;
  return text;
}

/* Eight hexadecimal digits, in the order of memory. `ten` is 'A' or 'a'. */
TW_INLINE uint64_t tw_hex_digits(uint32_t value, char ten) {
  uint64_t nibbles = value;
  nibbles = (nibbles | nibbles << 16) & UINT64_C(0x0000FFFF0000FFFF);
  nibbles = (nibbles | nibbles << 8) & UINT64_C(0x00FF00FF00FF00FF);
  nibbles = (nibbles | nibbles << 4) & TW_EACH_BYTE(0x0F);
  uint64_t letters = (nibbles + TW_EACH_BYTE(6)) >> 4 & TW_EACH_BYTE(1);
  return __builtin_bswap64(nibbles + TW_EACH_BYTE('0') + letters * (uint64_t)(ten - '9' - 1));
}

/* For telling that a call cannot fail. */

static inline bool tw_is_surely_at_least(const tw_node *integer, int64_t least) {
  return integer->is_constant && integer->value.integer >= least;
}

static inline bool tw_is_surely_not_empty(const tw_node *text) { return text->is_constant && text->value.text.size; }

#endif
