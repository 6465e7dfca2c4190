/* Streams a query's rows. They come in the binary protocol, since the text one cuts a FLOAT to six digits and cannot
 * bind values. `fetch` only copies cells, each a 32-bit size and its bytes; `split` spells them, on any thread. */
#include <stdio.h>
#include <stdlib.h>

#include "adapters/mysql/session.h"
#include "core/value/digits.h"
#include "core/value/print.h"

enum { BINARY_CHARSET = 63, CELL_ROOM = 256, WIDEST_CHARACTER = 4, MOST_ROWS = 16384 };
#define NULL_CELL UINT32_MAX

typedef enum { TEXT, BYTES, BITS, SIGNED, UNSIGNED, FLOAT, DOUBLE, DATE, TIME, DATETIME } cell_form;

typedef struct {
  _Alignas(MYSQL_TIME) char bytes[CELL_ROOM];
  unsigned long size;
  __typeof__(*((MYSQL_BIND *)NULL)->is_null) is_null; /* the two libraries differ */
  uint32_t fixed_size;                                /* 0 if it varies */
} cell_slot;

typedef struct tw_mysql_query {
  tw_arena arena;
  MYSQL_STMT *prepared;
  uint32_t count;
  uint8_t *forms;
  cell_slot *slots;
  tw_buffer cells; /* the columns' forms, then the cells by row */
  bool ended;
} open_query;

static tw_type decimal_type(const MYSQL_FIELD *field) {
  unsigned long digits = field->length - (field->decimals > 0) - !(field->flags & UNSIGNED_FLAG);
  /* A sum claims far more digits than it uses, so it stays a number. */
  if (digits > TW_MOST_DIGITS && field->decimals > TW_NARROW_DIGITS) return (tw_type){.kind = TW_STRING};
  digits = TW_MAX(TW_MIN(digits, TW_MOST_DIGITS), TW_MAX(field->decimals, 1));
  return (tw_type){TW_DECIMAL, (uint8_t)digits, (uint8_t)field->decimals, 0};
}

static cell_form classify(const MYSQL_FIELD *field, tw_type *type) {
  const tw_type unsigned_64 = {TW_DECIMAL, 20, 0, 0};
  bool is_unsigned = field->flags & UNSIGNED_FLAG;
  *type = (tw_type){.kind = TW_STRING};
  switch (field->type) {
    case MYSQL_TYPE_TINY: return type->kind = field->length == 1 && !is_unsigned ? TW_BOOL : TW_INT, SIGNED;
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_YEAR: return type->kind = TW_INT, SIGNED;
    case MYSQL_TYPE_LONG: return type->kind = is_unsigned ? TW_BIGINT : TW_INT, SIGNED;
    case MYSQL_TYPE_LONGLONG: return is_unsigned ? (*type = unsigned_64, UNSIGNED) : (type->kind = TW_BIGINT, SIGNED);
    case MYSQL_TYPE_BIT:
      *type = field->length == 64 ? unsigned_64 : (tw_type){.kind = field->length == 1 ? TW_BOOL : TW_BIGINT};
      return BITS;
    case MYSQL_TYPE_FLOAT: return type->kind = TW_DOUBLE, FLOAT;
    case MYSQL_TYPE_DOUBLE: return type->kind = TW_DOUBLE, DOUBLE;
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL: return *type = decimal_type(field), TEXT;
    case MYSQL_TYPE_DATE: return type->kind = TW_DATE, DATE;
    case MYSQL_TYPE_TIME: return type->kind = TW_TIME, TIME;
    case MYSQL_TYPE_DATETIME: return type->kind = TW_TIMESTAMP, DATETIME;
    case MYSQL_TYPE_TIMESTAMP: return type->kind = TW_TIMESTAMPTZ, DATETIME;
    case MYSQL_TYPE_NULL:
    case MYSQL_TYPE_JSON: return TEXT;
    default:
      if (field->charsetnr == BINARY_CHARSET && field->length) return type->kind = TW_BYTES, BYTES;
      /* Only a table's own column keeps to the length that it states. */
      if (field->org_table_length && !(field->flags & BLOB_FLAG)) type->length = field->length / WIDEST_CHARACTER;
      return TEXT;
  }
}

/* `forms` may be NULL. */
static bool read_shape(MYSQL_STMT *prepared, tw_arena *arena, tw_db_shape *shape, uint8_t *forms, tw_error *error) {
  shape->count = mysql_stmt_field_count(prepared);
  shape->columns = TW_NEW_ARRAY(arena, tw_column, shape->count + 1);
  MYSQL_RES *fields = mysql_stmt_result_metadata(prepared);
  bool fine = shape->columns && (fields || !shape->count);
  for (uint32_t i = 0; fine && i < shape->count; i++) {
    const MYSQL_FIELD *field = mysql_fetch_field_direct(fields, i);
    cell_form form = classify(field, &shape->columns[i].type);
    if (field->type == MYSQL_TYPE_NEWDECIMAL) tw_db_note_numbers(&shape->columns[i]);
    if (forms) forms[i] = form;
    shape->columns[i].name = tw_arena_string(arena, field->name);
    fine = shape->columns[i].name;
  }
  mysql_free_result(fields);
  return fine || tw_fail_memory(error);
}

