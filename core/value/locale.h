/* Locales: the conventions by which text spells numbers and dates, and the order in which it sorts.
 *
 * A locale is read from ICU the first time that it is named, so a job without one touches none of ICU's data. It then
 * lasts as long as the process, never changes, and may be used by any number of threads. Whatever the locale, digits
 * are 0 to 9, the minus is a hyphen and the calendar is Gregorian. All text is UTF-8. */
#ifndef TW_LOCALE_H
#define TW_LOCALE_H

#include "core/base/error.h"

TW_FFI_BEGIN
typedef struct tw_locale tw_locale;

/* `name` is such as "de-DE" or "de_DE", in any case. NULL, with the reason, if there is no such locale. */
const tw_locale *tw_locale_named(const char *name, tw_error *error);
char tw_locale_decimal_mark(const tw_locale *locale); /* `locale` may be NULL */
/* ICU's name for a Windows locale id, such as "de_DE" for 1031. False if it has none that fits. */
bool tw_locale_name_of_lcid(uint32_t lcid, char *name, int32_t size);
/* What a column of text may have in place of a named locale: the invariant one, or a mark that its rows differ. */
const tw_locale *tw_locale_none(void);
const tw_locale *tw_locale_mixed(void);
const char *tw_locale_mixed_reason(void); /* why such text is not parsed */
TW_FFI_END

/* Unknown too where the year comes first, since such a locale says nothing of 01/05/2018. */
typedef enum { TW_ORDER_UNKNOWN, TW_DAY_FIRST, TW_MONTH_FIRST } tw_date_order;

struct tw_locale {
  const char *name; /* NULL for the invariant locale */

  const char *months[12], *short_months[12];
  const char *genitive_months[12], *short_genitive_months[12]; /* as they are written beside a day's number */
  const char *weekdays[7], *short_weekdays[7];                 /* from Sunday */
  const char *halves_of_day[2], *era;                          /* AM and PM; A.D. */
  const char *date_separator, *time_separator;
  /* The custom .NET patterns behind the standard patterns d, D, t, T, M and Y. */
  const char *short_date, *long_date, *short_time, *long_time, *month_and_day, *year_and_month;
  const char *date_words[4]; /* that stand between the fields of a long date, as "de" does; unused ones are NULL */
  tw_date_order date_order;

  char decimal_mark;
  const char *group_mark;
  uint8_t group_sizes[2]; /* of the group next to the decimal mark, and of each other group; never 0 */
  const char *currency_sign, *currency_code;
  uint8_t currency_decimals;
  /* For a positive and a negative number. # stands for its digits and all else is literal: "$#" and "($#)". */
  const char *currency_layouts[2], *percent_layouts[2];
  const char *not_a_number; /* the reason for refusing one, with an example */

  const struct tw_collator *collator; /* NULL for code point order */
};

/* What holds when no locale is set. It prints as en-US does, but reads no group marks or currency signs, has no opinion
 * on whether the day or the month comes first, and leaves text in code point order. */
extern const tw_locale tw_invariant_locale;

static inline const tw_locale *tw_locale_or_invariant(const tw_locale *locale) {
  return locale ? locale : &tw_invariant_locale;
}

#endif
