/* The pieces that free-form dates and date patterns are both read with. */
#include "core/value/cursor.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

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

static UChar32 take_folded(tw_cursor *in) {
  if (tw_take_spaces(in)) return ' ';
  int32_t size = 0, most = (int32_t)TW_MIN(in->end - in->at, U8_MAX_LENGTH);
  UChar32 character;
  U8_NEXT(in->at, size, most, character);
  in->at += size;
  return character == 0x130 || character == 0x131 ? 'i' : u_foldCase(character, U_FOLD_CASE_DEFAULT); /* Turkish i */
}

/* The point that ends a short name may be missing, and is left alone where it parts the name from a number. */
bool tw_take_local_word(tw_cursor *in, const char *word) {
  if (tw_at_end(in) || (tw_is_letter(*word) && tw_is_letter(*in->at) && (*word | 32) != (*in->at | 32))) return false;
  tw_cursor ahead = *in, wanted = {word, word + strlen(word)};
  bool has_point = wanted.end - word > 1 && wanted.end[-1] == '.';
  for (wanted.end -= has_point; !tw_at_end(&wanted);)
    if (tw_at_end(&ahead) || take_folded(&ahead) != take_folded(&wanted)) return false;
  *in = ahead;
  if (has_point && tw_take(&ahead, '.') && !tw_is_digit(tw_peek(&ahead))) *in = ahead;
  return true;
}

/* The number, from 1, of the longest name in any of the lists, or 0. One name may begin another, as červen
 * does červenec. */
static uint32_t take_longest_name(tw_cursor *in, const char *const *const *lists, size_t list_count, uint32_t count) {
  const tw_cursor start = *in;
  uint32_t found = 0;
  for (size_t list = 0; list < list_count; list++)
    for (uint32_t i = 0; i < count; i++) {
      tw_cursor ahead = start;
      if (!lists[list][i] || !tw_take_local_word(&ahead, lists[list][i]) || ahead.at <= in->at) continue;
      *in = ahead;
      found = i + 1;
    }
  return found;
}

/* English names are read in every locale, since programs write them wherever they run. */
bool tw_take_month_name(tw_cursor *in, const tw_locale *locale, tw_moment_parts *parts) {
  static const char *const others[12] = {[2] = "Mrz", [8] = "Sept"}; /* Mrz is German Excel's */
  const tw_locale *english = &tw_invariant_locale;
  const char *const *lists[] = {locale->months,          locale->short_months,          others,
                                locale->genitive_months, locale->short_genitive_months, english->months,
                                english->short_months};
  parts->month = take_longest_name(in, lists, locale == english ? 3 : TW_COUNT(lists), 12);
  return parts->month != 0;
}

bool tw_take_weekday(tw_cursor *in, const tw_locale *locale, tw_moment_parts *parts) {
  const tw_locale *english = &tw_invariant_locale;
  const char *const *lists[] = {locale->weekdays, locale->short_weekdays, english->weekdays, english->short_weekdays};
  parts->weekday = take_longest_name(in, lists, locale == english ? 2 : TW_COUNT(lists), 7);
  return parts->weekday != 0;
}

bool tw_take_fraction(tw_cursor *in, size_t most, tw_moment_parts *parts) {
  size_t count = tw_take_digits(in, (uint32_t)TW_MIN(most, (size_t)FRACTION_DIGITS), &parts->ticks);
  parts->ticks *= (uint32_t)tw_tens[FRACTION_DIGITS - count];
  for (; count < most && tw_is_digit(tw_peek(in)); count++) parts->finer_than_ticks |= *in->at++ != '0';
  return count > 0;
}

static bool take_half_of_day(tw_cursor *in, tw_moment_parts *parts) {
  static const char *const halves[] = {"AM", "PM", "A.M.", "P.M.", "A", "P"};
  uint32_t found = take_name(in, halves, TW_COUNT(halves));
  if (found) parts->half = *halves[found - 1];
  return found != 0;
}

bool tw_take_local_half_of_day(tw_cursor *in, const tw_locale *locale, tw_moment_parts *parts) {
  uint32_t found = take_longest_name(in, (const char *const *[]){locale->halves_of_day}, 1, 2);
  if (found) parts->half = "AP"[found - 1];
  return found || take_half_of_day(in, parts);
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
