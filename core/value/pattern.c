/* Compiles date patterns, and parses and prints by them. Parsing is kinder than .NET's where no doubt can arise: names
 * in any case and length, runs of spaces, and a missing leading zero in a field that stands between separators. */
#include "core/value/pattern.h"

#include "core/value/calendar.h"
#include "core/value/cursor.h"
#include "core/value/digits.h"
#include "core/value/print.h"

enum {
  LONGEST_PATTERN = 1000,
  TOKEN_ROOM = 16,        /* for any token but a name, with what the digit writers overwrite */
  LAST_SHORT_YEAR = 2049, /* as in SQL Server: 49 is 2049 and 50 is 1950 */
};

/* A standard pattern is one or two custom ones, with a space between. */
typedef struct {
  const char *first, *second;
} expansion;

static expansion expand_standard(char letter, const tw_locale *locale) {
  const struct {
    const char *letters;
    expansion custom;
  } standards[] = {
      {"d", {locale->short_date, NULL}},
      {"D", {locale->long_date, NULL}},
      {"t", {locale->short_time, NULL}},
      {"T", {locale->long_time, NULL}},
      {"f", {locale->long_date, locale->short_time}},
      {"FU", {locale->long_date, locale->long_time}},
      {"g", {locale->short_date, locale->short_time}},
      {"G", {locale->short_date, locale->long_time}},
      {"Mm", {locale->month_and_day, NULL}},
      {"Yy", {locale->year_and_month, NULL}},
      {"s", {"yyyy-MM-ddTHH:mm:ss", NULL}},
      {"u", {"yyyy-MM-dd HH:mm:ssZ", NULL}},
      {"Oo", {"yyyy-MM-ddTHH:mm:ss.fffffffK", NULL}},
      {"Rr", {"ddd, dd MMM yyyy HH:mm:ss 'GMT'", NULL}},
  };
  for (size_t i = 0; i < TW_COUNT(standards); i++)
    if (strchr(standards[i].letters, letter)) return standards[i].custom;
  return (expansion){0};
}

static bool is_name(tw_pattern_token token) { return (token.letter == 'd' || token.letter == 'M') && token.count > 2; }
static bool is_number(tw_pattern_token token) {
  return token.letter && strchr("yMdhHmsfF", token.letter) && !is_name(token);
}

/* The words that a token chooses among. Beside a day's number, many languages give the month another ending. */
static const char *const *words_of(const tw_pattern *pattern, tw_pattern_token token, int *count) {
  const tw_locale *locale = pattern->locale;
  *count = token.letter == 't' ? 2 : token.letter == 'g' ? 1 : !is_name(token) ? 0 : token.letter == 'M' ? 12 : 7;
  if (token.letter == 't') return locale->halves_of_day;
  if (token.letter == 'g') return &locale->era;
  if (token.letter == 'd') return token.count == 3 ? locale->short_weekdays : locale->weekdays;
  if (token.count == 3) return locale->short_months;
  return pattern->has_day ? locale->genitive_months : locale->months;
}

static size_t room_for(const tw_pattern *pattern) {
  size_t room = 0;
  for (const tw_pattern_token *token = pattern->tokens; token < pattern->tokens + pattern->count; token++) {
    int count;
    const char *const *words = words_of(pattern, *token, &count);
    size_t longest = 0;
    for (int i = 0; i < count; i++) longest = TW_MAX(longest, strlen(words[i]));
    room += token->letter ? TOKEN_ROOM + longest : 1;
  }
  return room;
}

static void add_token(tw_pattern *pattern, tw_pattern_token token) {
  pattern->tokens[pattern->count++] = token;
  if (!token.letter) return;
  pattern->has_date |= strchr("yMd", token.letter) != NULL;
  pattern->has_day |= token.letter == 'd' && !is_name(token);
  pattern->has_time |= strchr("hHmsfFt", token.letter) != NULL;
  pattern->has_offset |= strchr("zK", token.letter) != NULL;
}

