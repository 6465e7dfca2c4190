/* The form that a table (table.h) takes once it has outgrown the budget: a file in which the records of a key lie
 * together, in input order. Only table.c uses it.
 *
 * Call order: tw_table_file_new; tw_table_file_add, one thread at a time; tw_table_file_index; any number of cursors,
 * on any thread; tw_table_file_free. */
#ifndef TW_TABLE_FILE_H
#define TW_TABLE_FILE_H

#include "core/engine/run.h"
#include "core/store/record.h"

TW_FFI_BEGIN
/* Which records stand for a key that several have. */
typedef enum { TW_REPEATS_FAIL, TW_REPEATS_FIRST, TW_REPEATS_LAST, TW_REPEATS_ALL } tw_repeats;
TW_FFI_END

enum { TW_TABLE_GAP = 8 }; /* before each of a table's records */

static inline const char *tw_table_record_after(const char *record) {
  return record + tw_record_size(record) + TW_TABLE_GAP;
}

/* The first record whose key came before, and the record that had it first. */
typedef struct {
  const char *record, *original;
} tw_repeat;

typedef struct tw_table_file tw_table_file;

typedef struct {
  tw_text key;
  uint64_t at, end; /* what is left of the key's bucket */
  bool has_found;   /* a record of this key */
  char *window;     /* holds the file from `window_start` to `window_end` */
  uint64_t window_start, window_end;
} tw_file_cursor;

/* NULL when memory runs out. */
tw_table_file *tw_table_file_new(const tw_run *run);
bool tw_table_file_add(tw_table_file *file, const tw_records *packed, tw_error *error);
/* Sets `repeat` if repeats fail and there is one. Its records last as long as the file. */
bool tw_table_file_index(tw_table_file *file, tw_repeats repeats, tw_repeat *repeat, tw_error *error);
void tw_table_file_free(tw_table_file *file);

bool tw_file_cursor_init(tw_file_cursor *cursor, tw_arena *arena);
void tw_file_cursor_seek(tw_file_cursor *cursor, const tw_table_file *file, tw_text key);
/* Copies the key's next record into the arena; `record` is NULL after the last. */
bool tw_file_cursor_next(tw_file_cursor *cursor, const tw_table_file *file, tw_arena *arena, const char **record,
                         tw_error *error);

/* Where the mark of a found record's key is: a byte, and the bit in it. */
uint8_t *tw_table_file_mark(const tw_table_file *file, const char *record, uint8_t *bit);

#endif
