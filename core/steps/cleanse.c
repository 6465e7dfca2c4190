/* cleanse:
 *
 *   work      looks each row's value up in the check's cache. A batch that is all known needs no turn in Lua
 *   in_turn   Lua gives the verdicts that are missing, and they are added to the cache
 *   after     lays the verdicts out as columns
 *
 * Only the main thread adds to a cache, and nothing in it ever changes or moves, so the others read it without a lock.
 * A table that is outgrown stays valid; a reader that misses in it merely asks again. Once the caches have their share
 * of the budget, further verdicts last only for their batch. */
#include "core/steps/cleanse.h"

#include <stdatomic.h>

#include "core/base/hash.h"
#include "core/base/utf8.h"
#include "core/value/scalar.h"

enum { SOURCE, STATUS, REASON, CONFIDENCE, SUGGESTION };
enum { FIRST_SLOTS = 256, BUDGET_SHARE = 8, LARGEST_CACHE = 128 << 20 };

typedef struct {
  tw_cleanse_verdict given;
  tw_scalar clean;
  const char *misfit; /* why the clean value is not of the column's type */
} verdict;

typedef struct {
  uint64_t hash;
  tw_text key;
  verdict columns[];
} entry;

typedef struct {
  size_t mask, count;
  _Atomic(const entry *) slots[];
} table;

typedef struct {
  tw_cleanse_options options;
  tw_arena arena;
  _Atomic(table *) *tables; /* by check */
} cleanse;

/* One check on one batch. */
typedef struct {
  const tw_text *keys;
  const entry **entries; /* by row */
  uint32_t asked;        /* how far the selection has been gone through */
  entry *answering;
  bool is_kept; /* that entry is for the cache */
} inquiry;

TW_INLINE _Atomic(const entry *) *slot_for(table *known, tw_text key, uint64_t hash, const entry **found) {
  for (size_t at = hash & known->mask;; at = (at + 1) & known->mask) {
    *found = atomic_load_explicit(&known->slots[at], memory_order_acquire);
    if (!*found || ((*found)->hash == hash && tw_same_key((*found)->key, key))) return &known->slots[at];
  }
}

static table *new_table(tw_arena *arena, size_t size) {
  table *made = tw_arena_zeroed(arena, sizeof *made + size * sizeof made->slots[0]);
  if (made) made->mask = size - 1;
  return made;
}

static void insert(table *known, const entry *added) {
  const entry *none;
  atomic_store_explicit(slot_for(known, added->key, added->hash, &none), added, memory_order_release);
  known->count++;
}

static bool remember(cleanse *self, uint32_t check, const entry *added) {
  table *known = self->tables[check];
  if (known->count > known->mask / 4) {
    table *larger = new_table(&self->arena, 4 * (known->mask + 1));
    if (!larger) return false;
    for (size_t at = 0; at <= known->mask; at++)
      if (known->slots[at]) insert(larger, known->slots[at]);
    self->tables[check] = known = larger;
  }
  insert(known, added);
  return true;
}

static tw_flow look_up(tw_step *step, tw_call *call) {
  const cleanse *self = step->state;
  tw_rows rows = call->input.rows;
  inquiry *inquiries = call->state = TW_NEW_ARRAY(call->work.arena, inquiry, self->options.count);
  if (!inquiries) return TW_FAILED;
  call->needs_no_lua = true;
  for (uint32_t check = 0; check < self->options.count; check++) {
    const tw_text *keys = tw_key_encode(&self->options.checks[check].key, &call->work, call->input.columns, rows);
    const entry **entries = tw_arena_take(call->work.arena, call->work.capacity * sizeof(void *));
    if (!keys || !entries) return TW_FAILED;
    table *known = self->tables[check];
    bool all_known = true;
    TW_EACH_ROW (row, rows) {
      slot_for(known, keys[row], tw_hash(keys[row]), &entries[row]);
      all_known &= entries[row] != NULL;
    }
    inquiries[check] = (inquiry){.keys = keys, .entries = entries};
    call->needs_no_lua &= all_known;
  }
  return TW_DONE;
}

