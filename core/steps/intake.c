/* Puts a file's fields into the stream's columns. */
#include "core/steps/intake.h"

#include "core/value/cursor.h"

static const tw_type STRING = {.kind = TW_STRING};

const char *tw_intake_name(const tw_intake *intake, const tw_step *step, uint32_t field) {
  return field < intake->field_count ? step->outputs[TW_MAIN].schema.columns[intake->columns[field]].name : NULL;
}

bool tw_intake_fault_count(const tw_intake *intake, tw_call *call, uint32_t row, uint32_t found, tw_text record,
                           tw_text surplus) {
  tw_arena *arena = call->work.arena;
  uint32_t expected = intake->field_count;
  const char *advice = expected == 1 ? " (for one column, set a delimiter that the file does not have)" : "";
  const char *reason = /* the side output has no column for a surplus, so the reason keeps it */
      found < expected
          ? tw_arena_format(arena, "too few fields: %u, not %u (ragged = true pads short rows)", found, expected)
          : tw_arena_format(arena, "too many fields: %u, not %u%s; the surplus is: %.*s", found, expected, advice,
                            (int)surplus.size, surplus.bytes);
  call->work.column = tw_intake_name(intake, call->step, found);
  return reason && tw_work_fault(&call->work, row, reason, record);
}

/* In a text column only a bare word is NULL, so that quotes can keep it as text. Other types ignore outer spaces. */
static bool apply_null_words(const tw_intake *intake, tw_work *work, const tw_field *field, bool is_text, tw_rows rows,
                             tw_vector *column) {
  const tw_vector shared = *column;
  if (!tw_vector_own_nulls(work, column, &shared)) return false;
  for (const tw_text *word = intake->null_words; word < intake->null_words + intake->null_word_count; word++) {
    TW_EACH_ROW (row, rows) {
      if (column->nulls[row]) continue;
      tw_text text = column->texts[row];
      if (tw_text_equal(text, *word) || (!is_text && tw_text_equal(tw_text_trimmed(text), *word)))
        column->nulls[row] = !(is_text && field->marks && field->marks[row] == TW_CELL_QUOTED);
    }
  }
  return true;
}

/* What is left of nothing but spaces is NULL, like an empty field. */
static bool trim(tw_work *work, tw_rows rows, tw_vector *column) {
  const tw_vector whole = *column;
  if (!tw_vector_new(work, STRING, column) || !tw_vector_own_nulls(work, column, &whole)) return false;
  TW_EACH_ROW (row, rows) {
    if (column->nulls[row]) continue;
    column->texts[row] = tw_text_trimmed(whole.texts[row]);
    column->nulls[row] = !column->texts[row].size;
  }
  return true;
}

static bool settle_empty(tw_work *work, bool is_null, tw_rows rows, tw_vector *column) {
  const tw_vector given = *column;
  if (!is_null && !given.nulls) return true;
  if (!tw_vector_new(work, STRING, column) || !tw_vector_own_nulls(work, column, NULL)) return false;
  static const char nothing[TW_SLACK];
  TW_EACH_ROW (row, rows) {
    column->texts[row] = tw_is_null(&given, row) ? (tw_text){nothing, 0} : given.texts[row];
    column->nulls[row] = is_null && !column->texts[row].size;
  }
  return true;
}

/* A real number in a text column takes the locale's decimal mark. Later steps read text by the locale, and in de-DE
 * they would take 1.234 for 1234. */
static bool localize_numbers(char mark, tw_work *work, const uint8_t *marks, tw_rows rows, tw_vector *column) {
  const tw_vector given = *column;
  if (!tw_vector_new(work, STRING, column) || !tw_vector_own_nulls(work, column, &given)) return false;
  TW_EACH_ROW (row, rows) {
    if (column->nulls[row]) continue;
    tw_text text = column->texts[row] = given.texts[row];
    bool is_number = marks[row] == TW_CELL_EXACT && text.size && (*text.bytes == '-' || tw_is_digit(*text.bytes));
    const char *point = is_number ? memchr(text.bytes, '.', text.size) : NULL;
    if (!point) continue;
    char *copy = (char *)tw_arena_copy(work->arena, text.bytes, text.size);
    if (!copy) return false;
    copy[point - text.bytes] = mark;
    column->texts[row].bytes = copy;
  }
  return true;
}

bool tw_intake_deliver(const tw_intake *intake, tw_call *call, const tw_field *fields, tw_batch *batch) {
  const tw_schema *schema = &call->step->outputs[TW_MAIN].schema;
  tw_work *work = &call->work;
  const uint8_t **marks = TW_NEW_ARRAY(work->arena, const uint8_t *, schema->count);
  tw_vector missing = {0};
  if (!marks || (intake->field_count < schema->count && !tw_vector_constant(work, STRING, NULL, &missing)))
    return false;
  for (uint32_t c = 0; c < schema->count; c++) batch->columns[c] = missing;
  for (uint32_t f = 0; f < intake->field_count; f++) {
    if (!intake->needed[f]) continue;
    uint32_t c = intake->columns[f];
    batch->columns[c] = fields[f].texts;
    marks[c] = fields[f].marks;
    if (intake->trims && !trim(work, batch->rows, &batch->columns[c])) return false;
    bool is_text = schema->columns[c].type.kind == TW_STRING;
    if (is_text && intake->empty != TW_EMPTY_BY_QUOTES &&
        !settle_empty(work, intake->empty == TW_EMPTY_IS_NULL, batch->rows, &batch->columns[c]))
      return false;
    if (intake->null_word_count &&
        !apply_null_words(intake, work, &fields[f], is_text, batch->rows, &batch->columns[c]))
      return false;
    if (is_text && marks[c] && intake->decimal_mark != '.' &&
        !localize_numbers(intake->decimal_mark, work, marks[c], batch->rows, &batch->columns[c]))
      return false;
  }
  if (intake->file_column >= 0 &&
      !tw_vector_constant(work, STRING, &intake->file_name, &batch->columns[intake->file_column]))
    return false;
  return tw_typing_apply(&intake->typing, call, batch, marks);
}
