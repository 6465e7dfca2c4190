/* Each column becomes text through the usual printers, and then each row is put together. */
#include "core/value/json.h"

#include "core/value/convert.h"

enum { LONGEST_ESCAPE = sizeof "\\u0000" - 1 };

typedef struct {
  tw_text before;
  tw_vector texts;
  bool is_bare, is_bool;
} member;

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

/* Both sides need slack. */
TW_INLINE char *put_string(char *out, tw_text text) {
  *out++ = '"';
  for (const char *at = text.bytes, *end = at + text.size;;) {
    size_t plain = tw_json_plain_size(at);
    memcpy(out, at, TW_JSON_STRIDE);
    if (plain >= (size_t)(end - at)) {
      out += end - at;
      break;
    }
    out += plain;
    at += plain;
    if (plain < TW_JSON_STRIDE) out = put_escape(out, (unsigned char)*at++);
  }
  *out++ = '"';
  return out;
}

TW_INLINE char *put_value(char *out, const member *from, uint32_t row) {
  if (tw_is_null(&from->texts, row)) return mempcpy(out, "null", 4);
  tw_text text = from->texts.texts[row];
  if (!from->is_bare) return put_string(out, text);
  char *end = tw_copy_loosely(out, text.bytes, text.size);
  if (from->is_bool) *out |= 'a' - 'A';
  return end;
}

/* Adds the most that the column's values can take to `room`. */
static bool prepare(tw_work *work, tw_type type, const tw_vector *vector, tw_rows rows, member *result, size_t *room) {
  tw_error error;
  tw_conversion_options printing = {.from = type, .to.kind = TW_STRING};
  const tw_conversion *printer = tw_conversion_new(work->arena, &printing, &error);
  if (!printer || !tw_convert(printer, work, vector, rows, &result->texts)) return false;
  result->is_bool = type.kind == TW_BOOL;
  result->is_bare = result->is_bool || tw_is_number(type);
  size_t size = 0;
  TW_EACH_ROW (row, rows) size += tw_is_null(&result->texts, row) ? 0 : result->texts.texts[row].size;
  *room += size * (type.kind == TW_STRING ? LONGEST_ESCAPE : 1) + rows.count * (result->before.size + sizeof "null");
  return true;
}

bool tw_json_print(tw_work *work, const tw_column *columns, uint32_t count, const tw_vector *vectors, tw_rows rows,
                   const tw_json_slot *slots, tw_text ending, tw_text *printed) {
  member *members = TW_TAKE_ARRAY(work->arena, member, count);
  if (!members) return false;
  size_t room = rows.count * ending.size + TW_SLACK;
  for (uint32_t i = 0; i < count; i++) {
    members[i].before = slots[i].before;
    if (!prepare(work, columns[slots[i].column].type, &vectors[slots[i].column], rows, &members[i], &room))
      return false;
  }
  char *start = tw_arena_take(work->arena, room), *out = start;
  if (!start) return false;
  TW_EACH_ROW (row, rows) {
    for (const member *each = members; each < members + count; each++)
      out = put_value(tw_copy_loosely(out, each->before.bytes, each->before.size), each, row);
    out = tw_copy_loosely(out, ending.bytes, ending.size);
  }
  tw_arena_shrink(work->arena, out);
  *printed = (tw_text){start, (size_t)(out - start)};
  return true;
}

static bool make_slot(tw_arena *arena, const tw_column *columns, uint32_t column, tw_json_slot *slot) {
  tw_text name = {tw_arena_string(arena, columns[column].name), strlen(columns[column].name)};
  char *start = tw_arena_take(arena, LONGEST_ESCAPE * name.size + TW_SLACK);
  if (!name.bytes || !start) return false;
  *start = column ? ',' : '{';
  char *end = put_string(start + 1, name);
  *end++ = ':';
  *slot = (tw_json_slot){column, {start, (size_t)(end - start)}};
  return true;
}

bool tw_json_objects(tw_work *work, const tw_column *columns, uint32_t count, const tw_vector *vectors, tw_rows rows,
                     tw_vector *objects) {
  tw_json_slot *slots = TW_TAKE_ARRAY(work->arena, tw_json_slot, count);
  tw_text ending = tw_text_of(count ? "}\n" : "{}\n"), lines;
  ending.bytes = tw_arena_string(work->arena, ending.bytes);
  if (!slots || !ending.bytes || !tw_vector_new(work, (tw_type){.kind = TW_STRING}, objects)) return false;
  for (uint32_t c = 0; c < count; c++)
    if (!make_slot(work->arena, columns, c, &slots[c])) return false;
  if (!tw_json_print(work, columns, count, vectors, rows, slots, ending, &lines)) return false;
  const char *at = lines.bytes;
  TW_EACH_ROW (row, rows) {
    const char *end = rawmemchr(at, '\n');
    objects->texts[row] = (tw_text){at, (size_t)(end - at)};
    at = end + 1;
  }
  return true;
}
