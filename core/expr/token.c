/* Names, numbers and strings. */
#include "core/expr/token.h"

#include <strings.h>
#include <unicode/uchar.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include "core/expr/cast.h"
#include "core/expr/operator.h"
#include "core/value/scalar.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"

/* Negative for bytes that are not UTF-8. */
static UChar32 next_character(const char **at) {
  int32_t size = 0;
  UChar32 character;
  U8_NEXT(*at, size, -1, character);
  *at += size;
  return character;
}

const char *tw_skip_spaces(const char *at) {
  for (const char *next = at; u_isUWhiteSpace(next_character(&next));) at = next;
  return at;
}

size_t tw_plain_name_size(const char *at) {
  for (const char *end = at, *next = at;; end = next) {
    UChar32 c = next_character(&next);
    bool may_follow = c == '@' || c == '$' || c == '#' || (U_GET_GC_MASK(c) & (U_GC_ND_MASK | U_GC_M_MASK));
    if (c != '_' && !u_isalpha(c) && !(end > at && may_follow)) return (size_t)(end - at);
  }
}

const char *tw_read_name(tw_compiler *compiler, const char **at) {
  bool bracketed = **at == '[';
  const char *start = *at + bracketed;
  size_t size = bracketed ? strcspn(start, "[]") : tw_plain_name_size(start);
  compiler->at = *at;
  if (bracketed && start[size] != ']')
    return tw_mistake(compiler, "this [ is never closed; a name cannot hold a bracket");
  if (!size) return tw_mistake(compiler, "a name is missing here");
  *at = start + size + bracketed;
  return tw_checked(compiler, tw_arena_copy(compiler->arena, start, size));
}

bool tw_starts_number(const char *at) { return strspn(at + (*at == '.'), DIGITS) > 0; }

/* The digits as one number, without their point. False if that has over 38 digits. */
static bool units_of(tw_text digits, int base, tw_int128 *units) {
  *units = 0;
  for (size_t i = 0; i < digits.size; i++) {
    if (digits.bytes[i] == '.') continue;
    if (*units >= tw_wide_ten(TW_MOST_DIGITS) / base) return false;
    *units = *units * base + u_digit(digits.bytes[i], (int8_t)base);
  }
  return true;
}

static tw_node *integer_literal(tw_compiler *compiler, tw_text digits, int base, tw_dt type, bool negated) {
  tw_int128 units;
  bool fits = units_of(digits, base, &units);
  if (negated) units = -units;
  if (negated && tw_dt_is(type, TW_UNSIGNED))
    return tw_mistake(compiler, "an unsigned number cannot be negative; drop its U");
  if (!fits || units < tw_dt_range(type).least || units > tw_dt_range(type).most)
    return tw_mistake(compiler, "this number is too large for %s; end it with %s", tw_dt_name_of(type).text,
                      fits && units == (int64_t)units ? "L for 64 bits" : "a point for a decimal of up to 38 digits");
  return tw_node_exact(compiler, type, units);
}

static tw_node *decimal_literal(tw_compiler *compiler, tw_text digits, bool negated) {
  size_t scale = digits.size - strspn(digits.bytes, DIGITS) - 1;
  size_t precision = digits.size - strspn(digits.bytes, "0") - 1;
  tw_int128 units;
  if (precision > TW_MOST_DIGITS || !units_of(digits, 10, &units))
    return tw_mistake(compiler, "a decimal has at most 38 digits; end it with L for a double");
  return tw_node_exact(compiler, tw_dt_numeric(TW_MAX((int)precision, 1), (int)scale), negated ? -units : units);
}

static size_t exponent_size(const char *at) {
  if (*at != 'e' && *at != 'E') return 0;
  size_t lead = 1 + (at[1] == '+' || at[1] == '-'), digits = strspn(at + lead, DIGITS);
  return digits ? lead + digits : 0;
}

