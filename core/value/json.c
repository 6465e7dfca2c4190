/* Prints rows as JSON objects: each column becomes text through the usual printers, and then each row is put together.
 */
#include "core/value/json.h"

#include "core/value/convert.h"

enum { LONGEST_ESCAPE = sizeof "\\u0000" - 1 };

typedef struct {
  tw_text key; /* with its quotes and colon */
  tw_vector texts;
  tw_type type;
} member;

static bool needs_escape(unsigned char byte) { return byte < ' ' || byte == '"' || byte == '\\'; }

static char *put_escape(char *out, unsigned char byte) {
  static const char brief[] = {['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
  *out++ = '\\';
  if (brief[byte]) {
    *out++ = brief[byte];
    return out;
  }
  out = mempcpy(out, "u00", 3);
  *out++ = "0123456789abcdef"[byte >> 4];
  *out++ = "0123456789abcdef"[byte & 15];
  return out;
}

static char *put_string(char *out, tw_text text) {
  *out++ = '"';
  for (size_t i = 0; i < text.size; i++) {
    if (TW_UNLIKELY(needs_escape((unsigned char)text.bytes[i])))
      out = put_escape(out, (unsigned char)text.bytes[i]);
    else
      *out++ = text.bytes[i];
  }
  *out++ = '"';
  return out;
}

static char *put_value(char *out, const member *from, uint32_t row) {
  if (tw_is_null(&from->texts, row)) return mempcpy(out, "null", 4);
  tw_text text = from->texts.texts[row];
  if (!tw_is_number(from->type) && from->type.kind != TW_BOOL) return put_string(out, text);
  char *end = tw_copy_loosely(out, text.bytes, text.size);
  if (from->type.kind == TW_BOOL) *out |= 'a' - 'A';
  return end;
}

static bool prepare(tw_work *work, const tw_column *column, const tw_vector *vector, tw_rows rows, member *result) {
  tw_error error;
  tw_conversion_options printing = {.from = column->type, .to.kind = TW_STRING};
  const tw_conversion *printer = tw_conversion_new(work->arena, &printing, &error);
  char *key = tw_arena_take(work->arena, LONGEST_ESCAPE * strlen(column->name) + 3);
  if (!printer || !key) return false;
  char *end = put_string(key, tw_text_of(column->name));
  *end++ = ':';
  *result = (member){.key = {key, (size_t)(end - key)}, .type = column->type};
  return tw_convert(printer, work, vector, rows, &result->texts);
}

bool tw_json_objects(tw_work *work, const tw_column *columns, uint32_t count, const tw_vector *vectors, tw_rows rows,
                     tw_vector *objects) {
  member *members = TW_TAKE_ARRAY(work->arena, member, count);
  if (!members || !tw_vector_new(work, (tw_type){.kind = TW_STRING}, objects)) return false;
  size_t frame = TW_SLACK;
  for (uint32_t c = 0; c < count; c++) {
    if (!prepare(work, &columns[c], &vectors[c], rows, &members[c])) return false;
    frame += members[c].key.size + sizeof "null,";
  }
  TW_EACH_ROW (row, rows) {
    size_t most = frame;
    for (uint32_t c = 0; c < count; c++)
      if (!tw_is_null(&members[c].texts, row)) most += LONGEST_ESCAPE * members[c].texts.texts[row].size;
    char *start = tw_arena_take(work->arena, most), *out = start;
    if (!start) return false;
    *out++ = '{';
    for (uint32_t c = 0; c < count; c++) {
      if (c) *out++ = ',';
      out = put_value(tw_copy_loosely(out, members[c].key.bytes, members[c].key.size), &members[c], row);
    }
    *out++ = '}';
    tw_arena_shrink(work->arena, out);
    objects->texts[row] = (tw_text){start, (size_t)(out - start)};
  }
  return true;
}
