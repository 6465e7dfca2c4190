/* Statements and loads. Both bind arrays of encoded rows, a statement's values being one row.
 *
 * An encoded value is a 32-bit size, or NO_VALUE, and then its bytes: binary for bytes, and else UTF-16 text, which the
 * driver converts to the SQL type that it is bound as. */
#include <unicode/ustring.h>

#include "adapters/odbc/connection.h"
#include "core/value/convert.h"
#include "core/value/scalar.h"

#define NO_VALUE UINT32_MAX
enum { MOST_ARRAY_ROWS = 1000, MOST_ARRAY_BYTES = 4 << 20, LONGEST_SHORT_VALUE = 4000, LONGEST_VALUE = 1 << 29 };

static size_t room_for(tw_text text) { return sizeof(uint32_t) + text.size * sizeof(SQLWCHAR); }

static char *put_value(char *out, tw_type type, tw_text text) {
  char *bytes = out + sizeof(uint32_t);
  if (!text.bytes) {
    tw_store32(out, NO_VALUE);
    return bytes;
  }
  size_t size = text.size;
  if (type.kind == TW_BYTES) {
    memcpy(bytes, text.bytes, size);
  } else {
    if (type.kind == TW_BOOL) text = tw_text_of(text.bytes[0] == 'T' ? "1" : "0");
    int32_t count = 0, most = (int32_t)text.size;
    UErrorCode status = U_ZERO_ERROR;
    u_strFromUTF8WithSub((UChar *)bytes, most, &count, text.bytes, most, 0xFFFD, NULL, &status);
    size = (size_t)count * sizeof(SQLWCHAR);
  }
  tw_store32(out, (uint32_t)size);
  return bytes + size + size % 2; /* keeps the next one aligned */
}

static tw_text take_value(const char **at) {
  uint32_t size = tw_load32(*at);
  const char *bytes = *at + sizeof size;
  *at = size == NO_VALUE ? bytes : bytes + size + size % 2;
  return size == NO_VALUE ? (tw_text){0} : (tw_text){bytes, size};
}

/* Why a value cannot be sent, or NULL. */
static const char *objection(tw_type type, tw_text text) {
  if (text.size > LONGEST_VALUE) return "longer than the 512 MB that can be sent through ODBC";
  if (type.kind == TW_STRING && text.bytes && memchr(text.bytes, 0, text.size))
    return "holds a NUL character, where ODBC drivers cut text off";
  return NULL;
}

static tw_text text_at(const tw_vector *texts, uint32_t row) {
  if (tw_is_null(texts, row)) return (tw_text){0};
  return texts->texts[row].size ? texts->texts[row] : tw_text_of("");
}

static bool convert(tw_type from, tw_type to, tw_work *work, const tw_vector *input, tw_rows rows, tw_vector *result) {
  tw_error error;
  const tw_conversion *conversion =
      tw_conversion_new(work->arena, &(tw_conversion_options){.from = from, .to = to}, &error);
  return conversion && tw_convert(conversion, work, input, rows, result);
}

bool tw_odbc_encode(const tw_db_table *table, tw_work *work, const tw_vector *columns, tw_rows rows, tw_text *encoded) {
  tw_vector *texts = TW_TAKE_ARRAY(work->arena, tw_vector, table->count);
  if (!texts) return false;
  size_t room = 0;
  for (uint32_t column = 0; column < table->count; column++) {
    tw_type type = table->types[column];
    texts[column] = columns[column];
    if (!tw_is_text(type) && !convert(type, (tw_type){.kind = TW_STRING}, work, &columns[column], rows, &texts[column]))
      return false;
    TW_EACH_ROW (row, rows) {
      tw_text text = text_at(&texts[column], row);
      const char *reason = objection(type, text);
      if (reason && !tw_work_fault(work, row, reason, type.kind == TW_STRING ? text : (tw_text){0})) return false;
      room += room_for(text);
    }
  }
  char *out = tw_arena_take(work->arena, room);
  if (!out) return false;
  TW_EACH_ROW (row, rows) {
    const char *start = out;
    if (!work->faults || !work->faults[row].reason)
      for (uint32_t column = 0; column < table->count; column++)
        out = put_value(out, table->types[column], text_at(&texts[column], row));
    encoded[row] = (tw_text){start, (size_t)(out - start)};
  }
  return true;
}

