/* Functions that build new text: by repeating, padding, reversing, or writing a number in hexadecimal. */
#include "core/expr/function.h"
#include "core/expr/text.h"

/* Fills `size` bytes with copies of `unit`, the last of which may be partial. Writes loosely. */
TW_INLINE char *fill(char *to, tw_text unit, size_t size) {
  if (unit.size == 1) {
    memset(to, unit.bytes[0], 32);
    if (TW_UNLIKELY(size > 32)) memset(to, unit.bytes[0], size);
  } else {
    for (size_t at = 0; at < size; at += unit.size) tw_copy_loosely(to + at, unit.bytes, TW_MIN(unit.size, size - at));
  }
  return to + size;
}

static bool replicate(const tw_kernel_call *call) {
  tw_operand texts = call->arguments[0], counts = call->arguments[1];
  tw_rows rows = call->rows;
  tw_text *results = call->result->texts;
  tw_text_maker maker = {.arena = call->work->arena};
  TW_EACH_ROW (row, rows) {
    tw_text text = tw_text_at(texts, row);
    int64_t count = tw_integer_at(counts, row);
    size_t size;
    if (TW_UNLIKELY(count < 0 || __builtin_mul_overflow(text.size, count, &size) || size > TW_LONGEST_TEXT)) {
      if (!tw_kernel_fail(call, row, 1, count < 0 ? "a count of copies cannot be negative" : TW_TEXT_TOO_LONG))
        return false;
      continue;
    }
    if (!tw_maker_reserve(&maker, size)) return false;
    maker.end = fill(maker.end, text, size);
    results[row] = tw_maker_finish(&maker);
  }
  return true;
}

/* The bytes in `count` characters of repeated padding, or just enough to be too many. */
TW_INLINE size_t size_of_padding(tw_text padding, size_t count) {
  count = TW_MIN(count, TW_LONGEST_TEXT + 1);
  if (TW_LIKELY(padding.size == 1)) return count;
  size_t each = tw_character_count(padding);
  return count / each * padding.size + tw_size_of_characters(padding, count % each);
}

TW_INLINE bool pad(const tw_kernel_call *call, bool on_left) {
  static const char space[1 + TW_SLACK] = " ";
  tw_text one_space = {space, 1};
  tw_operand texts = call->arguments[0], lengths = call->arguments[1];
  tw_operand paddings = call->node->count > 2 ? call->arguments[2] : (tw_operand){{.texts = &one_space}, 0};
  tw_rows rows = call->rows;
  tw_text *results = call->result->texts;
  tw_text_maker maker = {.arena = call->work->arena};
  TW_EACH_ROW (row, rows) {
    tw_text text = tw_text_at(texts, row), padding = tw_text_at(paddings, row);
    int64_t length = tw_integer_at(lengths, row), has = (int64_t)tw_character_count(text);
    if (TW_UNLIKELY(length < 0 || !padding.size)) {
      const char *reason = length < 0 ? "a length cannot be negative" : "the padding cannot be empty";
      if (!tw_kernel_fail(call, row, length < 0 ? 1 : 2, reason)) return false;
      continue;
    }
    results[row] = text;
    if (has >= length) continue;
    size_t size = size_of_padding(padding, (size_t)(length - has));
    if (TW_UNLIKELY(text.size + size > TW_LONGEST_TEXT)) {
      if (!tw_kernel_fail(call, row, 1, TW_TEXT_TOO_LONG)) return false;
      continue;
    }
    if (!tw_maker_reserve(&maker, text.size + size)) return false;
    if (on_left) maker.end = fill(maker.end, padding, size);
    tw_maker_put(&maker, text);
    if (!on_left) maker.end = fill(maker.end, padding, size);
    results[row] = tw_maker_finish(&maker);
  }
  return true;
}

static bool lpad(const tw_kernel_call *call) { return pad(call, true); }
static bool rpad(const tw_kernel_call *call) { return pad(call, false); }

static bool prepare_pad(tw_compiler *compiler, tw_node *call) {
  (void)compiler;
  const tw_node *length = call->arguments[1];
  call->can_fail = !tw_is_surely_at_least(length, 0) || length->value.integer > TW_LONGEST_TEXT / U8_MAX_LENGTH ||
                   (call->count > 2 && !tw_is_surely_not_empty(call->arguments[2]));
  return true;
}

