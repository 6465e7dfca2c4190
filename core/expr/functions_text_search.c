/* Functions that look for one text in another. Case matters, and matches do not overlap. Valid UTF-8 can match only at
 * the start of a character, so the search is by bytes. */
#include "core/expr/function.h"
#include "core/expr/text.h"

enum { BLOCK = 16, LONG_TEXT = 128 };

static const char no_delimiter[] = "the delimiter cannot be empty";

/* A bit for each of the BLOCK bytes at `bytes` that equals `wanted`. */
TW_INLINE uint32_t places_of(const char *bytes, char wanted) {
  tw_sixteen_bytes block;
  memcpy(&block, bytes, sizeof block);
  block = block == (int8_t)wanted;
  uint64_t halves[2];
  memcpy(halves, &block, sizeof block);
  const uint64_t bits = UINT64_C(0x8040201008040201);
  return (uint32_t)((halves[0] & bits) * TW_EACH_BYTE(1) >> 56 | (halves[1] & bits) * TW_EACH_BYTE(1) >> 56 << 8);
}

/* Where `wanted`, which is not empty, first occurs; the size of the text if it does not. */
TW_INLINE size_t find(tw_text text, tw_text wanted) {
  if (TW_UNLIKELY(text.size > LONG_TEXT)) {
    const char *found = memmem(text.bytes, text.size, wanted.bytes, wanted.size);
    return found ? (size_t)(found - text.bytes) : text.size;
  }
  size_t last = wanted.size - 1;
  for (size_t block = 0; block + last < text.size; block += BLOCK) {
    uint32_t places = places_of(text.bytes + block, wanted.bytes[0]);
    if (last) places &= places_of(text.bytes + block + last, wanted.bytes[last]);
    for (; places; places &= places - 1) {
      size_t at = block + (size_t)__builtin_ctz(places);
      if (at + last >= text.size) return text.size;
      if (last < 2 || memcmp(text.bytes + at, wanted.bytes, last) == 0) return at;
    }
  }
  return text.size;
}

/* The same for occurrence `number`, from 1. */
TW_INLINE size_t find_nth(tw_text text, tw_text wanted, int64_t number) {
  for (size_t at = 0;; at += wanted.size) {
    at += find(tw_text_after(text, at), wanted);
    if (at == text.size || --number == 0) return at;
  }
}

static size_t count_occurrences(tw_text text, tw_text wanted) {
  size_t count = 0;
  for (size_t at; (at = find(text, wanted)) < text.size; count++) text = tw_text_after(text, at + wanted.size);
  return count;
}

static bool findstring(const tw_kernel_call *call) {
  tw_operand texts = call->arguments[0], sought = call->arguments[1], numbers = call->arguments[2];
  tw_rows rows = call->rows;
  int64_t *results = call->result->integers;
  TW_EACH_ROW (row, rows) {
    tw_text text = tw_text_at(texts, row), wanted = tw_text_at(sought, row);
    int64_t number = tw_integer_at(numbers, row);
    if (TW_UNLIKELY(number < 1)) {
      if (!tw_kernel_fail(call, row, 2, "occurrences are counted from 1")) return false;
      continue;
    }
    size_t at = wanted.size ? find_nth(text, wanted, number) : text.size;
    results[row] = at < text.size ? (int64_t)tw_character_count((tw_text){text.bytes, at}) + 1 : 0;
  }
  return true;
}

static bool replace(const tw_kernel_call *call) {
  tw_operand texts = call->arguments[0], sought = call->arguments[1], replacements = call->arguments[2];
  tw_rows rows = call->rows;
  tw_text *results = call->result->texts;
  tw_text_maker maker = {.arena = call->work->arena};
  TW_EACH_ROW (row, rows) {
    tw_text text = tw_text_at(texts, row), wanted = tw_text_at(sought, row), new = tw_text_at(replacements, row);
    size_t at = wanted.size ? find(text, wanted) : text.size;
    results[row] = text;
    if (at == text.size) continue;
    size_t growth = new.size - TW_MIN(new.size, wanted.size), most = text.size *(growth + 1);
    if (growth && most > 4096) { /* worth counting, since the bound is loose */
      most = text.size + growth * count_occurrences(text, wanted);
      if (most > TW_LONGEST_TEXT) {
        if (!tw_kernel_fail(call, row, 0, TW_TEXT_TOO_LONG)) return false;
        continue;
      }
    }
    if (!tw_maker_reserve(&maker, most)) return false;
    do {
      tw_maker_put(&maker, (tw_text){text.bytes, at});
      tw_maker_put(&maker, new);
      text = tw_text_after(text, at + wanted.size);
    } while ((at = find(text, wanted)) < text.size);
    tw_maker_put(&maker, text);
    results[row] = tw_maker_finish(&maker);
  }
  return true;
}

