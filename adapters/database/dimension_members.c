#include "adapters/database/dimension_members.h"

#include "core/value/calendar.h"

enum { PIECE_SIZE = 256 << 10 };

static const uint32_t first_row = 0;

static void release(void *state) {
  tw_members *self = state;
  tw_groups_free(&self->members);
  tw_arena_free(&self->arena);
  tw_arena_free(&self->scratch);
  tw_arena_free(&self->results);
  tw_buffer_free(&self->strangers);
  tw_buffer_free(&self->inserts);
  tw_buffer_free(&self->rows);
  tw_buffer_free(&self->updates);
  tw_spool_free(&self->spool);
}

tw_members *tw_members_start(tw_step *step, tw_dimension *plan, tw_error *error) {
  tw_members *self = tw_step_new_state(step, sizeof *self, release, error);
  if (!self) return NULL;
  *self = (tw_members){.plan = plan, .members.state_size = sizeof(tw_member), .waiting = *step->inputs};
  for (int role = 0; role < TW_ROLES; role++) self->places[role] = -1;
  for (uint32_t c = 0; c < plan->image.count; c++) self->places[plan->columns[c].role] = (int32_t)c;
  tw_spool_start(&self->spool, step->run);
  return self;
}

int64_t tw_members_ticks(const tw_members *self, const tw_vector *image, tw_role role, uint32_t row,
                         int64_t otherwise) {
  int32_t c = self->places[role];
  if (c < 0 || tw_is_null(&image[c], row)) return otherwise;
  uint8_t kind = self->plan->image.columns[c].type.kind;
  if (kind == TW_TIMESTAMPTZ) return image[c].zoned[row].utc;
  return image[c].integers[row] * (kind == TW_DATE ? TW_TICKS_PER_DAY : 1);
}

static bool unpad(tw_work *work, tw_vector *vector, tw_rows rows) {
  tw_text *texts = TW_TAKE_ARRAY(work->arena, tw_text, work->capacity);
  if (!texts) return false;
  TW_EACH_ROW (row, rows) {
    if (tw_is_null(vector, row)) continue;
    texts[row] = vector->texts[row];
    while (texts[row].size && texts[row].bytes[texts[row].size - 1] == ' ') texts[row].size--;
  }
  *vector = (tw_vector){.texts = texts, .nulls = vector->nulls};
  return true;
}

/* Fills a column of the image from `given`, or with NULLs if there is none. */
static bool fill(const tw_dimension *plan, tw_work *work, const tw_conversion *conversion, const tw_vector *given,
                 tw_batch *image, uint32_t c) {
  tw_vector *column = &image->columns[c];
  if (!given) return tw_vector_constant(work, plan->image.columns[c].type, NULL, column);
  return tw_convert(conversion, work, given, image->rows, column) &&
         (!plan->columns[c].is_padded || unpad(work, column, image->rows));
}

static bool hash_keys(const tw_members *self, tw_work *work, const tw_batch *image, tw_group_keys *keys) {
  return tw_group_keys_hash(work, tw_key_encode(&self->plan->key, work, image->columns, image->rows), image->rows,
                            keys);
}

bool tw_members_image(const tw_members *self, tw_call *call, const tw_batch *input, tw_arrival *arrival) {
  const tw_dimension *plan = self->plan;
  tw_work *work = &call->work;
  tw_batch *image = &arrival->image;
  *image = *input;
  if (!tw_batch_widen(work->arena, image, 0, plan->image.count)) return false;
  for (uint32_t c = 0; c < plan->image.count; c++) {
    const tw_dimension_column *column = &plan->columns[c];
    const tw_vector *given = column->source < 0 ? NULL : &input->columns[column->source];
    work->column = given ? self->waiting.columns[column->source].name : plan->image.columns[c].name;
    if (!fill(plan, work, column->conversion, given, image, c)) return false;
    if (!column->constant.bytes) continue;
    tw_vector text = {.texts = (tw_text *)&column->constant}, value;
    if (!tw_convert(column->conversion, work, &text, (tw_rows){&first_row, 1}, &value) ||
        !tw_vector_constant(work, plan->image.columns[c].type, value.values, &image->columns[c]))
      return false;
  }
  if (work->faults) {
    uint32_t *good = TW_TAKE_ARRAY(work->arena, uint32_t, input->rows.count), count = 0;
    if (!good) return false;
    TW_EACH_ROW (row, input->rows)
      if (!work->faults[row].reason) good[count++] = row;
    image->rows = (tw_rows){good, count};
  }
  arrival->members = TW_TAKE_ARRAY(work->arena, tw_member *, work->capacity);
  return arrival->members && hash_keys(self, work, image, &arrival->keys);
}

