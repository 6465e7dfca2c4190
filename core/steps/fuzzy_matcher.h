/* The matcher: finds every entry that a row matches under a policy. An ENTRY is one distinct combination of the values
 * that the policy compares; entries are numbered from 0 in the order in which they came. A row's score is the weighted
 * mean of its fuzzy columns' scores, where NULL scores 0 against a value and two NULLs leave the column out.
 *
 * Call order: tw_matcher_start; tw_match_rows_prepare on any thread and tw_matcher_add on one at a time;
 * tw_matcher_index; then the const functions, on any thread; tw_matcher_free. */
#ifndef TW_FUZZY_MATCHER_H
#define TW_FUZZY_MATCHER_H

#include "core/engine/run.h"
#include "core/fuzzy/fuzzy.h"
#include "core/store/groups.h"
#include "core/store/key.h"

TW_FFI_BEGIN
typedef struct {
  tw_key row_key, reference_key; /* the exact columns, then the fuzzy ones */
  const double *weights;         /* by fuzzy column */
  uint32_t fuzzy_count;
  double threshold;
} tw_match_policy;
TW_FFI_END

#define TW_NO_ENTRY UINT32_MAX

/* The rows of a batch that can match: those with no NULL in an exact column, and a value in some fuzzy one. */
typedef struct {
  tw_rows rows;
  tw_group_keys whole, exact;
  tw_vector *fuzzy; /* by fuzzy column */
} tw_match_rows;

/* What is searched for. */
typedef struct {
  uint32_t block;        /* the number of its exact values */
  const tw_form **forms; /* by fuzzy column; NULL for a NULL */
} tw_probe;

typedef struct {
  const tw_run *run;
  tw_match_policy policy;
  tw_arena arena;
  tw_groups entries, blocks;
  tw_buffer numbers; /* for each entry: its block, then the number of its value in each fuzzy column */
  struct tw_match_column *columns;
  size_t expected_size; /* of all but the two tables, once it is indexed */
} tw_matcher;

/* `key` is one of the policy's two. */
bool tw_match_rows_prepare(const tw_match_policy *policy, const tw_key *key, tw_work *work, const tw_batch *batch,
                           tw_match_rows *prepared);

bool tw_matcher_start(tw_matcher *matcher, const tw_run *run, const tw_match_policy *policy);
/* Sets `entries`, by row. `fresh` gets the rows that began one. Fails if the entries pass the budget by far. */
bool tw_matcher_add(tw_matcher *matcher, tw_work *work, const tw_match_rows *prepared, uint32_t *entries,
                    tw_rows *fresh, tw_error *error);
bool tw_matcher_index(tw_matcher *matcher, tw_error *error);
void tw_matcher_free(tw_matcher *matcher);

/* By row: the entry that has the same values, or the block that has the same exact ones, or else TW_NO_ENTRY. NULL when
 * memory runs out. */
uint32_t *tw_matcher_find_entries(const tw_matcher *matcher, tw_work *work, const tw_match_rows *prepared);
uint32_t *tw_matcher_find_blocks(const tw_matcher *matcher, tw_work *work, const tw_match_rows *prepared);
/* `bytes` is NULL for a NULL. */
tw_text tw_matcher_value(const tw_matcher *matcher, uint32_t entry, uint32_t column);

bool tw_probe_of_row(const tw_matcher *matcher, tw_arena *arena, const tw_match_rows *prepared, uint32_t row,
                     uint32_t block, tw_probe *probe);
bool tw_probe_of_entry(const tw_matcher *matcher, tw_arena *arena, uint32_t entry, tw_probe *probe);
double tw_matcher_score(const tw_matcher *matcher, tw_probe probe, uint32_t entry);
/* Fills `matches` with a tw_fuzzy_match for each entry from `first` on that reaches the threshold, in no set order. */
bool tw_matcher_search(const tw_matcher *matcher, tw_arena *scratch, tw_probe probe, uint32_t first,
                       tw_buffer *matches);
/* The same for all entries, but it may leave out those that are not among the best two. */
bool tw_matcher_search_best(const tw_matcher *matcher, tw_arena *scratch, tw_probe probe, tw_buffer *matches);

/* A score as rows show it. */
double tw_match_rounded(double score);

#endif
