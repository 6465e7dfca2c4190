/* Queries and the catalogue. A piece is an array of texts, row after row. Values are taken one by one, since drivers
 * only guess at a column's width and cut what does not fit a bound buffer. */
#include <strings.h>

#include "adapters/odbc/connection.h"
#include "core/value/print.h"

enum { FIRST_PART = 4096, LONGEST_NAME = 1024 };
enum { SQL_SERVER_TIME = -154, SQL_SERVER_OFFSET = -155 };

tw_type tw_odbc_type(int32_t code, const char *name, int64_t size, int32_t decimals) {
  bool is_zoned = !strcasecmp(name, "timestamptz") || !strcasecmp(name, "timetz") || strcasestr(name, "with time zone");
  if (!strcasecmp(name, "bool")) code = SQL_BIT;
  if (strcasestr(name, "unsigned") && (code == SQL_INTEGER || code == SQL_BIGINT))
    return code == SQL_INTEGER ? (tw_type){.kind = TW_BIGINT} : (tw_type){.kind = TW_DECIMAL, .precision = 20};
  switch (code) {
    case SQL_BIT: return (tw_type){.kind = TW_BOOL};
    case SQL_TINYINT:
    case SQL_SMALLINT:
    case SQL_INTEGER: return (tw_type){.kind = TW_INT};
    case SQL_BIGINT: return (tw_type){.kind = TW_BIGINT};
    case SQL_REAL:
    case SQL_FLOAT:
    case SQL_DOUBLE: return (tw_type){.kind = TW_DOUBLE};
    case SQL_NUMERIC:
    case SQL_DECIMAL:
      if (size < 1 || size > TW_MOST_DIGITS || decimals < 0 || decimals > size) return (tw_type){.kind = TW_STRING};
      return (tw_type){.kind = TW_DECIMAL, .precision = (uint8_t)size, .scale = (uint8_t)decimals};
    case SQL_TYPE_DATE: return (tw_type){.kind = TW_DATE};
    case SQL_SERVER_TIME:
    case SQL_TYPE_TIME: return (tw_type){.kind = is_zoned ? TW_STRING : TW_TIME};
    case SQL_TYPE_TIMESTAMP: return (tw_type){.kind = is_zoned ? TW_TIMESTAMPTZ : TW_TIMESTAMP};
    case SQL_SERVER_OFFSET: return (tw_type){.kind = TW_TIMESTAMPTZ};
    case SQL_GUID: return (tw_type){.kind = TW_GUID};
    case SQL_BINARY:
    case SQL_VARBINARY:
    case SQL_LONGVARBINARY: return (tw_type){.kind = TW_BYTES};
    default: return (tw_type){.kind = TW_STRING};
  }
}

static bool read_shape(tw_odbc *odbc, tw_arena *arena, tw_db_shape *shape, tw_error *error) {
  SQLHSTMT query = odbc->query;
  SQLSMALLINT count = 0;
  if (!tw_odbc_check(SQLNumResultCols(query, &count), query, error)) return false;
  *shape = (tw_db_shape){TW_NEW_ARRAY(arena, tw_column, (size_t)count), (uint32_t)count};
  if (!shape->columns) return tw_fail_memory(error);
  for (uint32_t at = 0; at < shape->count; at++) {
    SQLUSMALLINT number = (SQLUSMALLINT)(at + 1);
    SQLWCHAR name[LONGEST_NAME];
    SQLSMALLINT length, code, decimals, nullable;
    SQLULEN size;
    char type_name[128] = "";
    if (!tw_odbc_check(SQLDescribeColW(query, number, name, LONGEST_NAME, &length, &code, &size, &decimals, &nullable),
                       query, error))
      return false;
    SQLColAttribute(query, number, SQL_DESC_TYPE_NAME, type_name, sizeof type_name, NULL, NULL);
    shape->columns[at].type = tw_odbc_type(code, type_name, (int64_t)size, decimals);
    if (code == SQL_NUMERIC || code == SQL_DECIMAL || !strcasecmp(type_name, "numeric"))
      tw_db_note_numbers(&shape->columns[at]);
    shape->columns[at].name = tw_odbc_narrow(arena, name, (size_t)length).bytes;
    if (!shape->columns[at].name) return tw_fail_memory(error);
  }
  return true;
}

