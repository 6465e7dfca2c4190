/* Connections, transactions and diagnostics. */
#include "adapters/odbc/connection.h"

#include <odbcinst.h>
#include <unicode/ustring.h>

enum { LONGEST_MESSAGE = 600, LOGIN_SECONDS = 30 };

SQLWCHAR *tw_odbc_widen(tw_arena *arena, tw_text text) {
  SQLWCHAR *units = text.size < INT32_MAX ? TW_TAKE_ARRAY(arena, SQLWCHAR, text.size + 1) : NULL;
  if (!units) return NULL;
  int32_t count = 0;
  UErrorCode status = U_ZERO_ERROR;
  u_strFromUTF8WithSub(units, (int32_t)text.size + 1, &count, text.bytes, (int32_t)text.size, 0xFFFD, NULL, &status);
  return U_SUCCESS(status) ? units : NULL;
}

tw_text tw_odbc_narrow(tw_arena *arena, const SQLWCHAR *units, size_t count) {
  size_t room = TW_MIN(count * 3 + 1, (size_t)INT32_MAX);
  char *bytes = count < INT32_MAX ? tw_arena_take(arena, room) : NULL;
  if (!bytes) return (tw_text){0};
  int32_t size = 0;
  UErrorCode status = U_ZERO_ERROR;
  u_strToUTF8(bytes, (int32_t)room, &size, units, (int32_t)count, &status);
  if (U_FAILURE(status)) return (tw_text){0};
  tw_arena_shrink(arena, bytes + size + 1);
  return (tw_text){bytes, (size_t)size};
}

static bool blames_data(const char *state) {
  if (!strcmp(state, "P0001")) return true; /* a PostgreSQL trigger's RAISE EXCEPTION */
  return !strncmp(state, "22", 2) || !strncmp(state, "23", 2) || !strncmp(state, "44", 2) || !strcmp(state, "01004") ||
         !strcmp(state, "01S07");
}

static void report(const SQLWCHAR *message, tw_error *error) {
  char text[LONGEST_MESSAGE * 3] = "";
  UErrorCode status = U_ZERO_ERROR;
  u_strToUTF8WithSub(text, sizeof text, NULL, message, -1, 0xFFFD, NULL, &status);
  for (char *at = text; (at = strchr(at, '\n'));) *at = ' ';
  /* Each layer that a message passes puts its name in front, in brackets. */
  const char *words = text;
  for (const char *end; *words == '[' && (end = strchr(words, ']'));) words = end + 1;
  tw_fail(error, "%s", words);
}

tw_db_outcome tw_odbc_judge(SQLRETURN code, SQLSMALLINT kind, SQLHANDLE handle, tw_error *error) {
  if (code == SQL_SUCCESS || code == SQL_NO_DATA) return TW_DB_DONE;
  tw_db_outcome outcome = TW_DB_DONE;
  SQLWCHAR wide_state[6], message[LONGEST_MESSAGE];
  SQLINTEGER native;
  SQLSMALLINT length;
  for (SQLSMALLINT record = 1; record < INT16_MAX; record++) {
    if (!SQL_SUCCEEDED(SQLGetDiagRecW(kind, handle, record, wide_state, &native, message, LONGEST_MESSAGE, &length)))
      break;
    message[LONGEST_MESSAGE - 1] = 0;
    char state[6] = "";
    u_UCharsToChars(wide_state, state, 5);
    /* PostgreSQL's notice for IF NOT EXISTS has the state of the error that it spared. */
    bool is_spared = SQL_SUCCEEDED(code) && strstr("42P06 42P07 42701 42710", state);
    bool is_remark = is_spared || (state[0] == '0' && state[1] <= '1');
    if (is_remark && !blames_data(state)) continue;
    /* The first complaint is the cause, and the rest follow from it. */
    report(message, error);
    outcome = blames_data(state) ? TW_DB_REFUSED : TW_DB_FAILED;
    break;
  }
  if (outcome != TW_DB_DONE || SQL_SUCCEEDED(code)) return outcome;
  if (SQL_SUCCEEDED(SQLGetDiagRecW(kind, handle, 1, wide_state, &native, message, LONGEST_MESSAGE - 1, &length)))
    report(message, error);
  else
    tw_fail(error, "the ODBC driver failed and gave no reason");
  return TW_DB_FAILED;
}

static bool check_link(tw_odbc *odbc, SQLRETURN code, tw_error *error) {
  return SQL_SUCCEEDED(code) || tw_odbc_judge(code, SQL_HANDLE_DBC, odbc->link, error) == TW_DB_DONE;
}

bool tw_odbc_new_statement(tw_odbc *odbc, SQLHSTMT *statement, tw_error *error) {
  return check_link(odbc, SQLAllocHandle(SQL_HANDLE_STMT, odbc->link, statement), error);
}