const char **tw_members_pack(const tw_members *self, tw_work *work, tw_arena *arena, const tw_batch *image) {
  const char **records = TW_TAKE_ARRAY(work->arena, const char *, work->capacity);
  tw_records packed;
  if (!records || !tw_records_pack(work->arena, &self->plan->image, image, NULL, 0, &packed)) return NULL;
  const char *at = packed.size ? tw_arena_copy(arena, packed.bytes, packed.size) : "";
  if (!at) return NULL;
  TW_EACH_ROW (row, image->rows) {
    records[row] = at;
    at += tw_record_size(at);
  }
  return records;
}

bool tw_members_note_stranger(tw_members *self, tw_member *member, const char *record) {
  if (member->has_live || member->is_stranger) return true;
  member->is_stranger = true;
  self->plan->counts.strangers++;
  return tw_buffer_append(&self->strangers, &(tw_stranger){member, record}, sizeof(tw_stranger));
}

/* From the database */

typedef struct {
  tw_work work;
  tw_batch image;
  tw_field *fields;
  tw_member **members; /* by row */
} reading;

typedef bool piece_taker(tw_members *self, reading *piece, tw_error *error);

/* Types the first `count` fields as the image's columns, and finds the members. */
static bool take_apart(tw_members *self, reading *piece, uint32_t count, tw_error *error) {
  const tw_dimension *plan = self->plan;
  tw_work *work = &piece->work;
  tw_batch *image = &piece->image;
  memset(image->positions, 0, image->capacity * sizeof *image->positions);
  for (uint32_t c = 0; c < plan->image.count; c++) {
    work->column = plan->image.columns[c].name;
    if (!fill(plan, work, plan->columns[c].parser, c < count ? &piece->fields[c].texts : NULL, image, c)) return false;
  }
  for (uint32_t row = 0; work->faults && row < image->capacity; row++) {
    const tw_fault *fault = &work->faults[row];
    if (fault->reason)
      return tw_fail(error, "%s of %s holds \"%.*s\", which is %s", fault->column, plan->name,
                     (int)TW_MIN(fault->value.size, 80), fault->value.bytes, fault->reason);
  }
  tw_group_keys keys;
  tw_rows fresh;
  piece->members = TW_TAKE_ARRAY(work->arena, tw_member *, work->capacity);
  return piece->members && tw_key_without_nulls(&plan->key, work, image->columns, &image->rows) &&
         hash_keys(self, work, image, &keys) &&
         tw_groups_add(&self->members, work->arena, keys, image->rows, (char **)piece->members, &fresh);
}

static bool read_pieces(tw_members *self, const tw_db_shape *shape, uint32_t count, piece_taker *take,
                        tw_error *error) {
  tw_db *db = self->plan->db;
  for (tw_arena_mark start = tw_arena_here(&self->scratch);; tw_arena_rewind(&self->scratch, start)) {
    tw_db_piece rows;
    if (!db->driver->fetch(db, &self->scratch, PIECE_SIZE, &rows, error)) return false;
    if (!rows.count) return true;
    reading piece = {.work.arena = &self->scratch, .fields = TW_NEW_ARRAY(&self->scratch, tw_field, shape->count)};
    if (!piece.fields || !tw_batch_new(&piece.work, self->plan->image.count, rows.count, &piece.image) ||
        !db->driver->split(shape, rows, &piece.work, piece.fields) || !take_apart(self, &piece, count, error) ||
        !take(self, &piece, error))
      return false;
  }
}

