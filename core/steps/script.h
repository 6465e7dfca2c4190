/* Script components. Their turns are taken in Lua, which reads and writes the vectors of a sheet directly.
 *
 * Call order within a turn: tw_sheet_of_input, tw_sheet_new for each output that gets new rows, any number of changes,
 * and tw_sheet_send for each sheet. Sheets live in the call's arena, and only the main thread touches them. */
#ifndef TW_SCRIPT_H
#define TW_SCRIPT_H

#include "core/engine/run.h"
#include "core/value/convert.h"

TW_FFI_BEGIN
/* A batch that a script can write to. Every vector has `nulls`. */
typedef struct {
  tw_call *call;
  const tw_schema *schema;
  tw_vector *columns;
  uint8_t *writable; /* by column; an input's vectors are shared until tw_sheet_own */
  uint8_t *routes;   /* by row: the output that it goes to, if not the sheet's own */
  uint32_t *roots;   /* of new rows; for those made from input rows, the script gives just that row's index */
  uint64_t *positions;
  tw_fault *faults;
  uint32_t count; /* of new rows */
  uint32_t room;  /* the count at which to send them; long texts bring it down */
  uint32_t capacity;
  size_t text_size;
  bool is_input, out_of_memory;
} tw_sheet;

typedef struct {
  bool in_place;  /* the input's rows go on, with the main output's further columns added */
  bool generates; /* it makes rows once its input, if any, has ended */
} tw_script_options;

bool tw_script_init(tw_step *step, const tw_script_options *options, tw_error *error);
/* Says that a script which generates rows has made its last. */
void tw_script_end_generating(tw_step *step);

tw_sheet *tw_sheet_of_input(tw_call *call);
/* Empty, for the columns of one output. NULL when memory runs out. */
tw_sheet *tw_sheet_new(tw_call *call, uint32_t output);
bool tw_sheet_own(tw_sheet *sheet, uint32_t column);
/* Stores what the text stands for in a writable column. Returns the reason if it does not fit. `parser` is NULL for
 * text that is stored as it is. */
const char *tw_sheet_put(tw_sheet *sheet, uint32_t column, uint32_t row, const tw_conversion *parser, const char *text,
                         size_t size);
/* Marks a row for the errors. The strings are copied; `column` and `value` may be NULL. */
void tw_sheet_fault(tw_sheet *sheet, uint32_t row, const char *reason, const char *column, const char *value);
/* Takes back all but the first `count` new rows. */
void tw_sheet_withdraw(tw_sheet *sheet, uint32_t count);
/* Gives the sheet's rows to the call's outputs. An input sheet can be sent again, with its later faults. */
bool tw_sheet_send(tw_sheet *sheet, uint32_t output);
TW_FFI_END

#endif
