/* Decimals that carry their own scale, as scripts calculate with them. Lua does the small cases itself.
 *
 * Each operation leaves its result in `a`, and returns false on overflow. A result of more than 38 digits has its last
 * decimals rounded off, but never the first six. Halves go away from zero. */
#ifndef TW_EXACT_H
#define TW_EXACT_H

#include "core/base/base.h"

TW_FFI_BEGIN
typedef struct {
  int64_t low, high; /* the halves of a tw_int128 of units, which the FFI has no type for */
  int32_t scale;
} tw_exact;

bool tw_exact_add(tw_exact *a, const tw_exact *b);
bool tw_exact_subtract(tw_exact *a, const tw_exact *b);
bool tw_exact_multiply(tw_exact *a, const tw_exact *b);
/* To at least 28 significant digits, less the trailing zeros beyond the scale of `a`. `b` is not zero. */
bool tw_exact_divide(tw_exact *a, const tw_exact *b);
/* Has the sign of `b`, like Lua's %. `b` is not zero. */
bool tw_exact_modulo(tw_exact *a, const tw_exact *b);
/* `scale` is from -38 to 38; a negative one rounds to tens, hundreds and so on. */
bool tw_exact_round(tw_exact *a, int scale);

int tw_exact_compare(const tw_exact *a, const tw_exact *b);
double tw_exact_to_double(const tw_exact *a);
TW_FFI_END

#endif
