/* The way into the engine for every source that reads files. A reader cuts its records into fields of text; the intake
 * puts them in the stream's columns, adds what the file lacks, and types them. Lua makes one for each file
 * (lua/tideway/tabular). */
#ifndef TW_INTAKE_H
#define TW_INTAKE_H

#include "core/steps/typing.h"

TW_FFI_BEGIN
typedef enum { TW_EMPTY_BY_QUOTES, TW_EMPTY_IS_NULL, TW_EMPTY_IS_TEXT } tw_empty_fields;

typedef struct {
  uint32_t origin;         /* for the rows' positions */
  uint32_t field_count;    /* that a record should have */
  const uint32_t *columns; /* by field: its column */
  const bool *needed;      /* by field: whether the reader must cut it out */
  bool ragged;             /* a short record is padded, and not a fault */
  bool trims;
  char decimal_mark;     /* of the locale */
  tw_empty_fields empty; /* in text columns */
  int32_t file_column;   /* -1 for none */
  tw_text file_name;
  const tw_text *null_words;
  uint32_t null_word_count;
  tw_typing typing;
} tw_intake;

enum { TW_TALLY_BLANK = 1 }; /* the tally of empty records, which a reader skips */

typedef struct {
  tw_vector texts;
  const uint8_t *marks; /* by row: TW_CELL_...; absent if all are plain */
} tw_field;
TW_FFI_END

/* The name of a field's column; NULL for a surplus field. */
const char *tw_intake_name(const tw_intake *intake, const tw_step *step, uint32_t field);
/* Gives a row the fault of having `found` fields. `surplus` is the text of those past the last column. */
bool tw_intake_fault_count(const tw_intake *intake, tw_call *call, uint32_t row, uint32_t found, tw_text record,
                           tw_text surplus);
/* Sends the rows to the call's outputs. `batch` is from tw_batch_new, with the main output's number of columns and its
 * positions and selection set. Rows that have a fault already go to the errors. */
bool tw_intake_deliver(const tw_intake *intake, tw_call *call, const tw_field *fields, tw_batch *batch);

#endif
