/* SQLite. Rows go both ways as CELLS: a byte for the storage class, a u32 size, and that many bytes. A fetched cell is
 * always text; a cell to load is a native integer or double where the column has one. A load binds many rows to one
 * INSERT, which saves most of the cost of starting a statement. */
#include <sqlite3.h>

#include "adapters/database/numeral.h"
#include "adapters/sqlite/sqlite.h"
#include "core/base/memory.h"
#include "core/value/convert.h"
#include "core/value/digits.h"
#include "core/value/parse.h"
#include "core/value/print.h"

enum { CELL_HEADER = 5, WAIT_FOR_LOCK_MS = 60000, ROWS_PER_INSERT = 32, MOST_MARKS = 32000, DOUBLE_DIGITS = 15 };

typedef struct {
  tw_db base;
  sqlite3 *handle;
  sqlite3_stmt *executed, *insert_one, *insert_many; /* each is kept while its SQL stays the same */
  sqlite3_stmt *query;
  bool has_row;            /* the query stands on a row that is yet to be fetched */
  bool was_in_transaction; /* before the latest statement */
  tw_buffer cells;
} connection;

static tw_db_outcome fail(const connection *self, tw_error *error) {
  int code = sqlite3_errcode(self->handle) & 0xFF;
  tw_fail(error, "%s", sqlite3_errmsg(self->handle));
  if (self->was_in_transaction && sqlite3_get_autocommit(self->handle)) return TW_DB_FAILED; /* RAISE(ROLLBACK) */
  return code == SQLITE_CONSTRAINT || code == SQLITE_MISMATCH || code == SQLITE_TOOBIG ? TW_DB_REFUSED : TW_DB_FAILED;
}

static bool prepare_one(connection *self, const char *sql, sqlite3_stmt **statement, tw_error *error) {
  sqlite3_stmt *second = NULL;
  const char *rest;
  if (sqlite3_prepare_v2(self->handle, sql, -1, statement, &rest) != SQLITE_OK) return fail(self, error), false;
  bool has_more = sqlite3_prepare_v2(self->handle, rest, -1, &second, NULL) != SQLITE_OK || second;
  sqlite3_finalize(second);
  return (*statement && !has_more) || tw_fail(error, "a query, or SQL with values, must be exactly one statement");
}

static bool keep_prepared(connection *self, sqlite3_stmt **place, const char *sql, tw_error *error) {
  if (*place && strcmp(sqlite3_sql(*place), sql) == 0) return true;
  sqlite3_finalize(*place);
  if (prepare_one(self, sql, place, error)) return true;
  sqlite3_finalize(*place);
  *place = NULL;
  return false;
}

static int bind_value(sqlite3_stmt *statement, int mark, const tw_db_value *value) {
  tw_text text = value->written;
  if (!text.bytes) return sqlite3_bind_null(statement, mark);
  tw_scalar number;
  if (value->type.kind == TW_BYTES) {
    char *bytes = sqlite3_malloc64(text.size / 2 + 1);
    if (!bytes) return SQLITE_NOMEM;
    tw_parse_bytes(text, bytes, &number.text);
    return sqlite3_bind_blob64(statement, mark, bytes, text.size / 2, sqlite3_free);
  }
  /* A decimal is a number too where a double holds it, or it would not compare with a sum. */
  bool is_real =
      value->type.kind == TW_DOUBLE || (value->type.kind == TW_DECIMAL && value->type.scale && text.size <= 16);
  bool is_whole = value->type.kind == TW_BOOL || (tw_is_number(value->type) && !is_real && !value->type.scale);
  tw_type as = {.kind = is_real ? TW_DOUBLE : value->type.kind == TW_BOOL ? TW_BOOL : TW_BIGINT};
  if ((is_real || is_whole) && tw_parse(as, text, NULL, &tw_invariant_locale, &number) == TW_FITS)
    return is_real ? sqlite3_bind_double(statement, mark, number.real)
                   : sqlite3_bind_int64(statement, mark, number.integer);
  return sqlite3_bind_text64(statement, mark, text.bytes, text.size, SQLITE_TRANSIENT, SQLITE_UTF8);
}

static bool bind_values(connection *self, sqlite3_stmt *statement, const tw_db_statement *given, tw_error *error) {
  int marks = sqlite3_bind_parameter_count(statement);
  if (marks != (int)given->count)
    return tw_fail(error, "the SQL takes %d values, but %u were given", marks, given->count);
  for (int mark = 1; mark <= marks; mark++)
    if (bind_value(statement, mark, &given->values[mark - 1]) != SQLITE_OK) return fail(self, error), false;
  return true;
}

