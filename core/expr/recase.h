/* UPPER, LOWER and PROPER for one text at a time, as the output formats of rule files need them. */
#ifndef TW_EXPR_RECASE_H
#define TW_EXPR_RECASE_H

#include "core/base/base.h"

TW_FFI_BEGIN
typedef enum { TW_CASE_UPPER, TW_CASE_LOWER, TW_CASE_PROPER } tw_case;

/* Returns the size written. `text` is valid UTF-8 and needs no slack; `to` has room for twice its size. */
size_t tw_recase(tw_case wanted, const char *text, size_t size, char *to);
TW_FFI_END

#endif
