/* The C side of a script component. All that need not wait for the script's turn is done before it, on any thread: a
 * batch's new columns are made, and every vector gets a `nulls` array, so that the compiled Lua never asks. */
#include "core/steps/script.h"

#include <stdatomic.h>

#include "core/base/utf8.h"

enum { MOST_NEW_ROWS = 8192, FEWEST_NEW_ROWS = 64, BYTES_PER_CELL = 17, SHEET_BLOCKS = 8 };

typedef struct {
  tw_script_options options;
  atomic_bool ended;
} script;

static tw_work work_for(const tw_sheet *sheet) {
  return (tw_work){.arena = sheet->call->work.arena, .capacity = sheet->capacity};
}

/* The columns from `first_new` on are all NULL. */
static tw_sheet *start_sheet(tw_call *call, const tw_schema *schema, uint32_t capacity, uint32_t first_new) {
  tw_arena *arena = call->work.arena;
  tw_sheet *sheet = TW_NEW(arena, tw_sheet);
  if (!sheet) return NULL;
  *sheet = (tw_sheet){.call = call,
                      .schema = schema,
                      .capacity = capacity,
                      .room = capacity,
                      .columns = TW_NEW_ARRAY(arena, tw_vector, schema->count),
                      .writable = tw_arena_zeroed(arena, schema->count),
                      .routes = tw_arena_zeroed(arena, capacity)};
  if (!sheet->columns || !sheet->writable || !sheet->routes) return NULL;
  tw_work work = work_for(sheet);
  for (uint32_t c = first_new; c < schema->count; c++) {
    if (!tw_vector_constant(&work, schema->columns[c].type, NULL, &sheet->columns[c])) return NULL;
    sheet->writable[c] = true;
  }
  return sheet;
}

static tw_flow prepare_input(tw_step *step, tw_call *call) {
  bool in_place = ((const script *)step->state)->options.in_place;
  const tw_batch *input = &call->input;
  tw_sheet *sheet =
      start_sheet(call, in_place ? &step->outputs[TW_MAIN].schema : step->inputs, input->capacity, step->inputs->count);
  uint8_t *no_nulls = tw_arena_zeroed(call->work.arena, input->capacity);
  if (!sheet || !no_nulls) return TW_FAILED;
  for (uint32_t c = 0; c < step->inputs->count; c++) {
    sheet->columns[c] = input->columns[c];
    if (!sheet->columns[c].nulls) sheet->columns[c].nulls = no_nulls;
  }
  sheet->is_input = true;
  call->state = sheet;
  return TW_DONE;
}

tw_sheet *tw_sheet_of_input(tw_call *call) { return call->state; }

static size_t sheet_size(const tw_call *call) { return (size_t)call->step->run->block_size * SHEET_BLOCKS; }

tw_sheet *tw_sheet_new(tw_call *call, uint32_t output) {
  const tw_schema *schema = &call->step->outputs[output].schema;
  size_t affordable = sheet_size(call) / BYTES_PER_CELL / (schema->count + 1);
  uint32_t capacity = (uint32_t)TW_MIN(TW_MAX(affordable, FEWEST_NEW_ROWS), MOST_NEW_ROWS);
  tw_sheet *sheet = start_sheet(call, schema, capacity, 0);
  if (!sheet) return NULL;
  sheet->roots = TW_TAKE_ARRAY(call->work.arena, uint32_t, capacity);
  sheet->positions = TW_TAKE_ARRAY(call->work.arena, uint64_t, capacity);
  return sheet->roots && sheet->positions ? sheet : NULL;
}

bool tw_sheet_own(tw_sheet *sheet, uint32_t column) {
  tw_work work = work_for(sheet);
  tw_vector shared = sheet->columns[column], own;
  tw_type type = sheet->schema->columns[column].type;
  if (!tw_vector_new(&work, type, &own) || !tw_vector_own_nulls(&work, &own, &shared)) return false;
  memcpy(own.values, shared.values, tw_width(type) * sheet->capacity);
  sheet->columns[column] = own;
  sheet->writable[column] = true;
  return true;
}

static const char *lack_memory(tw_sheet *sheet) {
  sheet->out_of_memory = true;
  return "out of memory";
}

