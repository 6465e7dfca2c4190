#include "core/steps/profile_numbers.h"

#include <float.h>
#include <math.h>

enum { MANTISSA_BITS = 52, EXPONENTS_PER_SUM = 32, LOWEST_POWER = -1075, USUAL_BINS = TW_MOST_BINS - 2 };

/* A term has up to 84 bits, which leaves room for 2^43 rows. */
static void add_exactly(tw_spread *spread, double value, uint64_t count) {
  uint64_t bits = tw_load64(&value), hidden = UINT64_C(1) << MANTISSA_BITS, mantissa = bits & (hidden - 1);
  uint32_t exponent = bits >> MANTISSA_BITS & 0x7FF;
  mantissa = exponent ? mantissa | hidden : mantissa * 2;
  tw_int128 term = (tw_int128)((tw_uint128)mantissa * count << exponent % EXPONENTS_PER_SUM);
  spread->sum[exponent / EXPONENTS_PER_SUM] += value < 0 ? -term : term;
}

static long double total_of(const tw_spread *spread) {
  long double total = 0;
  for (int i = (int)TW_COUNT(spread->sum); i--;)
    total += ldexpl((long double)spread->sum[i], i * EXPONENTS_PER_SUM + LOWEST_POWER);
  return total;
}

void tw_spread_add(tw_spread *spread, const tw_counted_number *numbers, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    double value = numbers[i].value + 0.0; /* makes -0 into 0 */
    if (!spread->count || value < spread->least) spread->least = value;
    if (!spread->count || value > spread->most) spread->most = value;
    spread->has_fractions |= fabs(value) < 0x1p52 && value != (double)(int64_t)value;
    spread->count += numbers[i].count;
    add_exactly(spread, value, numbers[i].count);
  }
}

/* Bins are 1, 2 or 5 times a power of ten wide, and start at multiples of that. */
static void choose_bins(const tw_spread *spread, tw_distribution *result) {
  long double narrowest = ((long double)spread->most - spread->least) / USUAL_BINS;
  narrowest = fmaxl(narrowest, fmax(fabs(spread->least), fabs(spread->most)) * 1e-14L); /* edges must differ */
  if (!spread->has_fractions)
    narrowest = fmaxl(narrowest, 1);
  else if (spread->least == spread->most)
    narrowest = fabs(spread->least) / USUAL_BINS;
  long double power = powl(10, floorl(log10l(narrowest))), ratio = narrowest / power;
  long double width = power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
  long double first = floorl(spread->least / width);
  if ((double)((first + 1) * width) <= spread->least) first++;
  result->edges[0] = (double)fmaxl(first * width, -DBL_MAX);
  while (result->bin_count < TW_MOST_BINS && result->edges[result->bin_count] <= spread->most) {
    result->bin_count++;
    result->edges[result->bin_count] = (double)fminl((first + result->bin_count) * width, DBL_MAX);
  }
}

void tw_spread_settle(tw_spread *spread, tw_distribution *result) {
  if (!spread->count) return;
  result->mean = (double)(total_of(spread) / spread->count);
  spread->unit = fmax(spread->most / 2 - spread->least / 2, DBL_MIN); /* keeps the squares finite */
  memset(spread->sum, 0, sizeof spread->sum);
  choose_bins(spread, result);
}

void tw_spread_place(tw_spread *spread, const tw_counted_number *numbers, uint32_t count, tw_distribution *result) {
  for (uint32_t i = 0; i < count; i++) {
    double value = numbers[i].value, distance = (value / 2 - result->mean / 2) / spread->unit;
    add_exactly(spread, distance * distance, numbers[i].count);
    uint32_t bin = 0;
    for (uint32_t edge = 1; edge < result->bin_count; edge++) bin += value >= result->edges[edge];
    result->bins[bin] += numbers[i].count;
  }
}

void tw_spread_finish(const tw_spread *spread, tw_distribution *result) {
  if (spread->count < 2) return;
  result->deviation = (double)fminl(sqrtl(total_of(spread) / (spread->count - 1)) * 2 * spread->unit, DBL_MAX);
}
