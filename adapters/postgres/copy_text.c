/* COPY's text format: a line for each row, tabs between fields, \N for NULL, and backslash escapes. Unlike in its CSV
 * format, no value can pass for the end of the data. */
#include "adapters/postgres/postgres.h"
#include "core/value/convert.h"

static const char ESCAPED[] = "\\\t\n\r\b\f\v", ESCAPE_LETTERS[] = "\\tnrbfv";

/* The top bit of the first byte that is a backslash or a control up to CR is set; those of later ones may be. */
TW_INLINE uint64_t special_bytes(uint64_t word) {
  const uint64_t ones = UINT64_MAX / 255, others = word ^ (ones * '\\');
  return (((word - ones * ('\r' + 1)) & ~word) | ((others - ones) & ~others)) & (ones << 7);
}

/* For a text with slack. */
TW_INLINE bool is_plain(tw_text text) {
  for (size_t at = 0; at < text.size; at += 8) {
    uint64_t special = special_bytes(tw_load64(text.bytes + at));
    if (special) return at + (size_t)__builtin_ctzll(special) / 8 >= text.size;
  }
  return true;
}

char *tw_postgres_put_field(char *out, tw_text text, bool *has_nul) {
  if (!text.bytes) return mempcpy(out, "\\N\t", 3);
  for (size_t i = 0; i < text.size; i++) {
    unsigned char c = (unsigned char)text.bytes[i];
    const char *escaped = c == '\\' || c <= '\r' ? memchr(ESCAPED, c, sizeof ESCAPED - 1) : NULL;
    *has_nul |= c == 0;
    if (escaped) *out++ = '\\';
    *out++ = (char)(escaped ? ESCAPE_LETTERS[escaped - ESCAPED] : c);
  }
  *out++ = '\t';
  return out;
}

static bool print_column(tw_type type, tw_work *work, const tw_vector *column, tw_rows rows, tw_vector *texts) {
  *texts = *column;
  if (type.kind == TW_STRING) return true;
  tw_error error;
  const tw_conversion_options options = {.from = type, .to = {.kind = TW_STRING}};
  const tw_conversion *conversion = tw_conversion_new(work->arena, &options, &error);
  return conversion && tw_convert(conversion, work, column, rows, texts);
}

/* Messages name a column as the user does, without its quotes. */
static bool fault(const tw_db_table *table, uint32_t column, tw_work *work, uint32_t row, const char *reason,
                  tw_text value) {
  char *name = tw_arena_string(work->arena, table->columns[column]), *out = name;
  if (!name) return false;
  for (const char *at = name + 1; at[1]; at += *at == '"' ? 2 : 1) *out++ = *at;
  *out = '\0';
  work->column = name;
  return tw_work_fault(work, row, reason, value);
}

/* Returns the end of the line, which is `line` for a row with a fault, or NULL when memory runs out. */
static char *put_line(const tw_db_table *table, tw_work *work, const tw_vector *texts, uint32_t row, char *line) {
  char *out = line;
  for (uint32_t i = 0; i < table->count; i++) {
    if (tw_is_null(&texts[i], row)) {
      out = mempcpy(out, "\\N\t", 3);
      continue;
    }
    tw_text text = texts[i].texts[row];
    tw_type type = table->types[i];
    bool has_nul = false;
    if (type.kind == TW_BYTES) out = mempcpy(out, "\\\\x", 3);
    if (type.kind != TW_STRING || is_plain(text)) {
      if (text.size) out = tw_copy_loosely(out, text.bytes, text.size);
      *out++ = '\t';
    } else {
      out = tw_postgres_put_field(out, text, &has_nul);
    }
    const char *flaw = has_nul ? TW_POSTGRES_HAS_NUL : tw_postgres_too_fine(type, text, table->second_digits[i]);
    if (flaw) return fault(table, i, work, row, flaw, text) ? line : NULL;
  }
  out -= table->count > 0;
  *out++ = '\n';
  return out;
}

bool tw_postgres_encode(const tw_db_table *table, tw_work *work, const tw_vector *columns, tw_rows rows,
                        tw_text *encoded) {
  tw_vector *texts = TW_NEW_ARRAY(work->arena, tw_vector, table->count);
  if (!texts) return false;
  size_t room = (size_t)rows.count * (4 * table->count + 1) + TW_SLACK;
  for (uint32_t i = 0; i < table->count; i++) {
    if (!print_column(table->types[i], work, &columns[i], rows, &texts[i])) return false;
    size_t growth = table->types[i].kind == TW_STRING ? 2 : 1;
    TW_EACH_ROW (row, rows) room += tw_is_null(&texts[i], row) ? 0 : growth * texts[i].texts[row].size;
  }
  char *line = tw_arena_take(work->arena, room);
  if (!line) return false;
  TW_EACH_ROW (row, rows) {
    char *end = put_line(table, work, texts, row, line);
    if (!end) return false;
    encoded[row] = (tw_text){line, (size_t)(end - line)};
    line = end;
  }
  return true;
}

/* The first tab, line feed or backslash. Every line ends in a line feed, and has slack. */
TW_INLINE const char *next_stop(const char *at) {
  for (;;) {
    uint64_t special = special_bytes(tw_load64(at));
    at += special ? __builtin_ctzll(special) / 8 : 8;
    if (!special) continue;
    if (*at == '\t' || *at == '\n' || *at == '\\') return at;
    at++;
  }
}

/* Reads a field that has escapes. Returns where it stops, or NULL when memory runs out. */
static const char *unescape(const char *at, tw_arena *arena, tw_text *text) {
  const char *stop = next_stop(at);
  while (*stop == '\\') stop = next_stop(stop + 1 + (stop[1] == '\\'));
  char *start = tw_arena_take(arena, (size_t)(stop - at)), *out = start;
  if (!start) return NULL;
  for (; at < stop; at++) {
    const char *letter = *at == '\\' ? strchr(ESCAPE_LETTERS, *++at) : NULL;
    *out++ = *(letter ? &ESCAPED[letter - ESCAPE_LETTERS] : at);
  }
  *text = (tw_text){start, (size_t)(out - start)};
  return stop;
}

bool tw_postgres_split(const tw_db_shape *shape, tw_db_piece piece, tw_work *work, tw_field *fields) {
  for (uint32_t i = 0; i < shape->count; i++) {
    fields[i].marks = NULL;
    if (!tw_vector_new(work, (tw_type){.kind = TW_STRING}, &fields[i].texts)) return false;
  }
  const tw_text *lines = piece.data;
  for (uint32_t row = 0; row < piece.count; row++) {
    const char *at = lines[row].bytes;
    for (uint32_t i = 0; i < shape->count; i++) {
      tw_vector *column = &fields[i].texts;
      tw_text *text = &column->texts[row];
      const char *stop = next_stop(at);
      *text = (tw_text){at, (size_t)(stop - at)};
      if (at[0] == '\\' && at[1] == 'N') {
        if (!column->nulls && !tw_vector_own_nulls(work, column, NULL)) return false;
        column->nulls[row] = 1;
        stop += 2;
      } else if (*stop == '\\') {
        stop = unescape(at, work->arena, text);
        if (!stop) return false;
        if (shape->columns[i].type.kind == TW_BYTES && text->size >= 2)
          *text = (tw_text){text->bytes + 2, text->size - 2};
      }
      at = stop + (*stop == '\t'); /* never past the line, whatever the server sent */
    }
  }
  return true;
}
