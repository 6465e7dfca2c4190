/* A regular expression that tests one text at a time, for rule files. It belongs to one thread, and to the caller of
 * tw_regex_new until tw_regex_free. No struct goes by value, so that LuaJIT compiles the calls. */
#ifndef TW_REGEX_H
#define TW_REGEX_H

#include "core/base/base.h"

TW_FFI_BEGIN
typedef struct tw_regex tw_regex;

/* With `whole`, a match must cover all of the text. On failure, returns NULL and writes why into `problem`. */
tw_regex *tw_regex_new(const char *pattern, size_t size, bool whole, char *problem, size_t room);
/* 1 for a match, 0 for none, and -1 if finding out takes too many steps or too much memory. */
int32_t tw_regex_test(tw_regex *regex, const char *text, size_t size);
void tw_regex_free(tw_regex *regex);
TW_FFI_END

#endif
