/* Compares a dimension with its input: chains each row to its member, and then plays every member's rows, in time
 * order, over its live version. What comes of that is at most one update for the member and one insert for each row.
 *
 * Members are played a chunk at a time, with their versions and rows unpacked into one batch. A DRAFT of a version
 * points to a value in that batch for each column, so nothing is copied until the result is packed. */
#include <stdlib.h>

#include "adapters/database/dimension_rows.h"
#include "adapters/database/numeral.h"

/* Drafts */

typedef const void **draft; /* by column; NULL for a NULL */

typedef struct {
  int64_t moment;
  uint32_t ordinal;
  draft values;
} event;

typedef struct {
  tw_members *self;
  tw_work work;
  tw_batch batch; /* for each member, its versions and then its rows from last to first */
  uint32_t next;  /* the first row of the batch that is not played */
  uint32_t width, most_rows;
  draft *updates, *inserts;
  uint32_t *ordinals; /* of the inserts */
  uint32_t update_count, insert_count;
} chunk;

/* One member, as its rows are played. */
typedef struct {
  const tw_member *member;
  draft *versions;
  draft stored, amended; /* its live version as it is in the table, and as it will be */
  draft live;            /* that, or a later one */
  int64_t live_from;
  const event *last;
} story;

enum { ATTRIBUTES = 1 << TW_ROLE_FIXED | 1 << TW_ROLE_CHANGING | 1 << TW_ROLE_HISTORICAL | 1 << TW_ROLE_TRACKED };
enum { WITNESSES = 1 << TW_ROLE_HASH | 1 << TW_ROLE_MODIFIED, ENDING = 1 << TW_ROLE_TO | 1 << TW_ROLE_CURRENT };

static const int64_t numbers[] = {0, 1, 2};

static unsigned role_bit(const chunk *play, uint32_t c) { return 1U << play->self->plan->columns[c].role; }

static draft new_draft(chunk *play, draft from) {
  draft made = TW_NEW_ARRAY(play->work.arena, const void *, play->width + 2);
  if (made && from) memcpy((void *)made, (void *)from, play->width * sizeof *made);
  return made;
}

static draft next_draft(chunk *play) {
  draft made = new_draft(play, NULL);
  uint32_t row = play->next++;
  for (uint32_t c = 0; made && c < play->width; c++) {
    const tw_vector *column = &play->batch.columns[c];
    if (!tw_is_null(column, row))
      made[c] = column->integers + row * tw_width(play->self->plan->image.columns[c].type) / 8;
  }
  return made;
}

static const void *value_of(const chunk *play, draft version, tw_role role) {
  return play->self->places[role] < 0 ? NULL : version[play->self->places[role]];
}

static void set(const chunk *play, draft version, tw_role role, const void *value) {
  if (play->self->places[role] >= 0) version[play->self->places[role]] = value;
}

static void copy(const chunk *play, draft to, draft from, unsigned roles) {
  for (uint32_t c = 0; c < play->width; c++)
    if (role_bit(play, c) & roles) to[c] = from[c];
}

static bool same(const chunk *play, uint32_t c, const void *a, const void *b) {
  if (a == b || !a || !b) return a == b;
  tw_type type = play->self->plan->image.columns[c].type;
  const tw_dimension_column *column = &play->self->plan->columns[c];
  if (column->is_single) return (float)*(const double *)a == (float)*(const double *)b;
  if (type.kind == TW_DOUBLE) return *(const double *)a == *(const double *)b;
  if (!tw_is_text(type)) return !memcmp(a, b, type.kind == TW_TIMESTAMPTZ ? 8 : tw_width(type));
  const tw_text *x = a, *y = b;
  if (column->is_numeral) return tw_text_equal(tw_numeral_trimmed(*x), tw_numeral_trimmed(*y));
  return x->size == y->size && !memcmp(x->bytes, y->bytes, x->size);
}

