/* The parsers, one value at a time. They accept whatever people type that has only one meaning, ignore outer spaces,
 * and need no slack after the text. For a whole vector tw_convert is faster, and words the reasons. */
#ifndef TW_PARSE_H
#define TW_PARSE_H

#include "core/value/pattern.h"

/* For any type but string and bytes. `pattern` may be NULL. */
tw_verdict tw_parse(tw_type type, tw_text text, const tw_pattern *pattern, const tw_locale *locale, tw_scalar *value);
/* A date, a time or both, with no pattern. */
tw_verdict tw_parse_moment(tw_text text, const tw_locale *locale, tw_moment *moment);
/* A number as its locale dresses it, rewritten with a sign and a decimal mark only. `out` has room for one byte more
 * than the text. Returns the end of what it wrote, or NULL if the dress is not the locale's. */
char *tw_undress_number(tw_text text, const tw_locale *locale, char *out);
/* Hex digits. `out` has room for half the size of the text, and the value points to it. */
tw_verdict tw_parse_bytes(tw_text text, char *out, tw_text *value);

#endif
