/* Scans a piece of a sheet into cells. A cell that is spelt as Excel spells it takes a short cut; the general scanner
 * reads all others. */
#include "adapters/excel/xlsx.h"
#include "core/value/double.h"

enum { SMALLEST_CELL = sizeof "<c><f/></c>" - 1, SHOWN_DIGITS = 15, LAST_ROW = 1 << 24 };

/* A cell as the file spells it. */
typedef struct {
  uint32_t column, style;
  char type;     /* s for a shared string, t for a string of its own, n, b, e or d */
  tw_text value; /* its bytes are NULL if there is none */
  bool has_formula;
} spelt_cell;

TW_INLINE bool is_digit(char c) { return (unsigned char)(c - '0') < 10; }

TW_INLINE const char *read_whole(const char *at, uint32_t *number) {
  uint32_t value = 0;
  for (const char *most = at + 9; at < most && is_digit(*at); at++) value = value * 10 + (uint32_t)(*at - '0');
  *number = value;
  return at;
}

TW_INLINE bool parse_whole(tw_text text, uint32_t *number) {
  return text.size && read_whole(text.bytes, number) == text.bytes + text.size;
}

/* Reads the letters of a reference. With none, the column is out of range. */
TW_INLINE const char *read_column(const char *at, uint32_t *column) {
  uint32_t value = 0;
  for (; value <= TW_EXCEL_MOST_COLUMNS && (unsigned char)((*at | 0x20) - 'a') < 26; at++)
    value = value * 26 + (*at & 0x1F);
  *column = value - 1;
  return at;
}

TW_INLINE bool accept(const char **at, const char *word) {
  if (memcmp(*at, word, strlen(word)) != 0) return false;
  *at += strlen(word);
  return true;
}

/* <c r="A1" s="1" t="s"><v>1</v></c>, where the style, the type and the value may each be absent. */
TW_INLINE bool read_usual_cell(tw_markup *markup, spelt_cell *cell) {
  const char *at = markup->at;
  if (!accept(&at, "<c r=\"")) return false;
  *cell = (spelt_cell){.type = 'n'};
  for (at = read_column(at, &cell->column); is_digit(*at);) at++;
  if (accept(&at, "\" s=\"")) at = read_whole(at, &cell->style);
  if (accept(&at, "\" t=\"s") || accept(&at, "\" t=\"n")) cell->type = at[-1];
  if (accept(&at, "\"><v>")) {
    cell->value.bytes = at;
    while (*at >= '-' && *at <= '9') at++;
    cell->value.size = (size_t)(at - cell->value.bytes);
    if (!accept(&at, "</v></c>")) return false;
  } else if (!accept(&at, "\"/>")) {
    return false;
  }
  markup->at = (char *)at;
  return true;
}

static spelt_cell read_any_cell(tw_markup *markup, const tw_tag *tag, uint32_t next_column) {
  spelt_cell cell = {.column = next_column, .type = 'n'};
  tw_text reference = tw_tag_attribute(tag, "r"), type = tw_tag_attribute(tag, "t"), style = tw_tag_attribute(tag, "s");
  if (reference.size) read_column(reference.bytes, &cell.column);
  if (style.size) read_whole(style.bytes, &cell.style);
  if (type.size == 1) cell.type = type.bytes[0];
  if (type.size > 1) cell.type = 't';
  bool is_inline = false;
  for (tw_tag inner; tw_markup_next_within(markup, tag, &inner);) {
    if (tw_tag_opens(&inner, "f")) {
      cell.has_formula = true;
    } else if (tw_tag_opens(&inner, "is")) {
      cell.value = tw_markup_string(markup, &inner);
      cell.type = 't';
      is_inline = true;
    } else if (tw_tag_opens(&inner, "v") && !is_inline) {
      tw_text text = tw_markup_text(markup, &inner);
      cell.value = cell.type == 't' ? tw_markup_unescape(text) : tw_text_trimmed(text);
    }
  }
  return cell;
}

/* Whether printing the number would only give the same text again. */
TW_INLINE bool is_written_form(tw_text text) {
  const char *end = text.bytes + text.size, *start = text.bytes + (text.bytes[0] == '-'), *at = start;
  while (at < end && is_digit(*at)) at++;
  if (at == start || end - start > SHOWN_DIGITS) return false;
  if (*start == '0' && (at > start + 1 || (at == end && start > text.bytes))) return false;
  if (at == end) return true;
  if (*at != '.') return false;
  for (at++; at < end && is_digit(*at);) at++;
  return at == end && end[-1] > '0';
}

static bool parse_number(tw_text text, double *number) {
  const char *end = text.bytes + text.size, *start = text.bytes + (text.bytes[0] == '+');
  const char *at = start + (*start == '-');
  size_t digits = 0;
  for (bool has_point = false; at < end && (is_digit(*at) || (*at == '.' && !has_point)); at++) {
    has_point |= *at == '.';
    digits += *at != '.';
  }
  if (at + 1 < end && (*at | 0x20) == 'e' && is_digit(end[-1]))
    for (at += 1 + (at[1] == '+' || at[1] == '-'); at < end && is_digit(*at);) at++;
  return digits && at == end && tw_double_from_digits(start, end, number);
}

/* Strict workbooks store dates as 2018-05-01T13:30:00. */
static tw_text written_moment(tw_text text) {
  char *bytes = (char *)text.bytes, *mark = memchr(bytes, 'T', text.size);
  if (bytes[text.size - 1] == 'Z') text.size--;
  if (mark == bytes) return (tw_text){bytes + 1, text.size - 1};
  if (mark) *mark = ' ';
  while (memchr(bytes, '.', text.size) && strchr("0.", bytes[text.size - 1])) text.size--;
  return text;
}