/* The roles of the columns that differ. */
static unsigned differences(const chunk *play, draft a, draft b) {
  unsigned roles = 0;
  for (uint32_t c = 0; c < play->width; c++)
    if (!same(play, c, a[c], b[c])) roles |= role_bit(play, c);
  return roles;
}

/* Playing */

static bool refuse_row(chunk *play, const event *row, uint32_t c, const char *reason) {
  const tw_dimension *plan = play->self->plan;
  int32_t source = plan->columns[c].source;
  tw_vector value = {.values = (void *)row->values[c]};
  tw_fault fault = {reason, source < 0 ? plan->image.columns[c].name : play->self->waiting.columns[source].name, {0}};
  if (value.values) fault.value = tw_value_as_text(play->work.arena, plan->image.columns[c].type, &value, 0);
  return tw_held_row_refuse(play->self, &tw_held_rows(play->self)[row->ordinal], fault);
}

static bool refuse_early(chunk *play, const event *row) {
  int32_t from = play->self->places[TW_ROLE_FROM];
  return refuse_row(play, row, from < 0 ? 0 : (uint32_t)from, "dated before the member's latest version");
}

static bool refuse_fixed(chunk *play, const story *tale, const event *row) {
  uint32_t c = 0;
  while (role_bit(play, c) != 1 << TW_ROLE_FIXED || same(play, c, tale->live[c], row->values[c])) c++;
  return refuse_row(play, row, c, "a change to a fixed column");
}

static void begin_version(chunk *play, story *tale, const event *row, draft version) {
  copy(play, version, row->values, 1 << TW_ROLE_FROM | ENDING | 1 << TW_ROLE_INFERRED);
  tale->live = play->inserts[play->insert_count] = version;
  play->ordinals[play->insert_count++] = row->ordinal;
  tale->live_from = row->moment;
}

/* Whether the stored hash or the modified timestamp says that the row brings nothing new. */
static bool is_vouched_for(const chunk *play, draft live, draft row) {
  const int64_t *stored = value_of(play, live, TW_ROLE_MODIFIED), *given = value_of(play, row, TW_ROLE_MODIFIED);
  if (stored && given && *given <= *stored) return true;
  const void *hash = value_of(play, row, TW_ROLE_HASH);
  return hash && same(play, (uint32_t)play->self->places[TW_ROLE_HASH], hash, value_of(play, live, TW_ROLE_HASH));
}

/* Whether a row from before the live version is one that the table has taken in already. */
static bool is_history(const chunk *play, const story *tale, const event *row) {
  if (row < tale->last && row[1].moment == row->moment) return true;
  unsigned roles = tale->live && tale->last->moment >= tale->live_from ? 1 << TW_ROLE_HISTORICAL : ATTRIBUTES;
  draft *values = tale->versions;
  for (const tw_version *version = tale->member->versions; version; version = version->next, values++)
    if (version->from <= row->moment && row->moment < version->to)
      return !(differences(play, *values, row->values) & roles);
  return false;
}

static bool change(chunk *play, story *tale, const event *row, unsigned changes) {
  tw_dimension *plan = play->self->plan;
  draft before = tale->live;
  if (changes & 1 << TW_ROLE_HISTORICAL && (row->moment > tale->live_from || play->self->places[TW_ROLE_FROM] < 0)) {
    draft version = new_draft(play, before);
    if (!version) return false;
    set(play, before, TW_ROLE_TO, value_of(play, row->values, TW_ROLE_FROM));
    set(play, before, TW_ROLE_CURRENT, &numbers[false]);
    begin_version(play, tale, row, version);
    plan->counts.versioned++;
  } else {
    plan->counts.changed++;
  }
  for (uint32_t c = 0; c < play->width; c++) {
    uint32_t follows = plan->columns[c].follows;
    if (plan->columns[c].role == TW_ROLE_PREVIOUS && !same(play, follows, before[follows], row->values[follows]))
      tale->live[c] = before[follows];
  }
  copy(play, tale->live, row->values, ATTRIBUTES | WITNESSES);
  return true;
}

