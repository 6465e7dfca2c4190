/* The CSV source and destination. */
#ifndef TW_CSV_H
#define TW_CSV_H

#include "adapters/csv/scan.h"
#include "core/io/input.h"
#include "core/steps/typing.h"

TW_FFI_BEGIN
enum { TW_CSV_LONGEST_RECORD = 64 * 1024 * 1024 };

typedef struct {
  tw_input *input; /* at the first record of data; the caller closes it after the run */
  uint32_t origin;
  uint64_t first_line;
  tw_csv_dialect dialect;
  uint32_t field_count; /* they are the first columns; any others are NULL */
  bool ragged;
  const tw_text *null_words;
  uint32_t null_word_count;
  tw_typing typing;
} tw_csv_reading;

enum { TW_CSV_TALLY_BLANK = 1 };

bool tw_csv_reader_init(tw_step *step, const tw_csv_reading *options, tw_error *error);

typedef struct {
  const char *path;
  tw_csv_dialect dialect;
  bool header;
  tw_text null_word, line_end;
  const tw_conversion *const *printers; /* by column */
} tw_csv_writing;

bool tw_csv_writer_init(tw_step *step, const tw_csv_writing *options, tw_error *error);
TW_FFI_END

#endif
