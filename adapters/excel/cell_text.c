/* Writes a cell as the text that it stands for. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "adapters/excel/excel.h"
#include "core/value/calendar.h"
#include "core/value/double.h"
#include "core/value/print.h"

enum {
  SHOWN_DIGITS = 15,
  LEAST_PLAIN_POWER = -20, /* beyond these a number is written with an exponent */
  MOST_PLAIN_POWER = 37,
  DAY_0_OF_1900 = -25569, /* 1899-12-30 */
  DAY_0_OF_1904 = -24107,
  FALSE_LEAP_DAY = 60, /* Excel believes in 29 February 1900 */
  DAY_MILLISECONDS = 86400000,
};

static char *print_rounded(char *out, double number) {
  char digits[TW_DOUBLE_ROOM];
  (void)snprintf(digits, sizeof digits, "%.*e", SHOWN_DIGITS - 1, fabs(number));
  int power = (int)strtol(strchr(digits, 'e') + 1, NULL, 10), count = SHOWN_DIGITS;
  memmove(digits + 1, digits + 2, SHOWN_DIGITS - 1); /* over the point */
  while (count > 1 && digits[count - 1] == '0') count--;
  bool is_plain = power >= LEAST_PLAIN_POWER && power <= MOST_PLAIN_POWER;
  int units = is_plain ? power : 0; /* the digit before the point */
  if (number < 0) *out++ = '-';
  for (int i = TW_MIN(units, 0); i < count || i <= units; i++) {
    if (i == units + 1) *out++ = '.';
    *out++ = (char)(i >= 0 && i < count ? digits[i] : '0');
  }
  return is_plain ? out : out + sprintf(out, "e%+d", power);
}

/* A whole number that a double holds exactly keeps its sixteenth digit, since it may be an id. */
static char *print_number(char *out, double number) {
  double size = fabs(number);
  if (size < 0x1p53 && number == trunc(number))
    return tw_print(out, (tw_type){.kind = TW_BIGINT}, &(tw_scalar){.integer = (int64_t)number}, &tw_invariant_locale);
  if (size >= 1e-3 && size < 1e14) {
    char *end = tw_double_to_digits(out, number);
    if (end - out <= SHOWN_DIGITS + 1 && !memchr(out, 'e', (size_t)(end - out))) return end;
  }
  return isfinite(number) ? print_rounded(out, number) : stpcpy(out, "#NUM!");
}

static char *print_pair(char *out, int64_t value, char mark) {
  *out++ = (char)('0' + value / 10);
  *out++ = (char)('0' + value % 10);
  *out++ = mark;
  return out;
}

static char *print_clock(char *out, int64_t milliseconds) {
  int64_t seconds = milliseconds / 1000, hours = seconds / 3600;
  if (hours >= 100) out += sprintf(out, "%d", (int)(hours / 100));
  out = print_pair(print_pair(print_pair(out, hours % 100, ':'), seconds / 60 % 60, ':'), seconds % 60, '.');
  return milliseconds % 1000 ? out + sprintf(out, "%03d", (int)(milliseconds % 1000)) : out - 1;
}

/* NULL if the number is no date that Excel would show. */
static char *print_moment(char *out, const tw_workbook *book, const tw_excel_cell *cell, bool keeps_fractions) {
  double size = fabs(cell->number);
  if (!(size < TW_LAST_DAY - DAY_0_OF_1900 + 1)) return NULL;
  int64_t milliseconds = (int64_t)(size * DAY_MILLISECONDS + 0.5);
  if (!keeps_fractions) milliseconds = (milliseconds + 500) / 1000 * 1000;
  if (cell->kind == TW_EXCEL_DURATION) {
    if (cell->number < 0 && milliseconds) *out++ = '-';
    return print_clock(out, milliseconds);
  }
  if (cell->number < 0) { /* LibreOffice counts back from day 0, with the time still going forward */
    if (cell->kind == TW_EXCEL_TIME) return NULL;
    milliseconds = -milliseconds;
  }
  int64_t time = (milliseconds % DAY_MILLISECONDS + DAY_MILLISECONDS) % DAY_MILLISECONDS;
  int64_t serial = (milliseconds - time) / DAY_MILLISECONDS;
  if (cell->kind == TW_EXCEL_TIME ? size < 1 : !serial && !book->counts_from_1904) return print_clock(out, time);
  int64_t days = serial + (book->counts_from_1904 ? DAY_0_OF_1904 : DAY_0_OF_1900);
  if (days < TW_FIRST_DAY || days > TW_LAST_DAY) return NULL;
  bool is_early = !book->counts_from_1904 && serial > 0 && serial <= FALSE_LEAP_DAY;
  tw_civil date = is_early && serial == FALSE_LEAP_DAY ? (tw_civil){1900, 2, 29} : tw_civil_from_days(days + is_early);
  out = print_pair(out, date.year / 100, 0) - 1;
  out = print_pair(print_pair(print_pair(out, date.year % 100, '-'), date.month, '-'), date.day, ' ');
  return time ? print_clock(out, time) : out - 1;
}

tw_text tw_excel_cell_text(const tw_workbook *book, tw_arena *arena, const tw_excel_cell *cell, bool keeps_fractions) {
  if (cell->kind > TW_EXCEL_BOOLEAN && cell->kind != TW_EXCEL_UNCALCULATED) return cell->text;
  char *start = tw_arena_take(arena, TW_PRINT_ROOM), *end = NULL;
  if (!start) return (tw_text){0};
  if (cell->kind == TW_EXCEL_UNCALCULATED)
    end = stpcpy(start, "=");
  else if (cell->kind == TW_EXCEL_BOOLEAN)
    end = stpcpy(start, cell->number != 0 ? "True" : "False");
  else if (cell->kind != TW_EXCEL_NUMBER)
    end = print_moment(start, book, cell, keeps_fractions);
  if (!end) end = print_number(start, cell->number);
  tw_arena_shrink(arena, end);
  return (tw_text){start, (size_t)(end - start)};
}