static tw_db_outcome run(connection *self, sqlite3_stmt *statement, uint64_t *changed, tw_error *error) {
  int64_t before = sqlite3_total_changes64(self->handle);
  int status;
  self->was_in_transaction = !sqlite3_get_autocommit(self->handle);
  while ((status = sqlite3_step(statement)) == SQLITE_ROW) continue;
  tw_db_outcome outcome = status == SQLITE_DONE ? TW_DB_DONE : fail(self, error);
  if (sqlite3_total_changes64(self->handle) != before) *changed += (uint64_t)sqlite3_changes64(self->handle);
  sqlite3_reset(statement);
  return outcome;
}

static tw_db_outcome execute(tw_db *db, const tw_db_statement *given, uint64_t *changed, tw_error *error) {
  connection *self = (connection *)db;
  *changed = 0;
  if (given->count)
    return keep_prepared(self, &self->executed, given->sql, error) && bind_values(self, self->executed, given, error)
               ? run(self, self->executed, changed, error)
               : TW_DB_FAILED;
  tw_db_outcome outcome = TW_DB_DONE;
  for (const char *rest = given->sql; *rest && outcome == TW_DB_DONE;) {
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(self->handle, rest, -1, &statement, &rest) != SQLITE_OK) return fail(self, error);
    if (statement)
      outcome = bind_values(self, statement, given, error) ? run(self, statement, changed, error) : TW_DB_FAILED;
    sqlite3_finalize(statement);
  }
  return outcome;
}

/* Reading */

static void finish(tw_db *db) {
  connection *self = (connection *)db;
  sqlite3_finalize(self->query);
  self->query = NULL;
}

static bool step_query(connection *self, tw_error *error) {
  int status = sqlite3_step(self->query);
  self->has_row = status == SQLITE_ROW;
  return self->has_row || status == SQLITE_DONE || (fail(self, error), false);
}

/* A calculated column has no declared type, so it is text. `looks` says that it may hold numbers. */
static bool start_query(connection *self, const tw_db_statement *query, tw_arena *arena, tw_db_shape *shape,
                        tw_error *error) {
  finish(&self->base);
  if (!prepare_one(self, query->sql, &self->query, error) || !bind_values(self, self->query, query, error))
    return false;
  shape->count = (uint32_t)sqlite3_column_count(self->query);
  if (!(shape->columns = TW_NEW_ARRAY(arena, tw_column, shape->count))) return tw_fail_memory(error);
  for (int c = 0; c < (int)shape->count; c++) {
    const char *name = sqlite3_column_name(self->query, c), *declared = sqlite3_column_decltype(self->query, c);
    tw_type type = tw_sqlite_type(declared ? declared : "");
    bool is_untyped =
        type.kind == TW_STRING && (!declared || !(strcasestr(declared, "CHAR") || strcasestr(declared, "TEXT")));
    shape->columns[c] = (tw_column){name ? tw_arena_string(arena, name) : NULL, type,
                                    is_untyped ? TW_LOOKS_LIKE_NUMBERS : TW_LOOKS_LIKE_TEXT};
    if (!shape->columns[c].name) return tw_fail_memory(error);
  }
  return true;
}

static bool open_query(tw_db *db, const tw_db_statement *query, tw_arena *arena, tw_db_shape *shape, tw_error *error) {
  return start_query((connection *)db, query, arena, shape, error) && step_query((connection *)db, error);
}

static bool describe(tw_db *db, const tw_db_statement *query, tw_arena *arena, tw_db_shape *shape, tw_error *error) {
  connection *self = (connection *)db;
  bool described = start_query(self, query, arena, shape, error), has_looked = false;
  for (int c = 0; described && c < (int)shape->count; c++) {
    if (shape->columns[c].looks == TW_LOOKS_LIKE_TEXT) continue;
    if (!has_looked) self->has_row = sqlite3_stmt_readonly(self->query) && sqlite3_step(self->query) == SQLITE_ROW;
    has_looked = true;
    int class = self->has_row ? sqlite3_column_type(self->query, c) : SQLITE_NULL;
    if (class != SQLITE_INTEGER && class != SQLITE_FLOAT) shape->columns[c].looks = TW_LOOKS_LIKE_TEXT;
  }
  finish(db);
  return described;
}

