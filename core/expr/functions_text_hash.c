/* HASH. Users store its results, so the bytes hashed must never change.
 *
 * The result is XXH3's 128 bits, with no seed, as 32 small hexadecimal digits, high bits first. It is taken over the
 * arguments in order, each as a letter and then its value. Integers are little-endian.
 *
 *   NULL of any type   0
 *   text               S, the size in 8 bytes, the UTF-8
 *   bytes              X, the size in 8 bytes, the bytes
 *   bool               B, 0 or 1 in 8 bytes
 *   number             N, m in 16 bytes, e in 2. The value is m * 10^e, where m does not end in 0; zero is 0 * 10^0.
 *                      A float counts as the fewest digits that read back as it.
 *   date, timestamp    D, ticks of 100 ns since 1970-01-01 in 8 bytes; in UTC if the value has an offset
 *   time               T, ticks since midnight in 8 bytes
 *   guid               G, its 16 bytes in written order */
#include <stdlib.h>

#include "core/base/hash.h"
#include "core/expr/cast.h"
#include "core/expr/function.h"
#include "core/expr/text.h"
#include "core/value/calendar.h"
#include "core/value/double.h"

enum { DIGITS = 32, LONGEST_HEAD = 19 };

TW_INLINE char *put_word(char *to, char letter, int64_t word) {
  *to = letter;
  tw_store64(to + 1, (uint64_t)word);
  return to + 9;
}

TW_INLINE char *put_number(char *to, tw_int128 units, int exponent) {
  if (TW_LIKELY(units == (int64_t)units)) { /* division is far cheaper in 64 bits */
    int64_t narrow = (int64_t)units;
    for (; narrow && narrow % 10 == 0; exponent++) narrow /= 10;
    units = narrow;
  } else {
    for (; units % 10 == 0; exponent++) units /= 10;
  }
  int16_t power = (int16_t)(units ? exponent : 0);
  *to = 'N';
  memcpy(to + 1, &units, sizeof units);
  memcpy(to + 1 + sizeof units, &power, sizeof power);
  return to + LONGEST_HEAD;
}

static char *put_double(char *to, double value) {
  char digits[TW_DOUBLE_ROOM + 1];
  *tw_double_to_digits(digits, value) = '\0';
  const char *at = digits + (value < 0);
  int64_t units = 0;
  int exponent = 0;
  for (bool in_fraction = false; *at && *at != 'e'; at++) {
    if (*at != '.') units = units * 10 + (*at - '0');
    exponent -= in_fraction;
    in_fraction |= *at == '.';
  }
  if (*at) exponent += (int)strtol(at + 1, NULL, 10);
  return put_number(to, value < 0 ? -units : units, exponent);
}

/* All of a value but the bytes of a text. */
TW_INLINE char *put_head(char *to, tw_type type, tw_operand from, uint32_t row) {
  switch (type.kind) {
    case TW_STRING: return put_word(to, 'S', (int64_t)tw_text_at(from, row).size);
    case TW_BYTES: return put_word(to, 'X', (int64_t)tw_text_at(from, row).size);
    case TW_BOOL: return put_word(to, 'B', tw_integer_at(from, row));
    case TW_DOUBLE: return put_double(to, tw_double_at(from, row));
    case TW_DATE: return put_word(to, 'D', tw_integer_at(from, row) * TW_TICKS_PER_DAY);
    case TW_TIMESTAMP: return put_word(to, 'D', tw_integer_at(from, row));
    case TW_TIMESTAMPTZ: return put_word(to, 'D', from.vector.zoned[row & from.mask].utc);
    case TW_TIME: return put_word(to, 'T', tw_integer_at(from, row));
    case TW_GUID: *to = 'G'; return mempcpy(to + 1, &from.vector.guids[row & from.mask], sizeof(tw_guid));
    default: return put_number(to, tw_units_at(from, tw_is_wide_decimal(type), row), -(int)tw_scale_of(type));
  }
}

TW_INLINE bool put_value(tw_text_maker *maker, tw_type type, tw_operand from, uint32_t row) {
  bool is_null = tw_null_at(from, row);
  tw_text text = tw_is_text(type) && !is_null ? tw_text_at(from, row) : (tw_text){0};
  if (!tw_maker_reserve(maker, LONGEST_HEAD + text.size)) return false;
  if (is_null)
    *maker->end++ = '0';
  else
    maker->end = put_head(maker->end, type, from, row);
  if (text.size) tw_maker_put(maker, text);
  return true;
}

static bool hash(const tw_kernel_call *call) {
  const tw_type *types = call->node->prepared;
  tw_rows rows = call->rows;
  char *to = tw_text_room(call, (size_t)rows.count * DIGITS);
  if (!to || !tw_vector_new(call->work, tw_dt_held_as(call->node->type), call->result)) return false;
  tw_text_maker maker = {.arena = call->work->arena};
  /* All rows are laid out before any is hashed: reading bytes that were just written in pieces stalls the core. */
  tw_arena_mark mark = tw_arena_here(maker.arena);
  tw_text *results = call->result->texts;
  TW_EACH_ROW (row, rows) {
    for (uint32_t i = 0; i < call->node->count; i++)
      if (!put_value(&maker, types[i], call->arguments[i], row)) return false;
    results[row] = tw_maker_finish(&maker);
  }
  TW_EACH_ROW (row, rows) {
    XXH128_hash_t bits = XXH3_128bits(results[row].bytes, results[row].size);
    tw_store64(to, tw_hex_digits((uint32_t)(bits.high64 >> 32), 'a'));
    tw_store64(to + 8, tw_hex_digits((uint32_t)bits.high64, 'a'));
    tw_store64(to + 16, tw_hex_digits((uint32_t)(bits.low64 >> 32), 'a'));
    tw_store64(to + 24, tw_hex_digits((uint32_t)bits.low64, 'a'));
    results[row] = (tw_text){to, DIGITS};
    to += DIGITS;
  }
  tw_arena_rewind(maker.arena, mark);
  return true;
}

static bool prepare_hash(tw_compiler *compiler, tw_node *call) {
  tw_type *types = tw_compiler_take(compiler, call->count * sizeof *types);
  if (!types) return false;
  for (uint32_t i = 0; i < call->count; i++) {
    call->arguments[i] = tw_as_written(compiler, call->arguments[i]);
    if (!call->arguments[i]) return false;
    types[i] = tw_dt_held_as(call->arguments[i]->type);
  }
  call->prepared = types;
  return true;
}

const tw_function tw_text_hash_functions[] = {
    {
        .name = "HASH",
        .parameters = {{"value", TW_ANYTHING, DT_NONE}},
        .result = DT_WSTR,
        .kernel = hash,
        .repeats = true,
        .calling = TW_EAGER,
        .prepare = prepare_hash,
        .summary = "A fingerprint of the values as 32 hexadecimal digits, the same in every release and never NULL. "
                   "NULL differs from empty text, and equal numbers of any type agree. It detects changes; it does not "
                   "hide secrets.",
        .example = "HASH(\"Ann\", 42)",
        .example_gives = "7f53bb61d295a8051a6820ece6502955",
    },
    {0},
};
