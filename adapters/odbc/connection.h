/* What the adapter's files share. connection.c has handles and diagnostics, send.c sends values, and result.c reads. */
#ifndef TW_ODBC_CONNECTION_H
#define TW_ODBC_CONNECTION_H

#include <sql.h>
#include <sqlext.h>

#include "adapters/odbc/odbc.h"
#include "core/base/memory.h"

typedef struct {
  tw_db base;
  tw_db_driver driver;
  SQLHENV environment;
  SQLHDBC link;
  SQLHSTMT repeated; /* the latest statement with values, which stays prepared */
  tw_buffer repeated_sql;
  SQLHSTMT query; /* the open one */
  tw_db_shape shape;
  bool query_ended;
  tw_arena scratch; /* the latest statement's text and values */
  tw_buffer value, cells;
} tw_odbc;

/* Terminated. NULL when memory runs out. */
SQLWCHAR *tw_odbc_widen(tw_arena *arena, tw_text text);
/* Terminated. `bytes` is NULL when memory runs out or the text is not valid UTF-16. */
tw_text tw_odbc_narrow(tw_arena *arena, const SQLWCHAR *units, size_t count);

/* Judges a call by its diagnostics. A success that changed a value is a refusal. */
tw_db_outcome tw_odbc_judge(SQLRETURN code, SQLSMALLINT kind, SQLHANDLE handle, tw_error *error);
static inline bool tw_odbc_check(SQLRETURN code, SQLHSTMT statement, tw_error *error) {
  return code == SQL_SUCCESS || tw_odbc_judge(code, SQL_HANDLE_STMT, statement, error) == TW_DB_DONE;
}
bool tw_odbc_new_statement(tw_odbc *odbc, SQLHSTMT *statement, tw_error *error);
void tw_odbc_drop_statement(SQLHSTMT *statement);
/* ODBC passes numbers as pointers. */
static inline SQLPOINTER tw_odbc_number(uintptr_t number) {
  return (SQLPOINTER)number; /* NOLINT(performance-no-int-to-ptr) */
}

/* Prepares a statement and binds its values, which last until the scratch arena is next used. */
bool tw_odbc_prepare(tw_odbc *odbc, SQLHSTMT handle, const tw_db_statement *statement, tw_error *error);
tw_db_outcome tw_odbc_execute(tw_db *db, const tw_db_statement *statement, uint64_t *changed, tw_error *error);
bool tw_odbc_encode(const tw_db_table *table, tw_work *work, const tw_vector *columns, tw_rows rows, tw_text *encoded);
tw_db_outcome tw_odbc_load(tw_db *db, const tw_db_table *table, const tw_text *rows, size_t count, tw_error *error);

bool tw_odbc_describe(tw_db *db, const tw_db_statement *query, tw_arena *arena, tw_db_shape *shape, tw_error *error);
bool tw_odbc_open(tw_db *db, const tw_db_statement *query, tw_arena *arena, tw_db_shape *shape, tw_error *error);
bool tw_odbc_fetch(tw_db *db, tw_arena *arena, size_t size, tw_db_piece *piece, tw_error *error);
bool tw_odbc_split(const tw_db_shape *shape, tw_db_piece piece, tw_work *work, tw_field *fields);
void tw_odbc_finish(tw_db *db);

#endif
