/* Functions that measure text or take a part of it. They count characters, not bytes, and a part is a view. */
#include "core/expr/function.h"
#include "core/expr/text.h"

enum { UTF8_CODE_PAGE = 65001 };

static const char negative_count[] = "a count of characters cannot be negative";

static size_t byte_count(tw_text text) { return text.size; }

static size_t utf16_byte_count(tw_text text) {
  size_t units = tw_character_count(text);
  for (size_t at = 0; at < text.size; at++) units += (uint8_t)text.bytes[at] >= 0xF0;
  return 2 * units;
}

TW_INLINE bool measure(const tw_kernel_call *call, size_t (*length_of)(tw_text)) {
  tw_operand texts = call->arguments[0];
  tw_rows rows = call->rows;
  int64_t *results = call->result->integers;
  TW_EACH_ROW (row, rows) results[row] = (int64_t)length_of(tw_text_at(texts, row));
  return true;
}

/* SSIS measures large objects in bytes. */
static bool len(const tw_kernel_call *call) {
  tw_dt type = call->node->arguments[0]->type;
  if (type.id == DT_NTEXT) return measure(call, utf16_byte_count);
  if (tw_dt_is(type, TW_BINARIES) || (type.id == DT_TEXT && type.code_page == UTF8_CODE_PAGE))
    return measure(call, byte_count);
  return measure(call, tw_character_count);
}

static bool codepoint(const tw_kernel_call *call) {
  tw_operand texts = call->arguments[0];
  tw_rows rows = call->rows;
  tw_vector *result = call->result;
  if (!result->nulls && !tw_vector_own_nulls(call->work, result, NULL)) return false;
  TW_EACH_ROW (row, rows) {
    tw_text text = tw_text_at(texts, row);
    UChar32 character = 0;
    size_t at = 0;
    if (text.size)
      U8_NEXT_UNSAFE(text.bytes, at, character);
    else
      result->nulls[row] = 1;
    result->integers[row] = character;
  }
  return true;
}

TW_INLINE bool trim_sides(const tw_kernel_call *call, bool start, bool end) {
  tw_operand texts = call->arguments[0];
  tw_rows rows = call->rows;
  tw_text *results = call->result->texts;
  TW_EACH_ROW (row, rows) {
    tw_text text = tw_text_at(texts, row);
    if (start)
      while (text.size && text.bytes[0] == ' ') text = tw_text_after(text, 1);
    if (end)
      while (text.size && text.bytes[text.size - 1] == ' ') text.size--;
    results[row] = text;
  }
  return true;
}

static bool trim(const tw_kernel_call *call) { return trim_sides(call, true, true); }
static bool ltrim(const tw_kernel_call *call) { return trim_sides(call, true, false); }
static bool rtrim(const tw_kernel_call *call) { return trim_sides(call, false, true); }

TW_INLINE tw_text first_characters(tw_text text, size_t count) {
  return (tw_text){text.bytes, tw_size_of_characters(text, count)};
}

TW_INLINE tw_text last_characters(tw_text text, size_t count) {
  tw_text tail = tw_text_after(text, text.size - TW_MIN(text.size, count));
  if (TW_LIKELY(tw_text_is_ascii(tail))) return tail;
  size_t at = text.size;
  while (at && count) count -= !U8_IS_TRAIL(text.bytes[--at]);
  return tw_text_after(text, at);
}

TW_INLINE bool take_side(const tw_kernel_call *call, tw_text (*side)(tw_text, size_t)) {
  tw_operand texts = call->arguments[0], counts = call->arguments[1];
  tw_rows rows = call->rows;
  tw_text *results = call->result->texts;
  TW_EACH_ROW (row, rows) {
    int64_t count = tw_integer_at(counts, row);
    results[row] = side(tw_text_at(texts, row), (size_t)count);
    if (TW_UNLIKELY(count < 0) && !tw_kernel_fail(call, row, 1, negative_count)) return false;
  }
  return true;
}

static bool left(const tw_kernel_call *call) { return take_side(call, first_characters); }
static bool right(const tw_kernel_call *call) { return take_side(call, last_characters); }