/* Returns what is wrong, or NULL. */
static const char *add_tokens(tw_pattern *pattern, const char *at) {
  char quote = 0;
  for (bool alone = false; *at; at++) {
    if (*at == '\\') {
      if (!*++at) return "ends in a backslash";
      add_token(pattern, (tw_pattern_token){0, *at, 1, 0});
    } else if (quote ? *at == quote : *at == '\'' || *at == '"') {
      quote = (char)(quote ? 0 : *at);
    } else if (!quote && *at == '%') {
      if (!at[1] || at[1] == '%') return "has a % with no letter after it";
      alone = true;
      continue;
    } else if (!quote && (*at == '/' || *at == ':')) {
      const char *byte = *at == '/' ? pattern->locale->date_separator : pattern->locale->time_separator;
      for (; *byte; byte++) add_token(pattern, (tw_pattern_token){0, *byte, 0, *at});
    } else if (quote || !strchr("yMdhHmsfFtgzK", *at)) {
      add_token(pattern, (tw_pattern_token){0, *at, quote != 0, 0});
    } else {
      uint16_t count = 1;
      for (; !alone && *at != 'K' && at[1] == *at; at++) count++;
      if ((*at == 'f' || *at == 'F') && count > 7) return "has more than 7 digits for the fraction of a second";
      if (*at == 'y' && count > 8) return "has more than 8 digits for the year";
      add_token(pattern, (tw_pattern_token){*at, 0, count, 0});
    }
    alone = false;
  }
  return quote ? "has a quote that is not closed" : NULL;
}

tw_pattern *tw_pattern_new(tw_arena *arena, const char *text, const tw_locale *locale, tw_error *error) {
  size_t size = strlen(text);
  if (size == 1 && strchr("suOoRr", *text)) locale = &tw_invariant_locale; /* these are for programs to read */
  expansion custom = size == 1 ? expand_standard(*text, locale) : (expansion){text, NULL};
  const char *problem;
  if (!size || size > LONGEST_PATTERN) {
    problem = size ? "is longer than 1000 characters" : "is empty";
  } else if (!custom.first) {
    problem = "is not a standard pattern; put % before a custom letter that stands alone";
  } else {
    size_t most = (strlen(custom.first) + (custom.second ? 1 + strlen(custom.second) : 0)) *
                  TW_MAX(strlen(locale->date_separator), strlen(locale->time_separator));
    tw_pattern *pattern = TW_NEW(arena, tw_pattern);
    tw_pattern_token *tokens = TW_NEW_ARRAY(arena, tw_pattern_token, most + 1); /* an empty one ends it */
    const char *copy = tw_arena_string(arena, text);
    if (!pattern || !tokens || !copy) {
      tw_fail_memory(error);
      return NULL;
    }
    *pattern = (tw_pattern){copy, locale, tokens, .prints_utc = size == 1 && strchr("uURr", *text)};
    problem = add_tokens(pattern, custom.first);
    if (!problem && custom.second) {
      add_token(pattern, (tw_pattern_token){.literal = ' '});
      problem = add_tokens(pattern, custom.second);
    }
    pattern->room = room_for(pattern);
    if (!problem) return pattern;
  }
  tw_fail(error, "the pattern \"%.100s\" %s", text, problem);
  return NULL;
}

void tw_pattern_allow_span(tw_pattern *pattern) {
  tw_pattern_token *end = pattern->tokens + pattern->count;
  for (const tw_pattern_token *token = pattern->tokens; token < end; token++)
    if (token->letter ? !strchr("hmsfF", token->letter) : !token->count) return;
  for (tw_pattern_token *token = pattern->tokens; token < end; token++)
    if (token->letter == 'h') token->letter = 'H';
}

static const char CAPITALS[] = "has a capital Y or D; the year is yyyy and the day is dd";
static const char MIXED_UP[] = "mixes up months and minutes; the month is MM and the minute is mm";

static bool is_bare(tw_pattern_token token, const char *letters) {
  return !token.letter && !token.count && token.literal && strchr(letters, token.literal);
}

