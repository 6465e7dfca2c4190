/* Reads a sheet of a workbook as rows. Lua opens the workbook, surveys the sheet to find the table in it, and then
 * starts the source. A workbook serves one survey or one source at a time. */
#ifndef TW_EXCEL_H
#define TW_EXCEL_H

#include "adapters/excel/workbook.h"
#include "core/steps/intake.h"

TW_FFI_BEGIN
/* The cells that are looked at: rows from 1 and columns from 0, with both ends included. */
typedef struct {
  uint32_t sheet, first_row, last_row, first_column, last_column;
} tw_excel_area;

typedef struct {
  uint32_t row, column;
  tw_text text;
} tw_excel_sample;

typedef struct {
  tw_excel_area area;
  uint32_t skip_last; /* how many of the last rows that have cells to leave out */
  bool wants_width;

  /* The findings. `area.last_row` is brought up above the rows that are left out. */
  const tw_excel_sample *samples; /* the cells of the opening rows */
  uint32_t sample_count;
  uint32_t width; /* 1 + the last column in use, if that was wanted */
} tw_excel_survey;

typedef struct {
  tw_workbook *book;
  const char *name; /* for messages */
  tw_excel_area area;
  uint32_t first_field; /* its column */
  const tw_intake *intake;
} tw_excel_reading;

/* Tells the format by the file's first bytes. */
tw_workbook *tw_workbook_open(tw_arena *arena, const char *path, tw_error *error);
/* Whether the path still leads to the file that was opened, unchanged. */
bool tw_workbook_is_current(const tw_workbook *book, const char *path);
/* The samples are made in `arena`. */
bool tw_excel_survey_sheet(tw_workbook *book, tw_arena *arena, tw_excel_survey *survey, tw_error *error);
bool tw_excel_reader_init(tw_step *step, const tw_excel_reading *options, tw_error *error);
TW_FFI_END

static inline bool tw_excel_area_has(const tw_excel_area *area, const tw_excel_cell *cell) {
  return cell->row >= area->first_row && cell->row <= area->last_row && cell->column >= area->first_column &&
         cell->column <= area->last_column;
}

/* A cell in its written form. Times are rounded to the second, or else to the millisecond, which is all that Excel
 * keeps. The bytes are NULL when memory runs out. */
tw_text tw_excel_cell_text(const tw_workbook *book, tw_arena *arena, const tw_excel_cell *cell, bool keeps_fractions);

#endif
