/* Finds the fields and records in a block of CSV.
 *
 * There is one grammar. A record ends at LF, CRLF or CR. A quote opens only at the start of a field, so `5" pipe` is
 * plain text. Inside quotes a doubled quote stands for one, and anything but a separator after the closing quote is a
 * fault in that record. */
#ifndef TW_CSV_SCAN_H
#define TW_CSV_SCAN_H

#include "core/value/vector.h"

TW_FFI_BEGIN
typedef struct {
  char delimiter[8];
  uint8_t delimiter_size;
  char quote;
  bool has_quotes;
} tw_csv_dialect;

/* What is rare enough to be listed, not looked for in every field. */
typedef enum { TW_CSV_DOUBLED_QUOTE, TW_CSV_TEXT_AFTER_QUOTE, TW_CSV_MARK_KINDS } tw_csv_mark;

/* Fields are numbered through the whole block. */
typedef struct {
  tw_csv_dialect dialect;
  const char *bytes;
  uint32_t size; /* of the whole records; any bytes after them are inside a quote that is still open */
  uint32_t record_count, line_count;
  const uint32_t *ends;   /* by field: the offset of the separator after it */
  const uint32_t *firsts; /* by record, and one more: its first field */
  const uint32_t *starts; /* by record, and one more: its offset */
  const uint32_t *marks;  /* in order: field * TW_CSV_MARK_KINDS + mark */
  uint32_t mark_count;
  const uint32_t *breaks; /* for each line break inside quotes: its record. There are line_count - record_count */
  uint32_t open_field;    /* how many fields of the unfinished record come before the open quote */
} tw_csv_block;

/* The bytes start a record and have slack. Whatever follows their last line end is left over. */
bool tw_csv_scan(tw_arena *arena, tw_csv_dialect dialect, const char *bytes, size_t size, tw_csv_block *block);

/* The line on which each record starts, and one more, if the block starts on `first_line`. */
void tw_csv_number_lines(const tw_csv_block *block, uint64_t first_line, uint64_t *lines);
/* Whether all of the record's fields are empty, or only spaces. */
bool tw_csv_is_blank(const tw_csv_block *block, uint32_t record);

/* Cuts one field out of every record, without its quotes. An empty field is NULL, and so is one that a short record
 * lacks; `all_have_it` promises that none does. The work's capacity is the number of records. */
bool tw_csv_cut_column(const tw_csv_block *block, tw_work *work, uint32_t field, bool all_have_it, tw_vector *column);
/* Mends the fields that have marks, in those of `columns` that have been cut. */
bool tw_csv_mend_columns(const tw_csv_block *block, tw_arena *arena, tw_vector *columns, uint32_t count);
/* Cuts out every field of the block, in order and mended. NULL when memory runs out. */
tw_text *tw_csv_cut_fields(const tw_csv_block *block, tw_arena *arena);
TW_FFI_END

static inline uint32_t tw_csv_field_count(const tw_csv_block *block, uint32_t record) {
  return block->firsts[record + 1] - block->firsts[record];
}

/* The record's text from one of its fields to another, as the file has it. */
static inline tw_text tw_csv_raw(const tw_csv_block *block, uint32_t record, uint32_t from, uint32_t to) {
  const uint32_t *ends = block->ends + block->firsts[record];
  uint32_t start = from ? ends[from - 1] + block->dialect.delimiter_size : block->starts[record];
  return (tw_text){block->bytes + start, ends[to] - start};
}

/* Windows' `copy a.csv + b.csv` ends its file with a line of just Ctrl-Z. */
static inline bool tw_csv_is_end_mark(tw_text line) { return line.size == 1 && *line.bytes == '\x1A'; }

static inline bool tw_csv_record_is_blank(const tw_csv_block *block, uint32_t record) {
  uint32_t count = tw_csv_field_count(block, record);
  return tw_csv_raw(block, record, 0, count - 1).size == (size_t)(count - 1) * block->dialect.delimiter_size;
}

/* Walks the marks in order. Zero it to begin. */
typedef struct {
  uint32_t next, record, field; /* `field` counts within the record */
  tw_csv_mark mark;
} tw_csv_mark_cursor;

bool tw_csv_next_mark(const tw_csv_block *block, tw_csv_mark_cursor *cursor);

#endif
