/* The pieces that free-form dates and date patterns are both read with. */
#include "core/value/cursor.h"

#include "core/value/calendar.h"

enum { FRACTION_DIGITS = 7, LARGEST_OFFSET = 14 * 60 };

/* Spreadsheets pad with U+00A0, and put U+202F before AM and PM. */
static size_t size_of_space(const char *at, const char *end) {
  if (at == end) return 0;
  if (*at == ' ' || (*at >= '\t' && *at <= '\r')) return 1;
  if (end - at >= 2 && memcmp(at, "\xC2\xA0", 2) == 0) return 2;
  return end - at >= 3 && memcmp(at, "\xE2\x80\xAF", 3) == 0 ? 3 : 0;
}

bool tw_take_spaces(tw_cursor *in) {
  const char *start = in->at;
  for (size_t size; (size = size_of_space(in->at, in->end));) in->at += size;
  return in->at != start;
}

tw_cursor tw_cursor_trimmed(tw_text text) {
  if (!text.size) return (tw_cursor){text.bytes, text.bytes};
  tw_cursor in = {text.bytes, text.bytes + text.size};
  tw_take_spaces(&in);
  for (size_t size = 1; size <= 3 && size <= (size_t)(in.end - in.at); size++)
    if (size_of_space(in.end - size, in.end) == size) {
      in.end -= size;
      size = 0;
    }
  return in;
}

bool tw_take_word(tw_cursor *in, const char *word) {
  const char *at = in->at;
  for (; *word; word++, at++)
    if (at == in->end || (tw_is_letter(*word) ? (*at | 32) != (*word | 32) : *at != *word)) return false;
  in->at = at;
  return true;
}

uint32_t tw_take_digits(tw_cursor *in, uint32_t most, uint32_t *number) {
  uint32_t count = 0;
  for (*number = 0; count < most && tw_is_digit(tw_peek(in)); count++) *number = *number * 10 + (*in->at++ & 15);
  return count;
}

/* The name's number, from 1, or 0. */
static uint32_t take_name(tw_cursor *in, const char *const *names, uint32_t count) {
  for (uint32_t i = 0; i < count; i++)
    if (tw_take_word(in, names[i])) return i + 1;
  return 0;
}

bool tw_take_month_name(tw_cursor *in, const tw_locale *locale, tw_moment_parts *parts) {
  parts->month = take_name(in, locale->months, 12);
  if (!parts->month && tw_take_word(in, "Sept")) parts->month = 9;
  if (!parts->month) parts->month = take_name(in, locale->short_months, 12);
  return parts->month != 0;
}

bool tw_take_weekday(tw_cursor *in, const tw_locale *locale, tw_moment_parts *parts) {
  parts->weekday = take_name(in, locale->weekdays, 7);
  if (!parts->weekday) parts->weekday = take_name(in, locale->short_weekdays, 7);
  return parts->weekday != 0;
}

bool tw_take_fraction(tw_cursor *in, size_t most, tw_moment_parts *parts) {
  size_t count = tw_take_digits(in, (uint32_t)TW_MIN(most, (size_t)FRACTION_DIGITS), &parts->ticks);
  parts->ticks *= (uint32_t)tw_tens[FRACTION_DIGITS - count];
  for (; count < most && tw_is_digit(tw_peek(in)); count++) parts->finer_than_ticks |= *in->at++ != '0';
  return count > 0;
}

bool tw_take_half_of_day(tw_cursor *in, tw_moment_parts *parts) {
  static const char *const halves[] = {"AM", "PM", "A.M.", "P.M.", "A", "P"};
  uint32_t found = take_name(in, halves, TW_COUNT(halves));
  if (found) parts->half = *halves[found - 1];
  return found != 0;
}

bool tw_take_offset(tw_cursor *in, tw_moment_parts *parts) {
  static const char *const universal[] = {"Z", "UTC", "GMT"};
  parts->has_offset = take_name(in, universal, TW_COUNT(universal)) != 0;
  tw_cursor ahead = *in;
  bool west = tw_take(&ahead, '-');
  uint32_t hours, minutes;
  if ((!west && !tw_take(&ahead, '+')) || !tw_take_digits(&ahead, 2, &hours)) return parts->has_offset;
  bool colon = tw_take(&ahead, ':');
  uint32_t digits = tw_take_digits(&ahead, 2, &minutes);
  if ((digits != 2 && (colon || digits)) || minutes > 59) return parts->has_offset;
  parts->offset_minutes = (west ? -1 : 1) * (int32_t)(hours * 60 + minutes);
  parts->has_offset = true;
  *in = ahead;
  return true;
}

tw_verdict tw_moment_from_parts(const tw_moment_parts *parts, tw_moment *moment) {
  *moment = (tw_moment){0, 0, parts->offset_minutes, parts->has_date, parts->has_offset};
  if (parts->has_date) {
    if (parts->year - 1 >= 9999 || parts->month - 1 >= 12 ||
        parts->day - 1 >= tw_days_in_month(parts->year, parts->month))
      return TW_NO_SUCH_MOMENT;
    moment->days = tw_days_from_civil((tw_civil){parts->year, parts->month, parts->day});
    if (parts->weekday && parts->weekday != tw_weekday(moment->days) + 1) return TW_NO_SUCH_MOMENT;
  }
  uint32_t hour = parts->hour;
  if (hour > 23 || parts->minute > 59 || parts->second > 59) return TW_NO_SUCH_MOMENT;
  if ((parts->half == 'A' && hour > 12) || (parts->half == 'P' && hour == 0)) return TW_NO_SUCH_MOMENT;
  if (parts->offset_minutes > LARGEST_OFFSET || parts->offset_minutes < -LARGEST_OFFSET) return TW_NO_SUCH_MOMENT;
  if (parts->half) hour = hour % 12 + (parts->half == 'P' ? 12 : 0);
  moment->ticks = ((hour * 60 + parts->minute) * 60 + parts->second) * TW_TICKS_PER_SECOND + parts->ticks;
  return parts->finer_than_ticks ? TW_LOSES_DECIMALS : TW_FITS;
}
