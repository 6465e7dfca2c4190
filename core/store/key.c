/* Encodes keys, a column at a time. Each part starts with a byte that no NULL has, and shows where it ends:
 *
 *   NULL      00
 *   integer   80 + n, then the n bytes that it needs, high first; a negative one has 7F - n. Small numbers stay short,
 *             and an int is equal to the decimal of the same value. Dates, times and Booleans are integers too
 *   double    01, then its bits, turned so that they sort
 *   string    each byte + 2, then 01. UTF-8 has no byte above F4, so nothing needs escaping
 *             With a locale, its weights for the string go first, and then 00
 *   bytes     each half byte + 2, then 01; so too a guid
 *
 * A descending part has all its bits turned over. */
#include "core/store/key.h"

#include <math.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "core/value/collator.h"
#include "core/value/convert.h"
#include "core/value/decimal.h"

enum {
  NULL_MARK = 0,
  END_MARK = 1,
  TEXT_SHIFT = 2,
  ZERO_MARK = 0x80,
  UNEQUAL_MARK = 0xFF, /* a number that the other side's type cannot hold */
  WIDEST_FIXED = 2 * sizeof(tw_guid) + 1,
  GAP = 16, /* after each key, for the stores that overshoot */
};

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

TW_INLINE char *put_integer(char *out, int64_t value) {
  uint64_t sign = (uint64_t)(value >> 63), magnitude = (uint64_t)value ^ sign;
  unsigned size = (71u - (unsigned)__builtin_clzll(magnitude | 1)) / 8;
  *out = (char)((ZERO_MARK + size) ^ sign);
  tw_store64(out + 1, __builtin_bswap64((uint64_t)value << (64 - 8 * size)));
  return out + 1 + size;
}

static char *put_wide(char *out, tw_int128 value) {
  if (value == (int64_t)value) return put_integer(out, (int64_t)value);
  tw_uint128 magnitude = (tw_uint128)(value < 0 ? ~value : value);
  unsigned size = 8;
  while (size < 16 && magnitude >> (8 * size)) size++;
  *out++ = (char)((ZERO_MARK + size) ^ (value < 0 ? 0xFF : 0));
  while (size--) *out++ = (char)(value >> (8 * size));
  return out;
}

static char *put_double(char *out, double value) {
  value += 0.0; /* -0 equals 0 */
  uint64_t bits = tw_load64(&value);
  *out = END_MARK;
  tw_store64(out + 1, __builtin_bswap64(bits >> 63 ? ~bits : bits | UINT64_C(1) << 63));
  return out + 9;
}

TW_INLINE char *put_string(char *out, tw_text text) {
  size_t at = 0;
  do {
    tw_store64(out + at, tw_load64(text.bytes + at) + EACH_BYTE(TEXT_SHIFT));
    tw_store64(out + at + 8, tw_load64(text.bytes + at + 8) + EACH_BYTE(TEXT_SHIFT));
  } while ((at += 16) < text.size);
  out[text.size] = END_MARK;
  return out + text.size + 1;
}

static char *put_bytes(char *out, const void *bytes, size_t size) {
  for (const uint8_t *byte = bytes; size--; byte++) {
    *out++ = (char)((*byte >> 4) + TEXT_SHIFT);
    *out++ = (char)((*byte & 15) + TEXT_SHIFT);
  }
  *out = END_MARK;
  return out + 1;
}

/* An exact number as the other side's double or decimal. */
static char *put_rescaled(char *out, const tw_key_part *part, tw_int128 value) {
  if (part->as.kind == TW_DOUBLE) {
    double nearest = tw_decimal_to_double(value, part->type.scale);
    tw_int128 unit = tw_wide_ten(part->type.scale);
    /* Several long ids share one nearest double, and only one of them is equal to it. */
    if (fabs(nearest) < 0x1p53 || (value % unit == 0 && value / unit == (tw_int128)nearest))
      return put_double(out, nearest);
  } else {
    bool fits = true;
    for (unsigned digit = part->type.scale; fits && digit < part->as.scale; digit++)
      fits = !__builtin_mul_overflow(value, 10, &value);
    if (fits) return put_wide(out, value);
  }
  *out = (char)UNEQUAL_MARK;
  return put_wide(out + 1, value);
}

static char *put_unusual(char *out, const tw_key_part *part, const tw_vector *column, uint32_t row) {
  switch (part->type.kind) {
    case TW_BYTES: return put_bytes(out, column->texts[row].bytes, column->texts[row].size);
    case TW_GUID: return put_bytes(out, &column->guids[row], sizeof(tw_guid));
    case TW_DOUBLE: return put_double(out, column->doubles[row]);
    case TW_TIMESTAMPTZ: return put_integer(out, column->zoned[row].utc);
    default:
      return put_rescaled(out, part, tw_is_wide_decimal(part->type) ? tw_wides(column)[row] : column->integers[row]);
  }
}