static bool is_declared(sqlite3_stmt *query, int column, tw_kind kind) {
  const char *declared = sqlite3_column_decltype(query, column);
  return declared && tw_sqlite_type(declared).kind == kind;
}

/* A double in a decimal column has the 15 digits that SQLite keeps of what it was given. */
static bool fetch_cell(connection *self, int column, bool is_decimal, bool is_bytes) {
  sqlite3_value *value = sqlite3_column_value(self->query, column);
  int class = sqlite3_value_type(value);
  bool as_text = class == SQLITE_TEXT || class == SQLITE_BLOB || (class == SQLITE_FLOAT && is_decimal);
  tw_text text = {0};
  if (as_text) text.bytes = class == SQLITE_BLOB ? sqlite3_value_blob(value) : (const char *)sqlite3_value_text(value);
  if (as_text) text.size = (size_t)sqlite3_value_bytes(value);
  char *cell = tw_buffer_reserve(&self->cells, CELL_HEADER + 2 * text.size + TW_PRINT_ROOM),
       *start = cell + CELL_HEADER, *end = start;
  if (!cell) return false;
  if (as_text && (class == SQLITE_BLOB || is_bytes))
    end = tw_print_bytes(start, text);
  else if (as_text && text.size)
    end = mempcpy(start, text.bytes, text.size);
  else if (class == SQLITE_INTEGER)
    end = tw_write_integer(start, sqlite3_value_int64(value));
  else if (class == SQLITE_FLOAT && __builtin_isfinite(sqlite3_value_double(value)))
    end = tw_print(start, (tw_type){.kind = TW_DOUBLE}, &(tw_scalar){.real = sqlite3_value_double(value)},
                   &tw_invariant_locale);
  else if (class == SQLITE_FLOAT)
    end = mempcpy(start, "Inf", 3);
  *cell = (char)class;
  tw_store32(cell + 1, (uint32_t)(end - start));
  self->cells.size += (size_t)(end - cell);
  return true;
}

static bool fetch(tw_db *db, tw_arena *arena, size_t size, tw_db_piece *piece, tw_error *error) {
  connection *self = (connection *)db;
  int columns = sqlite3_column_count(self->query);
  bool *decimals = TW_TAKE_ARRAY(arena, bool, 2 * (size_t)columns), *bytes = decimals + columns;
  if (!decimals) return tw_fail_memory(error);
  for (int c = 0; c < columns; c++) {
    decimals[c] = is_declared(self->query, c, TW_DECIMAL);
    bytes[c] = is_declared(self->query, c, TW_BYTES);
  }
  *piece = (tw_db_piece){0};
  for (self->cells.size = 0; self->has_row && self->cells.size < size; piece->count++) {
    for (int c = 0; c < columns; c++)
      if (!fetch_cell(self, c, decimals[c], bytes[c])) return tw_fail_memory(error);
    if (!step_query(self, error)) return false;
  }
  return (piece->data = tw_arena_copy(arena, self->cells.bytes, self->cells.size)) || tw_fail_memory(error);
}

static bool split(const tw_db_shape *shape, tw_db_piece piece, tw_work *work, tw_field *fields) {
  for (tw_field *field = fields; field < fields + shape->count; field++)
    if (!tw_vector_new(work, (tw_type){.kind = TW_STRING}, &field->texts) ||
        !tw_vector_own_nulls(work, &field->texts, NULL) || !(field->marks = tw_arena_take(work->arena, piece.count)))
      return false;
  const char *cell = piece.data;
  for (uint32_t row = 0; row < piece.count; row++) {
    for (tw_field *field = fields; field < fields + shape->count; field++, cell += CELL_HEADER + tw_load32(cell + 1)) {
      field->texts.texts[row] = (tw_text){cell + CELL_HEADER, tw_load32(cell + 1)};
      field->texts.nulls[row] = *cell == SQLITE_NULL;
      ((uint8_t *)field->marks)[row] = *cell == SQLITE_INTEGER || *cell == SQLITE_FLOAT ? TW_CELL_EXACT : TW_CELL_PLAIN;
    }
  }
  return true;
}

/* Loading */

static int class_of(tw_type type) {
  if (type.kind == TW_BOOL || type.kind == TW_INT || type.kind == TW_BIGINT) return SQLITE_INTEGER;
  return type.kind == TW_DOUBLE ? SQLITE_FLOAT : type.kind == TW_BYTES ? SQLITE_BLOB : SQLITE_TEXT;
}

