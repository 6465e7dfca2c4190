/* Checks UTF-8. Every string is checked as it enters the engine, so nothing inside need doubt it. */
#ifndef TW_UTF8_H
#define TW_UTF8_H

#include "core/base/base.h"

TW_FFI_BEGIN
/* How many of the opening bytes are valid: `size` if all are. The text needs no slack. */
size_t tw_utf8_valid_size(const char *bytes, size_t size);
/* The number of characters. The text needs no slack. */
uint32_t tw_utf8_length(const char *bytes, size_t size);
TW_FFI_END

#endif
