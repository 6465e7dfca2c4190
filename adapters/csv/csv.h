/* The CSV source and destination. */
#ifndef TW_CSV_H
#define TW_CSV_H

#include "adapters/csv/scan.h"
#include "core/io/input.h"
#include "core/io/target.h"
#include "core/steps/intake.h"

TW_FFI_BEGIN
enum { TW_CSV_LONGEST_RECORD = 64 * 1024 * 1024 };

typedef struct {
  tw_input *input; /* at the first record of data; the caller closes it after the run */
  uint64_t first_line;
  tw_csv_dialect dialect;
  uint32_t unnamed; /* fields after the intake's, which must be empty and may be missing */
  const tw_intake *intake;
} tw_csv_reading;

bool tw_csv_reader_init(tw_step *step, const tw_csv_reading *options, tw_error *error);

typedef struct {
  tw_target_options target;
  tw_csv_dialect dialect;
  bool header, quote_all, quote_empty;
  tw_text preamble;
  tw_text null_word, line_end;          /* with no line end, that of the file appended to, or LF */
  const tw_conversion *const *printers; /* by column */
} tw_csv_writing;

bool tw_csv_writer_init(tw_step *step, const tw_csv_writing *options, tw_error *error);
TW_FFI_END

#endif
