/* Decimal arithmetic. Products, quotients and changes of scale are all a * b / c, through 256 bits if 128 won't do. */
#include "core/value/decimal.h"

#include <float.h>
#include <math.h>

static tw_uint128 magnitude(tw_int128 value) { return value < 0 ? -(tw_uint128)value : (tw_uint128)value; }

static tw_uint128 high_half_of_product(tw_uint128 a, tw_uint128 b) {
  tw_uint128 a0 = (uint64_t)a, a1 = a >> 64, b0 = (uint64_t)b, b1 = b >> 64;
  tw_uint128 middle = a1 * b0 + (a0 * b0 >> 64), other = a0 * b1 + (uint64_t)middle;
  return a1 * b1 + (middle >> 64) + (other >> 64);
}

static bool multiply_and_divide(tw_int128 a, tw_int128 b, tw_int128 c, tw_rounding rounding, tw_int128 *result) {
  tw_uint128 divisor = magnitude(c), quotient, rest = 0;
  if (__builtin_mul_overflow(magnitude(a), magnitude(b), &quotient)) {
    rest = high_half_of_product(magnitude(a), magnitude(b));
    if (rest >= divisor) return false;
    for (int bit = 0; bit < 128; bit++) { /* the product's low half leaves `quotient` as the answer comes in */
      rest = rest << 1 | quotient >> 127;
      bool goes = rest >= divisor;
      rest -= goes ? divisor : 0;
      quotient = quotient << 1 | goes;
    }
  } else if (divisor != 1) {
    rest = quotient % divisor;
    quotient /= divisor;
  }
  bool tie_goes_up = rounding == TW_HALF_AWAY || (quotient & 1);
  bool up = (rounding != TW_CUT) & (2 * rest + tie_goes_up > divisor);
  if (quotient >= (tw_uint128)tw_wide_ten(TW_MOST_DIGITS) - up) return false;
  *result = (a ^ b ^ c) < 0 ? -(tw_int128)(quotient + up) : (tw_int128)(quotient + up);
  return true;
}

bool tw_decimal_rescale(tw_int128 units, int from_scale, int to_scale, tw_rounding rounding, tw_int128 *result) {
  int added = TW_MAX(to_scale - from_scale, 0), dropped = TW_MAX(from_scale - to_scale, 0);
  return multiply_and_divide(units, tw_wide_ten(added), tw_wide_ten(dropped), rounding, result);
}

bool tw_decimal_multiply(tw_int128 a, tw_int128 b, int dropped, tw_int128 *result) {
  if (dropped <= TW_MOST_DIGITS) return multiply_and_divide(a, b, tw_wide_ten(dropped), TW_HALF_AWAY, result);
  return multiply_and_divide(a, b, tw_wide_ten(TW_MOST_DIGITS), TW_CUT, result) &&
         tw_decimal_rescale(*result, dropped, TW_MOST_DIGITS, TW_HALF_AWAY, result);
}

bool tw_decimal_divide(tw_int128 a, tw_int128 b, int added, tw_int128 *result) {
  if (added > TW_MOST_DIGITS && !tw_decimal_rescale(a, TW_MOST_DIGITS, added, TW_CUT, &a)) return false;
  return multiply_and_divide(a, tw_wide_ten(TW_MIN(added, TW_MOST_DIGITS)), b, TW_CUT, result);
}

int tw_decimal_compare(tw_int128 a, int a_scale, tw_int128 b, int b_scale) {
  /* The side that outgrows 38 digits at the other's scale is the farther from zero. */
  if (a_scale < b_scale && !tw_decimal_rescale(a, a_scale, b_scale, TW_CUT, &a)) return a < 0 ? -1 : 1;
  if (b_scale < a_scale && !tw_decimal_rescale(b, b_scale, a_scale, TW_CUT, &b)) return b < 0 ? 1 : -1;
  return (a > b) - (a < b);
}

double tw_decimal_to_double(tw_int128 units, uint32_t scale) {
  /* When both sides are exact as doubles, so is the rounding of their quotient. */
  if (magnitude(units) >> DBL_MANT_DIG == 0 && scale <= TW_NARROW_DIGITS)
    return (double)(int64_t)units / (double)(int64_t)tw_wide_ten(scale);
  while (scale > 0 && units % 10 == 0) {
    units /= 10;
    scale--;
  }
  if (magnitude(units) >> DBL_MANT_DIG == 0 && scale <= TW_NARROW_DIGITS) return tw_decimal_to_double(units, scale);
  return (double)((long double)units / (long double)tw_wide_ten(scale));
}

bool tw_decimal_from_double(double value, int scale, tw_int128 *result) {
  if (fabs(value) >= (double)tw_wide_ten(TW_MOST_DIGITS - scale)) return false;
  for (int places = 0; places <= scale; places++) {
    tw_int128 units = (tw_int128)rintl(value * (long double)tw_wide_ten(places));
    if (tw_decimal_to_double(units, places) == value) return tw_decimal_rescale(units, places, scale, TW_CUT, result);
  }
  *result = (tw_int128)(value * (long double)tw_wide_ten(scale));
  return true;
}