void tw_odbc_finish(tw_db *db) { tw_odbc_drop_statement(&((tw_odbc *)db)->query); }

static bool start_reading(tw_odbc *odbc, SQLRETURN code, tw_arena *arena, tw_error *error) {
  /* Counts of changed rows may come ahead of the first result with columns. */
  do {
    if (!tw_odbc_check(code, odbc->query, error) || !read_shape(odbc, arena, &odbc->shape, error)) return false;
  } while (!odbc->shape.count && (code = SQLMoreResults(odbc->query)) != SQL_NO_DATA);
  odbc->query_ended = !odbc->shape.count;
  return true;
}

static bool prepare_query(tw_odbc *odbc, const tw_db_statement *query, tw_error *error) {
  return tw_odbc_new_statement(odbc, &odbc->query, error) && tw_odbc_prepare(odbc, odbc->query, query, error);
}

bool tw_odbc_describe(tw_db *db, const tw_db_statement *query, tw_arena *arena, tw_db_shape *shape, tw_error *error) {
  bool described = prepare_query((tw_odbc *)db, query, error) && read_shape((tw_odbc *)db, arena, shape, error);
  tw_odbc_finish(db);
  return described;
}

bool tw_odbc_open(tw_db *db, const tw_db_statement *query, tw_arena *arena, tw_db_shape *shape, tw_error *error) {
  tw_odbc *odbc = (tw_odbc *)db;
  bool opened = prepare_query(odbc, query, error) && start_reading(odbc, SQLExecute(odbc->query), arena, error);
  if (opened)
    *shape = odbc->shape;
  else
    tw_odbc_finish(db);
  return opened;
}

/* Gathers a value in `odbc->value`, part by part. */
static bool gather(tw_odbc *odbc, uint32_t column, bool is_binary, bool *is_null, tw_error *error) {
  tw_buffer *value = &odbc->value;
  size_t terminator = is_binary ? 0 : sizeof(SQLWCHAR);
  value->size = 0;
  for (size_t room = FIRST_PART;; room = value->size) {
    char *part = tw_buffer_reserve(value, room + terminator);
    if (!part) return tw_fail_memory(error);
    SQLLEN left = 0;
    SQLRETURN code = SQLGetData(odbc->query, (SQLUSMALLINT)(column + 1), is_binary ? SQL_C_BINARY : SQL_C_WCHAR, part,
                                (SQLLEN)(room + terminator), &left);
    if (!SQL_SUCCEEDED(code)) return tw_odbc_check(code, odbc->query, error);
    if ((*is_null = left == SQL_NULL_DATA)) return true;
    bool is_last = left != SQL_NO_TOTAL && (size_t)left <= room;
    value->size += is_last ? (size_t)left : room;
    if (is_last) return true;
  }
}

static bool read_cell(tw_odbc *odbc, uint32_t column, tw_arena *arena, tw_text *cell, tw_error *error) {
  const tw_column *about = &odbc->shape.columns[column];
  bool is_binary = about->type.kind == TW_BYTES, is_null = false;
  if (!gather(odbc, column, is_binary, &is_null, error)) return false;
  tw_text value = {odbc->value.bytes, odbc->value.size};
  if (is_null) {
    *cell = (tw_text){0};
  } else if (is_binary) {
    char *hex = tw_arena_take(arena, value.size * 2 + 1);
    if (!hex) return tw_fail_memory(error);
    *cell = (tw_text){hex, (size_t)(tw_print_bytes(hex, value) - hex)};
  } else {
    *cell = tw_odbc_narrow(arena, (const SQLWCHAR *)value.bytes, value.size / sizeof(SQLWCHAR));
    if (!cell->bytes) return tw_fail(error, "a value of %s is too long or is not valid Unicode", about->name);
  }
  return true;
}

