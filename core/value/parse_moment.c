/* Reads dates and times that have no pattern. The order of day and month is never guessed from the value: 13/05/2018
 * is refused just as 01/05/2018 is, or the rows of one file could be read in two ways. */
#include "core/value/cursor.h"
#include "core/value/parse.h"

enum { DATE_FIELDS = 3 };

typedef struct {
  uint32_t number;
  uint32_t digits; /* 0 for the name of a month */
} date_field;

static bool take_date_field(tw_cursor *in, const tw_locale *locale, date_field *field) {
  field->digits = tw_take_digits(in, 8, &field->number);
  if (field->digits) {
    static const char *const ordinals[] = {"st", "nd", "rd", "th", "er"};
    for (size_t i = 0; field->digits <= 2 && tw_is_letter(tw_peek(in)) && i < TW_COUNT(ordinals); i++)
      if (tw_take_word(in, ordinals[i])) break;
    return true;
  }
  tw_moment_parts named;
  if (!tw_take_month_name(in, locale, &named)) return false;
  field->number = named.month;
  return true;
}

static void skip_date_word(tw_cursor *in, const tw_locale *locale) {
  for (size_t i = 0; i < TW_COUNT(locale->date_words) && locale->date_words[i]; i++) {
    tw_cursor ahead = *in;
    tw_take_spaces(&ahead);
    if (!tw_take_local_word(&ahead, locale->date_words[i]) || tw_is_letter(tw_peek(&ahead))) continue;
    *in = ahead;
    return;
  }
}

static void skip_date_separator(tw_cursor *in, const tw_locale *locale) {
  skip_date_word(in, locale);
  tw_take_spaces(in);
  char c = tw_peek(in);
  in->at += c == '-' || c == '/' || c == '.' || c == ',';
  tw_take_spaces(in);
}

static tw_verdict set_date(tw_moment_parts *parts, uint32_t year, uint32_t month, uint32_t day) {
  parts->year = year;
  parts->month = month;
  parts->day = day;
  parts->has_date = true;
  return TW_FITS;
}

static tw_verdict take_date(tw_cursor *in, const tw_locale *locale, tw_moment_parts *parts) {
  date_field fields[DATE_FIELDS];
  for (int i = 0; i < DATE_FIELDS; i++) {
    if (i) skip_date_separator(in, locale);
    if (!take_date_field(in, locale, &fields[i])) return TW_UNREADABLE;
    uint32_t packed = fields[0].number;
    if (fields[0].digits == 8) return set_date(parts, packed / 10000, packed / 100 % 100, packed % 100);
  }
  skip_date_word(in, locale);
  if (locale->name) tw_take(in, '.'); /* as in 2018. 05. 01. */
  date_field first = fields[0], second = fields[1], last = fields[2];
  if (second.digits > 2 || !last.digits || (!first.digits && !second.digits)) return TW_UNREADABLE;
  if (first.digits == 4 && last.digits <= 2) return set_date(parts, first.number, second.number, last.number);
  if (first.digits > 2 || (last.digits != 2 && last.digits != 4)) return TW_UNREADABLE;
  tw_date_order order = !first.digits ? TW_MONTH_FIRST : !second.digits ? TW_DAY_FIRST : locale->date_order;
  if (order == TW_ORDER_UNKNOWN) return TW_NEEDS_ORDER;
  if (last.digits == 2) return TW_NEEDS_CENTURY;
  return order == TW_DAY_FIRST ? set_date(parts, last.number, second.number, first.number)
                               : set_date(parts, last.number, first.number, second.number);
}

static bool take_time_separator(tw_cursor *in, const tw_locale *locale) {
  return tw_take(in, ':') || tw_take_word(in, locale->time_separator);
}

/* The rest of the text as a time. After ISO 8601's T the colons may be left out. */
static bool read_time(tw_cursor in, const tw_locale *locale, bool after_t, tw_moment_parts *parts) {
  if (!tw_take_digits(&in, 2, &parts->hour)) return false;
  bool packed = after_t && tw_is_digit(tw_peek(&in)), has_minutes = packed || take_time_separator(&in, locale);
  if (has_minutes && tw_take_digits(&in, 2, &parts->minute) != 2) return false;
  if (has_minutes && (packed ? tw_is_digit(tw_peek(&in)) : take_time_separator(&in, locale))) {
    if (tw_take_digits(&in, 2, &parts->second) != 2) return false;
    if ((tw_take(&in, '.') || tw_take(&in, ',')) && !tw_take_fraction(&in, SIZE_MAX, parts)) return false;
  }
  if (tw_at_end(&in)) return has_minutes;
  tw_take_spaces(&in);
  if (!tw_take_local_half_of_day(&in, locale, parts) && !has_minutes) return false;
  tw_take_spaces(&in);
  tw_take_offset(&in, parts);
  return tw_at_end(&in);
}

static tw_verdict read_date_and_time(tw_cursor in, const tw_locale *locale, tw_moment_parts *parts) {
  tw_verdict verdict = take_date(&in, locale, parts);
  if (verdict == TW_UNREADABLE || tw_at_end(&in)) return verdict;
  bool after_t = tw_take_word(&in, "T");
  if (!after_t) tw_take(&in, ',');
  return (after_t || tw_take_spaces(&in)) && read_time(in, locale, after_t, parts) ? verdict : TW_UNREADABLE;
}

tw_verdict tw_parse_moment(tw_text text, const tw_locale *locale, tw_moment *moment) {
  tw_cursor whole = tw_cursor_trimmed(text), in = whole;
  tw_moment_parts parts = {0};
  tw_verdict verdict = TW_UNREADABLE;
  if (!tw_is_digit(tw_peek(&in)) && tw_take_weekday(&in, locale, &parts)) {
    if (tw_take(&in, '.')) tw_take_spaces(&in);
    skip_date_separator(&in, locale);
    verdict = read_date_and_time(in, locale, &parts);
  }
  if (verdict == TW_UNREADABLE) { /* what looked like a weekday may be a month: mar is both in Spanish */
    parts = (tw_moment_parts){0};
    verdict = read_date_and_time(whole, locale, &parts);
  }
  if (verdict == TW_UNREADABLE) {
    parts = (tw_moment_parts){0};
    if (read_time(whole, locale, false, &parts)) verdict = TW_FITS;
  }
  return verdict == TW_FITS ? tw_moment_from_parts(&parts, moment) : verdict;
}
