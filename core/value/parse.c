/* Reads numbers, truth values, GUIDs and bytes, and passes dates and times on. */
#include "core/value/parse.h"

#include "core/value/cursor.h"
#include "core/value/double.h"

enum { LONGEST_DOUBLE = 1100 }; /* characters: enough for any double written out in full */

/* ±digits × 10^power. Trailing zeros go into the power, so any number of them is harmless. */
typedef struct {
  tw_int128 digits;
  int64_t power;
  int64_t count; /* of significant digits; `digits` is right only up to TW_MOST_DIGITS */
  bool negative;
} numeral;

static bool take_sign(tw_cursor *in) { return !tw_take(in, '+') && tw_take(in, '-'); }

static bool take_significand(tw_cursor *in, char mark, numeral *number) {
  bool any = false, after_mark = false;
  int64_t zeros = 0;
  for (;;) {
    if (!after_mark && tw_take(in, mark)) after_mark = true;
    if (!tw_is_digit(tw_peek(in))) break;
    int digit = *in->at++ - '0';
    any = true;
    number->power -= after_mark;
    zeros += digit || number->count;
    if (!digit) continue;
    number->count += zeros;
    if (number->count <= TW_MOST_DIGITS) number->digits = number->digits * tw_wide_ten((uint32_t)zeros) + digit;
    zeros = 0;
  }
  number->power += zeros;
  return any;
}

static bool take_exponent(tw_cursor *in, numeral *number) {
  if (!tw_take_word(in, "e")) return true;
  bool negative = take_sign(in);
  if (!tw_is_digit(tw_peek(in))) return false;
  int64_t exponent = 0;
  for (; tw_is_digit(tw_peek(in)); in->at++)
    if (exponent < INT64_MAX / 100) exponent = exponent * 10 + (*in->at - '0');
  number->power += negative ? -exponent : exponent;
  return true;
}

static bool is_digits_and_commas(tw_cursor in) {
  bool comma = false, digit = false;
  for (take_sign(&in); !tw_at_end(&in); in.at++) {
    if (!tw_is_digit(*in.at) && *in.at != ',' && *in.at != '.') return false;
    comma |= *in.at == ',';
    digit |= tw_is_digit(*in.at);
  }
  return comma && digit;
}

static tw_verdict double_from_numeral(tw_cursor in, char mark, double *value) {
  char plain[LONGEST_DOUBLE], *out = plain;
  tw_take(&in, '+');
  if (in.end - in.at > LONGEST_DOUBLE) return TW_UNREADABLE;
  for (; !tw_at_end(&in); in.at++) *out++ = (char)(*in.at == mark ? '.' : *in.at);
  if (!tw_double_from_digits(plain, out, value)) return TW_OUT_OF_RANGE;
  *value += 0.0; /* there is one zero, so that equal values have equal bits */
  return TW_FITS;
}

static tw_verdict parse_number(tw_type type, tw_cursor text, char mark, tw_scalar *value) {
  tw_cursor in = text;
  numeral number = {.negative = take_sign(&in)};
  if (!take_significand(&in, mark, &number) || !take_exponent(&in, &number) || !tw_at_end(&in))
    return mark == '.' && is_digits_and_commas(text) ? TW_NEEDS_MARKS : TW_UNREADABLE;
  if (type.kind == TW_DOUBLE) return double_from_numeral(text, mark, &value->real);
  int64_t power = number.power + tw_scale_of(type);
  if (number.count > TW_MOST_DIGITS) return power < 0 ? TW_LOSES_DECIMALS : TW_OUT_OF_RANGE;
  return tw_scalar_from_units(type, number.negative ? -number.digits : number.digits, power, value);
}