TW_INLINE tw_text stored_form(int class, const tw_vector *column, uint32_t row) {
  if (tw_is_null(column, row)) return (tw_text){(const char *)column->nulls, 0};
  return class == SQLITE_TEXT || class == SQLITE_BLOB ? column->texts[row]
                                                      : (tw_text){(const char *)&column->integers[row], 8};
}

/* Why this text would not be what it was once SQLite has made a number of it, or NULL. */
static const char *change_to_number(tw_text text, bool is_meant_for_numbers) {
  tw_type real = {.kind = TW_DOUBLE};
  tw_scalar number;
  bool has_zero = !is_meant_for_numbers && text.size > 1 && text.bytes[0] == '0' && text.bytes[1] != '.';
  size_t digits = 0;
  text = tw_numeral_trimmed(text);
  for (const char *c = text.bytes; c < text.bytes + text.size && (*c | ' ') != 'e'; c++)
    digits += *c >= (digits ? '0' : '1') && *c <= '9';
  if ((!has_zero && digits <= DOUBLE_DIGITS) || tw_parse(real, text, NULL, &tw_invariant_locale, &number) != TW_FITS)
    return NULL;
  if (has_zero) return "SQLite would drop its leading zeros, since the column is not declared TEXT";
  char printed[TW_PRINT_ROOM];
  tw_text kept = {printed, (size_t)(tw_print(printed, real, &number, &tw_invariant_locale) - printed)};
  bool is_whole = tw_parse((tw_type){.kind = TW_BIGINT}, text, NULL, &tw_invariant_locale, &number) == TW_FITS;
  return is_whole || tw_text_equal(kept, text) ? NULL
                                               : "more digits than SQLite keeps, unless the column is declared TEXT";
}

static bool refuse_changed_numbers(const tw_db_table *table, uint32_t c, tw_work *work, const tw_vector *column,
                                   tw_rows rows) {
  const char *declared = table->sql_types[c];
  if (!tw_sqlite_keeps_number(declared)) return true;
  bool is_meant = strcasestr(declared, "NUM") || strcasestr(declared, "DEC") || strcasestr(declared, "MONEY");
  TW_EACH_ROW (row, rows) {
    const char *reason = tw_is_null(column, row) ? NULL : change_to_number(column->texts[row], is_meant);
    if (!reason) continue;
    work->column = tw_arena_copy(work->arena, table->columns[c] + 1, strlen(table->columns[c]) - 2);
    if (!work->column || !tw_work_fault(work, row, reason, column->texts[row])) return false;
  }
  return true;
}

static bool encode(const tw_db_table *table, tw_work *work, const tw_vector *columns, tw_rows rows, tw_text *encoded) {
  tw_vector *stored = (tw_vector *)tw_arena_copy(work->arena, columns, table->count * sizeof *columns);
  if (!stored) return false;
  size_t size = TW_SLACK;
  for (uint32_t c = 0; c < table->count; c++) {
    int class = class_of(table->types[c]);
    tw_conversion_options printing = {.from = table->types[c], .to.kind = TW_STRING};
    tw_error unused;
    const tw_conversion *printer = class == SQLITE_TEXT ? tw_conversion_new(work->arena, &printing, &unused) : NULL;
    if (class == SQLITE_TEXT && (!printer || !tw_convert(printer, work, &columns[c], rows, &stored[c]))) return false;
    if (class == SQLITE_TEXT && !refuse_changed_numbers(table, c, work, &stored[c], rows)) return false;
    TW_EACH_ROW (row, rows) size += CELL_HEADER + stored_form(class, &stored[c], row).size;
  }
  char *out = tw_arena_take(work->arena, size);
  if (!out) return false;
  TW_EACH_ROW (row, rows) {
    char *start = out;
    for (uint32_t c = 0; c < table->count; c++) {
      int class = class_of(table->types[c]);
      tw_text value = stored_form(class, &stored[c], row);
      *out = (char)(tw_is_null(&stored[c], row) ? SQLITE_NULL : class);
      tw_store32(out + 1, (uint32_t)value.size);
      out = tw_copy_loosely(out + CELL_HEADER, value.bytes, value.size);
    }
    encoded[row] = (tw_text){start, (size_t)(out - start)};
  }
  return true;
}