static char *put_folded(char *out, tw_text text) {
  for (size_t at = 0; at < text.size;) {
    uint64_t word = tw_load64(text.bytes + at);
    size_t size = TW_MIN(text.size - at, 8);
    if (!((word & EACH_BYTE(0x80)) << (64 - 8 * size))) {
      uint64_t capitals = (word + EACH_BYTE(0x80 - 'A')) & ~(word + EACH_BYTE(0x7F - 'Z')) & EACH_BYTE(0x80);
      tw_store64(out, (word | capitals >> 2) + EACH_BYTE(TEXT_SHIFT));
      at += size;
    } else {
      UChar32 character;
      U8_NEXT_UNSAFE(text.bytes, at, character);
      character = u_foldCase(character, U_FOLD_CASE_DEFAULT);
      size = 0;
      U8_APPEND_UNSAFE(out, size, character);
      for (size_t i = 0; i < size; i++) out[i] += TEXT_SHIFT;
    }
    out += size;
  }
  *out = END_MARK;
  return out + 1;
}

static char *put_loose_string(char *out, const tw_key_part *part, tw_text text) {
  if (part->trim) text = tw_text_trimmed(text);
  return part->ignore_case ? put_folded(out, text) : put_string(out, text);
}

static bool is_collated(const tw_key_part *part) { return part->locale && part->type.kind == TW_STRING; }

/* Replaces each string with its whole encoding, whose size cannot be told beforehand. The weights are those of the
 * trimmed and folded text, so that strings which are equal weigh the same. */
static bool collate(const tw_key_part *part, tw_work *work, tw_rows rows, tw_vector *column) {
  tw_text *encoded = TW_TAKE_ARRAY(work->arena, tw_text, work->capacity);
  if (!encoded) return false;
  TW_EACH_ROW (row, rows) {
    if (tw_is_null(column, row)) continue;
    char *loose = tw_arena_take(work->arena, 2 * column->texts[row].size + 1 + GAP);
    if (!loose) return false;
    tw_text text = {loose, (size_t)(put_loose_string(loose, part, column->texts[row]) - loose) - 1};
    for (size_t i = 0; i < text.size; i++) loose[i] -= TEXT_SHIFT;
    tw_text weights = tw_collator_weights(part->locale->collator, work->arena, text);
    char *start = weights.bytes ? tw_arena_take(work->arena, weights.size + text.size + 2 + GAP) : NULL;
    if (!start) return false;
    char *out = mempcpy(start, weights.bytes, weights.size);
    *out = 0;
    encoded[row] = (tw_text){start, (size_t)(put_string(out + 1, text) - start)};
  }
  column->texts = encoded;
  return true;
}

typedef enum { INTEGERS, STRINGS, LOOSE_STRINGS, COLLATED, UNUSUAL } encoding;

TW_INLINE void append(encoding how, const tw_key_part *part, tw_vector column, tw_rows rows, tw_text *keys) {
  bool descending = part->descending;
  TW_EACH_ROW (row, rows) {
    char *start = (char *)keys[row].bytes + keys[row].size, *end = start + 1;
    if (tw_is_null(&column, row))
      *start = NULL_MARK;
    else if (how == INTEGERS)
      end = put_integer(start, column.integers[row]);
    else if (how == STRINGS)
      end = put_string(start, column.texts[row]);
    else if (how == LOOSE_STRINGS)
      end = put_loose_string(start, part, column.texts[row]);
    else if (how == COLLATED)
      end = mempcpy(start, column.texts[row].bytes, column.texts[row].size);
    else
      end = put_unusual(start, part, &column, row);
    keys[row].size += (size_t)(end - start);
    for (; descending && start < end; start += 8) tw_store64(start, ~tw_load64(start));
  }
}

static void append_part(const tw_key_part *part, const tw_vector *column, tw_rows rows, tw_text *keys) {
  if (is_collated(part))
    append(COLLATED, part, *column, rows, keys);
  else if (part->type.kind == TW_STRING && (part->ignore_case || part->trim))
    append(LOOSE_STRINGS, part, *column, rows, keys);
  else if (part->type.kind == TW_STRING)
    append(STRINGS, part, *column, rows, keys);
  else if (tw_width(part->type) == 8 && part->as.kind != TW_DOUBLE && part->as.scale == part->type.scale)
    append(INTEGERS, part, *column, rows, keys);
  else
    append(UNUSUAL, part, *column, rows, keys);
}

