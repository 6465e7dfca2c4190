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
    if (field->digits <= 2 && !tw_take_word(in, "st") && !tw_take_word(in, "nd") && !tw_take_word(in, "rd"))
      tw_take_word(in, "th");
    return true;
  }
  tw_moment_parts named;
  if (!tw_take_month_name(in, locale, &named)) return false;
  field->number = named.month;
  return true;
}

static void skip_date_separator(tw_cursor *in) {
  tw_take_spaces(in);
  if (tw_peek(in) && strchr("-/.,", tw_peek(in))) in->at++;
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
  if (tw_is_letter(tw_peek(in)) && tw_take_weekday(in, locale, parts)) skip_date_separator(in);
  for (int i = 0; i < DATE_FIELDS; i++) {
    if (i) skip_date_separator(in);
    if (!take_date_field(in, locale, &fields[i])) return TW_UNREADABLE;
    uint32_t packed = fields[0].number;
    if (fields[0].digits == 8) return set_date(parts, packed / 10000, packed / 100 % 100, packed % 100);
  }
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

/* The rest of the text as a time. After ISO 8601's T the colons may be left out. */
static bool read_time(tw_cursor in, bool after_t, tw_moment_parts *parts) {
  if (!tw_take_digits(&in, 2, &parts->hour)) return false;
  bool packed = after_t && tw_is_digit(tw_peek(&in)), has_minutes = packed || tw_take(&in, ':');
  if (has_minutes && tw_take_digits(&in, 2, &parts->minute) != 2) return false;
  if (has_minutes && (packed ? tw_is_digit(tw_peek(&in)) : tw_take(&in, ':'))) {
    if (tw_take_digits(&in, 2, &parts->second) != 2) return false;
    if ((tw_take(&in, '.') || tw_take(&in, ',')) && !tw_take_fraction(&in, SIZE_MAX, parts)) return false;
  }
  if (tw_at_end(&in)) return has_minutes;
  tw_take_spaces(&in);
  if (!tw_take_half_of_day(&in, parts) && !has_minutes) return false;
  tw_take_spaces(&in);
  tw_take_offset(&in, parts);
  return tw_at_end(&in);
}

tw_verdict tw_parse_moment(tw_text text, const tw_locale *locale, tw_moment *moment) {
  tw_cursor whole = tw_cursor_trimmed(text), in = whole;
  tw_moment_parts parts = {0};
  tw_verdict verdict = take_date(&in, locale, &parts);
  if (verdict == TW_UNREADABLE) {
    parts = (tw_moment_parts){0};
    return read_time(whole, false, &parts) ? tw_moment_from_parts(&parts, moment) : TW_UNREADABLE;
  }
  if (!tw_at_end(&in)) {
    bool after_t = tw_take_word(&in, "T");
    if (!after_t) tw_take(&in, ',');
    if ((!after_t && !tw_take_spaces(&in)) || !read_time(in, after_t, &parts)) return TW_UNREADABLE;
  }
  return verdict == TW_FITS ? tw_moment_from_parts(&parts, moment) : verdict;
}