static bool play_row(chunk *play, story *tale, const event *row) {
  tw_dimension_counts *counts = &play->self->plan->counts;
  draft live = tale->live;
  const int64_t *is_inferred = live ? value_of(play, live, TW_ROLE_INFERRED) : NULL;
  if (is_inferred && *is_inferred) {
    bool is_only = !tale->member->versions->next;
    copy(play, live, row->values, ATTRIBUTES | WITNESSES | 1 << TW_ROLE_INFERRED | is_only << TW_ROLE_FROM);
    if (is_only) tale->live_from = row->moment;
    counts->inferred++;
    return true;
  }
  if (!live && row->moment >= tale->live_from) {
    begin_version(play, tale, row, row->values);
    counts->added++;
    return true;
  }
  if (!live || !is_vouched_for(play, live, row->values)) {
    unsigned changes = live ? differences(play, live, row->values) & ATTRIBUTES : 1 << TW_ROLE_HISTORICAL;
    if (changes & 1 << TW_ROLE_FIXED) return refuse_fixed(play, tale, row);
    if (row->moment < tale->live_from) {
      if (changes && !is_history(play, tale, row)) return refuse_early(play, row);
    } else if (changes) {
      return change(play, tale, row, changes);
    } else {
      copy(play, live, row->values, WITNESSES);
    }
  } else if (value_of(play, row->values, TW_ROLE_HASH) && row->moment >= tale->live_from) {
    const int64_t *stored = value_of(play, live, TW_ROLE_MODIFIED),
                  *given = value_of(play, row->values, TW_ROLE_MODIFIED);
    if (given && (!stored || *given > *stored)) set(play, live, TW_ROLE_MODIFIED, given);
  }
  counts->unchanged++;
  return true;
}

/* Spreads Type 1 values over the member's versions, and notes the update that the table needs. */
static bool conclude(chunk *play, story *tale, uint32_t first_insert) {
  tw_dimension_counts *counts = &play->self->plan->counts;
  if (!tale->live) return true;
  for (uint32_t i = first_insert; i < play->insert_count; i++)
    copy(play, play->inserts[i], tale->live, 1 << TW_ROLE_CHANGING);
  if (!tale->member->versions) return true;
  if (tale->stored) copy(play, tale->amended, tale->live, 1 << TW_ROLE_CHANGING);
  unsigned changes = tale->stored ? differences(play, tale->stored, tale->amended) : 0;
  bool spreads = tale->stored ? changes & 1 << TW_ROLE_CHANGING && tale->member->versions->next
                              : play->self->places[TW_ROLE_CHANGING] >= 0;
  if (!changes && !spreads) return true;
  tw_version_action action = !changes ? TW_VERSION_KEEP : changes & ~ENDING ? TW_VERSION_AMEND : TW_VERSION_CLOSE;
  draft update = play->updates[play->update_count++] = new_draft(play, tale->stored ? tale->amended : tale->live);
  if (!update) return false;
  update[play->width] = &numbers[action];
  update[play->width + 1] = &numbers[spreads];
  counts->closes += action == TW_VERSION_CLOSE;
  counts->amends += action == TW_VERSION_AMEND;
  counts->spreads += spreads;
  return true;
}

static int by_time(const void *a, const void *b) {
  const event *x = a, *y = b;
  return x->moment != y->moment ? (x->moment < y->moment ? -1 : 1) : x->ordinal < y->ordinal ? -1 : 1;
}

static uint32_t count_versions(const tw_member *member) {
  uint32_t count = 0;
  for (const tw_version *version = member->versions; version; version = version->next) count++;
  return count;
}

static uint32_t count_rows(const tw_members *self, const tw_member *member) {
  uint32_t count = 0;
  for (uint32_t at = member->last_row; at; at = tw_held_rows(self)[at - 1].earlier) count++;
  return count;
}

