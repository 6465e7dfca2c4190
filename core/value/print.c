/* The written form of each type. */
#include "core/value/print.h"

#include "core/value/calendar.h"
#include "core/value/digits.h"
#include "core/value/double.h"

#define TEN_PAIRS(t) t "0" t "1" t "2" t "3" t "4" t "5" t "6" t "7" t "8" t "9"
const char tw_digit_pairs[] = TEN_PAIRS("0") TEN_PAIRS("1") TEN_PAIRS("2") TEN_PAIRS("3") TEN_PAIRS("4") TEN_PAIRS("5")
    TEN_PAIRS("6") TEN_PAIRS("7") TEN_PAIRS("8") TEN_PAIRS("9");

static char *print_decimal(char *out, tw_int128 units, uint32_t scale, char mark) {
  if (units == (int64_t)units && scale < 8)
    return scale ? tw_write_decimal(out, (int64_t)units, scale, mark) : tw_write_integer(out, (int64_t)units);
  char digits[40], *end = digits + sizeof digits, *first = end;
  memset(digits, '0', sizeof digits);
  for (tw_uint128 rest = (tw_uint128)(units < 0 ? -units : units); rest; rest /= TW_EIGHT_DIGITS) {
    first -= 8;
    tw_write_padded(first, (uint32_t)(rest % TW_EIGHT_DIGITS), 8);
  }
  while (first < end && *first == '0') first++;
  char *fraction = end - scale;
  if (first >= fraction) first = fraction - 1;
  if (units < 0) *out++ = '-';
  out = mempcpy(out, first, (size_t)(fraction - first));
  if (scale) *out++ = mark;
  return mempcpy(out, fraction, scale);
}

static char *print_double(char *out, double value, char mark) {
  char *end = tw_double_to_digits(out, value), *point = mark == '.' ? NULL : memchr(out, '.', (size_t)(end - out));
  if (point) *point = mark;
  return end;
}

static char *pair_after(char *out, char separator, uint32_t number) {
  *out = separator;
  return tw_write_pair(out + 1, number);
}

char *tw_print_fraction(char *out, int64_t ticks, uint32_t digits) {
  tw_write_padded(out, (uint32_t)(ticks % TW_TICKS_PER_SECOND), 7);
  while (digits && out[digits - 1] == '0') digits--;
  return out + digits;
}

char *tw_print_offset(char *out, int32_t minutes) {
  uint32_t size = (uint32_t)tw_magnitude(minutes);
  return pair_after(pair_after(out, minutes < 0 ? '-' : '+', size / 60), ':', size % 60);
}

static char *print_moment(char *out, tw_type type, const tw_scalar *value) {
  tw_moment moment = tw_moment_of(type, value);
  if (moment.has_date) {
    tw_civil date = tw_civil_from_days(moment.days);
    out = tw_write_pair(tw_write_pair(out, date.year / 100), date.year % 100);
    out = pair_after(pair_after(out, '-', date.month), '-', date.day);
    if (type.kind == TW_DATE) return out;
    *out++ = ' ';
  }
  uint32_t seconds = (uint32_t)(moment.ticks / TW_TICKS_PER_SECOND);
  out = pair_after(pair_after(tw_write_pair(out, seconds / 3600), ':', seconds / 60 % 60), ':', seconds % 60);
  if (moment.ticks % TW_TICKS_PER_SECOND) {
    *out = '.';
    out = tw_print_fraction(out + 1, moment.ticks, 7);
  }
  return moment.has_offset ? tw_print_offset(out, moment.offset_minutes) : out;
}

static char *print_hex_byte(char *out, uint8_t byte, const char *alphabet) {
  out[0] = alphabet[byte >> 4];
  out[1] = alphabet[byte & 15];
  return out + 2;
}

char *tw_print_bytes(char *out, tw_text bytes) {
  for (size_t i = 0; i < bytes.size; i++) out = print_hex_byte(out, (uint8_t)bytes.bytes[i], "0123456789ABCDEF");
  return out;
}

static char *print_guid(char *out, const tw_guid *guid) {
  for (int i = 0; i < 16; i++) {
    if (i >= 4 && i <= 10 && i % 2 == 0) *out++ = '-';
    out = print_hex_byte(out, guid->bytes[i], "0123456789abcdef");
  }
  return out;
}

char *tw_print(char *out, tw_type type, const tw_scalar *value, const tw_locale *locale) {
  if (tw_is_moment(type)) return print_moment(out, type, value);
  if (type.kind == TW_BOOL) return stpcpy(out, value->integer ? "True" : "False");
  if (type.kind == TW_GUID) return print_guid(out, &value->guid);
  if (type.kind == TW_DOUBLE) return print_double(out, value->real, locale->decimal_mark);
  tw_int128 units = tw_is_wide_decimal(type) ? value->wide : value->integer;
  return print_decimal(out, units, tw_scale_of(type), locale->decimal_mark);
}
