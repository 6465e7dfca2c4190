/* What text kernels share: looking at UTF-8 by whole words, which the slack after every text allows. */
#ifndef TW_EXPR_TEXT_H
#define TW_EXPR_TEXT_H

#include <unicode/utf8.h>

#include "core/expr/node.h"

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

#endif
