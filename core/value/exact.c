#include "core/value/exact.h"

#include "core/value/decimal.h"

enum { KEPT_DECIMALS = 6, QUOTIENT_DIGITS = 28 };

static tw_int128 units_of(const tw_exact *a) {
  return (tw_int128)((tw_uint128)(uint64_t)a->high << 64 | (uint64_t)a->low);
}

static tw_uint128 size_of(tw_int128 units) { return units < 0 ? -(tw_uint128)units : (tw_uint128)units; }

static bool put(tw_exact *a, tw_int128 units, int scale) {
  if (size_of(units) >= (tw_uint128)tw_wide_ten(TW_MOST_DIGITS)) return false;
  *a = (tw_exact){(int64_t)units, (int64_t)(units >> 64), scale};
  return true;
}

static bool at_scale(const tw_exact *a, int scale, tw_int128 *units) {
  *units = units_of(a);
  return scale == a->scale || tw_decimal_rescale(*units, a->scale, scale, TW_HALF_AWAY, units);
}

static bool add(tw_exact *a, const tw_exact *b, int sign) {
  int finest = TW_MAX(a->scale, b->scale);
  for (int scale = finest; scale >= TW_MIN(finest, KEPT_DECIMALS); scale--) {
    tw_int128 x, y;
    if (at_scale(a, scale, &x) && at_scale(b, scale, &y) && !__builtin_add_overflow(x, sign * y, &x) &&
        put(a, x, scale))
      return true;
  }
  return false;
}

bool tw_exact_add(tw_exact *a, const tw_exact *b) { return add(a, b, 1); }
bool tw_exact_subtract(tw_exact *a, const tw_exact *b) { return add(a, b, -1); }

bool tw_exact_multiply(tw_exact *a, const tw_exact *b) {
  int finest = a->scale + b->scale;
  for (int scale = TW_MIN(finest, TW_MOST_DIGITS); scale >= TW_MIN(finest, KEPT_DECIMALS); scale--) {
    tw_int128 product;
    if (tw_decimal_multiply(units_of(a), units_of(b), finest - scale, &product)) return put(a, product, scale);
  }
  return false;
}

static int count_digits(tw_uint128 size) {
  int bits = size >> 64 ? 128 - __builtin_clzll((uint64_t)(size >> 64)) : 64 - __builtin_clzll((uint64_t)size | 1);
  int digits = bits * 1233 >> 12; /* times log10(2) */
  return digits + (size >= (tw_uint128)tw_wide_ten(digits));
}

static bool rounded_quotient(tw_uint128 a, tw_uint128 b, int added, tw_int128 *quotient) {
  if (!tw_decimal_divide((tw_int128)a, (tw_int128)b, added, quotient)) return false;
  /* The products may wrap around, but their difference is less than `b`, so it comes out right. */
  tw_uint128 scaled = a * (tw_uint128)tw_wide_ten(added / 2) * (tw_uint128)tw_wide_ten(added - added / 2);
  *quotient += 2 * (scaled - (tw_uint128)*quotient * b) >= b;
  return true;
}

bool tw_exact_divide(tw_exact *a, const tw_exact *b) {
  tw_uint128 x = size_of(units_of(a)), y = size_of(units_of(b));
  int whole_digits = (count_digits(x) - a->scale) - (count_digits(y) - b->scale); /* or one more */
  int scale = TW_MIN(TW_MAX(QUOTIENT_DIGITS - whole_digits, TW_MAX(a->scale, KEPT_DECIMALS)), TW_MOST_DIGITS);
  tw_int128 quotient;
  while (!rounded_quotient(x, y, scale - a->scale + b->scale, &quotient))
    if (--scale < TW_MIN(a->scale, KEPT_DECIMALS)) return false;
  for (int zeros = 32; zeros; zeros /= 2) {
    if (scale - zeros < a->scale || quotient & (((tw_int128)1 << zeros) - 1) || quotient % tw_wide_ten(zeros)) continue;
    quotient /= tw_wide_ten(zeros);
    scale -= zeros;
  }
  return put(a, (a->high ^ b->high) < 0 ? -quotient : quotient, scale);
}

bool tw_exact_modulo(tw_exact *a, const tw_exact *b) {
  int scale = TW_MAX(a->scale, b->scale);
  tw_int128 x, y;
  if (!at_scale(a, scale, &x) || !at_scale(b, scale, &y)) return false;
  tw_int128 rest = x % y;
  return put(a, rest && (rest ^ y) < 0 ? rest + y : rest, scale);
}

bool tw_exact_round(tw_exact *a, int scale) {
  tw_int128 units = 0;
  if (a->scale - scale <= TW_MOST_DIGITS && !at_scale(a, scale, &units)) return false; /* beyond, all is dropped */
  return (scale >= 0 || tw_decimal_rescale(units, scale, 0, TW_CUT, &units)) && put(a, units, TW_MAX(scale, 0));
}

int tw_exact_compare(const tw_exact *a, const tw_exact *b) {
  return tw_decimal_compare(units_of(a), a->scale, units_of(b), b->scale);
}

double tw_exact_to_double(const tw_exact *a) { return tw_decimal_to_double(units_of(a), (uint32_t)a->scale); }
