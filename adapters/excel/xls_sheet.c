/* The cells of an .xls sheet. See xls.h. */
#include <math.h>
#include <stdlib.h>

#include "adapters/excel/xls.h"
#include "adapters/excel/xls_compound.h"

enum {
  INTEGER_2 = 0x02, /* a number after a name is the one version that has the record */
  NUMBER_2 = 0x03,
  LABEL_2 = 0x04,
  BOOLERR_2 = 0x05,
  FORMULA = 0x06,
  STRING_2 = 0x07,
  MULRK = 0xBD,
  RSTRING = 0xD6,
  LABELSST = 0xFD,
  NUMBER = 0x203,
  LABEL = 0x204,
  BOOLERR = 0x205,
  FORMULA_3 = 0x206,
  STRING = 0x207,
  RK = 0x27E,
  FORMULA_4 = 0x406,
};
enum { RESULT_TEXT, RESULT_BOOLEAN, RESULT_ERROR, RESULT_EMPTY };
enum { PIECE_CELLS = 8192 };

/* A key sorts by row, then by column, and then by the order in which the cells were stored. */
enum { KEY_ROW = 46, KEY_COLUMN = 32 };

typedef struct {
  tw_xls *xls;
  tw_biff biff;
  uint32_t row, column; /* of the cell in hand, from 0 */
  uint16_t format;
  tw_error *error;
} sheet_reader;

static size_t cell_count(const tw_xls *xls) { return xls->cells.size / sizeof(tw_excel_cell); }

static bool add(sheet_reader *reader, tw_excel_cell cell) {
  tw_xls *xls = reader->xls;
  if (reader->biff.overrun) return tw_xls_damaged(reader->error, "a cell is cut short");
  if (reader->column >= TW_EXCEL_MOST_COLUMNS) return tw_xls_damaged(reader->error, "a cell lies outside its sheet");
  cell.row = reader->row + 1;
  cell.column = (uint16_t)reader->column;
  uint64_t key = (uint64_t)reader->row << KEY_ROW | (uint64_t)reader->column << KEY_COLUMN | cell_count(xls);
  return (tw_buffer_append(&xls->cells, &cell, sizeof cell) && tw_buffer_append(&xls->order, &key, sizeof key)) ||
         tw_fail_memory(reader->error);
}

static bool add_error(sheet_reader *reader, uint8_t code) {
  static const struct {
    uint8_t code;
    char name[16 + TW_SLACK];
  } errors[] = {{0x00, "#NULL!"}, {0x07, "#DIV/0!"}, {0x0F, "#VALUE!"}, {0x17, "#REF!"},
                {0x1D, "#NAME?"}, {0x24, "#NUM!"},   {0x2A, "#N/A"},    {0x2B, "#GETTING_DATA"}};
  for (size_t i = 0; i < TW_COUNT(errors); i++)
    if (errors[i].code == code)
      return add(reader, (tw_excel_cell){.kind = TW_EXCEL_ERROR, .text = tw_text_of(errors[i].name)});
  return tw_xls_damaged(reader->error, "a cell holds an error that Excel does not have");
}

static bool add_boolean(sheet_reader *reader, bool value) {
  return add(reader, (tw_excel_cell){.kind = TW_EXCEL_BOOLEAN, .number = value});
}

static bool add_number(sheet_reader *reader, double number) {
  if (!isfinite(number)) return add_error(reader, 0x24); /* #NUM! */
  uint8_t *kind = &reader->xls->format_kinds[reader->format];
  if (!*kind) *kind = (uint8_t)(tw_excel_kind_of_format(reader->format, (tw_text){0}) + 1);
  return add(reader, (tw_excel_cell){.kind = (uint8_t)(*kind - 1), .number = number});
}

static double double_of(uint64_t bits) {
  double number;
  memcpy(&number, &bits, sizeof number);
  return number;
}

