/* Prints numbers by a compiled pattern. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/value/digits.h"
#include "core/value/double.h"
#include "core/value/number_pattern.h"

/* The number is 0.digits × 10^point. The digits neither start nor end with a zero, so zero has none. */
typedef struct {
  char *digits;
  int count, point;
  bool negative;
} spelling;

enum { SPELLING_ROOM = 64, SHORT_TEXT = 16 };

TW_INLINE void round_to(spelling *number, int count) {
  if (count >= number->count) return;
  bool up = count >= 0 && number->digits[count] >= '5';
  while (count > 0 && number->digits[count - 1] == (up ? '9' : '0')) count--;
  if (count > 0) {
    number->digits[count - 1] = (char)(number->digits[count - 1] + up);
    number->count = count;
  } else {
    number->digits[0] = '1';
    *number = (spelling){number->digits, up, up ? number->point + 1 : 0, number->negative && up};
  }
}

TW_INLINE spelling spelled(char *first, const char *end, int decimals, bool negative) {
  int point = (int)(end - first) - decimals;
  while (end > first && end[-1] == '0') end--;
  return (spelling){first, (int)(end - first), end > first ? point : 0, negative && end > first};
}

TW_INLINE spelling spell_units(char *room, tw_int128 units, int scale) {
  tw_uint128 size = (tw_uint128)(units < 0 ? -units : units);
  if (TW_LIKELY(size <= UINT64_MAX)) return spelled(room, tw_write_unsigned(room, (uint64_t)size), scale, units < 0);
  char *end = tw_write_unsigned(room, (uint64_t)(size / tw_tens[19]));
  uint64_t low = (uint64_t)(size % tw_tens[19]);
  end = tw_write_padded(end, (uint32_t)(low / tw_tens[16]), 3);
  end = tw_write_padded(end, (uint32_t)(low / TW_EIGHT_DIGITS % TW_EIGHT_DIGITS), 8);
  return spelled(room, tw_write_padded(end, (uint32_t)(low % TW_EIGHT_DIGITS), 8), scale, units < 0);
}

static spelling spell_text(char *room, const char *text, bool negative) {
  char *end = room;
  int decimals = 0;
  for (bool past_point = false; *text && *text != 'e'; text++) {
    bool is_digit = *text >= '0' && *text <= '9';
    decimals += past_point;
    past_point |= !is_digit;
    if (is_digit && (*text != '0' || end > room)) *end++ = *text;
  }
  return spelled(room, end, decimals - (*text ? (int)strtol(text + 1, NULL, 10) : 0), negative);
}

static spelling spell_double(char *room, double value, int digits) {
  double millionths = value * 1e6;
  if (digits <= DBL_DIG && fabs(millionths) < 1e15) { /* most doubles in business data are short decimals */
    int64_t units = (int64_t)(millionths + copysign(0.5, value));
    if ((double)units / 1e6 == value) return spell_units(room, units, 6);
  }
  char text[TW_DOUBLE_ROOM + 1];
  *tw_double_to_digits(text, fabs(value)) = 0;
  spelling number = spell_text(room, text, value < 0);
  bool is_tie = digits == DBL_DIG && number.count == DBL_DIG + 1 && room[DBL_DIG] == '5'; /* or just beside one */
  if (digits > DBL_DIG || is_tie) {
    snprintf(text, sizeof text, "%.*e", TW_MIN(digits, DBL_DECIMAL_DIG) - 1, fabs(value));
    return spell_text(room, text, value < 0);
  }
  if (digits) round_to(&number, digits);
  return number;
}

/* `place` counts from the first digit, and may be outside them. */
TW_INLINE char digit_at(spelling number, int place) {
  return (char)((unsigned)place < (unsigned)number.count ? number.digits[place] : '0');
}

/* Prints the whole digits from the `from`th before the point, until `to` are left. */
TW_INLINE char *print_wholes(char *out, spelling number, int from, int to, const tw_number_pattern *grouping) {
  for (int left = from - 1; left >= to; left--) {
    *out++ = digit_at(number, number.point - 1 - left);
    if (grouping && grouping->marked[left]) {
      memcpy(out, grouping->group_mark, sizeof grouping->group_mark);
      out += grouping->group_mark_size;
    }
  }
  return out;
}

