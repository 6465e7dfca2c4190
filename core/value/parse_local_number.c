/* Takes a locale's dress off a number: group marks, its currency sign, and an accountant's ways to write a minus.
 * Groups must have their right sizes, or 1.5 from another country would be read as 15. */
#include "core/value/cursor.h"
#include "core/value/parse.h"

typedef struct {
  uint32_t signs, currencies, opened, closed;
  bool negative;
} dress;

/* Another currency's sign stays unread, since to drop it would change what the number means. */
static bool take_currency(tw_cursor *in, const tw_locale *locale) {
  return tw_take_word(in, locale->currency_code) || tw_take_word(in, locale->currency_sign) ||
         (strcmp(locale->currency_code, "JPY") == 0 && tw_take_word(in, "¥"));
}

static void take_dress(tw_cursor *in, const tw_locale *locale, bool before, dress *found) {
  for (tw_take_spaces(in); !tw_at_end(in) && !tw_is_digit(*in->at); tw_take_spaces(in)) {
    if (tw_take(in, '-') || tw_take_word(in, "\u2212")) {
      found->signs++;
      found->negative = true;
    } else if (tw_take(in, '+')) {
      found->signs++;
    } else if (tw_take(in, before ? '(' : ')')) {
      ++*(before ? &found->opened : &found->closed);
    } else if (take_currency(in, locale)) {
      found->currencies++;
    } else {
      break;
    }
  }
}

/* The kind of group mark that stands before a digit: a space, an apostrophe, a point or a comma; or 0. */
static char take_group_mark(tw_cursor *in, char decimal_mark) {
  static const char *const marks[] = {".", ",", "'", "\u2019", " ", "\u00A0", "\u202F", "\u2009"};
  static const char kinds[] = ".,''    ";
  for (size_t i = 0; i < TW_COUNT(marks); i++) {
    tw_cursor ahead = *in;
    if (kinds[i] == decimal_mark || !tw_take_word(&ahead, marks[i]) || !tw_is_digit(tw_peek(&ahead))) continue;
    *in = ahead;
    return kinds[i];
  }
  return 0;
}

static size_t copy_digits(tw_cursor *in, char **out) {
  const char *start = in->at;
  while (tw_is_digit(tw_peek(in))) *(*out)++ = *in->at++;
  return (size_t)(in->at - start);
}

static bool copy_whole_part(tw_cursor *in, const tw_locale *locale, char **out) {
  bool leading_zero = tw_peek(in) == '0', in_threes = true, as_locale = true;
  size_t size = copy_digits(in, out);
  char kind = take_group_mark(in, locale->decimal_mark), next;
  if (!kind) return true;
  if (leading_zero || !size || size > TW_MAX(3u, locale->group_sizes[1])) return false;
  do {
    size = copy_digits(in, out);
    next = take_group_mark(in, locale->decimal_mark);
    in_threes &= size == 3;
    as_locale &= size == locale->group_sizes[next != 0];
  } while (next == kind);
  /* A point or a comma that the locale does not group by could be a decimal mark, unless the real one follows. */
  bool is_plain = kind == ' ' || kind == '\'' || kind == *locale->group_mark || tw_peek(in) == locale->decimal_mark;
  return !next && is_plain && (in_threes || as_locale);
}

char *tw_undress_number(tw_text text, const tw_locale *locale, char *out) {
  tw_cursor in = tw_cursor_trimmed(text);
  dress found = {0};
  char *sign = out++;
  take_dress(&in, locale, true, &found);
  if (!copy_whole_part(&in, locale, &out)) return NULL;
  if (tw_take(&in, locale->decimal_mark)) {
    *out++ = locale->decimal_mark;
    copy_digits(&in, &out);
  }
  take_dress(&in, locale, false, &found);
  *sign = found.negative || found.opened ? '-' : '+';
  bool fits = found.opened == found.closed && found.signs + found.opened <= 1 && found.currencies <= 1;
  return fits && tw_at_end(&in) ? out : NULL;
}