static tw_dt_id type_of_suffix(tw_text suffix, bool is_integer) {
  static const struct {
    const char *suffix;
    tw_dt_id integer, real;
  } suffixes[] = {{"", DT_I4, DT_R8},      {"L", DT_I8, DT_R8},     {"U", DT_UI4, DT_NONE},
                  {"UL", DT_UI8, DT_NONE}, {"LU", DT_UI8, DT_NONE}, {"F", DT_NONE, DT_R4}};
  for (size_t i = 0; i < TW_COUNT(suffixes); i++)
    if (strlen(suffixes[i].suffix) == suffix.size && strncasecmp(suffix.bytes, suffixes[i].suffix, suffix.size) == 0)
      return is_integer ? suffixes[i].integer : suffixes[i].real;
  return DT_NONE;
}

tw_node *tw_read_number(tw_compiler *compiler, const char **at, bool negated) {
  bool is_hex = strncasecmp(*at, "0x", 2) == 0 && strspn(*at + 2, HEX_DIGITS) > 0;
  const char *start = *at + (is_hex ? 2 : 0), *end = start + strspn(start, is_hex ? HEX_DIGITS : DIGITS);
  bool has_point = !is_hex && *end == '.';
  if (has_point) end += 1 + strspn(end + 1, DIGITS);
  size_t exponent = exponent_size(end);
  end += exponent;
  tw_text digits = {start, (size_t)(end - start)}, suffix = {end, tw_plain_name_size(end)};
  *at = end + suffix.size;

  tw_dt type = tw_dt_plain(type_of_suffix(suffix, !has_point && !exponent));
  if (type.id == DT_NONE)
    return tw_mistake(compiler, "this is not a number; a name that starts with a digit goes in [brackets]");
  if (tw_dt_is(type, TW_INTEGERS)) return integer_literal(compiler, digits, is_hex ? 16 : 10, type, negated);
  if (!exponent && !suffix.size) return decimal_literal(compiler, digits, negated);
  tw_node *real = tw_cast(compiler, tw_node_text(compiler, digits), type);
  return negated ? tw_negation(compiler, real) : real;
}

/* The unit of a \xhhhh at `at`, or 0. */
static UChar32 hex_escape(const char *at) {
  tw_int128 unit;
  bool is_escape = at[0] == '\\' && at[1] == 'x' && strspn(at + 2, HEX_DIGITS) >= 4;
  return is_escape && units_of((tw_text){at + 2, 4}, 16, &unit) ? (UChar32)unit : 0;
}

/* Negative for a bad escape. */
static UChar32 read_escape(const char **at) {
  static const char letters[] = "abfnrtv\"\\", meanings[] = "\a\b\f\n\r\t\v\"\\";
  const char *letter = memchr(letters, (*at)[1], sizeof letters - 1);
  UChar32 unit = letter ? meanings[letter - letters] : hex_escape(*at);
  if (!unit) return -1;
  *at += letter ? 2 : 6;
  if (!U16_IS_SURROGATE(unit)) return unit;
  UChar32 trail = hex_escape(*at);
  if (!U16_IS_LEAD(unit) || !U16_IS_TRAIL(trail)) return -1;
  *at += 6;
  return U16_GET_SUPPLEMENTARY(unit, trail);
}

tw_node *tw_read_string(tw_compiler *compiler, const char **at) {
  const char *open = *at, *close = open + 1;
  while (*close && *close != '"') close += *close == '\\' && close[1] ? 2 : 1;
  if (!*close)
    return tw_mistake(compiler, "this text is never closed; end it with \", and write a backslash in it as \\\\");
  char *bytes = tw_compiler_take(compiler, (size_t)(close - open));
  if (!bytes) return NULL;
  size_t size = 0;
  for (const char *next = open + 1; next < close;) {
    compiler->at = next;
    bool is_escape = *next == '\\';
    UChar32 character = is_escape ? read_escape(&next) : next_character(&next);
    if (character < 0 && !is_escape) return tw_mistake(compiler, "this text is not UTF-8; save the script as UTF-8");
    if (character < 0)
      return tw_mistake(compiler,
                        "unknown escape; write a backslash as \\\\, and a character as \\n, \\t, \\\" or \\x00E9");
    U8_APPEND_UNSAFE(bytes, size, character);
  }
  compiler->at = open;
  *at = close + 1;
  return tw_node_constant(compiler, tw_dt_plain(DT_WSTR), &(tw_scalar){.text = {bytes, size}});
}