static bool substring(const tw_kernel_call *call) {
  tw_operand texts = call->arguments[0], starts = call->arguments[1], counts = call->arguments[2];
  tw_rows rows = call->rows;
  tw_text *results = call->result->texts;
  TW_EACH_ROW (row, rows) {
    tw_text text = tw_text_at(texts, row);
    int64_t start = tw_integer_at(starts, row), count = tw_integer_at(counts, row);
    results[row] = first_characters(tw_text_after(text, tw_size_of_characters(text, (size_t)start - 1)), (size_t)count);
    if (TW_UNLIKELY(start < 1) && !tw_kernel_fail(call, row, 1, "positions in text start at 1")) return false;
    if (TW_UNLIKELY(count < 0) && !tw_kernel_fail(call, row, 2, negative_count)) return false;
  }
  return true;
}

static bool prepare_count(tw_compiler *compiler, tw_node *call) {
  (void)compiler;
  call->can_fail = !tw_is_surely_at_least(call->arguments[1], 0);
  return true;
}

static bool prepare_substring(tw_compiler *compiler, tw_node *call) {
  (void)compiler;
  call->can_fail = !tw_is_surely_at_least(call->arguments[1], 1) || !tw_is_surely_at_least(call->arguments[2], 0);
  return true;
}

const tw_function tw_text_functions[] = {
    {
        .name = "LEN",
        .parameters = {{"text", TW_TEXTS | TW_BINARIES, DT_NONE}},
        .result = DT_I4,
        .kernel = len,
        .summary = "The number of characters, trailing spaces included. Binary values and large objects are measured "
                   "in bytes.",
        .example = "LEN(\"lantern\")",
        .example_gives = "7",
    },
    {
        .name = "CODEPOINT",
        .parameters = {{"text", TW_TEXTS, DT_NONE}},
        .result = DT_I4,
        .kernel = codepoint,
        .summary = "The Unicode number of the first character, or NULL for empty text.",
        .example = "CODEPOINT(\"Apple\")",
        .example_gives = "65",
    },
    {
        .name = "TRIM",
        .parameters = {{"text", TW_TEXTS, DT_NONE}},
        .result = DT_WSTR,
        .kernel = trim,
        .summary = "The text without spaces at either end. Tabs, line breaks and no-break spaces stay.",
        .example = "TRIM(\"  a b  \")",
        .example_gives = "a b",
    },
    {
        .name = "LTRIM",
        .parameters = {{"text", TW_TEXTS, DT_NONE}},
        .result = DT_WSTR,
        .kernel = ltrim,
        .summary = "The text without spaces at its start.",
        .example = "LTRIM(\"  a b\")",
        .example_gives = "a b",
    },
    {
        .name = "RTRIM",
        .parameters = {{"text", TW_TEXTS, DT_NONE}},
        .result = DT_WSTR,
        .kernel = rtrim,
        .summary = "The text without spaces at its end.",
        .example = "RTRIM(\"a b  \")",
        .example_gives = "a b",
    },
    {
        .name = "LEFT",
        .parameters = {{"text", TW_TEXTS, DT_NONE}, {"count", TW_INTEGERS, DT_I8}},
        .result = DT_WSTR,
        .kernel = left,
        .prepare = prepare_count,
        .summary = "The first characters of the text, or all of it if it is shorter.",
        .example = "LEFT(\"lantern\", 3)",
        .example_gives = "lan",
    },
    {
        .name = "RIGHT",
        .parameters = {{"text", TW_TEXTS, DT_NONE}, {"count", TW_INTEGERS, DT_I8}},
        .result = DT_WSTR,
        .kernel = right,
        .prepare = prepare_count,
        .summary = "The last characters of the text, or all of it if it is shorter.",
        .example = "RIGHT(\"lantern\", 4)",
        .example_gives = "tern",
    },
    {
        .name = "SUBSTRING",
        .parameters = {{"text", TW_TEXTS, DT_NONE}, {"start", TW_INTEGERS, DT_I8}, {"count", TW_INTEGERS, DT_I8}},
        .result = DT_WSTR,
        .kernel = substring,
        .prepare = prepare_substring,
        .summary = "Up to count characters from a position. The first position is 1.",
        .example = "SUBSTRING(\"lantern\", 2, 3)",
        .example_gives = "ant",
    },
    {0},
};