static bool encode_microseconds(const tw_db_table *table, tw_work *work, const tw_vector *columns, tw_rows rows,
                                tw_text *encoded) {
  for (uint32_t column = 0; column < table->count; column++) {
    tw_type type = table->types[column];
    if (!tw_is_moment(type) || type.kind == TW_DATE) continue;
    TW_EACH_ROW (row, rows) {
      if (tw_is_null(&columns[column], row) || tw_scalar_at(type, &columns[column], row).integer % 10 == 0) continue;
      tw_text value = tw_value_as_text(work->arena, type, &columns[column], row);
      if (!tw_work_fault(work, row, "finer than the microseconds that the database keeps", value)) return false;
    }
  }
  return tw_odbc_encode(table, work, columns, rows, encoded);
}

void tw_odbc_keep_to_microseconds(tw_db *db) { ((tw_odbc *)db)->driver.encode = encode_microseconds; }

typedef struct {
  SQLSMALLINT code;
  SQLULEN size;
  SQLSMALLINT decimals;
} sql_type;

static sql_type sql_type_of(tw_type type, size_t width) {
  bool is_long = width > LONGEST_SHORT_VALUE;
  switch (type.kind) {
    case TW_BYTES: return (sql_type){is_long ? SQL_LONGVARBINARY : SQL_VARBINARY, width, 0};
    case TW_BOOL: return (sql_type){SQL_BIT, 1, 0};
    case TW_INT: return (sql_type){SQL_INTEGER, 10, 0};
    case TW_BIGINT: return (sql_type){SQL_BIGINT, 19, 0};
    case TW_DECIMAL: return (sql_type){SQL_DECIMAL, type.precision, type.scale};
    case TW_DOUBLE: return (sql_type){SQL_DOUBLE, 15, 0};
    case TW_DATE: return (sql_type){SQL_TYPE_DATE, 10, 0};
    case TW_TIMESTAMP: return (sql_type){SQL_TYPE_TIMESTAMP, 27, 7};
    /* ODBC's time has no fraction and it has no offsets, so the server reads these from text. */
    default: return (sql_type){is_long ? SQL_WLONGVARCHAR : SQL_WVARCHAR, width / sizeof(SQLWCHAR), 0};
  }
}

/* An array is as wide as its longest value, so this takes only as many rows as keep the arrays small. */
static size_t measure(const tw_text *rows, size_t count, uint32_t columns, size_t *widths) {
  for (uint32_t column = 0; column < columns; column++) widths[column] = sizeof(SQLWCHAR);
  for (size_t row = 0; row < count; row++) {
    size_t total = 0;
    const char *at = rows[row].bytes;
    for (uint32_t column = 0; column < columns; column++) {
      size_t size = take_value(&at).size;
      total += TW_MAX(widths[column], size);
    }
    if (row == MOST_ARRAY_ROWS || (row && total * (row + 1) > MOST_ARRAY_BYTES)) return row;
    at = rows[row].bytes;
    for (uint32_t column = 0; column < columns; column++) {
      size_t size = take_value(&at).size;
      widths[column] = TW_MAX(widths[column], size);
    }
  }
  return count;
}

/* Binds the first rows, and sets `count` to how many. */
static bool bind_rows(tw_arena *arena, SQLHSTMT handle, const tw_type *types, uint32_t columns, const tw_text *rows,
                      size_t *count, tw_error *error) {
  size_t *widths = TW_TAKE_ARRAY(arena, size_t, columns);
  if (!widths) return tw_fail_memory(error);
  *count = measure(rows, *count, columns, widths);
  const char **cursors = TW_TAKE_ARRAY(arena, const char *, *count);
  if (!cursors) return tw_fail_memory(error);
  for (size_t row = 0; row < *count; row++) cursors[row] = rows[row].bytes;
  for (uint32_t column = 0; column < columns; column++) {
    size_t stride = widths[column] + sizeof(SQLWCHAR); /* some drivers look for a terminator */
    char *values = tw_arena_zeroed(arena, stride * *count);
    SQLLEN *sizes = TW_TAKE_ARRAY(arena, SQLLEN, *count);
    if (!values || !sizes) return tw_fail_memory(error);
    for (size_t row = 0; row < *count; row++) {
      tw_text value = take_value(&cursors[row]);
      sizes[row] = value.bytes ? (SQLLEN)value.size : SQL_NULL_DATA;
      if (value.bytes) memcpy(values + row * stride, value.bytes, value.size);
    }
    sql_type sql = sql_type_of(types[column], widths[column]);
    SQLRETURN code = SQLBindParameter(handle, (SQLUSMALLINT)(column + 1), SQL_PARAM_INPUT,
                                      types[column].kind == TW_BYTES ? SQL_C_BINARY : SQL_C_WCHAR, sql.code, sql.size,
                                      sql.decimals, values, (SQLLEN)stride, sizes);
    if (!tw_odbc_check(code, handle, error)) return false;
  }
  return true;
}

