/* Finds the records of a JSON input, in order, while holding little more than one of them.
 *
 * In JSON Lines a record is a line. Otherwise the input is one or more documents: the `rows` path is followed into
 * each, and the records are the elements of the array there, or the object there. All that surrounds them is checked
 * here. Of a record only the end is found, by counting brackets; whoever takes it must parse it.
 *
 * Call order: new; next, to see the opening records; rewind; next until it gives no bytes; free. One thread at a time.
 */
#ifndef TW_JSON_RECORDS_H
#define TW_JSON_RECORDS_H

#include "adapters/json/parser.h"
#include "core/io/input.h"

TW_FFI_BEGIN
enum { TW_JSON_LONGEST_RECORD = 64 << 20 };

typedef struct {
  tw_input *input;
  bool is_lines;
  const tw_json_node *path; /* `rows`: only keys and indexes are read */
  uint32_t path_size;
  const char *path_name;
  bool keeps_envelope;
} tw_json_layout;

typedef struct {
  tw_text text;  /* lasts until the next call; has no bytes at the end */
  uint64_t line; /* after a failure, the line at fault */
} tw_json_record;

typedef struct tw_json_records tw_json_records;

/* The layout's input and path must outlast the result. */
tw_json_records *tw_json_records_new(const tw_json_layout *layout);
void tw_json_records_free(tw_json_records *self);
bool tw_json_records_next(tw_json_records *self, tw_json_record *record, tw_error *error);
/* Fails if the record is not JSON, and moves its line to the fault. */
bool tw_json_records_check(tw_json_records *self, tw_json_record *record, tw_error *error);
/* Goes back to the first record. All is kept in memory until this is called, which must be once. */
void tw_json_records_rewind(tw_json_records *self);
/* At the end, with `keeps_envelope`: the last document, with its array of records emptied. */
tw_text tw_json_records_envelope(const tw_json_records *self);
TW_FFI_END

const tw_json_layout *tw_json_records_layout(const tw_json_records *self);
/* Fails if the text is not UTF-8, and adds to `line` the lines before the fault. */
bool tw_json_check_encoding(tw_text text, uint64_t *line, tw_error *error);

#endif