static bool begin_story(chunk *play, story *tale) {
  draft *values = tale->versions = TW_TAKE_ARRAY(play->work.arena, draft, count_versions(tale->member));
  if (!values) return false;
  for (const tw_version *version = tale->member->versions; version; version = version->next, values++) {
    if (!(*values = next_draft(play))) return false;
    if (version->is_live) {
      tale->stored = *values;
      tale->live_from = version->from;
    } else if (!tale->stored && version->to != INT64_MAX) {
      tale->live_from = TW_MAX(tale->live_from, version->to);
    }
  }
  return !tale->stored || (tale->live = tale->amended = new_draft(play, tale->stored));
}

static bool play_member(chunk *play, const tw_member *member) {
  tw_members *self = play->self;
  tw_dimension_counts *counts = &self->plan->counts;
  uint32_t room = count_rows(self, member), first_insert = play->insert_count, updates = play->update_count;
  event *rows = TW_TAKE_ARRAY(play->work.arena, event, room);
  story tale = {.member = member, .live_from = INT64_MIN};
  if (!rows || !begin_story(play, &tale)) return false;
  tw_role dated_by = self->places[TW_ROLE_FROM] < 0 ? TW_ROLE_MOMENT : TW_ROLE_FROM;
  uint32_t count = 0;
  for (uint32_t at = member->last_row; at; at = tw_held_rows(self)[at - 1].earlier) {
    event *row = &rows[count];
    *row = (event){tw_members_ticks(self, play->batch.columns, dated_by, play->next, 0), at - 1, NULL};
    if (!(row->values = next_draft(play))) return false;
    if (tw_held_rows(self)[at - 1].is_barred) continue;
    tw_held_rows(self)[at - 1].fault = NULL;
    count++;
  }
  if (!count) return true;
  if (count > 1) qsort(rows, count, sizeof *rows, by_time);
  tale.last = &rows[self->plan->is_dated ? count - 1 : 0];
  counts->postponed += count - TW_MIN(count, play->most_rows);
  count = TW_MIN(count, play->most_rows);
  self->latest = TW_MIN(&rows[count - 1], tale.last)->ordinal;
  uint64_t changed = counts->changed;
  for (const event *row = rows; row < rows + count; row++)
    if (!(row <= tale.last ? play_row(play, &tale, row)
                           : refuse_row(play, row, 0, "a key that an earlier row has too")))
      return false;
  if (!conclude(play, &tale, first_insert)) return false;
  if (play->insert_count == first_insert && play->update_count == updates) { /* its rows undid each other */
    counts->unchanged += counts->changed - changed;
    counts->changed = changed;
  }
  return true;
}

/* Results */

/* The drafts as records. An update's two further values go in its position. */
static const char **pack_drafts(chunk *play, draft *drafts, uint32_t count) {
  const tw_schema *image = &play->self->plan->image;
  tw_work work = {.arena = play->work.arena};
  tw_batch batch;
  if (!tw_batch_new(&work, play->width, count, &batch)) return NULL;
  for (uint32_t c = 0; c < play->width; c++) {
    tw_vector *column = &batch.columns[c];
    size_t width = tw_width(image->columns[c].type);
    if (!tw_vector_new(&work, image->columns[c].type, column) || !tw_vector_own_nulls(&work, column, NULL)) return NULL;
    for (uint32_t row = 0; row < count; row++)
      if (!(column->nulls[row] = !drafts[row][c])) memcpy((char *)column->values + row * width, drafts[row][c], width);
  }
  for (uint32_t row = 0; row < count; row++) {
    const int64_t *action = drafts[row][play->width], *spreads = drafts[row][play->width + 1];
    batch.positions[row] = action ? (uint64_t)(*action << 1 | *spreads) : 0;
  }
  return tw_members_pack(play->self, &work, &play->self->results, &batch);
}