static bool unhex(tw_arena *arena, tw_text *text) {
  tw_work work = {.arena = arena, .capacity = 1};
  tw_text hex = {tw_arena_copy(arena, text->bytes, text->size), text->size};
  tw_vector bytes;
  if (!hex.bytes || !convert((tw_type){.kind = TW_STRING}, (tw_type){.kind = TW_BYTES}, &work,
                             &(tw_vector){.texts = &hex}, (tw_rows){&(uint32_t){0}, 1}, &bytes))
    return false;
  *text = text_at(&bytes, 0);
  return true;
}

static tw_db_outcome bind_values(tw_odbc *odbc, SQLHSTMT handle, const tw_db_statement *statement, tw_error *error) {
  tw_arena *arena = &odbc->scratch;
  SQLSMALLINT wanted;
  if (SQL_SUCCEEDED(SQLNumParams(handle, &wanted)) && (uint32_t)wanted != statement->count)
    return tw_fail(error, "the SQL has %d ? but got %u values", wanted, statement->count), TW_DB_FAILED;
  size_t room = 0, count = 1;
  for (uint32_t at = 0; at < statement->count; at++) room += room_for(statement->values[at].written);
  tw_type *types = TW_TAKE_ARRAY(arena, tw_type, statement->count);
  char *row = tw_arena_take(arena, room), *out = row;
  if (!types || !row) return tw_fail_memory(error), TW_DB_FAILED;
  for (uint32_t at = 0; at < statement->count; at++) {
    tw_text text = statement->values[at].written;
    types[at] = statement->values[at].type;
    const char *reason = objection(types[at], text);
    if (reason) return tw_fail(error, "value %u: %s", at + 1, reason), TW_DB_REFUSED;
    if (types[at].kind == TW_BYTES && text.size && !unhex(arena, &text)) return tw_fail_memory(error), TW_DB_FAILED;
    out = put_value(out, types[at], text);
  }
  tw_text encoded = {row, (size_t)(out - row)};
  return bind_rows(arena, handle, types, statement->count, &encoded, &count, error) ? TW_DB_DONE : TW_DB_FAILED;
}

static SQLWCHAR *start_statement(tw_odbc *odbc, const char *sql, tw_error *error) {
  tw_arena_rewind(&odbc->scratch, (tw_arena_mark){0});
  SQLWCHAR *wide = tw_odbc_widen(&odbc->scratch, tw_text_of(sql));
  if (!wide) tw_fail_memory(error);
  return wide;
}

static bool prepare(tw_odbc *odbc, SQLHSTMT handle, const char *sql, tw_error *error) {
  SQLWCHAR *wide = start_statement(odbc, sql, error);
  return wide && tw_odbc_check(SQLPrepareW(handle, wide, SQL_NTS), handle, error);
}

bool tw_odbc_prepare(tw_odbc *odbc, SQLHSTMT handle, const tw_db_statement *statement, tw_error *error) {
  return prepare(odbc, handle, statement->sql, error) && bind_values(odbc, handle, statement, error) == TW_DB_DONE;
}

/* Goes through all of a statement's results, since an error may wait behind any of them. */
static tw_db_outcome drain(SQLHSTMT handle, SQLRETURN code, uint64_t *changed, tw_error *error) {
  tw_db_outcome outcome;
  while ((outcome = tw_odbc_judge(code, SQL_HANDLE_STMT, handle, error)) == TW_DB_DONE) {
    SQLSMALLINT columns = 0;
    SQLLEN count = 0;
    if (changed && SQL_SUCCEEDED(SQLNumResultCols(handle, &columns)) && !columns &&
        SQL_SUCCEEDED(SQLRowCount(handle, &count)) && count > 0)
      *changed += (uint64_t)count;
    if ((code = SQLMoreResults(handle)) == SQL_NO_DATA) break;
  }
  SQLFreeStmt(handle, SQL_CLOSE);
  return outcome;
}

