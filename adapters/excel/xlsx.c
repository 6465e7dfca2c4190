#include "adapters/excel/xlsx.h"

#include "core/base/utf8.h"

enum { PIECE_SIZE = 256 * 1024, LARGEST_ELEMENT = 64 << 20 };
#define LARGEST_STRINGS (UINT64_C(4) << 30)
#define LARGEST_SHEET (UINT64_C(64) << 30)

/* Reads to the part's end, so that its checksum is checked. */
static bool pass_over_rest(tw_xlsx *self, tw_error *error) {
  char *bytes = tw_buffer_reserve(&self->rest, PIECE_SIZE);
  if (!bytes) return tw_fail_memory(error);
  for (size_t size = PIECE_SIZE; size == PIECE_SIZE;)
    if (!tw_archive_read(self->archive, bytes, &size, error)) return false;
  return true;
}

/* Takes the next stretch of a part, cut before an `item` or, if it is the last, somewhere after the end of `list`. */
static bool take_stretch(tw_xlsx *self, tw_arena *arena, const char *list, const char *item, tw_markup *stretch,
                         bool *is_last, tw_error *error) {
  for (tw_buffer *rest = &self->rest; rest->size <= LARGEST_ELEMENT;) {
    size_t wanted = TW_MAX((size_t)PIECE_SIZE, rest->size), got = wanted;
    char *bytes = tw_arena_take(arena, rest->size + wanted + 1);
    if (!bytes) return tw_fail_memory(error);
    if (rest->size) memcpy(bytes, rest->bytes, rest->size);
    if (!tw_archive_read(self->archive, bytes + rest->size, &got, error)) return false;
    tw_text text = {bytes, rest->size + got};
    char *end = bytes + text.size;
    *end = '\0';
    rest->size = 0;
    *is_last = got < wanted;
    char *cut = *is_last ? end : (char *)tw_markup_find_last(text, item, false);
    if (!*is_last && (!cut || cut == bytes)) {
      const char *close = tw_markup_find_last(text, list, true);
      cut = close ? memchr(close, '>', (size_t)(end - close)) : NULL;
      *is_last = cut != NULL;
      cut = cut ? cut + 1 : bytes;
      if (*is_last && !pass_over_rest(self, error)) return false;
    }
    if (!*is_last && !tw_buffer_append(rest, cut, (size_t)(end - cut))) return tw_fail_memory(error);
    if (cut == bytes && !*is_last) continue;
    *cut = '\0';
    *stretch = (tw_markup){bytes, cut, false};
    size_t size = (size_t)(cut - bytes);
    return tw_utf8_valid_size(bytes, size) == size || tw_fail(error, TW_DAMAGED "its text is not UTF-8");
  }
  return tw_fail(error, "a row or a text in it is larger than the limit of %d MB", LARGEST_ELEMENT >> 20);
}

static bool start_part(tw_xlsx *self, const char *name, uint64_t most_bytes, tw_error *error) {
  self->rest.size = self->row = self->cell_row = 0;
  self->has_ended = false;
  return tw_archive_start(self->archive, name, most_bytes, error);
}

/* The strings are packed close together, since the cells will visit them in no order. */
static bool keep_strings(tw_xlsx *self, tw_arena *arena, tw_markup *markup, tw_error *error) {
  char *out = tw_arena_take(arena, (size_t)(markup->end - markup->at) + 1);
  if (!out) return tw_fail_memory(error);
  for (tw_tag tag; tw_markup_next(markup, &tag);) {
    if (!tw_tag_opens(&tag, "si")) continue;
    tw_text text = tw_markup_string(markup, &tag), kept = {out, text.size};
    out = mempcpy(out, text.bytes, text.size);
    if (!tw_buffer_append(&self->strings, &kept, sizeof kept)) return tw_fail_memory(error);
  }
  tw_arena_shrink(arena, out);
  return !markup->is_broken || tw_fail(error, TW_DAMAGED "its shared strings are not well-formed XML");
}

static bool read_strings(tw_xlsx *self, tw_arena *arena, tw_error *error) {
  tw_arena scratch = {0};
  bool ok = start_part(self, self->strings_part, LARGEST_STRINGS, error);
  for (bool is_last = false; ok && !is_last; tw_arena_rewind(&scratch, (tw_arena_mark){0})) {
    tw_markup markup = {0};
    ok = take_stretch(self, &scratch, "sst", "si", &markup, &is_last, error) &&
         keep_strings(self, arena, &markup, error);
  }
  tw_arena_free(&scratch);
  return ok;
}

static bool start(tw_workbook *book, uint32_t sheet, tw_error *error) {
  tw_xlsx *self = (tw_xlsx *)book;
  return start_part(self, self->sheet_parts[sheet], LARGEST_SHEET, error);
}

static bool take(tw_workbook *book, tw_arena *arena, tw_excel_piece *piece, tw_error *error) {
  tw_xlsx *self = (tw_xlsx *)book;
  tw_xlsx_piece *own = piece->state = TW_NEW(arena, tw_xlsx_piece);
  if (!own) return tw_fail_memory(error);
  if (!take_stretch(self, arena, "sheetData", "row", &own->markup, &piece->is_last, error)) return false;
  piece->fraction = tw_archive_fraction(self->archive);
  return true;
}

static bool place(tw_workbook *book, tw_excel_piece *piece, tw_error *error) {
  tw_xlsx *self = (tw_xlsx *)book;
  const tw_xlsx_piece *own = piece->state;
  for (uint32_t i = 0; i < own->unplaced_count; i++) own->cells[i].row += self->row;
  self->row = own->is_placed ? own->row : self->row + own->row;
  for (uint32_t i = 0; i < piece->count; i++) {
    uint32_t row = own->cells[i].row;
    if (row < self->cell_row + !i) return tw_fail(error, TW_DAMAGED "row %u comes after row %u", row, self->cell_row);
    if (i && row == self->cell_row && own->cells[i].column <= own->cells[i - 1].column)
      return tw_fail(error, TW_DAMAGED "row %u is given twice", row);
    self->cell_row = row;
  }
  self->has_ended |= own->ends_data;
  return !piece->is_last || self->has_ended || tw_fail(error, TW_DAMAGED "the sheet is cut short");
}

static void release(void *state) {
  tw_xlsx *self = state;
  tw_buffer_free(&self->strings);
  tw_buffer_free(&self->rest);
}

tw_workbook *tw_xlsx_open(tw_arena *arena, int file, tw_error *error) {
  static const tw_excel_format format = {start, take, tw_xlsx_scan, place};
  tw_xlsx *self = TW_NEW(arena, tw_xlsx);
  if (!self || !tw_arena_defer(arena, release, self)) return tw_fail_memory(error), NULL;
  self->book.format = &format;
  self->archive = tw_archive_open(arena, file, error);
  if (!self->archive || !tw_xlsx_read_index(self, arena, error)) return NULL;
  return !self->strings_part || read_strings(self, arena, error) ? &self->book : NULL;
}