TW_INLINE tw_text field_of(tw_text text, tw_text delimiter, int64_t number) {
  if (number < 0) number += (int64_t)count_occurrences(text, delimiter) + 2;
  if (number < 1) return (tw_text){text.bytes, 0};
  if (number > 1) {
    size_t start = find_nth(text, delimiter, number - 1) + delimiter.size;
    text = tw_text_after(text, TW_MIN(start, text.size));
  }
  return (tw_text){text.bytes, find(text, delimiter)};
}

/* Tokens */

/* A bit for each byte of the block at `block` that is part of a delimiter or past the end. */
TW_INLINE uint32_t gaps_in(tw_text text, size_t block, tw_text delimiters) {
  uint32_t gaps = UINT32_MAX << TW_MIN(text.size - block, BLOCK);
  for (size_t i = 0, size; i < delimiters.size; i += size) {
    const char *delimiter = delimiters.bytes + i;
    size = 1;
    if (TW_LIKELY(U8_IS_SINGLE(*delimiter))) {
      gaps |= places_of(text.bytes + block, *delimiter);
      continue;
    }
    size += U8_COUNT_TRAIL_BYTES_UNSAFE(*delimiter);
    size_t overlap = TW_MIN(block, size - 1); /* it may start in the block before */
    for (size_t from = 0; from <= overlap; from += TW_MAX(overlap, 1)) {
      uint32_t starts = UINT32_MAX;
      for (size_t byte = 0; byte < size; byte++) starts &= places_of(text.bytes + block - from + byte, delimiter[byte]);
      gaps |= starts * ((1U << size) - 1) >> from;
    }
  }
  return gaps;
}

/* Walks the places at which tokens start and end, and stops at the end of token `number`. Returns the tokens seen. */
TW_INLINE int64_t walk_tokens(tw_text text, tw_text delimiters, int64_t number, tw_text *token) {
  int64_t edges_seen = 0;
  size_t start = 0;
  uint32_t gap_before = 1;
  for (size_t block = 0; block <= text.size; block += BLOCK) {
    uint32_t gaps = gaps_in(text, block, delimiters);
    for (uint32_t edges = (gaps ^ (gaps << 1 | gap_before)) & 0xFFFF; edges; edges &= edges - 1) {
      size_t at = block + (size_t)__builtin_ctz(edges);
      if (++edges_seen >> 1 == number) {
        *token = (tw_text){text.bytes + start, at - start};
        return number;
      }
      start = at;
    }
    gap_before = gaps >> (BLOCK - 1) & 1;
  }
  return edges_seen >> 1;
}

TW_INLINE tw_text token_of(tw_text text, tw_text delimiters, int64_t number) {
  tw_text token = {text.bytes, 0};
  walk_tokens(text, delimiters, number, &token);
  return token;
}

TW_INLINE bool split(const tw_kernel_call *call, bool is_token) {
  tw_operand texts = call->arguments[0], delimiters = call->arguments[1], numbers = call->arguments[2];
  tw_rows rows = call->rows;
  tw_text *results = call->result->texts;
  const char *bad_number = is_token ? "tokens are counted from 1" : "fields are counted from 1, or from -1 at the end";
  TW_EACH_ROW (row, rows) {
    tw_text text = tw_text_at(texts, row), delimiter = tw_text_at(delimiters, row);
    int64_t number = tw_integer_at(numbers, row);
    if (TW_UNLIKELY(!delimiter.size)) {
      if (!tw_kernel_fail(call, row, 1, no_delimiter)) return false;
    } else if (TW_UNLIKELY(is_token ? number < 1 : number == 0)) {
      if (!tw_kernel_fail(call, row, 2, bad_number)) return false;
    } else {
      results[row] = is_token ? token_of(text, delimiter, number) : field_of(text, delimiter, number);
    }
  }
  return true;
}

