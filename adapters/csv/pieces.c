#include "adapters/csv/pieces.h"

#include "core/base/utf8.h"

/* The size up to the last line end. A final CR does not count, as its LF may be yet to come. */
static size_t whole_lines(const char *bytes, size_t size) {
  size_t at = size - (size && bytes[size - 1] == '\r');
  while (at && bytes[at - 1] != '\n' && bytes[at - 1] != '\r') at--;
  return at;
}

static bool may_separate(tw_csv_dialect dialect, char byte) {
  return byte == '\n' || byte == '\r' || memchr(dialect.delimiter, byte, dialect.delimiter_size);
}

/* Moves a cut back out of a field with line breaks, which spares the next piece a second scan. It is only a guess, from
 * the nearest quote that is not doubled: one with a separator before it and none after it has opened a field. */
static size_t outside_quotes(tw_csv_dialect dialect, const char *bytes, size_t cut) {
  enum { REACH = 16 << 10 };
  const char *limit = bytes + (cut > REACH ? cut - REACH : 0), *at = bytes + cut, *last;
  while (dialect.has_quotes && at > limit && (last = memrchr(limit, dialect.quote, (size_t)(at - limit)))) {
    for (at = last; at > limit && at[-1] == dialect.quote;) at--;
    if ((last - at) % 2) continue;
    if (at == limit || !may_separate(dialect, at[-1]) || may_separate(dialect, last[1])) break;
    size_t earlier = whole_lines(bytes, (size_t)(at - bytes) + 1);
    if (!earlier) break;
    at = bytes + (cut = earlier);
  }
  return cut;
}

bool tw_csv_piece_read(tw_csv_pieces *self, tw_arena *arena, tw_csv_piece *taken, tw_error *error) {
  *taken = (tw_csv_piece){0};
  tw_text text = {self->tail.bytes, self->tail.size};
  size_t cut = 0;
  while (!cut && !self->ended) {
    size_t wanted = TW_MAX(self->block_size, text.size), got;
    char *bytes = tw_arena_take(arena, text.size + wanted + 1);
    if (!bytes) return false;
    if (text.size) memcpy(bytes, text.bytes, text.size);
    if (!tw_input_read(self->input, bytes + text.size, wanted, &got, error)) return false;
    text = (tw_text){bytes, text.size + got};
    if (got < wanted && text.size && bytes[text.size - 1] != '\n') bytes[text.size++] = '\n';
    taken->is_overlong = text.size > TW_CSV_LONGEST_RECORD + 2 && !whole_lines(bytes, TW_CSV_LONGEST_RECORD + 2);
    cut = taken->is_overlong ? 0 : whole_lines(bytes, text.size);
    self->ended = taken->is_last = got < wanted || taken->is_overlong;
  }
  if (!self->ended) cut = outside_quotes(self->dialect, text.bytes, cut);
  self->tail.size = 0;
  if (!self->ended && !tw_buffer_append(&self->tail, text.bytes + cut, text.size - cut)) return false;
  taken->text = (tw_text){text.bytes, cut};
  return true;
}

bool tw_csv_piece_scan(const tw_csv_pieces *self, tw_arena *arena, tw_csv_piece *taken) {
  return tw_csv_scan(arena, self->dialect, taken->text.bytes, taken->text.size, &taken->block);
}

bool tw_csv_piece_confirm(tw_csv_pieces *self, tw_arena *arena, tw_csv_piece *taken) {
  tw_buffer *unfinished = &self->unfinished;
  if (unfinished->size) {
    if (!tw_buffer_append(unfinished, taken->text.bytes, taken->text.size)) return false;
    /* A huge record is tried again only when it has doubled, or the time would grow with its square. */
    if (!taken->is_last && unfinished->size < TW_MIN(2 * self->unfinished_scanned, TW_CSV_LONGEST_RECORD)) {
      *taken = (tw_csv_piece){0};
      return true;
    }
    taken->text = (tw_text){tw_arena_copy(arena, unfinished->bytes, unfinished->size), unfinished->size};
    if (!taken->text.bytes || !tw_csv_piece_scan(self, arena, taken)) return false;
  }
  taken->first_line = self->next_line;
  self->next_line += taken->block.line_count;
  size_t left_over = self->unfinished_scanned = taken->text.size - taken->block.size;
  taken->is_overlong |= left_over >= TW_CSV_LONGEST_RECORD;
  unfinished->size = 0;
  if (left_over && !taken->is_last && !taken->is_overlong)
    return tw_buffer_append(unfinished, taken->text.bytes + taken->block.size, left_over);
  return true;
}

void tw_csv_pieces_free(tw_csv_pieces *self) {
  tw_buffer_free(&self->tail);
  tw_buffer_free(&self->unfinished);
}

bool tw_csv_piece_find_fatal(const tw_csv_piece *taken, tw_csv_cell *cell, tw_error *error) {
  const tw_csv_block *block = &taken->block;
  size_t valid = tw_utf8_valid_size(block->bytes, block->size);
  uint32_t record = block->record_count, field = block->open_field;
  tw_text rest = {taken->text.bytes + block->size, taken->text.size - block->size};
  if (valid < block->size) {
    while (block->starts[record] > valid) record--;
    for (field = 0; block->ends[block->firsts[record] + field] < valid;) field++;
    tw_fail(error, "the byte 0x%02X is not valid UTF-8\nName the file's encoding, such as encoding = \"windows-1252\".",
            (uint8_t)block->bytes[valid]);
    rest = (tw_text){0};
  } else if (taken->is_overlong || (taken->is_last && rest.size)) {
    if (!rest.size)
      tw_fail(error, "the line is longer than %d MB", TW_CSV_LONGEST_RECORD >> 20);
    else
      tw_fail(error,
              "an unclosed quote: it is still open %s\nClose it, or set quote = false if quotes are plain text in this "
              "file.",
              taken->is_overlong ? "after the 64 MB that a record may have" : "at the end of the file");
    size_t start = field ? block->ends[block->firsts[record] + field - 1] + block->dialect.delimiter_size : block->size;
    rest = (tw_text){rest.size ? block->bytes + start : NULL, 0};
    while (rest.bytes && rest.bytes[rest.size] != '\n' && rest.bytes[rest.size] != '\r') rest.size++;
    rest.size = tw_utf8_valid_size(rest.bytes, rest.size);
  } else {
    return false;
  }
  *cell = (tw_csv_cell){record, field, rest};
  return true;
}