const char *tw_sheet_put(tw_sheet *sheet, uint32_t column, uint32_t row, const tw_conversion *parser, const char *text,
                         size_t size) {
  static const uint32_t only_row = 0;
  tw_type type = sheet->schema->columns[column].type;
  tw_work work = {.arena = sheet->call->work.arena, .capacity = 1};
  tw_arena_mark mark = tw_arena_here(work.arena);
  tw_text copy = {tw_arena_copy(work.arena, text, size), size};
  tw_vector value = {.texts = &copy}, *vector = &sheet->columns[column];
  if (!copy.bytes) return lack_memory(sheet);
  if (type.kind != TW_BYTES && tw_utf8_valid_size(text, size) < size) return "not valid UTF-8";
  if (parser && !tw_convert(parser, &work, &value, (tw_rows){&only_row, 1}, &value)) return lack_memory(sheet);
  const char *reason = work.faults ? work.faults->reason : NULL;
  vector->nulls[row] = tw_is_null(&value, 0);
  if (tw_width(type) == 8)
    vector->integers[row] = value.integers[0];
  else
    vector->guids[row] = value.guids[0];
  if (!tw_is_text(type))
    tw_arena_rewind(work.arena, mark);
  else if ((sheet->text_size += size) > sheet_size(sheet->call) * SHEET_BLOCKS)
    sheet->room = sheet->count;
  return reason;
}

/* As much of a script's string as is valid text. */
static const char *keep(tw_sheet *sheet, const char *string) {
  if (!string) return NULL;
  const char *copy = tw_arena_copy(sheet->call->work.arena, string, tw_utf8_valid_size(string, strlen(string)));
  return copy ? copy : lack_memory(sheet);
}

void tw_sheet_fault(tw_sheet *sheet, uint32_t row, const char *reason, const char *column, const char *value) {
  if (!sheet->faults) sheet->faults = TW_NEW_ARRAY(sheet->call->work.arena, tw_fault, sheet->capacity);
  value = keep(sheet, value);
  if (sheet->faults)
    sheet->faults[row] = (tw_fault){keep(sheet, reason), keep(sheet, column), {value, value ? strlen(value) : 0}};
  else
    lack_memory(sheet);
}

void tw_sheet_withdraw(tw_sheet *sheet, uint32_t count) {
  for (uint32_t c = 0; c < sheet->schema->count; c++) memset(sheet->columns[c].nulls + count, 1, sheet->count - count);
  memset(sheet->routes + count, 0, sheet->count - count);
  sheet->count = count;
}

/* Deals the batch's rows out to the outputs that they were routed to. */
static bool route(const tw_sheet *sheet, const tw_batch *batch, uint32_t own_output) {
  tw_call *call = sheet->call;
  bool used[UINT8_MAX + 1] = {false};
  TW_EACH_ROW (row, batch->rows) used[sheet->routes[row]] = true;
  for (uint32_t chosen = 0; chosen < call->step->output_count; chosen++) {
    if (!used[chosen]) continue;
    uint32_t *index = TW_TAKE_ARRAY(call->work.arena, uint32_t, batch->rows.count), count = 0;
    if (!index) return false;
    TW_EACH_ROW (row, batch->rows) {
      index[count] = row;
      count += sheet->routes[row] == chosen;
    }
    tw_batch *output = &call->outputs[chosen ? chosen : own_output];
    *output = *batch;
    output->rows = (tw_rows){index, count};
  }
  return true;
}

bool tw_sheet_send(tw_sheet *sheet, uint32_t output) {
  tw_call *call = sheet->call;
  if (sheet->out_of_memory) return false;
  if (!sheet->is_input) {
    for (uint32_t row = 0; call->input.rows.count && row < sheet->count; row++) {
      sheet->positions[row] = call->input.positions[sheet->roots[row]];
      sheet->roots[row] = tw_root_of(&call->input, sheet->roots[row]);
    }
    tw_batch batch = {
        sheet->columns, sheet->positions, sheet->roots, sheet->faults, tw_all_rows(call->work.arena, sheet->count),
        sheet->capacity};
    return batch.rows.index && route(sheet, &batch, output);
  }
  tw_batch batch = call->input;
  call->work.faults = sheet->faults;
  sheet->faults = NULL;
  if (!tw_call_divert(call, TW_SIDE, &call->input, &batch.rows)) return false;
  batch.columns = sheet->columns;
  return !((const script *)call->step->state)->options.in_place || route(sheet, &batch, output);
}

/* Packets are handed out empty, and the script fills each in its turn. */
static tw_flow claim(tw_step *step, tw_call *call) {
  (void)call;
  return atomic_load(&((script *)step->state)->ended) ? TW_END : TW_DONE;
}

void tw_script_end_generating(tw_step *step) { atomic_store(&((script *)step->state)->ended, true); }

bool tw_script_init(tw_step *step, const tw_script_options *options, tw_error *error) {
  static const tw_phases phases = {.work = prepare_input, .turn_in_lua = true};
  static const tw_source source = {claim, {.turn_in_lua = true}};
  script *self = tw_step_new_state(step, sizeof *self, NULL, error);
  if (!self) return false;
  self->options = *options;
  step->accept = &phases;
  step->source = options->generates ? &source : NULL;
  return true;
}