/* An RK number is 30 bits of an integer or of a double's top, and a flag to divide it by 100. */
static bool read_rk(sheet_reader *reader) {
  uint32_t rk = (uint32_t)tw_biff_take(&reader->biff, 4);
  double number = rk & 2 ? (double)((int32_t)rk >> 2) : double_of((uint64_t)(rk & ~3U) << 32);
  return add_number(reader, rk & 1 ? number / 100 : number);
}

static void read_style(sheet_reader *reader) {
  const tw_buffer *styles = &reader->xls->styles;
  size_t at = tw_biff_take(&reader->biff, 2) * sizeof(uint16_t);
  reader->format = at < styles->size ? tw_load16(styles->bytes + at) : 0;
}

/* Reads what every cell's record opens with. */
static void read_place(sheet_reader *reader) {
  tw_biff *biff = &reader->biff;
  bool is_biff2 = biff->type < FORMULA || (biff->type == FORMULA && reader->xls->version == 2);
  reader->row = (uint32_t)tw_biff_take(biff, 2);
  reader->column = (uint32_t)tw_biff_take(biff, 2);
  if (is_biff2)
    reader->format = tw_biff_take(biff, 3) >> 8 & 0x3F;
  else
    read_style(reader);
}

static bool read_rk_run(sheet_reader *reader) {
  enum { STYLE_AND_RK_SIZE = 6 };
  while (read_rk(reader)) {
    if (reader->biff.end - reader->biff.at < STYLE_AND_RK_SIZE) return true;
    reader->column++;
    read_style(reader);
  }
  return false;
}

static bool read_text(sheet_reader *reader) {
  size_t length_size = reader->biff.type == LABEL_2 || reader->biff.type == STRING_2 ? 1 : 2;
  tw_excel_cell cell = {.kind = TW_EXCEL_TEXT};
  return tw_xls_keep_text(reader->xls, &reader->biff, length_size, &cell.text, reader->error) && add(reader, cell);
}

static bool read_shared_text(sheet_reader *reader) {
  const tw_buffer *strings = &reader->xls->strings;
  size_t index = tw_biff_take(&reader->biff, 4);
  if (index >= strings->size / sizeof(tw_text)) return tw_xls_damaged(reader->error, "a cell's text is missing");
  return add(reader, (tw_excel_cell){.kind = TW_EXCEL_TEXT, .text = ((const tw_text *)strings->bytes)[index]});
}

static bool read_boolean_or_error(sheet_reader *reader) {
  uint8_t value = (uint8_t)tw_biff_take(&reader->biff, 1);
  return tw_biff_take(&reader->biff, 1) ? add_error(reader, value) : add_boolean(reader, value);
}

/* A result that is not a number is stored as a NaN. Text comes in a later record, and then takes the cell's place. */
static bool read_formula(sheet_reader *reader) {
  uint64_t result = tw_biff_take(&reader->biff, 8);
  if (result >> 48 != 0xFFFF) return add_number(reader, double_of(result));
  uint8_t value = (uint8_t)(result >> 16);
  switch (result & 0xFF) {
    case RESULT_BOOLEAN: return add_boolean(reader, value);
    case RESULT_ERROR: return add_error(reader, value);
    case RESULT_EMPTY: return true;
    default: return add(reader, (tw_excel_cell){.kind = TW_EXCEL_UNCALCULATED});
  }
}

static bool read_formula_text(sheet_reader *reader) {
  size_t count = cell_count(reader->xls);
  const tw_excel_cell *cells = (const tw_excel_cell *)reader->xls->cells.bytes;
  if (!count || cells[count - 1].kind != TW_EXCEL_UNCALCULATED) return true;
  reader->row = cells[count - 1].row - 1;
  reader->column = cells[count - 1].column;
  return read_text(reader);
}

static bool read_integer(sheet_reader *reader) { return add_number(reader, (double)tw_biff_take(&reader->biff, 2)); }
static bool read_double(sheet_reader *reader) { return add_number(reader, double_of(tw_biff_take(&reader->biff, 8))); }