void tw_odbc_drop_statement(SQLHSTMT *statement) {
  if (*statement) SQLFreeHandle(SQL_HANDLE_STMT, *statement);
  *statement = NULL;
}

static void close_connection(tw_db *db) {
  tw_odbc *odbc = (tw_odbc *)db;
  tw_odbc_finish(db);
  tw_odbc_drop_statement(&odbc->repeated);
  if (odbc->link) {
    /* Some drivers commit on disconnecting. */
    SQLEndTran(SQL_HANDLE_DBC, odbc->link, SQL_ROLLBACK);
    SQLDisconnect(odbc->link);
    SQLFreeHandle(SQL_HANDLE_DBC, odbc->link);
  }
  if (odbc->environment) SQLFreeHandle(SQL_HANDLE_ENV, odbc->environment);
  tw_arena_free(&odbc->scratch);
  tw_buffer_free(&odbc->repeated_sql);
  tw_buffer_free(&odbc->value);
  tw_buffer_free(&odbc->cells);
  tw_free(odbc);
}

void tw_odbc_setting(const char *source, const char *keyword, char *value, int32_t room) {
  if (SQLGetPrivateProfileString(source, keyword, "", value, room, "odbc.ini") <= 0) *value = 0;
}

static bool log_in(tw_odbc *odbc, const char *connection_string, tw_error *error) {
  SQLWCHAR *wide = tw_odbc_widen(&odbc->scratch, tw_text_of(connection_string));
  if (!wide) return tw_fail_memory(error);
  if (!SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_ENV, SQL_NULL_HANDLE, &odbc->environment)) ||
      !SQL_SUCCEEDED(SQLSetEnvAttr(odbc->environment, SQL_ATTR_ODBC_VERSION, tw_odbc_number(SQL_OV_ODBC3), 0)) ||
      !SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_DBC, odbc->environment, &odbc->link)))
    return tw_fail(error, "unixODBC did not start");
  SQLSetConnectAttrW(odbc->link, SQL_ATTR_LOGIN_TIMEOUT, tw_odbc_number(LOGIN_SECONDS), 0);
  return check_link(odbc, SQLDriverConnectW(odbc->link, NULL, wide, SQL_NTS, NULL, 0, NULL, SQL_DRIVER_NOPROMPT),
                    error);
}

tw_db *tw_odbc_connect(const char *connection_string, tw_error *error) {
  tw_odbc *odbc = tw_alloc_zeroed(sizeof *odbc);
  if (!odbc) {
    tw_fail_memory(error);
    return NULL;
  }
  odbc->driver = (tw_db_driver){
      .close = close_connection,
      .execute = tw_odbc_execute,
      .describe = tw_odbc_describe,
      .open = tw_odbc_open,
      .fetch = tw_odbc_fetch,
      .split = tw_odbc_split,
      .finish = tw_odbc_finish,
      .encode = tw_odbc_encode,
      .load = tw_odbc_load,
  };
  odbc->base.driver = &odbc->driver;
  if (log_in(odbc, connection_string, error)) return &odbc->base;
  close_connection(&odbc->base);
  return NULL;
}

void tw_odbc_identify(tw_db *db, tw_odbc_server *server) {
  SQLHDBC link = ((tw_odbc *)db)->link;
  *server = (tw_odbc_server){0};
  SQLGetInfo(link, SQL_DBMS_NAME, server->product, sizeof server->product, NULL);
  SQLGetInfo(link, SQL_IDENTIFIER_QUOTE_CHAR, server->quote, sizeof server->quote, NULL);
}

static bool set_autocommit(tw_odbc *odbc, uintptr_t mode, tw_error *error) {
  return check_link(odbc, SQLSetConnectAttrW(odbc->link, SQL_ATTR_AUTOCOMMIT, tw_odbc_number(mode), 0), error);
}

bool tw_odbc_begin(tw_db *db, tw_error *error) { return set_autocommit((tw_odbc *)db, SQL_AUTOCOMMIT_OFF, error); }

bool tw_odbc_end(tw_db *db, bool commits, tw_error *error) {
  tw_odbc *odbc = (tw_odbc *)db;
  tw_odbc_drop_statement(&odbc->repeated); /* some drivers forget what was prepared */
  if (check_link(odbc, SQLEndTran(SQL_HANDLE_DBC, odbc->link, commits ? SQL_COMMIT : SQL_ROLLBACK), error))
    return set_autocommit(odbc, SQL_AUTOCOMMIT_ON, error);
  /* Turning autocommit on commits whatever is pending. */
  tw_error later;
  if (SQL_SUCCEEDED(SQLEndTran(SQL_HANDLE_DBC, odbc->link, SQL_ROLLBACK)))
    set_autocommit(odbc, SQL_AUTOCOMMIT_ON, &later);
  return false;
}
