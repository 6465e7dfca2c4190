/* The error record. A function that can fail returns false or NULL and fills one in; nothing jumps and nothing aborts.
 * Lua turns the record into a sentence, and adds the step's name and script line. */
#ifndef TW_ERROR_H
#define TW_ERROR_H

#include "core/base/base.h"

TW_FFI_BEGIN
typedef struct {
  int32_t step;      /* the step's number in its run, from 1; 0 if no step is at fault */
  int32_t output;    /* the unread side output that a row reached; 0 for any other failure */
  uint64_t position; /* the row's place in its source (see batch.h); 0 if no row is at fault */
  bool has_value;
  char column[256];
  char value[256];
  char reason[2048];
} tw_error;
TW_FFI_END

/* Each of these replaces the record and returns false, so that a caller can `return tw_fail(...)`. */
bool tw_fail(tw_error *error, const char *format, ...) TW_PRINTF(2);
bool tw_fail_system(tw_error *error, const char *format, ...) TW_PRINTF(2); /* appends what errno means */
bool tw_fail_memory(tw_error *error);

/* Follows text of which only some is shown. Every cut needs it, or half a secret could not be found and hidden. */
static inline const char *tw_cut_mark(size_t shown, size_t size) { return shown < size ? "..." : ""; }

/* Names the cell at fault. A long value is cut between characters and ends in "...". `value.bytes` may be NULL. */
void tw_error_set_cell(tw_error *error, const char *column, tw_text value);

#endif
