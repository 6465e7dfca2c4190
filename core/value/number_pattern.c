/* Compiles number patterns. */
#include "core/value/number_pattern.h"

#include <ctype.h>
#include <float.h>
#include <stdlib.h>

enum {
  LONGEST_PATTERN = 1000,
  STANDARD_PIECES = 16,
  ALL_DECIMALS = 48, /* a number's digits, and the zeros that G may put before them */
};

static const char per_mille[] = "‰";

static void add(tw_number_section *section, tw_piece_kind kind, int count, const char *text) {
  tw_number_piece *last = section->count ? &section->pieces[section->count - 1] : NULL;
  bool joins = last && last->kind == kind &&
               (kind == TW_PIECE_TEXT ? last->text + last->count == text : kind != TW_PIECE_EXPONENT);
  if (joins)
    last->count += count;
  else
    section->pieces[section->count++] = (tw_number_piece){kind, count, text};
  if (kind == TW_PIECE_WHOLE) section->wholes += count;
  if (kind == TW_PIECE_DECIMALS) section->decimals += count;
  if (kind == TW_PIECE_EXPONENT) section->scientific = true;
}

/* Custom patterns */

static int exponent_zeros(const char *at) {
  return *at == 'E' || *at == 'e' ? (int)strspn(at + 1 + (at[1] == '+' || at[1] == '-'), "0") : 0;
}

/* Reads as far as a semicolon or the end, and returns that place. NULL if a quote or a backslash is left open. */
static const char *read_section(tw_number_section *section, const char *at) {
  bool past_point = false;
  int commas = 0; /* since the last whole placeholder */
  for (; *at && *at != ';'; at++) {
    int zeros = section->scientific ? 0 : exponent_zeros(at);
    if ((*at == '0' || *at == '#') && past_point) {
      add(section, TW_PIECE_DECIMALS, 1, NULL);
      if (*at == '0') section->least_decimals = section->decimals;
    } else if (*at == '0' || *at == '#') {
      add(section, TW_PIECE_WHOLE, 1, NULL);
      section->least_wholes += *at == '0' || section->least_wholes;
      section->grouped |= commas > 0;
      commas = 0;
    } else if (*at == '.') {
      if (!past_point) add(section, TW_PIECE_POINT, 0, NULL);
      past_point = true;
    } else if (*at == ',') {
      commas += section->wholes && !past_point;
    } else if (zeros) {
      add(section, TW_PIECE_EXPONENT, zeros, at);
      at += zeros + (at[1] != '0');
    } else if (*at == '\'' || *at == '"') {
      const char *close = strchr(at + 1, *at);
      if (!close) return NULL;
      add(section, TW_PIECE_TEXT, (int)(close - at - 1), at + 1);
      at = close;
    } else {
      section->shift += *at == '%' ? 2 : strncmp(at, per_mille, sizeof per_mille - 1) == 0 ? 3 : 0;
      if (*at == '\\' && !*++at) return NULL;
      add(section, TW_PIECE_TEXT, 1, at);
    }
  }
  section->shift -= 3 * commas;
  return at;
}

/* These return what is wrong, or NULL. */
static const char *read_custom(tw_number_pattern *pattern, const char *at) {
  tw_number_section *sections[] = {&pattern->positive, &pattern->negative, &pattern->zero};
  for (size_t i = 0; i < TW_COUNT(sections); i++) {
    at = read_section(sections[i], at);
    if (!at) return "has a quote that is not closed, or ends in a backslash";
    if (*at++) continue;
    if (i || pattern->positive.wholes || pattern->positive.decimals) return NULL;
    return "has no 0 or # to show the number; write it as in #,##0.00 or N2";
  }
  return "has more than three sections; they are for positive numbers, negative numbers and zero";
}

/* Standard patterns */

static void add_digits(tw_number_section *section, int least_wholes, int least_decimals, int decimals) {
  add(section, TW_PIECE_WHOLE, 1, NULL);
  add(section, TW_PIECE_POINT, 0, NULL);
  add(section, TW_PIECE_DECIMALS, decimals, NULL);
  section->least_wholes = least_wholes;
  section->least_decimals = least_decimals;
}

/* `layout` is a locale's, such as "($#)". */
static void add_grouped(tw_number_section *section, const char *layout, int decimals, int shift) {
  for (; *layout; layout++)
    if (*layout == '#')
      add_digits(section, 1, decimals, decimals);
    else
      add(section, TW_PIECE_TEXT, 1, layout);
  section->grouped = true;
  section->shift = shift;
}

static void add_scientific(const tw_number_pattern *pattern, tw_number_section *section, int least_decimals,
                           int decimals, int exponent_digits) {
  add_digits(section, 1, least_decimals, decimals);
  add(section, TW_PIECE_EXPONENT, exponent_digits, pattern->letter == 'e' || pattern->letter == 'g' ? "e+" : "E+");
}

static void add_general(tw_number_pattern *pattern, int precision) {
  int scale = (int)tw_scale_of(pattern->type);
  if (precision <= 0 && pattern->type.kind != TW_DOUBLE) {
    add_digits(&pattern->positive, 1, scale, scale);
    return;
  }
  pattern->significant = precision > 0 ? precision : DBL_DIG;
  if (precision > DBL_DIG) pattern->double_digits = DBL_DECIMAL_DIG;
  add_digits(&pattern->positive, 1, 0, ALL_DECIMALS);
  add_scientific(pattern, &pattern->extreme, 0, ALL_DECIMALS, 2);
}