int32_t tw_cleanse_next_question(tw_call *call, uint32_t check) {
  const cleanse *self = call->step->state;
  inquiry *asking = (inquiry *)call->state + check;
  for (; asking->asked < call->input.rows.count; asking->asked++) {
    uint32_t row = call->input.rows.index[asking->asked];
    if (!asking->entries[row])
      slot_for(self->tables[check], asking->keys[row], tw_hash(asking->keys[row]), &asking->entries[row]);
    if (!asking->entries[row]) return (int32_t)row;
  }
  return -1;
}

static bool keep_text(tw_arena *arena, tw_text *text) {
  if (!text->bytes) return true;
  text->size = tw_utf8_valid_size(text->bytes, text->size);
  return (text->bytes = tw_arena_copy(arena, text->bytes, text->size));
}

static bool keep_verdict(tw_arena *arena, const tw_conversion *parser, tw_type type, verdict *kept) {
  static const uint32_t only_row = 0;
  tw_cleanse_verdict *given = &kept->given;
  if (!keep_text(arena, &given->clean) || !keep_text(arena, &given->reason) || !keep_text(arena, &given->suggestion))
    return false;
  if (!given->clean.bytes) return true;
  tw_work work = {.arena = arena, .capacity = 1};
  tw_vector value = {.texts = &given->clean};
  if (!tw_convert(parser, &work, &value, (tw_rows){&only_row, 1}, &value)) return false;
  if (work.faults)
    kept->misfit = tw_arena_format(arena, "its clean value \"%s\" is %s", given->clean.bytes, work.faults->reason);
  kept->clean = tw_scalar_at(type, &value, 0);
  if (tw_is_null(&value, 0)) given->clean.bytes = NULL;
  return !work.faults || kept->misfit;
}

bool tw_cleanse_answer(tw_call *call, uint32_t check, uint32_t column, const tw_cleanse_verdict *given) {
  cleanse *self = call->step->state;
  const tw_cleanse_check *checked = &self->options.checks[check];
  inquiry *asking = (inquiry *)call->state + check;
  uint32_t row = call->input.rows.index[asking->asked];
  if (column == 0) asking->is_kept = self->arena.size < TW_MIN(call->step->run->memory / BUDGET_SHARE, LARGEST_CACHE);
  tw_arena *arena = asking->is_kept ? &self->arena : call->work.arena;
  if (column == 0) {
    tw_text key = asking->keys[row];
    asking->answering = tw_arena_take(arena, sizeof(entry) + checked->key.count * sizeof(verdict));
    if (!asking->answering || !(key.bytes = tw_arena_copy(arena, key.bytes, key.size))) return false;
    asking->answering->key = key;
    asking->answering->hash = tw_hash(key);
  }
  verdict *kept = &asking->answering->columns[column];
  *kept = (verdict){.given = *given};
  tw_type type = call->step->outputs[TW_MAIN].schema.columns[checked->key.parts[column].column].type;
  if (!keep_verdict(arena, checked->columns[column].parser, type, kept)) return false;
  if (column + 1 < checked->key.count) return true;
  asking->entries[row] = asking->answering;
  return !asking->is_kept || remember(self, check, asking->answering);
}

/* Laying out */

typedef struct {
  tw_call *call;
  const entry *const *entries;
  uint32_t member; /* which of the check's columns */
  tw_vector *output;
} layout;

static bool start_column(const layout *out, uint32_t column) {
  const tw_schema *schema = &out->call->step->outputs[TW_MAIN].schema;
  return tw_vector_new(&out->call->work, schema->columns[column].type, &out->output[column]) &&
         tw_vector_own_nulls(&out->call->work, &out->output[column], NULL);
}

static bool lay_out_clean(const layout *out, uint32_t column) {
  const tw_vector source = out->call->input.columns[column];
  if (!start_column(out, column)) return false;
  const tw_vector clean = out->output[column];
  size_t width = tw_width(out->call->step->outputs[TW_MAIN].schema.columns[column].type);
  TW_EACH_ROW (row, out->call->input.rows) {
    const verdict *found = &out->entries[row]->columns[out->member];
    const void *choices[2] = {&found->clean, (const char *)source.values + row * width};
    if (width == 8)
      memcpy(&clean.integers[row], choices[found->given.unchanged], 8);
    else
      memcpy(&clean.guids[row], choices[found->given.unchanged], 16);
    clean.nulls[row] = !found->given.unchanged & !found->given.clean.bytes;
  }
  return true;
}

