/* Reads locales from ICU, and keeps them. */
#include "core/value/locale.h"

#include <pthread.h>
#include <strings.h>
#include <unicode/ucurr.h>
#include <unicode/udat.h>
#include <unicode/udatpg.h>
#include <unicode/ures.h>
#include <unicode/ustring.h>

#include "core/value/collator.h"

#define MONTHS                                                                                                    \
  {                                                                                                               \
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November", \
        "December"                                                                                                \
  }
#define SHORT_MONTHS \
  { "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec" }

const tw_locale tw_invariant_locale = {
    .months = MONTHS,
    .short_months = SHORT_MONTHS,
    .genitive_months = MONTHS,
    .short_genitive_months = SHORT_MONTHS,
    .weekdays = {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"},
    .short_weekdays = {"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"},
    .halves_of_day = {"AM", "PM"},
    .era = "A.D.",
    .date_separator = "/",
    .time_separator = ":",
    .short_date = "M/d/yyyy",
    .long_date = "dddd, MMMM d, yyyy",
    .short_time = "h:mm tt",
    .long_time = "h:mm:ss tt",
    .month_and_day = "MMMM d",
    .year_and_month = "MMMM yyyy",
    .decimal_mark = '.',
    .group_mark = ",",
    .group_sizes = {3, 3},
    .currency_sign = "$",
    .currency_code = "USD",
    .currency_decimals = 2,
    .currency_layouts = {"$#", "($#)"},
    .percent_layouts = {"# %", "-# %"},
};

enum { LONGEST_TEXT = 128 };

/* ICU's calls do nothing once `status` is a failure, so it is checked only at the end. */
typedef struct {
  tw_arena *arena;
  char id[ULOC_FULLNAME_CAPACITY];
  UErrorCode status;
  UChar text[LONGEST_TEXT]; /* ICU's latest answer */
} loader;

#define ANSWER(from) (from)->text, LONGEST_TEXT - 1, &(from)->status

static const char *checked(loader *from, const char *text) {
  if (!text) from->status = U_MEMORY_ALLOCATION_ERROR;
  return text ? text : "";
}

/* The latest answer, without the invisible marks that steer right-to-left text. */
static const char *keep(loader *from, int32_t size) {
  char bytes[3 * LONGEST_TEXT] = "";
  int32_t kept = 0;
  for (int32_t i = 0; U_SUCCESS(from->status) && i < size; i++)
    if (!u_strchr(u"\u200E\u200F\u061C", from->text[i])) from->text[kept++] = from->text[i];
  u_strToUTF8(bytes, sizeof bytes, NULL, from->text, kept, &from->status);
  return checked(from, tw_arena_string(from->arena, bytes));
}

/* Dates */

static const char *dotnet_field(char letter, size_t count) {
  static const char *const fields[] = {"MMMM", "dd", "HH", "hh", "mm", "ss"};
  if (letter == 'y') return "yyyy";
  if (letter == 'E' || letter == 'c') return count < 4 ? "ddd" : "dddd";
  if (strchr("abB", letter)) return "tt";
  if (letter == 'G') return "g";
  letter = (char)(letter == 'L' ? 'M' : letter == 'k' ? 'H' : letter == 'K' ? 'h' : letter);
  for (size_t i = 0; i < TW_COUNT(fields); i++)
    if (*fields[i] == letter) return fields[i] + strlen(fields[i]) - TW_MIN(count, strlen(fields[i]));
  return "";
}

/* The latest answer, an ICU date pattern, as a .NET one. */
static const char *keep_pattern(loader *from, int32_t size) {
  char pattern[5 * LONGEST_TEXT], *out = pattern;
  bool quoted = false;
  for (int32_t i = 0; U_SUCCESS(from->status) && i < size; i++)
    if (from->text[i] == u'\u202F') from->text[i] = ' ';
  for (const char *at = keep(from, size); *at; at++) {
    bool is_letter = (*at | 32) >= 'a' && (*at | 32) <= 'z';
    if (*at == '\'' && *++at != '\'') {
      quoted = !quoted;
      at--;
    } else if (is_letter && !quoted) {
      size_t count = 1;
      for (; at[1] == *at; at++) count++;
      out = stpcpy(out, dotnet_field(*at, count));
    } else {
      if (is_letter || strchr("'\"\\%", *at)) *out++ = '\\';
      *out++ = *at;
    }
  }
  return checked(from, tw_arena_copy(from->arena, pattern, (size_t)(out - pattern)));
}

static const char *pattern_of_style(loader *from, UDateFormatStyle date, UDateFormatStyle time) {
  UDateFormat *format = udat_open(time, date, from->id, u"UTC", -1, NULL, 0, &from->status);
  const char *pattern = keep_pattern(from, udat_toPattern(format, false, ANSWER(from)));
  udat_close(format);
  return pattern;
}

/* What follows the first field that is made of `letters`. */
static const char *separator_in(loader *from, const char *pattern, const char *letters, const char *otherwise) {
  pattern += strcspn(pattern, letters);
  pattern += strspn(pattern, letters);
  size_t size = strspn(pattern, "-/.: ");
  return size && *pattern != ' ' ? checked(from, tw_arena_copy(from->arena, pattern, size)) : otherwise;
}

static void load_date_words(loader *from, tw_locale *locale) {
  char word[3 * LONGEST_TEXT];
  size_t size = 0, count = 0;
  for (const char *at = locale->long_date; count < TW_COUNT(locale->date_words); at++) {
    if (*at == '\\' || (uint8_t)*at >= 128) {
      at += *at == '\\';
      word[size++] = *at;
    } else if (size) {
      locale->date_words[count++] = checked(from, tw_arena_copy(from->arena, word, size));
      size = 0;
    }
    if (!*at) break;
  }
}

static void load_patterns(loader *from, tw_locale *locale) {
  locale->short_date = pattern_of_style(from, UDAT_SHORT, UDAT_NONE);
  locale->long_date = pattern_of_style(from, UDAT_FULL, UDAT_NONE);
  locale->short_time = pattern_of_style(from, UDAT_NONE, UDAT_SHORT);
  locale->long_time = pattern_of_style(from, UDAT_NONE, UDAT_MEDIUM);
  UDateTimePatternGenerator *generator = udatpg_open(from->id, &from->status);
  locale->month_and_day = keep_pattern(from, udatpg_getBestPattern(generator, u"MMMMd", -1, ANSWER(from)));
  locale->year_and_month = keep_pattern(from, udatpg_getBestPattern(generator, u"yMMMM", -1, ANSWER(from)));
  udatpg_close(generator);
  locale->date_separator = separator_in(from, locale->short_date, "yMd", "/");
  locale->time_separator = separator_in(from, locale->short_time, "Hh", ":");
  char first = locale->short_date[strcspn(locale->short_date, "yMd")];
  locale->date_order = first == 'd' ? TW_DAY_FIRST : first == 'M' ? TW_MONTH_FIRST : TW_ORDER_UNKNOWN;
}

static void load_names(loader *from, tw_locale *locale) {
  const struct {
    UDateFormatSymbolType type;
    int32_t first, count;
    const char **names;
  } lists[] = {
      {UDAT_STANDALONE_MONTHS, 0, 12, locale->months},
      {UDAT_STANDALONE_SHORT_MONTHS, 0, 12, locale->short_months},
      {UDAT_MONTHS, 0, 12, locale->genitive_months},
      {UDAT_SHORT_MONTHS, 0, 12, locale->short_genitive_months},
      {UDAT_WEEKDAYS, UCAL_SUNDAY, 7, locale->weekdays},
      {UDAT_STANDALONE_SHORT_WEEKDAYS, UCAL_SUNDAY, 7, locale->short_weekdays},
      {UDAT_AM_PMS, 0, 2, locale->halves_of_day},
      {UDAT_ERAS, 1, 1, &locale->era},
  };
  UDateFormat *format = udat_open(UDAT_NONE, UDAT_SHORT, from->id, u"UTC", -1, NULL, 0, &from->status);
  for (size_t list = 0; list < TW_COUNT(lists) && U_SUCCESS(from->status); list++)
    for (int32_t i = 0; i < lists[list].count; i++)
      lists[list].names[i] = keep(from, udat_getSymbols(format, lists[list].type, lists[list].first + i, ANSWER(from)));
  udat_close(format);
}

/* Numbers */

static void load_layouts(loader *from, UNumberFormatStyle style, const char *layouts[2]) {
  UNumberFormat *format = unum_open(style, NULL, 0, from->id, NULL, &from->status);
  if (U_FAILURE(from->status)) return;
  unum_setSymbol(format, UNUM_MINUS_SIGN_SYMBOL, u"-", 1, &from->status);
  for (int negative = 0; negative < 2; negative++) {
    const char *before =
        keep(from, unum_getTextAttribute(format, negative ? UNUM_NEGATIVE_PREFIX : UNUM_POSITIVE_PREFIX, ANSWER(from)));
    const char *after =
        keep(from, unum_getTextAttribute(format, negative ? UNUM_NEGATIVE_SUFFIX : UNUM_POSITIVE_SUFFIX, ANSWER(from)));
    layouts[negative] = checked(from, tw_arena_format(from->arena, "%s#%s", before, after));
  }
  unum_close(format);
}

static void load_numbers(loader *from, tw_locale *locale) {
  UNumberFormat *format = unum_open(UNUM_DECIMAL, NULL, 0, from->id, NULL, &from->status);
  if (U_FAILURE(from->status)) return;
  locale->decimal_mark =
      *keep(from, unum_getSymbol(format, UNUM_DECIMAL_SEPARATOR_SYMBOL, ANSWER(from))) == ',' ? ',' : '.';
  locale->group_mark = keep(from, unum_getSymbol(format, UNUM_GROUPING_SEPARATOR_SYMBOL, ANSWER(from)));
  int32_t first = unum_getAttribute(format, UNUM_GROUPING_SIZE);
  int32_t others = unum_getAttribute(format, UNUM_SECONDARY_GROUPING_SIZE);
  locale->group_sizes[0] = (uint8_t)(first > 0 ? first : 3);
  locale->group_sizes[1] = others > 0 ? (uint8_t)others : locale->group_sizes[0];
  locale->currency_sign = keep(from, unum_getSymbol(format, UNUM_CURRENCY_SYMBOL, ANSWER(from)));
  locale->currency_code = keep(from, unum_getSymbol(format, UNUM_INTL_CURRENCY_SYMBOL, ANSWER(from)));
  locale->currency_decimals = (uint8_t)ucurr_getDefaultFractionDigits(from->text, &from->status);
  unum_close(format);
  load_layouts(from, UNUM_CURRENCY, locale->currency_layouts);
  load_layouts(from, UNUM_PERCENT, locale->percent_layouts);
}

/* Names */

/* ICU would quietly stand another locale in for one that it lacks, and so read en-UK as en-US. */
static bool identify(loader *from, const char *name) {
  char tag[ULOC_FULLNAME_CAPACITY / 2], base[ULOC_FULLNAME_CAPACITY] = "";
  int32_t used = 0;
  if (strlen(name) >= sizeof tag) return false;
  for (size_t i = 0; i <= strlen(name); i++) tag[i] = (char)(name[i] == '_' ? '-' : name[i]);
  uloc_forLanguageTag(tag, from->id, sizeof from->id - 1, &used, &from->status);
  uloc_getBaseName(from->id, base, sizeof base - 1, &from->status);
  if (tag[used] || !*base || strcmp(base, "root") == 0) return false;
  ures_close(ures_open(NULL, base, &from->status));
  return from->status == U_ZERO_ERROR;
}

static bool load(tw_arena *arena, const char *name, tw_locale *locale, tw_error *error) {
  loader from = {.arena = arena};
  if (!identify(&from, name))
    return tw_fail(error, "no locale \"%.60s\"; name a language and a country, as in \"en-US\", \"en-GB\" or \"de-DE\"",
                   name);
  *locale = tw_invariant_locale;
  if (strcmp(from.id, "en_US") == 0) { /* .NET's differs a little from ICU's, and is the one that people expect */
    locale->date_order = TW_MONTH_FIRST;
  } else {
    uloc_setKeywordValue("calendar", "gregorian", from.id, sizeof from.id, &from.status);
    uloc_setKeywordValue("numbers", "latn", from.id, sizeof from.id, &from.status);
    load_names(&from, locale);
    load_patterns(&from, locale);
    load_date_words(&from, locale);
    load_numbers(&from, locale);
  }
  locale->not_a_number = checked(&from, tw_arena_format(arena, "not a number as %s writes one, such as 1%s234%c5", name,
                                                        locale->group_mark, locale->decimal_mark));
  locale->name = checked(&from, tw_arena_string(arena, name));
  if (U_FAILURE(from.status))
    return tw_fail(error, "the locale \"%s\" cannot be loaded: %s", name, u_errorName(from.status));
  locale->collator = tw_collator_new(arena, from.id, error);
  return locale->collator != NULL;
}

typedef struct known_locale {
  tw_locale locale;
  const struct known_locale *next;
} known_locale;

const tw_locale *tw_locale_named(const char *name, tw_error *error) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static tw_arena arena;
  static const known_locale *known;
  pthread_mutex_lock(&lock);
  const known_locale *found = known;
  while (found && strcasecmp(found->locale.name, name) != 0) found = found->next;
  if (!found) {
    tw_arena_mark mark = tw_arena_here(&arena);
    known_locale *added = TW_NEW(&arena, known_locale);
    if (added ? load(&arena, name, &added->locale, error) : tw_fail_memory(error)) {
      added->next = known;
      found = known = added;
    } else {
      tw_arena_rewind(&arena, mark);
    }
  }
  pthread_mutex_unlock(&lock);
  return found ? &found->locale : NULL;
}

char tw_locale_decimal_mark(const tw_locale *locale) { return tw_locale_or_invariant(locale)->decimal_mark; }

bool tw_locale_name_of_lcid(uint32_t lcid, char *name, int32_t size) {
  UErrorCode status = U_ZERO_ERROR;
  return uloc_getLocaleForLCID(lcid, name, size, &status) < size && U_SUCCESS(status);
}

const tw_locale *tw_locale_none(void) { return &tw_invariant_locale; }

const tw_locale *tw_locale_mixed(void) {
  static const tw_locale mixed = {.decimal_mark = '.'};
  return &mixed;
}

const char *tw_locale_mixed_reason(void) {
  return "holds text of several locales; give it its type before the sources meet, or convert it with a locale";
}
