/* What the two formats of workbook have in common: sheets, each a run of cells that come piece by piece.
 *
 * Call order: a format's open function; then, as often as wanted, `start` and for each piece `take`, `scan` and
 * `place`. A workbook and all that it holds belong to the arena that it was opened in.
 *
 * A format gives the cells that hold something, in order of row and then column, and never parts a row between pieces.
 * A merged range needs no mention, since its value is stored in its first cell. Reasons for failure do not name the
 * file, and read well after "sales.xls: ". */
#ifndef TW_EXCEL_WORKBOOK_H
#define TW_EXCEL_WORKBOOK_H

#include "core/base/arena.h"
#include "core/base/error.h"

enum { TW_EXCEL_MOST_COLUMNS = 16384 };

typedef enum {
  TW_EXCEL_NUMBER, /* the first four are all `number`, and differ in how their format shows it */
  TW_EXCEL_DATE,   /* with or without a time of day */
  TW_EXCEL_TIME,
  TW_EXCEL_DURATION,
  TW_EXCEL_BOOLEAN,      /* `number` is 0 or 1 */
  TW_EXCEL_TEXT,         /* `text`; if that is empty the cell counts as absent */
  TW_EXCEL_ERROR,        /* `text`, such as #DIV/0! */
  TW_EXCEL_WRITTEN,      /* `text` is a number or a date that is in its written form already */
  TW_EXCEL_UNCALCULATED, /* a formula with no stored result */
} tw_excel_kind;

typedef struct {
  uint32_t row;    /* from 1 */
  uint16_t column; /* from 0 */
  uint8_t kind;
  union {
    double number;
    tw_text text; /* valid UTF-8 with slack, in the workbook's arena or the piece's */
  };
} tw_excel_cell;

typedef struct {
  const tw_excel_cell *cells;
  uint32_t count;  /* some thousands; it may be 0 */
  bool is_last;    /* of its sheet */
  double fraction; /* of the sheet that has been taken */
  void *state;     /* the format's own */
} tw_excel_piece;

TW_FFI_BEGIN
typedef struct {
  const char *name; /* UTF-8 */
  bool is_hidden;
} tw_excel_sheet;

/* A format's own state starts with this. */
typedef struct {
  const struct tw_excel_format *format;
  const tw_excel_sheet *sheets; /* the worksheets in the order of their tabs; chart sheets and macros are left out */
  uint32_t sheet_count;
  bool counts_from_1904;
  uint64_t stamp; /* of the file as it was opened; no concern of the format */
} tw_workbook;
TW_FFI_END

typedef struct tw_excel_format {
  /* Goes to the top of a sheet, counted from 0. */
  bool (*start)(tw_workbook *book, uint32_t sheet, tw_error *error);
  /* Fills in a zeroed piece. One at a time, in order, and not again after the last. */
  bool (*take)(tw_workbook *book, tw_arena *arena, tw_excel_piece *piece, tw_error *error);
  /* Optional, for a format whose `take` leaves the cells unmade. `scan` runs on many pieces at once, and then `place`
   * on one at a time, in order. */
  bool (*scan)(const tw_workbook *book, tw_arena *arena, tw_excel_piece *piece, tw_error *error);
  bool (*place)(tw_workbook *book, tw_excel_piece *piece, tw_error *error);
} tw_excel_format;

/* Each takes the whole file's descriptor, which stays open as long as the arena, and returns NULL on failure. */
tw_workbook *tw_xlsx_open(tw_arena *arena, int file, tw_error *error); /* a zip archive */
tw_workbook *tw_xls_open(tw_arena *arena, int file, tw_error *error);  /* a compound file, or bare BIFF records */

/* How a number format shows a number: as TW_EXCEL_NUMBER, _DATE, _TIME or _DURATION. `code` is the format's UTF-8 text
 * if the workbook gives one; otherwise its bytes are NULL and `id` names a built-in format. */
tw_excel_kind tw_excel_kind_of_format(uint32_t id, tw_text code);

#endif