/* Patterns in the spelling of Excel, SQL or strftime, which would print their own letters or the wrong field. */
static const char *why_it_would_misprint(const tw_pattern *pattern) {
  bool has_hours = false, has_minutes = false;
  for (const tw_pattern_token *token = pattern->tokens; token < pattern->tokens + pattern->count; token++) {
    if (is_bare(*token, "YD") && token[1].literal == token->literal) return CAPITALS;
    if (is_bare(*token, "S") && token[1].literal == 'S') return "has a capital S; the second is ss";
    if (token->letter == 'M' && token > pattern->tokens && token[-1].separator == ':') return MIXED_UP;
    has_hours |= token->letter == 'h' || token->letter == 'H';
    has_minutes |= token->letter == 'm';
  }
  const char *percent = strchr(pattern->text, '%');
  if (percent == pattern->text && strchr(percent + 1, '%')) return "is one of strftime; write it as in yyyy-MM-dd";
  return has_minutes && !has_hours && pattern->has_date ? MIXED_UP : NULL;
}

static const char *why_it_cannot_parse(const tw_pattern *pattern, tw_type type) {
  uint32_t seen[128] = {0};
  for (const tw_pattern_token *token = pattern->tokens; token < pattern->tokens + pattern->count; token++) {
    if (is_bare(*token, "YD")) return CAPITALS;
    if (token->letter != 'd' || !is_name(*token)) seen[(uint8_t)token->letter]++;
  }
  uint32_t hours = seen['H'] + seen['h'];
  const char *misspelling = why_it_would_misprint(pattern);
  if (misspelling) return misspelling;
  if (seen['M'] > 1 || seen['m'] > 1) return MIXED_UP;
  if (seen['y'] > 1 || seen['d'] > 1 || hours > 1 || seen['s'] > 1) return "has the same field twice";
  if (seen['h'] && !seen['t']) return "has a 12-hour clock with no AM or PM; write HH for 24 hours, or add tt";
  if (type.kind == TW_TIME) return hours || seen['m'] || seen['s'] ? NULL : "has no hour (HH)";
  return !seen['y'] ? "has no year (yyyy)" : seen['d'] && !seen['M'] ? "has no month (MM)" : NULL;
}

static bool has_no_problem(const tw_pattern *pattern, const char *problem, tw_error *error) {
  return !problem || tw_fail(error, "the pattern \"%.100s\" %s", pattern->text, problem);
}

bool tw_pattern_check_for_parsing(const tw_pattern *pattern, tw_type type, tw_error *error) {
  return has_no_problem(pattern, why_it_cannot_parse(pattern, type), error);
}

bool tw_pattern_check_for_printing(const tw_pattern *pattern, tw_error *error) {
  return has_no_problem(pattern, why_it_would_misprint(pattern), error);
}

/* `crowded` says that another number touches this one, so that only its width tells where it ends. */
static bool take_field(tw_cursor *in, tw_pattern_token token, bool crowded, uint32_t *number) {
  return tw_take_digits(in, 2, number) >= (crowded && token.count > 1 ? 2u : 1u);
}

static bool take_year(tw_cursor *in, tw_pattern_token token, uint32_t *year) {
  if (token.count > 2) return tw_take_digits(in, TW_MAX(token.count, 4), year) >= token.count;
  if (tw_take_digits(in, 2, year) < token.count) return false;
  *year = LAST_SHORT_YEAR - (LAST_SHORT_YEAR - *year) % 100;
  return true;
}

static bool take_token(tw_cursor *in, const tw_pattern *pattern, uint32_t index, tw_moment_parts *parts) {
  tw_pattern_token token = pattern->tokens[index], next = pattern->tokens[index + 1];
  bool crowded = is_number(next) || (index && is_number(pattern->tokens[index - 1]));
  switch (token.letter) {
    case 'y': return take_year(in, token, &parts->year);
    case 'M':
      return is_name(token) ? tw_take_month_name(in, pattern->locale, parts)
                            : take_field(in, token, crowded, &parts->month);
    case 'd':
      return is_name(token) ? tw_take_weekday(in, pattern->locale, parts) : take_field(in, token, crowded, &parts->day);
    case 'h':
    case 'H': return take_field(in, token, crowded, &parts->hour);
    case 'm': return take_field(in, token, crowded, &parts->minute);
    case 's': return take_field(in, token, crowded, &parts->second);
    case 'f': return tw_take_fraction(in, token.count, parts);
    case 'F': return tw_take_fraction(in, token.count, parts) || true;
    case 't': return tw_take_local_half_of_day(in, pattern->locale, parts);
    case 'g': return tw_take_local_word(in, pattern->locale->era) || tw_take_word(in, "A.D.") || tw_take_word(in, "AD");
    case 'z': return tw_take_offset(in, parts);
    case 'K': return tw_take_offset(in, parts) || true;
    default:
      if (token.separator) /* the locale's, or the one in the pattern */
        return tw_take(in, token.literal) || tw_take(in, token.separator) ||
               (index && pattern->tokens[index - 1].separator);
      if (token.literal == ' ')
        return tw_take_spaces(in) || tw_at_end(in) || !index || pattern->tokens[index - 1].literal == ' ';
      return tw_take(in, token.literal) || (token.literal == '.' && next.letter == 'F' && !tw_is_digit(tw_peek(in)));
  }
}

