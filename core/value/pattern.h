/* .NET date and time patterns, standard and custom. A pattern is compiled once, into an arena, as a list of tokens that
 * serves both for parsing and for printing. */
#ifndef TW_PATTERN_H
#define TW_PATTERN_H

#include "core/base/error.h"
#include "core/value/scalar.h"

typedef struct {
  char letter;    /* 0 for literal text */
  char literal;   /* one byte of it */
  uint16_t count; /* how often the letter is repeated; for a literal, 1 if it was quoted */
  char separator; /* the / or : that a literal from the locale stands for */
} tw_pattern_token;

typedef struct {
  const char *text; /* as the user wrote it */
  const tw_locale *locale;
  tw_pattern_token *tokens;
  uint32_t count;
  size_t room; /* that printing needs */
  bool has_date, has_day, has_time, has_offset, prints_utc;
} tw_pattern;

/* NULL, with the reason, if the pattern is bad. */
tw_pattern *tw_pattern_new(tw_arena *arena, const char *text, const tw_locale *locale, tw_error *error);
/* T-SQL formats a time as a span, in which all literals are escaped, as in hh\:mm, and hh counts up to 23. */
void tw_pattern_allow_span(tw_pattern *pattern);
/* Refuses the likely slips, such as DD/MM/YYYY, which .NET would print as they stand. */
bool tw_pattern_check_for_printing(const tw_pattern *pattern, tw_error *error);
/* A pattern that parses must also say all that `type` needs, and say it once. */
bool tw_pattern_check_for_parsing(const tw_pattern *pattern, tw_type type, tw_error *error);

tw_verdict tw_pattern_parse(const tw_pattern *pattern, tw_text text, tw_moment *moment);
/* Returns the end of what it wrote. A moment without an offset is taken to be in UTC. */
char *tw_pattern_print(const tw_pattern *pattern, char *out, tw_moment moment);

#endif
