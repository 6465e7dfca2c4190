/* Parses vectors of text. Each common type has a loop of its own that reads the usual spelling with few branches.
 * Whatever that loop cannot vouch for goes to tw_parse, so a fast path never has to explain a failure. */
#include "core/value/conversion.h"
#include "core/value/parse.h"

typedef struct {
  uint64_t most; /* units */
  uint32_t scale;
  char mark;
  tw_layout layout;
  bool respelt; /* some text is not its value's written form */
} fast_plan;

typedef bool fast_parser(fast_plan *plan, tw_text text, void *values, uint32_t row);

/* Takes a minus off the text. Returns -1 if there was one, or else 0. */
TW_INLINE int64_t take_minus(tw_text *text) {
  size_t minus = text->bytes[0] == '-';
  *text = (tw_text){text->bytes + minus, text->size - minus};
  return -(int64_t)minus;
}

TW_INLINE int64_t with_sign(uint64_t magnitude, int64_t sign) { return ((int64_t)magnitude ^ sign) - sign; }

TW_INLINE bool fast_integer(fast_plan *plan, tw_text text, void *values, uint32_t row) {
  int64_t sign = take_minus(&text);
  uint64_t number;
  if (!tw_read_digits(text.bytes, text.size, &number)) return false;
  ((int64_t *)values)[row] = with_sign(number, sign);
  plan->respelt |= (text.bytes[0] == '0') & (text.size - (size_t)sign > 1);
  return number <= plan->most;
}

/* Reads digits that may have a mark among them, as one whole number. The mark must be among the last eight bytes, and
 * up to eight more digits may go before those. */
TW_INLINE bool read_marked_digits(tw_text text, char mark, uint64_t *number, uint32_t *decimals) {
  uint64_t leading = 0, word;
  if (TW_LIKELY(text.size - 1 < 8)) {
    word = tw_load_digits(text.bytes, text.size);
  } else {
    if (text.size - 1 >= 16 || !tw_read_digits(text.bytes, text.size - 8, &leading)) return false;
    word = tw_load_digits(text.bytes + text.size - 8, 8);
  }
  uint64_t other = tw_non_digits(word) >> 7, marked = other != 0;
  uint64_t before = other - marked, through = (other << 8) - marked; /* masks up to the mark; empty if there is none */
  if ((other & (other - 1)) | ((word & through & ~before) ^ other * (uint8_t)(mark ^ '0')) | (text.size == marked))
    return false;
  *decimals = (uint32_t)(__builtin_clzll(other | 1) / 8) & (uint32_t)-marked;
  *number = tw_join_digits((word & before) << 8 | (word & ~through));
  if (TW_UNLIKELY(text.size > 8)) *number += leading * tw_tens[8 - marked];
  return true;
}

TW_INLINE bool read_units(fast_plan *plan, tw_text text, int64_t *units) {
  int64_t sign = take_minus(&text);
  uint64_t number;
  uint32_t decimals;
  if (!read_marked_digits(text, plan->mark, &number, &decimals)) return false;
  uint32_t missing = plan->scale - decimals;
  if (missing >= TW_COUNT(tw_tens) || __builtin_mul_overflow(number, tw_tens[missing], &number)) return false;
  if (number > plan->most) return false;
  *units = with_sign(number, sign);
  size_t whole_digits = text.size - decimals - 1;
  plan->respelt |=
      (missing != 0) | (whole_digits == 0) | ((text.bytes[0] == '0') & (whole_digits > 1)) | (sign & !number);
  return true;
}

TW_INLINE bool fast_decimal(fast_plan *plan, tw_text text, void *values, uint32_t row) {
  return read_units(plan, text, (int64_t *)values + row);
}

TW_INLINE bool fast_wide_decimal(fast_plan *plan, tw_text text, void *values, uint32_t row) {
  int64_t units;
  if (!read_units(plan, text, &units)) return false;
  ((tw_int128 *)values)[row] = units;
  return true;
}

/* Both sides of the division are exact, so its one rounding is the right one. */
TW_INLINE bool fast_double(fast_plan *plan, tw_text text, void *values, uint32_t row) {
  int64_t sign = take_minus(&text);
  uint64_t number;
  uint32_t decimals;
  if (!read_marked_digits(text, plan->mark, &number, &decimals) || number >> 53) return false;
  ((double *)values)[row] = (double)with_sign(number, sign) / (double)(int64_t)tw_tens[decimals];
  return true;
}

TW_INLINE bool fast_date(fast_plan *plan, tw_text text, void *values, uint32_t row) {
  return tw_layout_parse(&plan->layout, TW_DATE, text, (int64_t *)values + row);
}

TW_INLINE bool fast_time(fast_plan *plan, tw_text text, void *values, uint32_t row) {
  return tw_layout_parse(&plan->layout, TW_TIME, text, (int64_t *)values + row);
}

TW_INLINE bool fast_timestamp(fast_plan *plan, tw_text text, void *values, uint32_t row) {
  return tw_layout_parse(&plan->layout, TW_TIMESTAMP, text, (int64_t *)values + row);
}