/* The query's last `extra` columns are not of the image. */
static bool query(tw_members *self, const char *sql, uint32_t extra, piece_taker *take, tw_error *error) {
  tw_db *db = self->plan->db;
  tw_db_shape shape;
  if (!db->driver->open(db, &(tw_db_statement){.sql = sql}, &self->scratch, &shape, error)) return false;
  bool succeeded = read_pieces(self, &shape, shape.count - extra, take, error);
  db->driver->finish(db);
  tw_arena_free(&self->scratch);
  return tw_explained(succeeded, error);
}

static bool take_versions(tw_members *self, reading *piece, tw_error *error) {
  const tw_vector *columns = piece->image.columns;
  const char **records = tw_members_pack(self, &piece->work, &self->arena, &piece->image);
  tw_version *versions = TW_TAKE_ARRAY(&self->arena, tw_version, piece->image.capacity);
  if (!records || !versions) return false;
  int32_t current = self->places[TW_ROLE_CURRENT];
  TW_EACH_ROW (row, piece->image.rows) {
    tw_member *member = piece->members[row];
    if (member->versions && member->reading != self->readings) continue;
    int64_t to = tw_members_ticks(self, columns, TW_ROLE_TO, row, INT64_MAX);
    bool is_live =
        current < 0 ? to == INT64_MAX : !tw_is_null(&columns[current], row) && columns[current].integers[row];
    if (is_live && member->has_live) {
      tw_text key = tw_key_as_text(&self->plan->key, piece->work.arena, columns, row);
      return key.bytes && tw_fail(error,
                                  "%s has two live versions of the key %.*s. Give valid_to or current if it keeps "
                                  "history, or else remove one.",
                                  self->plan->name, (int)TW_MIN(key.size, 200), key.bytes);
    }
    int64_t from = tw_members_ticks(self, columns, TW_ROLE_FROM, row, INT64_MIN);
    versions[row] = (tw_version){member->versions, records[row], from, is_live ? INT64_MAX : to, is_live};
    member->versions = &versions[row];
    member->reading = self->readings;
    member->has_live |= is_live;
  }
  return true;
}

bool tw_dimension_read(tw_step *step, const char *sql, tw_error *error) {
  tw_members *self = step->state;
  self->readings++;
  return query(self, sql, 0, take_versions, error);
}

/* The spelling that has the live version, or failing that any, stands for both, and gets the other's versions. */
static void unite(tw_member *kept, tw_member *other) {
  if (kept == other || (kept->has_live && other->has_live)) return;
  if (other->has_live || (other->versions && !kept->versions)) {
    unite(other, kept);
    return;
  }
  other->same_as = kept;
  for (tw_version *version; (version = other->versions); kept->versions = version) {
    other->versions = version->next;
    version->next = kept->versions;
  }
}

static bool take_spellings(tw_members *self, reading *piece, tw_error *error) {
  (void)error;
  const tw_stranger *strangers = (const tw_stranger *)self->strangers.bytes;
  const tw_dimension *plan = self->plan;
  tw_vector numbers;
  if (!tw_convert(plan->number_parser, &piece->work, &piece->fields[plan->key.count].texts, piece->image.rows,
                  &numbers))
    return false;
  TW_EACH_ROW (row, piece->image.rows)
    unite(tw_member_itself(strangers[numbers.integers[row]].member), tw_member_itself(piece->members[row]));
  return true;
}

bool tw_dimension_merge(tw_step *step, const char *sql, tw_error *error) {
  return query(step->state, sql, 1, take_spellings, error);
}

static bool take_last_surrogate(tw_members *self, reading *piece, tw_error *error) {
  (void)error;
  tw_vector last;
  if (!tw_convert(self->plan->number_parser, &piece->work, &piece->fields->texts, (tw_rows){&first_row, 1}, &last))
    return false;
  self->last_surrogate = tw_is_null(&last, 0) ? 0 : TW_MAX(last.integers[0], 0);
  return true;
}

bool tw_dimension_read_last_surrogate(tw_step *step, const char *sql, tw_error *error) {
  return query(step->state, sql, 1, take_last_surrogate, error);
}

