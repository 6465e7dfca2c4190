/* The .xlsx format: a zip archive of XML parts. xlsx_index.c reads the small parts that say what is where, xlsx.c cuts
 * the large ones into pieces, and xlsx_cells.c scans a piece of a sheet. */
#ifndef TW_EXCEL_XLSX_H
#define TW_EXCEL_XLSX_H

#include "adapters/excel/archive.h"
#include "adapters/excel/markup.h"
#include "adapters/excel/workbook.h"
#include "core/base/memory.h"

typedef struct {
  tw_workbook book;
  tw_archive *archive;
  const char **sheet_parts, *strings_part; /* there may be no shared strings */
  const uint8_t *style_kinds;              /* by style: the tw_excel_kind of its numbers */
  uint32_t style_count;
  tw_buffer strings; /* of tw_text */

  /* The part that is being read. */
  tw_buffer rest;         /* what followed the last cut */
  uint32_t row, cell_row; /* the last row that was placed, and the last that had cells */
  bool has_ended;
} tw_xlsx;

/* A piece's state. Rows need not state their numbers, so those before the first that does are numbered from 1 by the
 * scan, and moved down when the piece is placed. */
typedef struct {
  tw_markup markup;
  tw_excel_cell *cells;
  uint32_t row, unplaced_count;
  bool is_placed, ends_data;
} tw_xlsx_piece;

/* Fills in the sheets, the parts, the styles and the date system. */
bool tw_xlsx_read_index(tw_xlsx *self, tw_arena *arena, tw_error *error);
bool tw_xlsx_scan(const tw_workbook *book, tw_arena *arena, tw_excel_piece *piece, tw_error *error);

#endif