bool tw_mysql_describe(tw_db *db, const tw_db_statement *query, tw_arena *arena, tw_db_shape *shape, tw_error *error) {
  MYSQL_STMT *prepared = tw_mysql_prepare((tw_mysql *)db, query, error);
  if (!prepared) return false;
  bool fine = mysql_stmt_field_count(prepared)
                  ? read_shape(prepared, arena, shape, NULL, error)
                  : tw_fail(error, "MySQL names no columns for this SQL; write a SELECT, or use db:query for a CALL");
  mysql_stmt_close(prepared);
  return fine;
}

static bool bind_slots(open_query *query, tw_error *error) {
  static const struct {
    enum enum_field_types type;
    uint32_t size;
  } wanted[] = {
      [TEXT] = {MYSQL_TYPE_STRING, 0},
      [BYTES] = {MYSQL_TYPE_STRING, 0},
      [BITS] = {MYSQL_TYPE_STRING, 0},
      [SIGNED] = {MYSQL_TYPE_LONGLONG, 8},
      [UNSIGNED] = {MYSQL_TYPE_LONGLONG, 8},
      [FLOAT] = {MYSQL_TYPE_FLOAT, 4},
      [DOUBLE] = {MYSQL_TYPE_DOUBLE, 8},
      [DATE] = {MYSQL_TYPE_DATE, sizeof(MYSQL_TIME)},
      [TIME] = {MYSQL_TYPE_TIME, sizeof(MYSQL_TIME)},
      [DATETIME] = {MYSQL_TYPE_DATETIME, sizeof(MYSQL_TIME)},
  };
  MYSQL_BIND *binds = TW_TAKE_ARRAY(&query->arena, MYSQL_BIND, query->count);
  query->slots = TW_NEW_ARRAY(&query->arena, cell_slot, query->count);
  if (!binds || !query->slots) return tw_fail_memory(error);
  for (uint32_t i = 0; i < query->count; i++) {
    cell_slot *slot = &query->slots[i];
    slot->fixed_size = wanted[query->forms[i]].size;
    binds[i] = (MYSQL_BIND){.buffer_type = wanted[query->forms[i]].type,
                            .buffer = slot->bytes,
                            .buffer_length = CELL_ROOM,
                            .length = &slot->size,
                            .is_null = &slot->is_null,
                            .is_unsigned = query->forms[i] == UNSIGNED};
  }
  return !mysql_stmt_bind_result(query->prepared, binds) || tw_fail(error, "%s", mysql_stmt_error(query->prepared));
}

static bool start(tw_mysql *session, const tw_db_statement *statement, tw_arena *arena, tw_db_shape *shape,
                  tw_error *error) {
  open_query *query = session->query;
  query->prepared = tw_mysql_prepare(session, statement, error);
  if (!query->prepared || tw_mysql_run(session, query->prepared, statement, error) != TW_DB_DONE) return false;
  query->count = mysql_stmt_field_count(query->prepared);
  query->ended = !query->count;
  query->forms = tw_arena_zeroed(&query->arena, query->count + 1);
  if (!query->forms) return tw_fail_memory(error);
  return read_shape(query->prepared, arena, shape, query->forms, error) && (query->ended || bind_slots(query, error));
}

bool tw_mysql_open(tw_db *db, const tw_db_statement *query, tw_arena *arena, tw_db_shape *shape, tw_error *error) {
  tw_mysql *session = (tw_mysql *)db;
  session->query = tw_alloc(sizeof(open_query));
  if (!session->query) return tw_fail_memory(error);
  *session->query = (open_query){.ended = true};
  if (start(session, query, arena, shape, error)) return true;
  tw_mysql_finish(db);
  return false;
}

static bool keep_row(open_query *query, tw_error *error) {
  for (uint32_t i = 0; i < query->count; i++) {
    const cell_slot *slot = &query->slots[i];
    size_t size = slot->is_null ? 0 : slot->fixed_size ? slot->fixed_size : slot->size;
    char *out = tw_buffer_reserve(&query->cells, 4 + size + 1); /* the library may add a terminator */
    if (!out) return tw_fail_memory(error);
    tw_store32(out, slot->is_null ? NULL_CELL : (uint32_t)size);
    query->cells.size += 4 + size;
    if (size <= CELL_ROOM) {
      tw_copy_loosely(out + 4, slot->bytes, size);
      continue;
    }
    MYSQL_BIND whole = {.buffer_type = MYSQL_TYPE_STRING, .buffer = out + 4, .buffer_length = size};
    if (mysql_stmt_fetch_column(query->prepared, &whole, i, 0))
      return tw_fail(error, "%s", mysql_stmt_error(query->prepared));
  }
  return true;
}

