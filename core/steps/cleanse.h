/* cleanse. A knowledge base is Lua, so its verdicts are asked for in a turn, once for each distinct value, and kept.
 *
 * In that turn, for each check: while tw_cleanse_next_question gives a row, tw_cleanse_answer each of the check's
 * columns for it, in order. */
#ifndef TW_CLEANSE_H
#define TW_CLEANSE_H

#include "core/engine/run.h"
#include "core/store/key.h"
#include "core/value/convert.h"

TW_FFI_BEGIN
enum { TW_CLEANSE_STATUSES = 5 };

typedef struct {
  uint32_t first_added;        /* its columns in the output */
  const tw_conversion *parser; /* from the clean value's text to the output column's type */
} tw_cleansed_column;

/* One domain on one column, or a composite on several. */
typedef struct {
  tw_key key; /* its columns */
  const tw_cleansed_column *columns;
} tw_cleanse_check;

typedef struct {
  const tw_cleanse_check *checks;
  uint32_t count;
  tw_text statuses[TW_CLEANSE_STATUSES]; /* from best to worst */
  uint8_t rejected_from;                 /* rows of this status or worse go to the errors */
} tw_cleanse_options;

/* A text's `bytes` are NULL for a NULL, and need last only for the call. */
typedef struct {
  bool unchanged;
  uint8_t status;
  double confidence; /* negative for NULL */
  tw_text clean, reason, suggestion;
} tw_cleanse_verdict;

bool tw_cleanse_init(tw_step *step, const tw_cleanse_options *options, tw_error *error);
/* A row that has no verdict yet, or -1. */
int32_t tw_cleanse_next_question(tw_call *call, uint32_t check);
/* False when memory runs out. */
bool tw_cleanse_answer(tw_call *call, uint32_t check, uint32_t column, const tw_cleanse_verdict *verdict);
TW_FFI_END

#endif