__attribute__((noinline)) static bool parse_row(const tw_conversion *conversion, tw_work *work, const tw_vector *input,
                                                uint32_t row, tw_vector *result) {
  tw_text text = input->texts[row];
  tw_scalar value;
  tw_verdict verdict;
  if (conversion->to.kind == TW_BYTES) {
    char *bytes = tw_arena_take(work->arena, text.size / 2);
    if (!bytes) return false;
    verdict = tw_parse_bytes(text, bytes, &value.text);
  } else {
    verdict = tw_parse(conversion->to, text, conversion->pattern, conversion->locale, &value);
  }
  if (verdict == TW_UNREADABLE && tw_is_number(conversion->to) && conversion->locale->name)
    return tw_work_fail_row(work, result, row, conversion->locale->not_a_number, text);
  if (verdict != TW_FITS) return tw_conversion_refuse(conversion, work, input, row, verdict, result);
  tw_scalar_put(conversion->to, result, row, &value);
  return true;
}

static bool has_usual_spelling(const tw_conversion *conversion) {
  tw_type to = conversion->to;
  if (to.kind == TW_DECIMAL) return to.scale && conversion->locale->decimal_mark == '.';
  return to.kind == TW_INT || to.kind == TW_BIGINT || (to.kind == TW_DATE && !conversion->pattern);
}

/* `fast` is a constant wherever this is inlined, and may be NULL. */
TW_INLINE bool parse_rows(const tw_conversion *conversion, tw_work *work, const tw_vector *input, tw_rows rows,
                          tw_vector *result, fast_parser *fast) {
  tw_int128 most = tw_most_units(conversion->to);
  fast_plan plan = {(uint64_t)TW_MIN(most, INT64_MAX), tw_scale_of(conversion->to), conversion->locale->decimal_mark,
                    conversion->layout, !has_usual_spelling(conversion)};
  const tw_text *texts = input->texts;
  void *values = result->values;
  TW_EACH_ROW (row, rows) {
    if (TW_LIKELY(fast && texts[row].size && fast(&plan, texts[row], values, row))) continue;
    if (!parse_row(conversion, work, input, row, result)) return false;
    plan.respelt |= !tw_is_null(result, row);
  }
  if (!plan.respelt) result->written = input->texts;
  return true;
}

bool tw_convert_from_text(const tw_conversion *conversion, tw_work *work, const tw_vector *input, tw_rows rows,
                          tw_vector *result) {
  switch (conversion->to.kind) {
    case TW_INT:
    case TW_BIGINT: return parse_rows(conversion, work, input, rows, result, fast_integer);
    case TW_DECIMAL:
      return tw_is_wide_decimal(conversion->to) ? parse_rows(conversion, work, input, rows, result, fast_wide_decimal)
                                                : parse_rows(conversion, work, input, rows, result, fast_decimal);
    case TW_DOUBLE: return parse_rows(conversion, work, input, rows, result, fast_double);
    case TW_DATE: return parse_rows(conversion, work, input, rows, result, fast_date);
    case TW_TIME: return parse_rows(conversion, work, input, rows, result, fast_time);
    case TW_TIMESTAMP: return parse_rows(conversion, work, input, rows, result, fast_timestamp);
    default: return parse_rows(conversion, work, input, rows, result, NULL);
  }
}

/* Such dates sort rightly as text. */
static bool starts_as_iso_date(tw_text text) {
  const char *at = text.bytes;
  uint64_t number;
  return text.size >= 10 && tw_read_digits(at, 4, &number) && tw_read_digits(at + 5, 2, &number) &&
         tw_read_digits(at + 8, 2, &number);
}

tw_looks tw_looks_of(const tw_vector *texts, tw_rows rows) {
  uint32_t values = 0, numbers = 0, dates = 0, iso_dates = 0;
  TW_EACH_ROW (row, rows) {
    if (tw_is_null(texts, row)) continue;
    tw_text text = texts->texts[row];
    tw_scalar value;
    tw_verdict verdict = tw_parse((tw_type){.kind = TW_DOUBLE}, text, NULL, &tw_invariant_locale, &value);
    if (verdict == TW_BLANK) continue;
    values++;
    numbers += verdict == TW_FITS || verdict == TW_NEEDS_MARKS || verdict == TW_NEEDS_LOCALE;
    verdict = tw_parse((tw_type){.kind = TW_TIMESTAMPTZ}, text, NULL, &tw_invariant_locale, &value);
    if (verdict != TW_FITS && verdict != TW_NEEDS_ORDER && verdict != TW_NEEDS_CENTURY) continue;
    dates++;
    iso_dates += starts_as_iso_date(text);
  }
  uint32_t most = values - values / 4; /* a few slips or words for NULL do not make a column text */
  if (values && numbers >= most) return TW_LOOKS_LIKE_NUMBERS;
  return dates >= most && iso_dates < dates ? TW_LOOKS_LIKE_DATES : TW_LOOKS_LIKE_TEXT;
}