static bool prepare_once(tw_odbc *odbc, const char *sql, tw_error *error) {
  tw_arena_rewind(&odbc->scratch, (tw_arena_mark){0});
  if (odbc->repeated && !strcmp(odbc->repeated_sql.bytes, sql)) return true;
  tw_odbc_drop_statement(&odbc->repeated);
  odbc->repeated_sql.size = 0;
  if (!tw_buffer_append(&odbc->repeated_sql, sql, strlen(sql) + 1)) return tw_fail_memory(error);
  if (tw_odbc_new_statement(odbc, &odbc->repeated, error) && prepare(odbc, odbc->repeated, sql, error)) return true;
  tw_odbc_drop_statement(&odbc->repeated);
  return false;
}

tw_db_outcome tw_odbc_execute(tw_db *db, const tw_db_statement *statement, uint64_t *changed, tw_error *error) {
  tw_odbc *odbc = (tw_odbc *)db;
  *changed = 0;
  if (statement->count) {
    if (!prepare_once(odbc, statement->sql, error)) return TW_DB_FAILED;
    tw_db_outcome bound = bind_values(odbc, odbc->repeated, statement, error);
    return bound == TW_DB_DONE ? drain(odbc->repeated, SQLExecute(odbc->repeated), changed, error) : bound;
  }
  SQLHSTMT handle = NULL;
  SQLWCHAR *sql = start_statement(odbc, statement->sql, error);
  if (!sql || !tw_odbc_new_statement(odbc, &handle, error)) return TW_DB_FAILED;
  tw_db_outcome outcome = drain(handle, SQLExecDirectW(handle, sql, SQL_NTS), changed, error);
  tw_odbc_drop_statement(&handle);
  return outcome;
}

static bool append(tw_buffer *sql, const char *first, const char *second) {
  return tw_buffer_append(sql, first, strlen(first)) && tw_buffer_append(sql, second, strlen(second));
}

static bool write_insert(tw_buffer *sql, const tw_db_table *table) {
  sql->size = 0;
  bool fits = append(sql, "INSERT INTO ", table->name);
  for (uint32_t at = 0; at < table->count; at++) fits = fits && append(sql, at ? ", " : " (", table->columns[at]);
  for (uint32_t at = 0; at < table->count; at++) fits = fits && append(sql, at ? ", " : ") VALUES (", "?");
  return fits && tw_buffer_append(sql, ")", sizeof ")");
}

/* `statuses` is bound to the statement. */
static tw_db_outcome insert_array(SQLHSTMT handle, size_t count, SQLUSMALLINT *statuses, tw_error *error) {
  SQLRETURN code = SQLSetStmtAttrW(handle, SQL_ATTR_PARAMSET_SIZE, tw_odbc_number(count), 0);
  if (code != SQL_SUCCESS) return tw_fail(error, "the ODBC driver does not take arrays of values"), TW_DB_FAILED;
  for (size_t row = 0; row < count; row++) statuses[row] = SQL_PARAM_UNUSED;
  tw_db_outcome outcome = drain(handle, SQLExecute(handle), NULL, error);
  for (size_t row = 0; outcome == TW_DB_DONE && row < count; row++)
    if (statuses[row] == SQL_PARAM_ERROR || statuses[row] == SQL_PARAM_UNUSED)
      return tw_fail(error, "the ODBC driver left a row out and gave no reason"), TW_DB_FAILED;
  return outcome;
}

tw_db_outcome tw_odbc_load(tw_db *db, const tw_db_table *table, const tw_text *rows, size_t count, tw_error *error) {
  tw_odbc *odbc = (tw_odbc *)db;
  if (!write_insert(&odbc->value, table)) return tw_fail_memory(error), TW_DB_FAILED;
  SQLUSMALLINT statuses[MOST_ARRAY_ROWS];
  SQLHSTMT handle = NULL;
  bool ready = tw_odbc_new_statement(odbc, &handle, error) && prepare(odbc, handle, odbc->value.bytes, error) &&
               tw_odbc_check(SQLSetStmtAttrW(handle, SQL_ATTR_PARAM_STATUS_PTR, statuses, 0), handle, error);
  tw_db_outcome outcome = ready ? TW_DB_DONE : TW_DB_FAILED;
  for (size_t done = 0, taken; outcome == TW_DB_DONE && done < count; done += taken) {
    tw_arena_rewind(&odbc->scratch, (tw_arena_mark){0});
    taken = count - done;
    outcome = bind_rows(&odbc->scratch, handle, table->types, table->count, rows + done, &taken, error)
                  ? insert_array(handle, taken, statuses, error)
                  : TW_DB_FAILED;
  }
  tw_odbc_drop_statement(&handle);
  return outcome;
}
