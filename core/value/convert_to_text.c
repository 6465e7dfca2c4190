/* Prints vectors. The texts go back to back into one piece of the arena, whose unused end is given back. */
#include "core/value/conversion.h"
#include "core/value/print.h"

enum { NUMBER_ROOM = 22 }; /* a sign, 19 digits, a mark and a leading zero */

typedef char *row_printer(const tw_conversion *conversion, char *out, const tw_vector *input, uint32_t row);

TW_INLINE char *print_integer(const tw_conversion *conversion, char *out, const tw_vector *input, uint32_t row) {
  (void)conversion;
  return tw_write_integer(out, input->integers[row]);
}

TW_INLINE char *print_decimal(const tw_conversion *conversion, char *out, const tw_vector *input, uint32_t row) {
  return tw_write_decimal(out, input->integers[row], conversion->from.scale, conversion->locale->decimal_mark);
}

TW_INLINE char *print_date(const tw_conversion *conversion, char *out, const tw_vector *input, uint32_t row) {
  return tw_layout_print_date(&conversion->layout, out, input->integers[row]);
}

TW_INLINE char *print_any(const tw_conversion *conversion, char *out, const tw_vector *input, uint32_t row) {
  tw_scalar value = tw_scalar_at(conversion->from, input, row);
  if (conversion->from.kind == TW_BYTES) return tw_print_bytes(out, value.text);
  if (conversion->pattern) return tw_pattern_print(conversion->pattern, out, tw_moment_of(conversion->from, &value));
  return tw_print(out, conversion->from, &value, conversion->locale);
}

/* `print` is a constant wherever this is inlined. The arguments are copies, which no store of a byte can change, so
 * that they stay in registers. */
TW_INLINE bool print_rows(tw_conversion conversion, tw_arena *arena, tw_vector input, tw_rows rows, tw_text *texts,
                          size_t room, row_printer *print) {
  char *out = tw_arena_take(arena, room + TW_PRINT_ROOM);
  if (!out) return false;
  TW_EACH_ROW (row, rows) {
    char *end = print(&conversion, out, &input, row);
    texts[row].bytes = out;
    texts[row].size = (size_t)(end - out);
    out = end;
  }
  tw_arena_shrink(arena, out);
  return true;
}

/* A pattern's room is for the longest number of its type, far more than most need, so it is not taken for each row. */
static bool print_numbers(const tw_number_pattern *pattern, tw_arena *arena, const tw_vector *input, tw_rows rows,
                          tw_text *texts) {
  size_t usual = (size_t)rows.count * NUMBER_ROOM;
  char *out = NULL, *last_start = NULL;
  TW_EACH_ROW (row, rows) {
    if (!out || out > last_start) {
      if (!(out = tw_arena_take(arena, usual + pattern->room))) return false;
      last_start = out + usual;
    }
    tw_scalar value = tw_scalar_at(pattern->type, input, row);
    char *end = tw_number_pattern_print(pattern, out, &value);
    texts[row] = (tw_text){out, (size_t)(end - out)};
    out = end;
  }
  if (out) tw_arena_shrink(arena, out);
  return true;
}

bool tw_convert_to_text(const tw_conversion *conversion, tw_work *work, const tw_vector *input, tw_rows rows,
                        tw_vector *result) {
  tw_type from = conversion->from;
  size_t count = rows.count;
  if (conversion->number_pattern)
    return print_numbers(conversion->number_pattern, work->arena, input, rows, result->texts);
  if (from.kind >= TW_INT && from.kind <= TW_DECIMAL && !tw_is_wide_decimal(from) && tw_scale_of(from) < 8) {
    size_t room = count * NUMBER_ROOM;
    return tw_scale_of(from) ? print_rows(*conversion, work->arena, *input, rows, result->texts, room, print_decimal)
                             : print_rows(*conversion, work->arena, *input, rows, result->texts, room, print_integer);
  }
  if (from.kind == TW_DATE && conversion->layout.size)
    return print_rows(*conversion, work->arena, *input, rows, result->texts, count * conversion->layout.size,
                      print_date);
  size_t room = count * (conversion->pattern ? conversion->pattern->room : TW_PRINT_ROOM);
  if (from.kind == TW_BYTES) {
    room = 0;
    TW_EACH_ROW (row, rows) room += 2 * input->texts[row].size;
  }
  return print_rows(*conversion, work->arena, *input, rows, result->texts, room, print_any);
}

tw_text tw_value_as_text(tw_arena *arena, tw_type type, const tw_vector *vector, uint32_t row) {
  if (tw_is_null(vector, row)) return (tw_text){0};
  tw_scalar value = tw_scalar_at(type, vector, row);
  if (type.kind == TW_STRING) return value.text;
  char *out = tw_arena_take(arena, type.kind == TW_BYTES ? 2 * value.text.size : TW_PRINT_ROOM);
  if (!out) return (tw_text){0};
  char *end =
      type.kind == TW_BYTES ? tw_print_bytes(out, value.text) : tw_print(out, type, &value, &tw_invariant_locale);
  tw_arena_shrink(arena, end);
  return (tw_text){out, (size_t)(end - out)};
}