tw_verdict tw_pattern_parse(const tw_pattern *pattern, tw_text text, tw_moment *moment) {
  tw_cursor in = tw_cursor_trimmed(text);
  tw_moment_parts parts = {.month = 1, .day = 1, .has_date = pattern->has_date};
  for (uint32_t index = 0; index < pattern->count; index++)
    if (!take_token(&in, pattern, index, &parts)) return TW_UNREADABLE;
  return tw_at_end(&in) ? tw_moment_from_parts(&parts, moment) : TW_UNREADABLE;
}

static char *print_offset(char *out, uint32_t width, int32_t minutes) {
  if (width > 2) return tw_print_offset(out, minutes);
  *out = minutes < 0 ? '-' : '+';
  return tw_write_padded(out + 1, (uint32_t)tw_magnitude(minutes) / 60, width);
}

static char *print_initial(char *out, const char *word) {
  size_t size = *word != 0;
  while ((word[size] & 0xC0) == 0x80) size++;
  return mempcpy(out, word, size);
}

static char *print_token(char *out, tw_pattern_token token, const tw_pattern *pattern, const tw_moment *moment,
                         tw_civil date) {
  uint32_t seconds = (uint32_t)(moment->ticks / TW_TICKS_PER_SECOND), hour = seconds / 3600;
  uint32_t width = TW_MIN(token.count, 2);
  const tw_locale *locale = pattern->locale;
  int count;
  if (is_name(token))
    return stpcpy(out,
                  words_of(pattern, token, &count)[token.letter == 'M' ? date.month - 1 : tw_weekday(moment->days)]);
  switch (token.letter) {
    case 'y': return tw_write_padded(out, token.count > 2 ? date.year : date.year % 100, token.count);
    case 'M': return tw_write_padded(out, date.month, width);
    case 'd': return tw_write_padded(out, date.day, width);
    case 'h': return tw_write_padded(out, (hour + 11) % 12 + 1, width);
    case 'H': return tw_write_padded(out, hour, width);
    case 'm': return tw_write_padded(out, seconds / 60 % 60, width);
    case 's': return tw_write_padded(out, seconds % 60, width);
    case 'f': return tw_write_padded(out, (uint32_t)(moment->ticks % TW_TICKS_PER_SECOND), 7) - 7 + token.count;
    case 'F': return tw_print_fraction(out, moment->ticks, token.count);
    case 't': return (width == 1 ? print_initial : stpcpy)(out, locale->halves_of_day[hour >= 12]);
    case 'g': return stpcpy(out, locale->era);
    case 'z': return print_offset(out, token.count, moment->offset_minutes);
    case 'K': return moment->has_offset ? tw_print_offset(out, moment->offset_minutes) : out;
    default: *out = token.literal; return out + 1;
  }
}

char *tw_pattern_print(const tw_pattern *pattern, char *out, tw_moment moment) {
  if (pattern->prints_utc) {
    int64_t utc = moment.days * TW_TICKS_PER_DAY + moment.ticks - moment.offset_minutes * TW_TICKS_PER_MINUTE;
    moment = (tw_moment){.days = tw_day_of_ticks(utc), .ticks = tw_time_of_ticks(utc)};
  }
  tw_civil date = tw_civil_from_days(moment.days);
  for (uint32_t index = 0; index < pattern->count; index++) {
    char *end = print_token(out, pattern->tokens[index], pattern, &moment, date);
    bool bare_point =
        end == out && pattern->tokens[index].letter == 'F' && index && pattern->tokens[index - 1].literal == '.';
    out = end - bare_point;
  }
  return out;
}
