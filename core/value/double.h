/* Correctly rounded doubles from and to digits, for the parsers and printers. */
#ifndef TW_DOUBLE_H
#define TW_DOUBLE_H

#include "core/base/base.h"

#ifdef __cplusplus
extern "C" {
#endif

TW_FFI_BEGIN
enum { TW_DOUBLE_ROOM = 32 };

/* Reads a well-formed number that has no plus in front. False if it is too large or too small for a double. */
bool tw_double_from_digits(const char *start, const char *end, double *value);
/* Writes the fewest digits that read back as `value`, and returns their end. */
char *tw_double_to_digits(char *out, double value);
TW_FFI_END

#ifdef __cplusplus
}
#endif

#endif