bool tw_odbc_fetch(tw_db *db, tw_arena *arena, size_t size, tw_db_piece *piece, tw_error *error) {
  tw_odbc *odbc = (tw_odbc *)db;
  *piece = (tw_db_piece){0};
  odbc->cells.size = 0;
  for (size_t taken = 0; taken < size && !odbc->query_ended; piece->count++) {
    SQLRETURN code = SQLFetch(odbc->query);
    if ((odbc->query_ended = code == SQL_NO_DATA)) break;
    if (!tw_odbc_check(code, odbc->query, error)) return false;
    for (uint32_t column = 0; column < odbc->shape.count; column++) {
      tw_text cell = {0};
      if (!read_cell(odbc, column, arena, &cell, error)) return false;
      if (!tw_buffer_append(&odbc->cells, &cell, sizeof cell)) return tw_fail_memory(error);
      taken += cell.size + sizeof cell;
    }
  }
  if (!piece->count) return true;
  piece->data = tw_arena_copy(arena, odbc->cells.bytes, odbc->cells.size);
  return piece->data || tw_fail_memory(error);
}

bool tw_odbc_split(const tw_db_shape *shape, tw_db_piece piece, tw_work *work, tw_field *fields) {
  const tw_text *cells = piece.data;
  for (uint32_t column = 0; column < shape->count; column++) {
    fields[column] = (tw_field){0};
    tw_vector *texts = &fields[column].texts;
    if (!tw_vector_new(work, (tw_type){.kind = TW_STRING}, texts)) return false;
    for (uint32_t row = 0; row < piece.count; row++) {
      texts->texts[row] = cells[(size_t)row * shape->count + column];
      if (texts->texts[row].bytes) continue;
      if (!texts->nulls && !(texts->nulls = tw_arena_zeroed(work->arena, work->capacity))) return false;
      texts->nulls[row] = 1;
    }
  }
  return true;
}

static SQLRETURN ask(SQLHSTMT query, tw_odbc_subject subject, SQLWCHAR *schema, SQLWCHAR *table) {
  SQLSMALLINT schema_size = schema ? SQL_NTS : 0, table_size = table ? SQL_NTS : 0;
  switch (subject) {
    case TW_ODBC_TABLES: return SQLTablesW(query, NULL, 0, schema, schema_size, table, table_size, NULL, 0);
    case TW_ODBC_COLUMNS: return SQLColumnsW(query, NULL, 0, schema, schema_size, table, table_size, NULL, 0);
    case TW_ODBC_PRIMARY_KEY: return SQLPrimaryKeysW(query, NULL, 0, schema, schema_size, table, table_size);
    case TW_ODBC_UNIQUE_KEYS:
      return SQLStatisticsW(query, NULL, 0, schema, schema_size, table, table_size, SQL_INDEX_UNIQUE, SQL_QUICK);
    default: return SQLForeignKeysW(query, NULL, 0, NULL, 0, NULL, 0, NULL, 0, schema, schema_size, table, table_size);
  }
}

bool tw_odbc_list(tw_db *db, tw_odbc_subject subject, const char *schema, const char *table, tw_arena *arena,
                  tw_odbc_listing *listing, tw_error *error) {
  tw_odbc *odbc = (tw_odbc *)db;
  SQLWCHAR *wide_schema = schema ? tw_odbc_widen(arena, tw_text_of(schema)) : NULL;
  SQLWCHAR *wide_table = table ? tw_odbc_widen(arena, tw_text_of(table)) : NULL;
  if ((schema && !wide_schema) || (table && !wide_table)) return tw_fail_memory(error);
  tw_db_piece piece = {0};
  bool listed = tw_odbc_new_statement(odbc, &odbc->query, error) &&
                start_reading(odbc, ask(odbc->query, subject, wide_schema, wide_table), arena, error) &&
                tw_odbc_fetch(db, arena, SIZE_MAX, &piece, error);
  *listing = (tw_odbc_listing){piece.data, piece.count, odbc->shape.count};
  tw_odbc_finish(db);
  return listed;
}