TW_INLINE void interpret_number(const tw_xlsx *self, const spelt_cell *spelt, tw_excel_cell *cell) {
  uint32_t whole;
  double number;
  cell->kind = spelt->style < self->style_count ? self->style_kinds[spelt->style] : TW_EXCEL_NUMBER;
  if (cell->kind == TW_EXCEL_NUMBER && is_written_form(spelt->value))
    cell->kind = TW_EXCEL_WRITTEN;
  else if (parse_whole(spelt->value, &whole))
    cell->number = whole;
  else if (parse_number(spelt->value, &number))
    cell->number = number;
  else
    cell->kind = TW_EXCEL_TEXT; /* some programs leave the type off their text */
}

/* False if the cell names a shared string that there is not. */
TW_INLINE bool interpret(const tw_xlsx *self, const spelt_cell *spelt, tw_excel_cell *cell) {
  cell->text = spelt->value;
  cell->kind = TW_EXCEL_TEXT;
  if (!spelt->value.size) {
    if (spelt->has_formula && !(spelt->type == 't' && spelt->value.bytes)) cell->kind = TW_EXCEL_UNCALCULATED;
  } else if (spelt->type == 's') {
    uint32_t index;
    if (!parse_whole(spelt->value, &index) || index >= self->strings.size / sizeof(tw_text)) return false;
    cell->text = ((const tw_text *)self->strings.bytes)[index];
  } else if (spelt->type == 'n') {
    interpret_number(self, spelt, cell);
  } else if (spelt->type == 'b') {
    cell->kind = TW_EXCEL_BOOLEAN;
    cell->number = strchr("1tT", spelt->value.bytes[0]) != NULL;
  } else if (spelt->type == 'e') {
    cell->kind = TW_EXCEL_ERROR;
  } else if (spelt->type == 'd') {
    cell->kind = TW_EXCEL_WRITTEN;
    cell->text = written_moment(spelt->value);
  }
  return true;
}

/* Moves a cell that came late to its place in its row, which starts at `first`. False if that place is taken. */
static bool put_in_order(const tw_excel_cell *first, tw_excel_cell *late) {
  tw_excel_cell cell = *late;
  for (; late > first && late[-1].column > cell.column; late--) *late = late[-1];
  *late = cell;
  return late == first || late[-1].column != cell.column;
}

/* A row that does not state its number may leave that to its first cell. */
static tw_text number_of_row(tw_markup ahead, const tw_tag *row) {
  tw_text number = tw_tag_attribute(row, "r");
  tw_tag cell;
  if (number.size || !tw_markup_next_within(&ahead, row, &cell)) return number;
  number = tw_tag_attribute(&cell, "r");
  while (number.size && !is_digit(number.bytes[0])) number = (tw_text){number.bytes + 1, number.size - 1};
  return number;
}

/* Returns what is wrong with the row, if anything is. */
static const char *scan_row(const tw_xlsx *self, tw_excel_piece *piece, const tw_tag *row) {
  tw_xlsx_piece *own = piece->state;
  tw_excel_cell *first = own->cells + piece->count, *cell = first;
  tw_text number = number_of_row(own->markup, row);
  own->row++;
  own->is_placed |= number.size > 0;
  if (number.size && (!parse_whole(number, &own->row) || !own->row || own->row > LAST_ROW))
    return "a row's number is out of range";
  for (uint32_t next_column = 0; !row->is_empty;) {
    spelt_cell spelt;
    if (!read_usual_cell(&own->markup, &spelt)) {
      tw_tag tag;
      if (!tw_markup_next_within(&own->markup, row, &tag)) break;
      if (!tw_tag_opens(&tag, "c")) continue;
      spelt = read_any_cell(&own->markup, &tag, next_column);
    }
    if (spelt.column >= TW_EXCEL_MOST_COLUMNS) return "a cell lies beyond the last column, XFD";
    next_column = spelt.column + 1;
    if (!interpret(self, &spelt, cell)) return "a cell refers to a shared string that is missing";
    if (cell->kind == TW_EXCEL_TEXT && !cell->text.size) continue;
    cell->row = own->row;
    cell->column = (uint16_t)spelt.column;
    if (cell > first && cell[-1].column >= cell->column && !put_in_order(first, cell)) return "a cell is given twice";
    cell++;
  }
  piece->count = (uint32_t)(cell - own->cells);
  if (!own->is_placed) own->unplaced_count = piece->count;
  return NULL;
}

bool tw_xlsx_scan(const tw_workbook *book, tw_arena *arena, tw_excel_piece *piece, tw_error *error) {
  tw_xlsx_piece *own = piece->state;
  size_t most_cells = (size_t)(own->markup.end - own->markup.at) / SMALLEST_CELL + 2;
  piece->cells = own->cells = TW_TAKE_ARRAY(arena, tw_excel_cell, most_cells);
  if (!own->cells) return tw_fail_memory(error);
  for (tw_tag tag; !own->ends_data && tw_markup_next(&own->markup, &tag);) {
    own->ends_data = tw_text_is(tag.name, "sheetData") && (tag.closes || tag.is_empty);
    const char *flaw = tw_tag_opens(&tag, "row") ? scan_row((const tw_xlsx *)book, piece, &tag) : NULL;
    if (flaw) return tw_fail(error, TW_DAMAGED "%s, in row %u", flaw, own->row);
  }
  tw_arena_shrink(arena, (const char *)(own->cells + piece->count));
  return !own->markup.is_broken || tw_fail(error, TW_DAMAGED "the sheet is not well-formed XML, at row %u", own->row);
}
