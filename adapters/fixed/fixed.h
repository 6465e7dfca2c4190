/* The fixed-width source and destination. Widths count characters, and a last width of 0 runs to the line's end. */
#ifndef TW_FIXED_H
#define TW_FIXED_H

#include "core/io/input.h"
#include "core/io/target.h"
#include "core/steps/intake.h"

TW_FFI_BEGIN
typedef struct {
  const uint32_t *widths;
  uint32_t count;
  uint32_t total; /* of the widths */
} tw_fixed_layout;

/* The size of a text's first `count` characters, or of all of it if it has fewer. */
size_t tw_fixed_span(const char *bytes, size_t size, size_t count);
/* Cuts a line into row `row` of those vectors that have `texts`. They must have `nulls` too. */
void tw_fixed_cut(const tw_fixed_layout *layout, const char *line, size_t size, tw_vector *fields, uint32_t row);

typedef struct {
  tw_input *input; /* at the first record of data; the caller closes it after the run */
  uint64_t first_line;
  tw_fixed_layout layout;
  bool has_line_ends;
  const tw_intake *intake;
} tw_fixed_reading;

bool tw_fixed_reader_init(tw_step *step, const tw_fixed_reading *options, tw_error *error);

typedef struct {
  tw_target_options target;
  tw_fixed_layout layout;
  tw_text header, line_end;             /* the header is a whole line, or empty */
  const tw_conversion *const *printers; /* by column */
} tw_fixed_writing;

bool tw_fixed_writer_init(tw_step *step, const tw_fixed_writing *options, tw_error *error);
TW_FFI_END

#endif
