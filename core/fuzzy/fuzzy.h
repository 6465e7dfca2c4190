/* How alike two texts are, and an index that finds the alike ones. docs/similarity.md defines the score.
 *
 * Make a form of each text, then score two forms, or index many and search with another. Everything lives in the arena
 * that it was made in, and an index points into its forms' letters, so their arena must last as long. Forms and indexes
 * never change, so any number of threads may use them. False or NULL means that memory ran out. */
#ifndef TW_FUZZY_H
#define TW_FUZZY_H

#include "core/base/arena.h"

TW_FFI_BEGIN
/* A form with more letters than this is like only a form with the same words. */
enum { TW_FUZZY_LONGEST = 1000 };

/* A text's words, folded and joined by single spaces. A zeroed form is that of empty text. */
typedef struct {
  const uint32_t *written, *sorted; /* code points; one array if the words are in order as written */
  uint64_t tally;                   /* a bit for each kind of letter that occurs, and another if it occurs twice */
  uint32_t length;
} tw_form;

typedef struct {
  uint32_t entry; /* a place among the indexed forms, from 0 */
  double score;
} tw_fuzzy_match;

typedef struct tw_fuzzy_index tw_fuzzy_index;

/* The text needs no slack, and the form does not point into it. */
bool tw_fuzzy_form(tw_arena *arena, tw_text text, tw_form *form);
/* From 0 to 1, the same either way round, and 1 only for equal forms. */
double tw_fuzzy_score(const tw_form *a, const tw_form *b);

/* The array `forms` is copied. */
tw_fuzzy_index *tw_fuzzy_index_new(tw_arena *arena, const tw_form *forms, uint32_t count, double threshold);
/* Every entry whose score reaches the threshold, in entry order. */
bool tw_fuzzy_search(const tw_fuzzy_index *index, const tw_form *form, tw_arena *scratch, tw_fuzzy_match **matches,
                     uint32_t *count);
/* The best two of those, best first, with ties going to the earlier entry. Returns how many there are: 0, 1 or 2. */
uint32_t tw_fuzzy_best(const tw_fuzzy_index *index, const tw_form *form, tw_fuzzy_match best[2]);
TW_FFI_END

#endif
