/* Takes one piece at a time through its three calls (see pieces.h) and lists its records. A script has no side output
 * for a misshapen record, so text after a quote ends the reading just as an unclosed quote does. */
#include "adapters/csv/records.h"

#include <stdio.h>

#include "adapters/csv/pieces.h"

enum { BLOCK_SIZE = 32 * 1024 }; /* the block and its fields stay in the cache while Lua goes through them */

struct tw_csv_records {
  tw_csv_pieces pieces;
  tw_arena arena;
  bool failed;
  tw_error failure; /* waits here while the records before it are given */
};

tw_csv_records *tw_csv_records_new(tw_input *input, tw_csv_dialect dialect, uint64_t first_line) {
  tw_csv_records *self = tw_alloc_zeroed(sizeof *self);
  if (!self) return NULL;
  self->pieces = (tw_csv_pieces){.input = input, .dialect = dialect, .block_size = BLOCK_SIZE, .next_line = first_line};
  return self;
}

void tw_csv_records_free(tw_csv_records *self) {
  tw_csv_pieces_free(&self->pieces);
  tw_arena_free(&self->arena);
  tw_free(self);
}

/* Returns how many records come before the first faulty one. */
static uint32_t count_sound(tw_csv_records *self, const tw_csv_piece *piece, const uint64_t *lines) {
  const tw_csv_block *block = &piece->block;
  tw_csv_cell cell = {.record = block->record_count};
  self->failed = tw_csv_piece_find_fatal(piece, &cell, &self->failure);
  for (tw_csv_mark_cursor at = {0}; tw_csv_next_mark(block, &at) && at.record < cell.record;) {
    if (at.mark != TW_CSV_TEXT_AFTER_QUOTE) continue;
    cell = (tw_csv_cell){at.record, at.field, tw_csv_raw(block, at.record, at.field, at.field)};
    tw_fail(&self->failure, TW_CSV_TEXT_AFTER_QUOTE_REASON);
    self->failed = true;
  }
  if (self->failed) {
    char number[16];
    (void)snprintf(number, sizeof number, "%u", cell.field + 1);
    tw_error_set_cell(&self->failure, number, cell.value);
    self->failure.position = lines[cell.record];
  }
  return cell.record;
}

static bool read_piece(tw_csv_records *self, const tw_csv_record **given, int32_t *count) {
  tw_arena *arena = &self->arena;
  tw_arena_rewind(arena, (tw_arena_mark){0});
  tw_csv_piece piece;
  if (!tw_csv_piece_read(&self->pieces, arena, &piece, &self->failure) ||
      !tw_csv_piece_scan(&self->pieces, arena, &piece) || !tw_csv_piece_confirm(&self->pieces, arena, &piece))
    return false;
  if (!piece.text.bytes) return true;

  const tw_csv_block *block = &piece.block;
  const tw_text *fields = tw_csv_cut_fields(block, arena);
  uint64_t *lines = TW_TAKE_ARRAY(arena, uint64_t, block->record_count + 1);
  tw_csv_record *records = TW_TAKE_ARRAY(arena, tw_csv_record, block->record_count);
  if (!fields || !lines || !records) return false;
  tw_csv_number_lines(block, piece.first_line, lines);
  for (uint32_t r = 0, sound = count_sound(self, &piece, lines); r < sound; r++) {
    if (tw_csv_record_is_blank(block, r)) continue;
    records[(*count)++] = (tw_csv_record){fields + block->firsts[r], tw_csv_field_count(block, r), (double)lines[r]};
  }
  *given = records;
  return true;
}

int32_t tw_csv_records_next(tw_csv_records *self, const tw_csv_record **records, tw_error *error) {
  int32_t count = 0;
  while (!count && !self->failed && !self->pieces.ended) {
    if (read_piece(self, records, &count)) continue;
    if (!self->failure.reason[0]) tw_fail_memory(&self->failure);
    self->failed = true;
  }
  if (count || !self->failed) return count;
  *error = self->failure;
  return -1;
}