static bool lay_out_added(const layout *out, uint32_t column, int what) {
  if (!out->call->step->outputs[TW_MAIN].schema.wanted[column]) return true;
  if (!start_column(out, column)) return false;
  const tw_text *statuses = ((const cleanse *)out->call->step->state)->options.statuses;
  const tw_vector added = out->output[column];
  TW_EACH_ROW (row, out->call->input.rows) {
    const tw_cleanse_verdict *given = &out->entries[row]->columns[out->member].given;
    if (what == CONFIDENCE) {
      added.doubles[row] = given->confidence;
      added.nulls[row] = given->confidence < 0;
    } else {
      added.texts[row] = what == STATUS ? statuses[given->status] : what == REASON ? given->reason : given->suggestion;
      added.nulls[row] = !added.texts[row].bytes;
    }
  }
  return true;
}

/* Raises each row's worst status, and gives faults to the rows that cannot go on. */
static bool judge(const layout *out, uint32_t column, uint8_t *worst) {
  tw_call *call = out->call;
  const tw_cleanse_options *options = &((const cleanse *)call->step->state)->options;
  const tw_column *source = &call->step->inputs->columns[column];
  call->work.column = source->name;
  TW_EACH_ROW (row, call->input.rows) {
    const verdict *found = &out->entries[row]->columns[out->member];
    worst[row] = TW_MAX(worst[row], found->given.status);
    if (TW_LIKELY(!found->misfit && found->given.status < options->rejected_from)) continue;
    const char *reason = found->misfit ? found->misfit : found->given.reason.bytes;
    tw_text value = tw_value_as_text(call->work.arena, source->type, &call->input.columns[column], row);
    if (!tw_work_fault(&call->work, row, reason ? reason : options->statuses[found->given.status].bytes, value))
      return false;
  }
  return true;
}

static tw_flow lay_out(tw_step *step, tw_call *call) {
  const tw_cleanse_options *options = &((const cleanse *)step->state)->options;
  const tw_schema *schema = &step->outputs[TW_MAIN].schema;
  tw_batch batch = call->input;
  uint8_t *worst = tw_arena_zeroed(call->work.arena, batch.capacity);
  if (!worst || !tw_batch_widen(call->work.arena, &batch, step->inputs->count, schema->count)) return TW_FAILED;
  for (uint32_t check = 0; check < options->count; check++) {
    for (uint32_t member = 0; member < options->checks[check].key.count; member++) {
      layout out = {call, ((const inquiry *)call->state)[check].entries, member, batch.columns};
      uint32_t column = options->checks[check].key.parts[member].column,
               added = options->checks[check].columns[member].first_added;
      batch.columns[added + SOURCE] = call->input.columns[column];
      if (!lay_out_clean(&out, column) || !judge(&out, column, worst)) return TW_FAILED;
      for (int what = STATUS; what <= SUGGESTION; what++)
        if (!lay_out_added(&out, added + (uint32_t)what, what)) return TW_FAILED;
    }
  }
  tw_vector *record_status = &batch.columns[schema->count - 1];
  if (schema->wanted[schema->count - 1]) {
    if (!tw_vector_new(&call->work, schema->columns[schema->count - 1].type, record_status)) return TW_FAILED;
    TW_EACH_ROW (row, batch.rows) record_status->texts[row] = options->statuses[worst[row]];
  }
  if (!tw_call_divert(call, TW_SIDE, &call->input, &batch.rows)) return TW_FAILED;
  call->outputs[TW_MAIN] = batch;
  return TW_DONE;
}

static void release(void *state) { tw_arena_free(&((cleanse *)state)->arena); }

bool tw_cleanse_init(tw_step *step, const tw_cleanse_options *options, tw_error *error) {
  static const tw_phases phases = {.work = look_up, .after = lay_out, .turn_in_lua = true};
  cleanse *self = tw_step_new_state(step, sizeof *self, release, error);
  if (!self || !(self->tables = tw_arena_take(&self->arena, options->count * sizeof *self->tables)))
    return tw_fail_memory(error);
  self->options = *options;
  for (uint32_t check = 0; check < options->count; check++) {
    table *empty = new_table(&self->arena, FIRST_SLOTS);
    if (!empty) return tw_fail_memory(error);
    self->tables[check] = empty;
  }
  step->accept = &phases;
  return true;
}
