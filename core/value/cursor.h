/* A cursor over text, and the pieces that the parsers take from it. A tw_take function moves on only if it succeeds. */
#ifndef TW_CURSOR_H
#define TW_CURSOR_H

#include "core/value/scalar.h"

typedef struct {
  const char *at, *end;
} tw_cursor;

static inline bool tw_is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool tw_is_letter(char c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; }
static inline bool tw_at_end(const tw_cursor *in) { return in->at == in->end; }
static inline char tw_peek(const tw_cursor *in) { return (char)(tw_at_end(in) ? 0 : *in->at); }

static inline bool tw_take(tw_cursor *in, char c) {
  if (tw_at_end(in) || *in->at != c) return false;
  in->at++;
  return true;
}

/* The text without its outer spaces, which include tabs, line ends and no-break spaces. */
tw_cursor tw_cursor_trimmed(tw_text text);
bool tw_take_spaces(tw_cursor *in);
/* In any case. */
bool tw_take_word(tw_cursor *in, const char *word);
/* In any case of any script, and with any kind of space. */
bool tw_take_local_word(tw_cursor *in, const char *word);
/* Takes up to `most` digits, which is at most 9, and returns how many there were. */
uint32_t tw_take_digits(tw_cursor *in, uint32_t most, uint32_t *number);

/* The parts of a date and time as they were read, not yet checked. */
typedef struct {
  uint32_t year, month, day, hour, minute, second, ticks;
  uint32_t weekday; /* from 1 for Sunday; 0 if none was named */
  int32_t offset_minutes;
  char half; /* 'A', 'P', or 0 on a 24-hour clock */
  bool has_date, has_offset, finer_than_ticks;
} tw_moment_parts;

bool tw_take_month_name(tw_cursor *in, const tw_locale *locale, tw_moment_parts *parts);
bool tw_take_weekday(tw_cursor *in, const tw_locale *locale, tw_moment_parts *parts);
/* Takes up to `most` digits of a fraction of a second. */
bool tw_take_fraction(tw_cursor *in, size_t most, tw_moment_parts *parts);
bool tw_take_local_half_of_day(tw_cursor *in, const tw_locale *locale, tw_moment_parts *parts);
bool tw_take_offset(tw_cursor *in, tw_moment_parts *parts);
tw_verdict tw_moment_from_parts(const tw_moment_parts *parts, tw_moment *moment);

#endif
