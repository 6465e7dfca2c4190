/* Names as users type them: matched without regard to case or spacing, and suggested when misspelt. */
#ifndef TW_NAME_H
#define TW_NAME_H

#include "core/base/base.h"

TW_FFI_BEGIN
enum { TW_NO_NAME = -1, TW_SEVERAL_NAMES = -2 };

/* The index of the name that `wanted` means. An exact match wins; two loose ones are TW_SEVERAL_NAMES. */
int32_t tw_name_find(const char *wanted, const char *const *names, uint32_t count);
/* The index of the name that `wanted` is most likely a slip for, or TW_NO_NAME if none is near. */
int32_t tw_name_nearest(const char *wanted, const char *const *names, uint32_t count);
/* Writes the form that all spellings of a name share. `room` should be three times its size, and 4. */
size_t tw_name_fold(const char *name, char *folded, size_t room);
/* The same for a value, whose inner spaces count as they are. */
size_t tw_value_fold(const char *value, char *folded, size_t room);
TW_FFI_END

#endif
