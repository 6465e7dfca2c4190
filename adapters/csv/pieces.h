/* Reads CSV in pieces that hold whole records. Files and pipes take the same path, and each piece takes three calls:
 *
 *   read      reads a block and cuts it after the last line end that seems to end a record
 *   scan      scans the block as if the guess before it was right
 *   confirm   learns whether it was. If the block before ended inside quotes, its unfinished record is put in front and
 *             the block is scanned again. Line numbers are settled here too
 *
 * So a wrong guess costs one more scan of one block, and nothing leaves a block before its start is confirmed. Reads go
 * in order, and so do confirms; scans may run side by side. A piece lives in the arena that its calls are given. A call
 * that fails without filling in an error has run out of memory. */
#ifndef TW_CSV_PIECES_H
#define TW_CSV_PIECES_H

#include "adapters/csv/csv.h"
#include "core/base/memory.h"

#define TW_CSV_TEXT_AFTER_QUOTE_REASON "text after the closing quote (a quote inside quotes must be doubled)"

/* Set the first four fields and zero the rest to begin. */
typedef struct {
  tw_input *input;
  tw_csv_dialect dialect;
  size_t block_size;
  uint64_t next_line;

  tw_buffer tail; /* the read's: what followed the last cut */
  bool ended;

  tw_buffer unfinished; /* the confirm's: a record whose quote is still open */
  size_t unfinished_scanned;
} tw_csv_pieces;

typedef struct {
  tw_text text; /* has no bytes once confirmed if all of it went into an unfinished record */
  bool is_last, is_overlong;
  tw_csv_block block;
  uint64_t first_line;
} tw_csv_piece;

/* Not to be called once `ended` is set. */
bool tw_csv_piece_read(tw_csv_pieces *self, tw_arena *arena, tw_csv_piece *taken, tw_error *error);
bool tw_csv_piece_scan(const tw_csv_pieces *self, tw_arena *arena, tw_csv_piece *taken);
bool tw_csv_piece_confirm(tw_csv_pieces *self, tw_arena *arena, tw_csv_piece *taken);
void tw_csv_pieces_free(tw_csv_pieces *self);

typedef struct {
  uint32_t record, field;
  tw_text value; /* may have no bytes */
} tw_csv_cell;

/* Whether the piece has a record past which nothing can be read. If so, gives the first one's cell and reason. */
bool tw_csv_piece_find_fatal(const tw_csv_piece *taken, tw_csv_cell *cell, tw_error *error);

#endif