static bool token(const tw_kernel_call *call) { return split(call, true); }
static bool split_part(const tw_kernel_call *call) { return split(call, false); }

static bool tokencount(const tw_kernel_call *call) {
  tw_operand texts = call->arguments[0], sets = call->arguments[1];
  tw_rows rows = call->rows;
  int64_t *results = call->result->integers;
  TW_EACH_ROW (row, rows) {
    tw_text text = tw_text_at(texts, row), delimiters = tw_text_at(sets, row), unused;
    results[row] = text.size ? walk_tokens(text, delimiters, INT64_MAX, &unused) : 1;
    if (TW_UNLIKELY(!delimiters.size) && !tw_kernel_fail(call, row, 1, no_delimiter)) return false;
  }
  return true;
}

static bool prepare_findstring(tw_compiler *compiler, tw_node *call) {
  (void)compiler;
  call->can_fail = !tw_is_surely_at_least(call->arguments[2], 1);
  return true;
}

static bool prepare_replace(tw_compiler *compiler, tw_node *call) {
  (void)compiler;
  const tw_node *wanted = call->arguments[1], *new = call->arguments[2];
  call->can_fail = !wanted->is_constant || !new->is_constant || new->value.text.size > wanted->value.text.size;
  return true;
}

static bool prepare_split(tw_compiler *compiler, tw_node *call) {
  (void)compiler;
  call->can_fail =
      !tw_is_surely_not_empty(call->arguments[1]) || (call->count > 2 && !tw_is_surely_at_least(call->arguments[2], 1));
  return true;
}

const tw_function tw_text_search_functions[] = {
    {
        .name = "FINDSTRING",
        .parameters = {{"text", TW_TEXTS, DT_NONE}, {"search", TW_TEXTS, DT_NONE}, {"occurrence", TW_INTEGERS, DT_I8}},
        .result = DT_I4,
        .kernel = findstring,
        .prepare = prepare_findstring,
        .summary = "The position of the given occurrence, from 1, or 0 if there is none. Case matters, and occurrences "
                   "do not overlap.",
        .example = "FINDSTRING(\"one,two,three\", \",\", 2)",
        .example_gives = "8",
    },
    {
        .name = "REPLACE",
        .parameters = {{"text", TW_TEXTS, DT_NONE}, {"search", TW_TEXTS, DT_NONE}, {"replacement", TW_TEXTS, DT_NONE}},
        .result = DT_WSTR,
        .kernel = replace,
        .prepare = prepare_replace,
        .summary = "The text with every occurrence replaced. Case matters. Growing past 64 MB is an error.",
        .example = "REPLACE(\"555-0100\", \"-\", \"\")",
        .example_gives = "5550100",
    },
    {
        .name = "TOKEN",
        .parameters = {{"text", TW_TEXTS, DT_NONE}, {"delimiters", TW_TEXTS, DT_NONE}, {"number", TW_INTEGERS, DT_I8}},
        .result = DT_WSTR,
        .kernel = token,
        .prepare = prepare_split,
        .summary = "One of the pieces between any of the delimiter characters, or empty text past the last. Empty "
                   "pieces are skipped; SPLIT_PART keeps them.",
        .example = "TOKEN(\"red;;green,blue\", \";,\", 2)",
        .example_gives = "green",
    },
    {
        .name = "TOKENCOUNT",
        .parameters = {{"text", TW_TEXTS, DT_NONE}, {"delimiters", TW_TEXTS, DT_NONE}},
        .result = DT_I4,
        .kernel = tokencount,
        .prepare = prepare_split,
        .summary = "The number of pieces that TOKEN sees. Empty text has one.",
        .example = "TOKENCOUNT(\"red;;green,blue\", \";,\")",
        .example_gives = "3",
    },
    {
        .name = "SPLIT_PART",
        .parameters = {{"text", TW_TEXTS, DT_NONE}, {"delimiter", TW_TEXTS, DT_NONE}, {"number", TW_INTEGERS, DT_I8}},
        .result = DT_WSTR,
        .kernel = split_part,
        .prepare = prepare_split,
        .summary = "One of the fields between occurrences of the whole delimiter, or empty text past the last. Empty "
                   "fields count, and -1 is the last.",
        .example = "SPLIT_PART(\"red;;blue\", \";\", 3)",
        .example_gives = "blue",
    },
    {0},
};