/* Money as reports show it: $1,200.50, 9,50 € or (12.00). */
static bool is_amount(tw_text text) {
  static const char *const signs[] = {"$", "€", "£", "¥", "\u00A0"};
  bool has_digit = false, has_sign = text.size && text.bytes[0] == '(' && text.bytes[text.size - 1] == ')';
  for (size_t at = 0, size; at < text.size; at += size) {
    has_digit |= tw_is_digit(text.bytes[at]);
    size = strchr("0123456789.,' ()-", text.bytes[at]) != NULL;
    for (size_t i = 0; !size && i < TW_COUNT(signs); i++) {
      if (strlen(signs[i]) > text.size - at || memcmp(text.bytes + at, signs[i], strlen(signs[i])) != 0) continue;
      size = strlen(signs[i]);
      has_sign = true;
    }
    if (!size) return false;
  }
  return has_digit && has_sign;
}

static tw_verdict parse_local_number(tw_type type, tw_cursor in, const tw_locale *locale, tw_scalar *value) {
  tw_verdict verdict = parse_number(type, in, locale->decimal_mark, value);
  if (verdict != TW_UNREADABLE && verdict != TW_NEEDS_MARKS) return verdict;
  tw_text text = {in.at, (size_t)(in.end - in.at)};
  if (!locale->name) return is_amount(text) ? TW_NEEDS_LOCALE : verdict;
  char plain[LONGEST_DOUBLE];
  const char *end = text.size < sizeof plain ? tw_undress_number(text, locale, plain) : NULL;
  return end ? parse_number(type, (tw_cursor){plain, end}, locale->decimal_mark, value) : TW_UNREADABLE;
}

static tw_verdict parse_bool(tw_cursor text, int64_t *value) {
  static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "n", "y", "f", "t", "off", "on"};
  for (size_t i = 0; i < TW_COUNT(words); i++) {
    tw_cursor in = text;
    if (!tw_take_word(&in, words[i]) || !tw_at_end(&in)) continue;
    *value = (int64_t)(i % 2);
    return TW_FITS;
  }
  return TW_UNREADABLE;
}

static bool take_hex_byte(tw_cursor *in, uint8_t *byte) {
  *byte = 0;
  for (int i = 0; i < 2; i++, in->at++) {
    char c = tw_peek(in);
    if (!tw_is_digit(c) && ((c | 32) < 'a' || (c | 32) > 'f')) return false;
    *byte = (uint8_t)(*byte << 4 | ((c & 15) + 9 * (c >> 6)));
  }
  return true;
}

static tw_verdict parse_guid(tw_cursor in, tw_guid *guid) {
  bool braces = tw_take(&in, '{'), hyphens = in.end - in.at >= 36;
  for (int i = 0; i < 16; i++) {
    if (hyphens && i >= 4 && i <= 10 && i % 2 == 0 && !tw_take(&in, '-')) return TW_UNREADABLE;
    if (!take_hex_byte(&in, &guid->bytes[i])) return TW_UNREADABLE;
  }
  return braces == tw_take(&in, '}') && tw_at_end(&in) ? TW_FITS : TW_UNREADABLE;
}

tw_verdict tw_parse_bytes(tw_text text, char *out, tw_text *value) {
  tw_cursor in = tw_cursor_trimmed(text);
  if (!tw_take_word(&in, "0x")) tw_take_word(&in, "\\x");
  for (*value = (tw_text){out, 0}; !tw_at_end(&in); value->size++) {
    uint8_t byte;
    if (!take_hex_byte(&in, &byte)) return TW_UNREADABLE;
    out[value->size] = (char)byte;
  }
  return TW_FITS;
}

tw_verdict tw_parse(tw_type type, tw_text text, const tw_pattern *pattern, const tw_locale *locale, tw_scalar *value) {
  tw_cursor in = tw_cursor_trimmed(text);
  if (tw_at_end(&in)) return TW_BLANK;
  if (tw_is_number(type)) return parse_local_number(type, in, locale, value);
  if (type.kind == TW_BOOL) return parse_bool(in, &value->integer);
  if (type.kind == TW_GUID) return parse_guid(in, &value->guid);
  tw_moment moment;
  tw_verdict verdict = pattern ? tw_pattern_parse(pattern, text, &moment) : tw_parse_moment(text, locale, &moment);
  return verdict == TW_FITS ? tw_scalar_from_moment(type, &moment, value) : verdict;
}