TW_INLINE void reverse_ascii(char *to, tw_text text) {
  size_t left = text.size;
  for (; left > 8; left -= 8, to += 8) tw_store64(to, __builtin_bswap64(tw_load64(text.bytes + left - 8)));
  tw_store64(to, __builtin_bswap64(tw_load64(text.bytes)) >> (-8 * left & 63));
}

static void reverse_unicode(char *to, tw_text text) {
  for (size_t end = text.size, start = end; end; to += end - start, end = start) {
    U8_BACK_1_UNSAFE(text.bytes, start);
    memcpy(to, text.bytes + start, U8_MAX_LENGTH);
  }
}

static bool reverse(const tw_kernel_call *call) {
  tw_operand texts = call->arguments[0];
  tw_rows rows = call->rows;
  tw_text *results = call->result->texts;
  char *to = tw_text_room(call, tw_total_size(texts, rows));
  if (!to) return false;
  TW_EACH_ROW (row, rows) {
    tw_text text = tw_text_at(texts, row);
    if (TW_LIKELY(tw_text_is_ascii(text)))
      reverse_ascii(to, text);
    else
      reverse_unicode(to, text);
    results[row] = (tw_text){to, text.size};
    to += text.size;
  }
  return true;
}

static bool hex(const tw_kernel_call *call) {
  enum { MOST_DIGITS = 16 };
  const tw_node *argument = call->node->arguments[0];
  tw_range range = tw_dt_range(argument->type);
  uint64_t width_mask = (uint64_t)(range.most - range.least);
  bool is_wide = tw_node_is_wide(argument);
  tw_operand integers = call->arguments[0];
  tw_rows rows = call->rows;
  tw_text *results = call->result->texts;
  char *to = tw_text_room(call, (size_t)rows.count * MOST_DIGITS);
  if (!to) return false;
  TW_EACH_ROW (row, rows) {
    uint64_t bits = (uint64_t)tw_units_at(integers, is_wide, row) & width_mask;
    tw_store64(to, tw_hex_digits((uint32_t)(bits >> 32), 'A'));
    tw_store64(to + 8, tw_hex_digits((uint32_t)bits, 'A'));
    results[row] = tw_text_after((tw_text){to, MOST_DIGITS}, (size_t)__builtin_clzll(bits | 1) / 4);
    to += MOST_DIGITS;
  }
  return true;
}

const tw_function tw_text_build_functions[] = {
    {
        .name = "REPLICATE",
        .parameters = {{"text", TW_TEXTS, DT_NONE}, {"count", TW_INTEGERS, DT_I8}},
        .result = DT_WSTR,
        .kernel = replicate,
        .can_fail = true,
        .summary = "The text, count times over. A result past 64 MB is an error.",
        .example = "REPLICATE(\"na\", 4)",
        .example_gives = "nananana",
    },
    {
        .name = "LPAD",
        .parameters = {{"text", TW_TEXTS, DT_NONE}, {"length", TW_INTEGERS, DT_I8}, {"padding", TW_TEXTS, DT_NONE}},
        .result = DT_WSTR,
        .kernel = lpad,
        .optional = 1,
        .prepare = prepare_pad,
        .summary = "The text brought up to a length with padding, or spaces, before it. Longer text stays whole. "
                   "Growing past 64 MB is an error.",
        .example = "LPAD(\"27\", 5, \"0\")",
        .example_gives = "00027",
    },
    {
        .name = "RPAD",
        .parameters = {{"text", TW_TEXTS, DT_NONE}, {"length", TW_INTEGERS, DT_I8}, {"padding", TW_TEXTS, DT_NONE}},
        .result = DT_WSTR,
        .kernel = rpad,
        .optional = 1,
        .prepare = prepare_pad,
        .summary = "Like LPAD, with the padding after the text.",
        .example = "RPAD(\"ab\", 5, \".\")",
        .example_gives = "ab...",
    },
    {
        .name = "REVERSE",
        .parameters = {{"text", TW_TEXTS, DT_NONE}},
        .result = DT_WSTR,
        .kernel = reverse,
        .summary = "The characters from last to first.",
        .example = "REVERSE(\"lantern\")",
        .example_gives = "nretnal",
    },
    {
        .name = "HEX",
        .parameters = {{"integer", TW_INTEGERS, DT_NONE}},
        .result = DT_WSTR,
        .kernel = hex,
        .summary = "The integer in hexadecimal. A negative one is in two's complement, at the width of its type.",
        .example = "HEX(255)",
        .example_gives = "FF",
    },
    {0},
};
