/* Converts among the number types and among the date and time types. A double stands for the digits that it prints
 * as, so 0.1 is a decimal(9,2), and 0.1 + 0.2 is not. */
#include "core/value/conversion.h"
#include "core/value/parse.h"
#include "core/value/print.h"

static tw_verdict convert_by_digits(tw_type from, tw_type to, const tw_scalar *value, tw_scalar *result) {
  char digits[TW_PRINT_ROOM];
  if (from.kind == TW_BOOL) from.kind = TW_INT;
  char *end = tw_print(digits, from, value, &tw_invariant_locale);
  return tw_parse(to, (tw_text){digits, (size_t)(end - digits)}, NULL, &tw_invariant_locale, result);
}

static tw_verdict convert_value(tw_type from, tw_type to, const tw_scalar *value, tw_scalar *result) {
  if (tw_is_moment(from)) {
    tw_moment moment = tw_moment_of(from, value);
    return tw_scalar_from_moment(to, &moment, result);
  }
  if (from.kind == TW_DOUBLE) return convert_by_digits(from, to, value, result);
  tw_int128 units = tw_is_wide_decimal(from) ? value->wide : value->integer;
  uint32_t scale = tw_scale_of(from);
  if (to.kind != TW_DOUBLE) return tw_scalar_from_units(to, units, (int64_t)tw_scale_of(to) - scale, result);
  const int64_t exact = INT64_C(1) << 53;
  if (units > exact || units < -exact || scale >= TW_COUNT(tw_tens)) return convert_by_digits(from, to, value, result);
  result->real = (double)(int64_t)units / (double)tw_tens[scale];
  return TW_FITS;
}

bool tw_convert_between_types(const tw_conversion *conversion, tw_work *work, const tw_vector *input, tw_rows rows,
                              tw_vector *result) {
  TW_EACH_ROW (row, rows) {
    tw_scalar value = tw_scalar_at(conversion->from, input, row), converted;
    tw_verdict verdict = convert_value(conversion->from, conversion->to, &value, &converted);
    if (verdict == TW_FITS)
      tw_scalar_put(conversion->to, result, row, &converted);
    else if (!tw_conversion_refuse(conversion, work, input, row, verdict, result))
      return false;
  }
  return true;
}
