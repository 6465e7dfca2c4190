/* A scanner for the two parts of an .xlsx that grow with its data, the sheets and the shared strings. A general XML
 * parser would take most of a job's time, and could not start in the middle.
 *
 * It works on a stretch of whole elements that has a NUL and slack after it, and decodes text where it lies. Prefixes
 * of names are ignored. Whatever is not well formed sets `is_broken` and ends the scan. */
#ifndef TW_EXCEL_MARKUP_H
#define TW_EXCEL_MARKUP_H

#include "core/base/base.h"

typedef struct {
  char *at, *end;
  bool is_broken;
} tw_markup;

typedef struct {
  tw_text name, attributes;
  bool closes;   /* </a> */
  bool is_empty; /* <a/> */
} tw_tag;

static inline bool tw_text_is(tw_text text, const char *word) { return tw_text_equal(text, tw_text_of(word)); }
static inline bool tw_tag_opens(const tw_tag *tag, const char *name) {
  return !tag->closes && tw_text_is(tag->name, name);
}

/* Moves past the next tag. False at the end. */
bool tw_markup_next(tw_markup *markup, tw_tag *tag);
/* Moves past the next tag within `parent`. False once that has closed. */
bool tw_markup_next_within(tw_markup *markup, const tw_tag *parent, tw_tag *tag);
/* The value as written; its bytes are NULL if there is no such attribute. */
tw_text tw_tag_attribute(const tw_tag *tag, const char *name);
/* The text of the element that `tag` has just opened. */
tw_text tw_markup_text(tw_markup *markup, const tw_tag *tag);
/* The same for a string of runs, <si> or <is>, without its phonetic guides. */
tw_text tw_markup_string(tw_markup *markup, const tw_tag *tag);
/* Replaces each _xHHHH_ by its character, in place. */
tw_text tw_markup_unescape(tw_text text);
/* Where the last tag of this name starts, of those that open or those that close; NULL if there is none. The text may
 * stop anywhere. */
const char *tw_markup_find_last(tw_text text, const char *name, bool closes);

#endif
