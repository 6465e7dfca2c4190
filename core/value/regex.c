/* PCRE2, with \d, \w and \b knowing all of Unicode, as they do in expressions. */
#include "core/value/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

struct tw_regex {
  pcre2_code *code;
  pcre2_match_data *match;
};

tw_regex *tw_regex_new(const char *pattern, size_t size, bool whole, char *problem, size_t room) {
  uint32_t options = PCRE2_MATCH_INVALID_UTF | PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C;
  if (whole) options |= PCRE2_ANCHORED | PCRE2_ENDANCHORED;
  int error = PCRE2_ERROR_NOMEMORY;
  size_t offset;
  tw_regex *regex = calloc(1, sizeof *regex);
  if (regex) regex->match = pcre2_match_data_create(1, NULL);
  if (regex && regex->match) regex->code = pcre2_compile((PCRE2_SPTR)pattern, size, options, &error, &offset, NULL);
  if (regex && regex->code) {
    pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE); /* if it fails, the interpreter does the work */
    return regex;
  }
  pcre2_get_error_message(error, (PCRE2_UCHAR *)problem, room);
  tw_regex_free(regex);
  return NULL;
}

int32_t tw_regex_test(tw_regex *regex, const char *text, size_t size) {
  int status = pcre2_match(regex->code, (PCRE2_SPTR)text, size, 0, 0, regex->match, NULL);
  if (status == PCRE2_ERROR_JIT_STACKLIMIT)
    status = pcre2_match(regex->code, (PCRE2_SPTR)text, size, 0, PCRE2_NO_JIT, regex->match, NULL);
  if (status >= 0) return 1;
  return status == PCRE2_ERROR_NOMATCH ? 0 : -1;
}

void tw_regex_free(tw_regex *regex) {
  if (!regex) return;
  pcre2_code_free(regex->code);
  pcre2_match_data_free(regex->match);
  free(regex);
}