static bool play_chunk(tw_members *self, tw_member *const *members, uint32_t member_count, uint32_t size,
                       uint32_t first, uint32_t most_rows) {
  tw_arena *arena = &self->scratch;
  chunk play = {.self = self, .work.arena = arena, .width = self->plan->image.count, .most_rows = most_rows};
  const char **records = TW_TAKE_ARRAY(arena, const char *, size), **next = records;
  play.updates = TW_TAKE_ARRAY(arena, draft, size);
  play.inserts = TW_TAKE_ARRAY(arena, draft, size);
  play.ordinals = TW_TAKE_ARRAY(arena, uint32_t, size);
  if (!records || !play.updates || !play.inserts || !play.ordinals) return false;
  for (uint32_t m = 0; m < member_count; m++) {
    for (const tw_version *version = members[m]->versions; version; version = version->next) *next++ = version->record;
    for (uint32_t at = members[m]->last_row; at; at = tw_held_rows(self)[at - 1].earlier)
      *next++ = tw_held_rows(self)[at - 1].record;
  }
  if (!tw_records_to_batch(&play.work, &self->plan->image, records, size, &play.batch)) return false;
  for (uint32_t m = 0; m < member_count; m++)
    if (!play_member(&play, members[m])) return false;
  const char **inserts = pack_drafts(&play, play.inserts, play.insert_count);
  const char **updates = pack_drafts(&play, play.updates, play.update_count);
  if (!inserts || !updates) return false;
  for (uint32_t i = 0; i < play.insert_count; i++)
    ((const char **)self->inserts.bytes)[play.ordinals[i] - first] = inserts[i];
  self->plan->counts.inserts += play.insert_count;
  return !play.update_count || tw_buffer_append(&self->updates, (void *)updates, play.update_count * sizeof *updates);
}

static void chain_rows(tw_members *self) {
  tw_held_row *rows = tw_held_rows(self);
  for (; self->linked < self->rows.size / sizeof *rows; self->linked++) {
    tw_held_row *row = &rows[self->linked];
    if (!row->member) continue;
    row->member = tw_member_itself(row->member);
    row->earlier = row->member->last_row;
    row->member->last_row = self->linked + 1;
  }
}

static bool is_first_row(const tw_held_row *row) { return row->member && !row->earlier; }

/* The inserts have a place for each row from `first` to the last that these members have. */
static bool clear_results(tw_members *self, uint32_t first, uint32_t last) {
  const tw_held_row *rows = tw_held_rows(self);
  uint32_t end = last + 1;
  for (uint32_t at = first; at <= last; at++)
    if (is_first_row(&rows[at])) end = TW_MAX(end, rows[at].member->last_row);
  self->plan->counts = (tw_dimension_counts){0};
  self->inserts.size = self->updates.size = 0;
  tw_arena_rewind(&self->results, (tw_arena_mark){0});
  if (!tw_buffer_reserve(&self->inserts, (end - first) * sizeof(char *))) return false;
  memset(self->inserts.bytes, 0, self->inserts.size = (end - first) * sizeof(char *));
  return true;
}

bool tw_dimension_compare(tw_step *step, uint32_t first, uint32_t last, uint32_t most_rows, tw_error *error) {
  tw_members *self = step->state;
  const tw_held_row *rows = tw_held_rows(self);
  chain_rows(self);
  if (!clear_results(self, first, last)) return tw_fail_memory(error);
  for (uint32_t at = first; at <= last;) {
    tw_member *members[TW_DIMENSION_CHUNK];
    uint32_t member_count = 0, size = 0;
    for (; at <= last && size < TW_DIMENSION_CHUNK; at++) {
      if (!is_first_row(&rows[at])) continue;
      members[member_count++] = rows[at].member;
      size += count_versions(rows[at].member) + count_rows(self, rows[at].member);
    }
    tw_arena_rewind(&self->scratch, (tw_arena_mark){0});
    if (size && !play_chunk(self, members, member_count, size, first, most_rows)) return tw_fail_memory(error);
  }
  return true;
}
