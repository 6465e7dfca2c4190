/* .xls workbooks, from Excel 2 to 2003 (BIFF2 to BIFF8). Private to the xls files.
 *
 * Opening (xls.c) loads the workbook's stream and reads the records that its sheets share: names, strings and formats.
 * Starting a sheet (xls_sheet.c) reads all its cells, since writers may store them in any order. The format's 65,536
 * rows bound that, and memory follows the cells that are stored, not the grid that they span. */
#ifndef TW_XLS_H
#define TW_XLS_H

#include "adapters/excel/workbook.h"
#include "adapters/excel/xls_records.h"

enum { TW_BIFF_EOF = 0x0A };

typedef struct {
  tw_workbook book;
  tw_arena *arena;
  tw_text stream;
  int version; /* 2, 3, 4, 5 or 8 */
  tw_biff_decoder decoder;
  tw_buffer sheets, sheet_starts; /* tw_excel_sheet, and the uint32_t place of each in the stream */
  tw_buffer strings;              /* tw_text */
  tw_buffer styles;               /* the uint16_t format of each */
  uint32_t format_count;
  uint8_t format_kinds[UINT16_MAX + 1]; /* one more than the tw_excel_kind; 0 until it is known */
  tw_buffer cells, order;               /* of the current sheet: tw_excel_cell as stored, and a uint64_t key for each */
  size_t taken;
} tw_xls;

/* Whether a record begins a workbook, a sheet or a chart. Each version has its own type for that. */
static inline bool tw_biff_is_beginning(uint16_t type) {
  return type == 0x009 || type == 0x209 || type == 0x409 || type == 0x809;
}

/* As tw_biff_text, but the text is the workbook's to keep, and has a terminator. */
bool tw_xls_keep_text(tw_xls *xls, tw_biff *biff, size_t length_size, tw_text *text, tw_error *error);

extern const tw_excel_format tw_xls_format;

#endif
