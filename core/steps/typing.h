/* Gives columns their declared types. Every source that reads text does this, and so does the convert step. */
#ifndef TW_TYPING_H
#define TW_TYPING_H

#include "core/engine/run.h"
#include "core/value/convert.h"

TW_FFI_BEGIN
typedef struct {
  uint32_t column;
  const tw_conversion *conversion;
  bool not_null;
  const tw_conversion *plain; /* for exact cells, if `conversion` has a pattern or a locale */
} tw_typed_column;

typedef struct {
  const tw_typed_column *columns;
  uint32_t count;
} tw_typing;

/* The convert step. */
bool tw_convert_init(tw_step *step, const tw_typing *typing, tw_error *error);

/* What a reader knows about a cell beyond its text. */
enum {
  TW_CELL_PLAIN,
  TW_CELL_EXACT, /* the file holds a real number or date, and the text is its written form: no pattern or locale applies
                  */
  TW_CELL_QUOTED, /* it is text even if it spells a word for NULL */
};
TW_FFI_END

/* Sends the rows of `raw` to the call's main output, typed, or to its side output as they are. Rows that have a fault
 * already go to the side output whatever on_error says. `marks` is by column and row; it, or any column's, may be
 * absent. */
bool tw_typing_apply(const tw_typing *typing, tw_call *call, const tw_batch *raw, const uint8_t *const *marks);

#endif
