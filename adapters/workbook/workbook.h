/* The Excel destination. A workbook is one .xlsx file, and each of its sheets is a step.
 *
 * Call order: tw_workbook_new; tw_workbook_add_part for each part that is known beforehand; tw_worksheet_init for each
 * sheet. The file is put together when its last sheet is synced. All of it belongs to the run. */
#ifndef TW_WORKBOOK_H
#define TW_WORKBOOK_H

#include "core/engine/run.h"
#include "core/io/target.h"
#include "core/value/convert.h"

TW_FFI_BEGIN
enum { TW_EXCEL_ROWS = 1048576, TW_EXCEL_COLUMNS = 16384, TW_EXCEL_CHARACTERS = 32767 };
/* The styles that every workbook starts with. */
enum { TW_STYLE_GENERAL, TW_STYLE_HEADER, TW_STYLE_TEXT };

typedef struct tw_workbook_writer tw_workbook_writer;

typedef struct {
  uint32_t style, fraction_style; /* the second is for a time that has part of a second */
  bool has_format;                /* the script chose how it is shown */
  int32_t margin;                 /* how much wider a value is shown than its written form */
  const tw_conversion *printer;
} tw_worksheet_column;

typedef struct {
  const char *name, *part_name;
  bool header;
  const tw_worksheet_column *columns;
} tw_worksheet_options;

tw_workbook_writer *tw_workbook_new(tw_run *run, const char *path, tw_error *error);
bool tw_workbook_add_part(tw_workbook_writer *book, const char *name, const char *xml, tw_error *error);
bool tw_worksheet_init(tw_step *step, tw_workbook_writer *book, const tw_worksheet_options *options, tw_error *error);
TW_FFI_END

#endif
