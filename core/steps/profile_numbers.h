/* The mean, spread and histogram of a column's numbers. Sums are exact, so the order of the numbers has no say.
 *
 * Call order: zero it; tw_spread_add for all the numbers; tw_spread_settle; tw_spread_place for all of them again;
 * tw_spread_finish. One thread at a time. */
#ifndef TW_PROFILE_NUMBERS_H
#define TW_PROFILE_NUMBERS_H

#include "core/base/base.h"

TW_FFI_BEGIN
enum { TW_MOST_BINS = 22 };

typedef struct {
  double mean, deviation; /* that of a sample; 0 for a lone number */
  uint32_t bin_count;
  double edges[TW_MOST_BINS + 1]; /* a bin holds its lower edge, and not its upper */
  uint64_t bins[TW_MOST_BINS];
} tw_distribution;
TW_FFI_END

typedef struct {
  double value;
  uint64_t count;
} tw_counted_number;

typedef struct {
  tw_int128 sum[64]; /* by the top of the exponent; first of the numbers, then of their squared distances */
  uint64_t count;
  double least, most, unit;
  bool has_fractions;
} tw_spread;

void tw_spread_add(tw_spread *spread, const tw_counted_number *numbers, uint32_t count);
void tw_spread_settle(tw_spread *spread, tw_distribution *result);
void tw_spread_place(tw_spread *spread, const tw_counted_number *numbers, uint32_t count, tw_distribution *result);
void tw_spread_finish(const tw_spread *spread, tw_distribution *result);

#endif