/* OR ABORT overrules a table that would ignore or replace a row on a conflict. */
static bool prepare_insert(connection *self, sqlite3_stmt **place, const tw_db_table *table, size_t row_count,
                           tw_error *error) {
  sqlite3_str *text = sqlite3_str_new(self->handle);
  sqlite3_str_appendf(text, "INSERT OR ABORT INTO %s (", table->name);
  for (uint32_t c = 0; c < table->count; c++) sqlite3_str_appendf(text, "%s%s", c ? "," : "", table->columns[c]);
  sqlite3_str_appendall(text, ") VALUES (");
  for (size_t mark = 0; mark < row_count * table->count; mark++)
    sqlite3_str_appendall(text, !mark ? "?" : mark % table->count ? ",?" : "),(?");
  sqlite3_str_appendall(text, ")");
  char *sql = sqlite3_str_finish(text);
  bool prepared = sql ? keep_prepared(self, place, sql, error) : tw_fail_memory(error);
  sqlite3_free(sql);
  return prepared;
}

static tw_db_outcome insert(connection *self, sqlite3_stmt *statement, const tw_text *rows, size_t count, bool is_view,
                            tw_error *error) {
  int mark = 0, status = SQLITE_OK;
  for (const tw_text *row = rows; row < rows + count; row++) {
    for (const char *cell = row->bytes; cell < row->bytes + row->size; cell += CELL_HEADER + tw_load32(cell + 1)) {
      const char *value = cell + CELL_HEADER;
      tw_scalar number = {.integer = (int64_t)tw_load64(value)};
      switch (*cell) {
        case SQLITE_INTEGER: status |= sqlite3_bind_int64(statement, ++mark, number.integer); break;
        case SQLITE_FLOAT: status |= sqlite3_bind_double(statement, ++mark, number.real); break;
        case SQLITE_TEXT:
          status |= sqlite3_bind_text(statement, ++mark, value, (int)tw_load32(cell + 1), SQLITE_STATIC);
          break;
        case SQLITE_BLOB:
          status |= sqlite3_bind_blob(statement, ++mark, value, (int)tw_load32(cell + 1), SQLITE_STATIC);
          break;
        default: status |= sqlite3_bind_null(statement, ++mark);
      }
    }
  }
  if (status != SQLITE_OK) return tw_fail(error, "a value is too large for SQLite"), TW_DB_REFUSED;
  uint64_t changed = 0;
  tw_db_outcome outcome = run(self, statement, &changed, error);
  if (outcome != TW_DB_DONE || changed == count || is_view) return outcome;
  return tw_fail(error, "a trigger kept the row out of the table"), TW_DB_REFUSED;
}

static tw_db_outcome load(tw_db *db, const tw_db_table *table, const tw_text *rows, size_t count, tw_error *error) {
  connection *self = (connection *)db;
  size_t many = TW_MAX(TW_MIN(ROWS_PER_INSERT, MOST_MARKS / table->count), 1), done = 0;
  if (count >= many && !prepare_insert(self, &self->insert_many, table, many, error)) return TW_DB_FAILED;
  if (count % many && !prepare_insert(self, &self->insert_one, table, 1, error)) return TW_DB_FAILED;
  while (done < count) {
    size_t taken = count - done >= many ? many : 1;
    tw_db_outcome outcome =
        insert(self, taken == many ? self->insert_many : self->insert_one, rows + done, taken, table->is_view, error);
    if (outcome != TW_DB_DONE) return outcome;
    done += taken;
  }
  return TW_DB_DONE;
}

static void close_connection(tw_db *db) {
  connection *self = (connection *)db;
  finish(db);
  sqlite3_finalize(self->executed);
  sqlite3_finalize(self->insert_one);
  sqlite3_finalize(self->insert_many);
  sqlite3_close(self->handle);
  tw_buffer_free(&self->cells);
  tw_free(self);
}

tw_db *tw_sqlite_connect(const char *path, tw_error *error) {
  static const tw_db_driver driver = {close_connection, execute, describe, open_query, fetch, split,
                                      finish,           encode,  load};
  static const char settings[] = "PRAGMA foreign_keys = ON; PRAGMA cache_size = -16000; PRAGMA schema_version";
  connection *self = tw_alloc_zeroed(sizeof *self);
  if (!self) return tw_fail_memory(error), NULL;
  self->base.driver = &driver;
  if (sqlite3_open_v2(path, &self->handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL) ==
          SQLITE_OK &&
      sqlite3_busy_timeout(self->handle, WAIT_FOR_LOCK_MS) == SQLITE_OK &&
      sqlite3_exec(self->handle, settings, NULL, NULL, NULL) == SQLITE_OK)
    return &self->base;
  fail(self, error);
  close_connection(&self->base);
  return NULL;
}