static bool read_cell(sheet_reader *reader, bool (*read_value)(sheet_reader *)) {
  read_place(reader);
  return read_value(reader);
}

static bool read_record(sheet_reader *reader) {
  switch (reader->biff.type) {
    case LABELSST: return read_cell(reader, read_shared_text);
    case RK:
    case MULRK: return read_cell(reader, read_rk_run);
    case INTEGER_2: return read_cell(reader, read_integer);
    case NUMBER:
    case NUMBER_2: return read_cell(reader, read_double);
    case LABEL:
    case LABEL_2:
    case RSTRING: return read_cell(reader, read_text);
    case BOOLERR:
    case BOOLERR_2: return read_cell(reader, read_boolean_or_error);
    case FORMULA:
    case FORMULA_3:
    case FORMULA_4: return read_cell(reader, read_formula);
    case STRING:
    case STRING_2: return read_formula_text(reader);
    default: return true;
  }
}

/* A chart on the sheet is a run of records within the sheet's own, and holds cells that are not the sheet's. */
static bool read_records(sheet_reader *reader) {
  tw_biff *biff = &reader->biff;
  if (!tw_biff_next(biff) || !tw_biff_is_beginning(biff->type))
    return tw_xls_damaged(reader->error, "a sheet is missing");
  for (size_t depth = 1; depth;) {
    if (!tw_biff_next(biff)) return tw_xls_damaged(reader->error, "a sheet is cut short");
    if (tw_biff_is_beginning(biff->type))
      depth++;
    else if (biff->type == TW_BIFF_EOF)
      depth--;
    else if (depth == 1 && !read_record(reader))
      return false;
  }
  return true;
}

static int compare_keys(const void *a, const void *b) {
  return (tw_load64(a) > tw_load64(b)) - (tw_load64(a) < tw_load64(b));
}

static bool start(tw_workbook *book, uint32_t sheet, tw_error *error) {
  tw_xls *xls = (tw_xls *)book;
  xls->cells.size = xls->order.size = xls->taken = 0;
  size_t place = tw_load32(xls->sheet_starts.bytes + sheet * sizeof(uint32_t));
  sheet_reader reader = {.xls = xls, .biff = {.stream = xls->stream, .end = place}, .error = error};
  if (!read_records(&reader)) return false;
  uint64_t *keys = (uint64_t *)xls->order.bytes;
  size_t count = cell_count(xls), sorted = 1;
  while (sorted < count && keys[sorted - 1] < keys[sorted]) sorted++;
  if (sorted < count) qsort(keys, count, sizeof *keys, compare_keys);
  return true;
}

static bool take(tw_workbook *book, tw_arena *arena, tw_excel_piece *piece, tw_error *error) {
  tw_xls *xls = (tw_xls *)book;
  const uint64_t *keys = (const uint64_t *)xls->order.bytes;
  size_t count = cell_count(xls), end = TW_MIN(count, xls->taken + PIECE_CELLS);
  while (end < count && keys[end] >> KEY_ROW == keys[end - 1] >> KEY_ROW) end++;
  tw_excel_cell *cells = TW_TAKE_ARRAY(arena, tw_excel_cell, end - xls->taken);
  if (!cells) return tw_fail_memory(error);
  for (size_t i = xls->taken; i < end; i++) {
    bool is_overwritten = i + 1 < end && keys[i] >> KEY_COLUMN == keys[i + 1] >> KEY_COLUMN;
    if (!is_overwritten) cells[piece->count++] = ((const tw_excel_cell *)xls->cells.bytes)[(uint32_t)keys[i]];
  }
  xls->taken = end;
  piece->cells = cells;
  piece->is_last = end == count;
  piece->fraction = piece->is_last ? 1 : (double)end / (double)count;
  return true;
}

const tw_excel_format tw_xls_format = {.start = start, .take = take};
