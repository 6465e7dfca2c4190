/* The printers, one value at a time. Each writes a value's written form at `out` and returns its end; the bytes from
 * there to the end of the room may be overwritten. For a whole vector tw_convert is faster. */
#ifndef TW_PRINT_H
#define TW_PRINT_H

#include "core/value/scalar.h"

enum { TW_PRINT_ROOM = 64 };

/* For any type but string and bytes. Needs TW_PRINT_ROOM. */
char *tw_print(char *out, tw_type type, const tw_scalar *value, const tw_locale *locale);
/* Needs twice the size of the bytes. */
char *tw_print_bytes(char *out, tw_text bytes);
/* The first `digits` of a second's fraction, without trailing zeros. Needs 8 bytes. */
char *tw_print_fraction(char *out, int64_t ticks, uint32_t digits);
/* As +05:30. */
char *tw_print_offset(char *out, int32_t minutes);

#endif