/* `precision` is -1 if none was written. */
static const char *read_standard(tw_number_pattern *pattern, int precision) {
  const tw_locale *locale = pattern->locale;
  tw_number_section *section = &pattern->positive;
  int decimals = precision < 0 ? 2 : precision;
  switch (toupper(pattern->letter)) {
    case 'F': add_digits(section, 1, decimals, decimals); return NULL;
    case 'N': add_grouped(section, "#", decimals, 0); return NULL;
    case 'P':
      add_grouped(section, locale->percent_layouts[0], decimals, 2);
      add_grouped(&pattern->negative, locale->percent_layouts[1], decimals, 2);
      return NULL;
    case 'C':
      if (precision < 0) decimals = locale->currency_decimals;
      add_grouped(section, locale->currency_layouts[0], decimals, 0);
      add_grouped(&pattern->negative, locale->currency_layouts[1], decimals, 0);
      return NULL;
    case 'D':
    case 'X':
      add_digits(section, TW_MAX(precision, 1), 0, 0);
      return pattern->type.kind == TW_DOUBLE || tw_scale_of(pattern->type) ? "is for whole numbers; F0 rounds to one"
                                                                           : NULL;
    case 'E':
      if (precision < 0) decimals = 6;
      if (decimals >= DBL_DIG) pattern->double_digits = DBL_DECIMAL_DIG;
      add_scientific(pattern, section, decimals, decimals, 3);
      return NULL;
    case 'G': add_general(pattern, precision); return NULL;
    case 'R':
      pattern->double_digits = 0;
      add_general(pattern, 0);
      return pattern->type.kind == TW_DOUBLE ? NULL : "is for doubles; G shows all the digits of other numbers";
    default: return "is not a standard number pattern; their letters are C, D, E, F, G, N, P, R and X";
  }
}

/* Both kinds */

/* Sets `room` and the places of group marks, from the most whole digits that a section can print. */
static bool measure(tw_number_pattern *pattern, tw_arena *arena) {
  tw_number_section *sections[] = {&pattern->positive, &pattern->negative, &pattern->zero, &pattern->extreme};
  size_t wholes = 0, rest = 0;
  int digits = pattern->type.kind == TW_DOUBLE ? DBL_MAX_10_EXP + 1 : TW_MOST_DIGITS + 1;
  for (size_t i = 0; i < TW_COUNT(sections); i++) {
    tw_number_section *section = sections[i];
    wholes = TW_MAX(wholes, (size_t)(digits + TW_MAX(section->shift, 0) + section->wholes + section->least_wholes));
    for (tw_number_piece *piece = section->pieces; piece < section->pieces + section->count; piece++) {
      rest += (size_t)piece->count + 1;
      if (piece->kind == TW_PIECE_TEXT && !(piece->text = tw_arena_copy(arena, piece->text, (size_t)piece->count)))
        return false;
    }
  }
  bool *marked = TW_NEW_ARRAY(arena, bool, wholes);
  if (!marked) return false;
  const tw_locale *locale = pattern->locale;
  for (size_t place = locale->group_sizes[0]; place < wholes; place += locale->group_sizes[1]) marked[place] = true;
  pattern->marked = marked;
  pattern->group_mark_size = strnlen(locale->group_mark, sizeof pattern->group_mark);
  memcpy(pattern->group_mark, locale->group_mark, pattern->group_mark_size);
  pattern->room = wholes * (1 + pattern->group_mark_size) + rest + TW_SLACK;
  return true;
}

const tw_number_pattern *tw_number_pattern_new(tw_arena *arena, const char *text, tw_type type, const tw_locale *locale,
                                               tw_error *error) {
  size_t size = strlen(text), most = size + STANDARD_PIECES;
  const char *problem = size ? "is longer than 1000 characters" : "is empty";
  if (size && size <= LONGEST_PATTERN) {
    tw_number_pattern *pattern = TW_NEW(arena, tw_number_pattern);
    tw_number_piece *pieces = TW_TAKE_ARRAY(arena, tw_number_piece, 4 * most);
    const char *copy = tw_arena_string(arena, text);
    if (!pattern || !pieces || !copy) {
      tw_fail_memory(error);
      return NULL;
    }
    *pattern = (tw_number_pattern){type,
                                   locale,
                                   {.pieces = pieces},
                                   {.pieces = pieces + most},
                                   {.pieces = pieces + 2 * most},
                                   {.pieces = pieces + 3 * most},
                                   .double_digits = DBL_DIG};
    if ((unsigned)((*text | ' ') - 'a') < 26 && size <= 3 && strspn(text + 1, "0123456789") == size - 1) {
      pattern->letter = *text;
      problem = read_standard(pattern, size > 1 ? (int)strtol(text + 1, NULL, 10) : -1);
    } else {
      problem = read_custom(pattern, copy);
    }
    if (!problem) return measure(pattern, arena) || tw_fail_memory(error) ? pattern : NULL;
  }
  tw_fail(error, "the pattern \"%.100s\" %s", text, problem);
  return NULL;
}