tw_text *tw_key_encode(const tw_key *key, tw_work *work, const tw_vector *columns, tw_rows rows) {
  tw_text *keys = TW_TAKE_ARRAY(work->arena, tw_text, work->capacity);
  tw_vector *by_part = TW_TAKE_ARRAY(work->arena, tw_vector, key->count);
  if (!keys || !by_part) return NULL;
  for (uint32_t i = 0; i < key->count; i++) {
    by_part[i] = columns[key->parts[i].column];
    if (is_collated(&key->parts[i]) && !collate(&key->parts[i], work, rows, &by_part[i])) return NULL;
  }
  size_t fixed = GAP, total = 0;
  for (const tw_key_part *part = key->parts; part < key->parts + key->count; part++)
    fixed += tw_is_text(part->type) ? 1 : tw_is_number(part->type) ? 18 : part->type.kind == TW_GUID ? WIDEST_FIXED : 9;
  TW_EACH_ROW (row, rows) keys[row].size = fixed;
  for (const tw_key_part *part = key->parts; part < key->parts + key->count; part++) {
    if (!tw_is_text(part->type)) continue;
    tw_vector column = by_part[part - key->parts];
    bool may_double = part->ignore_case || part->type.kind == TW_BYTES;
    TW_EACH_ROW (row, rows) keys[row].size += tw_is_null(&column, row) ? 0 : column.texts[row].size << may_double;
  }
  TW_EACH_ROW (row, rows) total += keys[row].size;
  const char *room = tw_arena_take(work->arena, total);
  if (!room) return NULL;
  TW_EACH_ROW (row, rows) {
    size_t size = keys[row].size;
    keys[row] = (tw_text){room, 0};
    room += size;
  }
  for (uint32_t i = 0; i < key->count; i++) append_part(&key->parts[i], &by_part[i], rows, keys);
  return keys;
}

bool tw_key_without_nulls(const tw_key *key, tw_work *work, const tw_vector *columns, tw_rows *rows) {
  for (uint32_t i = 0; i < key->count; i++)
    if (!tw_rows_without_nulls(work, &columns[key->parts[i].column], rows)) return false;
  return true;
}

/* Adds part number `index` to the text of a key. */
static tw_text joined(tw_arena *arena, tw_text so_far, uint32_t index, uint32_t count, tw_text part) {
  if (count == 1) return part;
  if (!part.bytes) part = tw_text_of("NULL");
  if (index == 0) return part;
  const char *text = tw_arena_format(arena, "%.*s, %.*s", (int)so_far.size, so_far.bytes, (int)part.size, part.bytes);
  return text ? tw_text_of(text) : so_far;
}

tw_text tw_key_as_text(const tw_key *key, tw_arena *arena, const tw_vector *columns, uint32_t row) {
  tw_text text = {0};
  for (uint32_t i = 0; i < key->count; i++) {
    const tw_key_part *part = &key->parts[i];
    text = joined(arena, text, i, key->count, tw_value_as_text(arena, part->type, &columns[part->column], row));
  }
  return text;
}

static const uint8_t *take_integer(const uint8_t *in, tw_int128 *value) {
  bool negative = *in < ZERO_MARK;
  unsigned size = (*in++ ^ (negative ? 0xFF : 0)) - ZERO_MARK;
  tw_uint128 bits = negative ? ~(tw_uint128)0 : 0;
  while (size--) bits = bits << 8 | *in++;
  *value = (tw_int128)bits;
  return in;
}

/* Reads one part back into `slot`, and sets `type` to what that holds. `room` is for its text. */
static const uint8_t *take_part(const uint8_t *in, const tw_key_part *part, char *room, tw_type *type, void *slot) {
  *type = part->as;
  if (is_collated(part)) in += strlen((const char *)in) + 1;
  if (tw_is_text(*type) || type->kind == TW_GUID) {
    tw_text text = {room, 0};
    for (; *in != END_MARK; in++) {
      int byte = *in - TEXT_SHIFT;
      room[text.size++] = (char)(type->kind == TW_STRING ? byte : byte << 4 | (*++in - TEXT_SHIFT));
    }
    memcpy(slot, type->kind == TW_GUID ? (void *)room : &text, 16);
    return in + 1;
  }
  if (*in == END_MARK) {
    uint64_t bits = __builtin_bswap64(tw_load64(in + 1));
    tw_store64(slot, bits >> 63 ? bits << 1 >> 1 : ~bits);
    return in + 9;
  }
  if (*in == UNEQUAL_MARK) {
    *type = part->type;
    in++;
  }
  in = take_integer(in, slot);
  if (type->kind == TW_TIMESTAMPTZ) ((tw_zoned *)slot)->offset_minutes = 0;
  return in;
}

tw_text tw_key_decode_as_text(const tw_key *key, tw_arena *arena, tw_text encoded) {
  tw_text text = {0};
  const uint8_t *in = (const uint8_t *)encoded.bytes;
  for (uint32_t i = 0; i < key->count; i++) {
    uint8_t is_null = *in == NULL_MARK;
    tw_vector value = {.values = tw_arena_take(arena, 16), .nulls = &is_null};
    char *room = tw_arena_take(arena, encoded.size);
    if (!value.values || !room) return (tw_text){0};
    tw_type type = key->parts[i].type;
    in = is_null ? in + 1 : take_part(in, &key->parts[i], room, &type, value.values);
    text = joined(arena, text, i, key->count, tw_value_as_text(arena, type, &value, 0));
  }
  return text;
}