/* To the database */

bool tw_members_load(const tw_members *self, const tw_db_table *table, tw_work *work, const tw_batch *batch,
                     tw_error *error) {
  tw_db *db = self->plan->db;
  tw_text *encoded = TW_TAKE_ARRAY(work->arena, tw_text, work->capacity);
  if (!encoded || !db->driver->encode(table, work, batch->columns, batch->rows, encoded)) return false;
  for (uint32_t row = 0; work->faults && row < batch->rows.count; row++)
    if (work->faults[row].reason)
      return tw_fail(error, "%s cannot hold a value: %s", self->plan->name, work->faults[row].reason);
  tw_db_outcome outcome = db->driver->load(db, table, encoded, batch->rows.count, error);
  self->plan->was_refused = outcome == TW_DB_REFUSED;
  return outcome == TW_DB_DONE;
}

/* Loads records of the image, each `stride` bytes from the last. Any column `numbered` counts up from `number`. */
static bool load_records(tw_members *self, const tw_db_table *table, const tw_buffer *list, size_t offset,
                         size_t stride, int32_t numbered, int64_t number, tw_error *error) {
  const tw_schema *image = &self->plan->image;
  while (offset < list->size) {
    tw_arena_rewind(&self->scratch, (tw_arena_mark){0});
    const char **records = TW_TAKE_ARRAY(&self->scratch, const char *, TW_DIMENSION_LOAD);
    if (!records) return false;
    uint32_t count = 0;
    for (; offset < list->size && count < TW_DIMENSION_LOAD; offset += stride) {
      memcpy((void *)&records[count], list->bytes + offset, sizeof *records);
      count += records[count] != NULL;
    }
    if (!count) break;
    tw_work work = {.arena = &self->scratch};
    tw_batch batch;
    if (!tw_records_to_batch(&work, image, records, count, &batch) ||
        !tw_batch_widen(work.arena, &batch, image->count, image->count + 1))
      return false;
    if (numbered >= 0) {
      if (!tw_vector_new(&work, table->types[numbered], &batch.columns[numbered])) return false;
      TW_EACH_ROW (row, batch.rows) batch.columns[numbered].integers[row] = number++;
    }
    if (!tw_members_load(self, table, &work, &batch, error)) return false;
  }
  return true;
}

bool tw_dimension_stage_strangers(tw_step *step, const tw_db_table *table, tw_error *error) {
  tw_members *self = step->state;
  return tw_explained(load_records(self, table, &self->strangers, offsetof(tw_stranger, record), sizeof(tw_stranger),
                                   (int32_t)self->plan->key.count, 0, error),
                      error);
}

bool tw_dimension_insert(tw_step *step, tw_error *error) {
  tw_members *self = step->state;
  const tw_db_table *table = &self->plan->table;
  int32_t surrogate = self->places[TW_ROLE_SURROGATE] < (int32_t)table->count ? self->places[TW_ROLE_SURROGATE] : -1;
  return tw_explained(
      load_records(self, table, &self->inserts, 0, sizeof(char *), surrogate, self->last_surrogate + 1, error), error);
}

/* The input, given back */

tw_flow tw_members_claim(tw_step *step, tw_call *call) {
  tw_members *self = step->state;
  const tw_spool_block *block = call->sequence ? self->unread : self->spool.first;
  if (!block) return TW_END;
  tw_departure *departure = call->state = TW_NEW(call->work.arena, tw_departure);
  if (!departure) return TW_FAILED;
  *departure = (tw_departure){block, self->given};
  self->unread = block->next;
  self->given += block->records.count;
  return TW_DONE;
}

bool tw_members_departing(const tw_members *self, tw_call *call, tw_batch *batch) {
  tw_records packed;
  if (!tw_spool_load(&self->spool, ((tw_departure *)call->state)->block, call->work.arena, &packed, call->error))
    return false;
  const char **records = tw_records_list(call->work.arena, &packed);
  return records && tw_records_to_batch(&call->work, &self->waiting, records, packed.count, batch);
}
