/* Exact arithmetic on decimals of up to 38 digits.
 *
 * A decimal is a whole number of units, and its caller keeps the scale. A function that returns false has met a result
 * of more than 38 digits. Sums need nothing from here: bring both sides to one scale and add. */
#ifndef TW_DECIMAL_H
#define TW_DECIMAL_H

#include "core/value/scalar.h"

typedef enum { TW_CUT, TW_HALF_AWAY, TW_HALF_EVEN } tw_rounding;

bool tw_decimal_rescale(tw_int128 units, int from_scale, int to_scale, tw_rounding rounding, tw_int128 *result);
/* a * b, less its last `dropped` digits, with halves going away from zero. */
bool tw_decimal_multiply(tw_int128 a, tw_int128 b, int dropped, tw_int128 *result);
/* a * 10^added / b, cut. `b` is not zero. */
bool tw_decimal_divide(tw_int128 a, tw_int128 b, int added, tw_int128 *result);
/* -1, 0 or 1. */
int tw_decimal_compare(tw_int128 a, int a_scale, tw_int128 b, int b_scale);

double tw_decimal_to_double(tw_int128 units, uint32_t scale);
/* Cuts the number as it is written, not as it is held: 0.29 stays 0.29, though its double is a little less. */
bool tw_decimal_from_double(double value, int scale, tw_int128 *result);

#endif