bool tw_mysql_fetch(tw_db *db, tw_arena *arena, size_t size, tw_db_piece *piece, tw_error *error) {
  open_query *query = ((tw_mysql *)db)->query;
  *piece = (tw_db_piece){0};
  if (query->ended) return true;
  query->cells.size = 0;
  if (!tw_buffer_append(&query->cells, query->forms, query->count)) return tw_fail_memory(error);
  do {
    int status = mysql_stmt_fetch(query->prepared);
    if (status && status != MYSQL_DATA_TRUNCATED) {
      query->ended = true;
      if (status != MYSQL_NO_DATA) return tw_mysql_statement_failure(query->prepared, error), false;
      if (tw_mysql_drain(query->prepared, error) != TW_DB_DONE) return false;
      break;
    }
    if (!keep_row(query, error)) return false;
  } while (++piece->count < MOST_ROWS && query->cells.size < size);
  piece->data = tw_arena_copy(arena, query->cells.bytes, query->cells.size);
  return piece->data || tw_fail_memory(error);
}

void tw_mysql_finish(tw_db *db) {
  tw_mysql *session = (tw_mysql *)db;
  open_query *query = session->query;
  if (!query) return;
  if (!query->ended) tw_mysql_cancel(session);
  if (query->prepared) {
    tw_error ignored;
    tw_mysql_drain(query->prepared, &ignored);
    mysql_stmt_close(query->prepared);
  }
  tw_buffer_free(&query->cells);
  tw_arena_free(&query->arena);
  tw_free(query);
  session->query = NULL;
}

/* The fewest digits that identify it, so that 0.1 reads as it was written. */
static char *spell_float(char *out, float value) {
  for (int digits = 6;; digits++) {
    int size = snprintf(out, TW_PRINT_ROOM, "%.*g", digits, (double)value);
    if (digits == 9 || strtof(out, NULL) == value) return out + size;
  }
}

/* Zero dates and times beyond a day are spelled as they are, for the parsers to refuse. */
static char *spell_moment(char *out, cell_form form, const MYSQL_TIME *moment) {
  if (form != TIME) {
    out = tw_write_padded(out, moment->year, 4);
    *out = '-', out = tw_write_pair(out + 1, moment->month % 100);
    *out = '-', out = tw_write_pair(out + 1, moment->day % 100);
    if (form == DATE) return out;
    *out++ = ' ';
  }
  if (moment->neg) *out++ = '-';
  out = tw_write_padded(out, moment->hour, 2);
  *out = ':', out = tw_write_pair(out + 1, moment->minute % 100);
  *out = ':', out = tw_write_pair(out + 1, moment->second % 100);
  if (!moment->second_part) return out;
  *out = '.';
  return tw_write_padded(out + 1, (uint32_t)moment->second_part, 6);
}

static char *spell(char *out, cell_form form, tw_text cell) {
  union {
    tw_scalar scalar;
    float single;
    MYSQL_TIME moment;
  } value;
  uint64_t bits = 0;
  switch (form) {
    case BYTES: return tw_print_bytes(out, cell);
    case BITS:
      for (size_t i = 0; i < cell.size; i++) bits = bits << 8 | (uint8_t)cell.bytes[i];
      return tw_write_unsigned(out, bits);
    case SIGNED: return tw_write_integer(out, (int64_t)tw_load64(cell.bytes));
    case UNSIGNED: return tw_write_unsigned(out, tw_load64(cell.bytes));
    case FLOAT: memcpy(&value, cell.bytes, sizeof value.single); return spell_float(out, value.single);
    case DOUBLE:
      memcpy(&value, cell.bytes, sizeof(double));
      return tw_print(out, (tw_type){.kind = TW_DOUBLE}, &value.scalar, &tw_invariant_locale);
    default: memcpy(&value, cell.bytes, sizeof value.moment); return spell_moment(out, form, &value.moment);
  }
}

static bool put_cell(tw_work *work, cell_form form, tw_text cell, tw_vector *texts, uint32_t row) {
  if (form == TEXT) {
    texts->texts[row] = cell;
    return true;
  }
  char *out = tw_arena_take(work->arena, TW_PRINT_ROOM + (form == BYTES ? 2 * cell.size : 0));
  if (!out) return false;
  char *end = spell(out, form, cell);
  tw_arena_shrink(work->arena, end);
  texts->texts[row] = (tw_text){out, (size_t)(end - out)};
  return true;
}

bool tw_mysql_split(const tw_db_shape *shape, tw_db_piece piece, tw_work *work, tw_field *fields) {
  const uint8_t *forms = piece.data;
  const char *in = (const char *)piece.data + shape->count;
  for (uint32_t i = 0; i < shape->count; i++) {
    fields[i] = (tw_field){0};
    if (!tw_vector_new(work, (tw_type){.kind = TW_STRING}, &fields[i].texts)) return false;
  }
  for (uint32_t row = 0; row < piece.count; row++)
    for (uint32_t i = 0; i < shape->count; i++) {
      tw_vector *texts = &fields[i].texts;
      tw_text cell = {in + 4, tw_load32(in)};
      in += 4;
      if (cell.size == NULL_CELL) {
        if (!texts->nulls && !tw_vector_own_nulls(work, texts, &(tw_vector){0})) return false;
        texts->nulls[row] = 1;
        continue;
      }
      in += cell.size;
      if (!put_cell(work, forms[i], cell, texts, row)) return false;
    }
  return true;
}