static char *print_exponent(char *out, const tw_number_piece *piece, int exponent) {
  *out++ = piece->text[0];
  if (exponent < 0 || piece->text[1] == '+') *out++ = exponent < 0 ? '-' : '+';
  for (int zeros = piece->count - 8; zeros > 0; zeros--) *out++ = '0';
  return tw_write_padded(out, (uint32_t)abs(exponent), (uint32_t)TW_MIN(piece->count, 8));
}

TW_INLINE char *print_section(const tw_number_pattern *pattern, const tw_number_section *section, char *out,
                              spelling number) {
  const tw_number_pattern *grouping = section->grouped ? pattern : NULL;
  int exponent = section->scientific && number.count ? number.point - section->wholes : 0;
  if (section->scientific) number.point = section->wholes;
  int wholes = TW_MAX(number.point, section->least_wholes), placeholders = section->wholes;
  int decimals = TW_MAX(number.count - number.point, section->least_decimals), shown = 0;
  for (const tw_number_piece *piece = section->pieces, *end = piece + section->count; piece < end; piece++) {
    if (piece->kind == TW_PIECE_TEXT) {
      if (piece->count <= SHORT_TEXT)
        memcpy(out, piece->text, SHORT_TEXT);
      else
        memcpy(out, piece->text, (size_t)piece->count);
      out += piece->count;
    } else if (piece->kind == TW_PIECE_DECIMALS) {
      for (int last = TW_MIN(shown + piece->count, decimals); shown < last; shown++)
        *out++ = digit_at(number, number.point + shown);
    } else if (piece->kind == TW_PIECE_EXPONENT) {
      out = print_exponent(out, piece, exponent);
    } else {
      placeholders -= piece->count;
      out = print_wholes(out, number, wholes, placeholders, grouping);
      wholes = TW_MIN(wholes, placeholders);
      if (piece->kind == TW_PIECE_POINT && decimals) *out++ = pattern->locale->decimal_mark;
    }
  }
  return out;
}

/* A negative number is in two's complement, as wide as its type. */
static char *print_hex(const tw_number_pattern *pattern, char *out, tw_int128 units) {
  const char *alphabet = pattern->letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
  tw_uint128 bits = pattern->type.kind == TW_INT   ? (uint32_t)units
                    : tw_width(pattern->type) == 8 ? (uint64_t)units
                                                   : (tw_uint128)units;
  int count = 1;
  for (tw_uint128 rest = bits >> 4; rest; rest >>= 4) count++;
  count = TW_MAX(count, pattern->positive.least_wholes);
  for (int place = count - 1; place >= 0; place--, bits >>= 4) out[place] = alphabet[bits & 15];
  return out + count;
}

char *tw_number_pattern_print(const tw_number_pattern *pattern, char *out, const tw_scalar *value) {
  char room[SPELLING_ROOM] = "";
  tw_int128 units = tw_is_wide_decimal(pattern->type) ? value->wide : value->integer;
  if (pattern->letter == 'X' || pattern->letter == 'x') return print_hex(pattern, out, units);
  spelling number = pattern->type.kind == TW_DOUBLE ? spell_double(room, value->real, pattern->double_digits)
                                                    : spell_units(room, units, (int)tw_scale_of(pattern->type));
  const tw_number_section *section =
      number.negative && pattern->negative.count ? &pattern->negative : &pattern->positive;
  if (number.count) number.point += section->shift;
  int kept = section->decimals + (section->scientific ? section->wholes : number.point);
  if (pattern->significant) kept = pattern->double_digits ? pattern->significant : TW_MAX(number.count, DBL_DIG);
  round_to(&number, kept);
  if (!number.count)
    section = pattern->zero.count ? &pattern->zero : &pattern->positive;
  else if (pattern->significant && (number.point > kept || number.point < -3))
    section = &pattern->extreme;
  *out = '-';
  return print_section(pattern, section, out + (number.negative && section != &pattern->negative), number);
}
