/* Splits one record with libcsv, held to the scanner's grammar (see scan.h). */
#include <csv.h>

#include "adapters/csv/pieces.h"
#include "adapters/csv/records.h"
#include "core/base/utf8.h"

enum { STRICT = CSV_STRICT | CSV_STRICT_FINI, NO_QUOTE = 0xFF /* a byte that UTF-8 never has */ };

typedef struct {
  tw_text *fields;
  char *next; /* where the next field's bytes go */
  uint32_t field_count, record_count;
} collector;

static void take_field(void *bytes, size_t size, void *context) {
  collector *found = context;
  if (found->record_count) return;
  if (size) memcpy(found->next, bytes, size);
  found->fields[found->field_count++] = (tw_text){found->next, size};
  found->next += size;
}

static void end_record(int line_end, void *context) {
  (void)line_end;
  ((collector *)context)->record_count++;
}

static int is_never_space(unsigned char byte) {
  (void)byte;
  return 0;
}

static bool parse(struct csv_parser *parser, const char *bytes, size_t size, collector *found, tw_error *error) {
  size_t at = csv_parse(parser, bytes, size, take_field, end_record, found);
  while (at < size) {
    if (csv_error(parser) != CSV_EPARSE) return tw_fail_memory(error);
    if ((uint8_t)bytes[at] != csv_get_quote(parser)) return tw_fail(error, TW_CSV_TEXT_AFTER_QUOTE_REASON);
    /* Strictness also stops at the quote in `5" pipe`, so it is lifted for that one byte. */
    csv_set_opts(parser, 0);
    at += csv_parse(parser, bytes + at, 1, take_field, end_record, found);
    csv_set_opts(parser, STRICT);
    at += csv_parse(parser, bytes + at, size - at, take_field, end_record, found);
  }
  if (csv_fini(parser, take_field, end_record, found) != 0)
    return tw_fail(error, "an unclosed quote\nClose it, or set quote = false if quotes are plain text here.");
  return found->record_count <= 1 || tw_fail(error, "there is more than one record: a line ends outside quotes");
}

bool tw_csv_split(tw_arena *arena, const tw_csv_dialect *dialect, const char *bytes, size_t size, tw_csv_record *record,
                  tw_error *error) {
  if (size > TW_CSV_LONGEST_RECORD) return tw_fail(error, "the text is longer than %d MB", TW_CSV_LONGEST_RECORD >> 20);
  size_t valid = tw_utf8_valid_size(bytes, size), most_fields = 1;
  if (valid < size) return tw_fail(error, "the byte 0x%02X is not valid UTF-8", (uint8_t)bytes[valid]);
  size_t mark = size >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
  for (size_t i = 0; i < size; i++) most_fields += bytes[i] == dialect->delimiter[0];

  tw_arena_rewind(arena, (tw_arena_mark){0});
  collector found = {.fields = TW_TAKE_ARRAY(arena, tw_text, most_fields), .next = tw_arena_take(arena, size)};
  struct csv_parser parser;
  if (!found.fields || !found.next || csv_init(&parser, STRICT) != 0) return tw_fail_memory(error);
  csv_set_delim(&parser, (uint8_t)dialect->delimiter[0]);
  csv_set_quote(&parser, dialect->has_quotes ? (uint8_t)dialect->quote : NO_QUOTE);
  csv_set_space_func(&parser, is_never_space);
  csv_set_blk_size(&parser, size + 1);
  bool parsed = parse(&parser, bytes + mark, size - mark, &found, error);
  csv_free(&parser);
  if (!found.field_count) take_field(NULL, 0, &found); /* libcsv finds no record in empty text */
  *record = (tw_csv_record){.fields = found.fields, .field_count = found.field_count};
  return parsed;
}
