/* Runs statements, binds their values, and sorts errors into the data's and the rest. */
#include <mysql/mysqld_error.h>

#include "adapters/mysql/session.h"
#include "core/value/calendar.h"
#include "core/value/parse.h"

enum { ORACLE_CHECK_FAILED = 3819, ORACLE_BAD_JSON = 3140 };

void tw_mysql_explain(const char *message, tw_error *error) {
  size_t size = strlen(message), end = size;
  while (end && message[end - 1] >= '0' && message[end - 1] <= '9') end--;
  tw_text tail = tw_text_of(" at row ");
  if (end >= tail.size && memcmp(message + end - tail.size, tail.bytes, tail.size) == 0) size = end - tail.size;
  tw_fail(error, "%.*s", (int)size, message);
}

static tw_db_outcome judge(unsigned code, const char *state, const char *message, tw_error *error) {
  tw_mysql_explain(message, error);
  if (code == ER_NON_UNIQ_ERROR) return TW_DB_FAILED; /* an ambiguous name, though its state is that of a constraint */
  bool refused = strncmp(state, "22", 2) == 0 || strncmp(state, "23", 2) == 0 || code == WARN_DATA_TRUNCATED ||
                 code == ER_TRUNCATED_WRONG_VALUE_FOR_FIELD || code == ER_SIGNAL_EXCEPTION ||
                 code == ER_NO_DEFAULT_FOR_FIELD || code == ER_NO_PARTITION_FOR_GIVEN_VALUE ||
                 code == ORACLE_CHECK_FAILED || code == ORACLE_BAD_JSON;
  return refused ? TW_DB_REFUSED : TW_DB_FAILED;
}

tw_db_outcome tw_mysql_failure(MYSQL *client, tw_error *error) {
  return judge(mysql_errno(client), mysql_sqlstate(client), mysql_error(client), error);
}

tw_db_outcome tw_mysql_statement_failure(MYSQL_STMT *prepared, tw_error *error) {
  /* An error in the midst of a result is recorded only on the connection. */
  if (!mysql_stmt_errno(prepared) && prepared->mysql) return tw_mysql_failure(prepared->mysql, error);
  return judge(mysql_stmt_errno(prepared), mysql_stmt_sqlstate(prepared), mysql_stmt_error(prepared), error);
}

MYSQL_STMT *tw_mysql_prepare(tw_mysql *session, const tw_db_statement *statement, tw_error *error) {
  MYSQL_STMT *prepared = mysql_stmt_init(session->client);
  if (!prepared) return tw_fail_memory(error), NULL;
  if (!mysql_stmt_prepare(prepared, statement->sql, strlen(statement->sql))) return prepared;
  tw_mysql_statement_failure(prepared, error);
  mysql_stmt_close(prepared);
  return NULL;
}

typedef union {
  tw_scalar scalar;
  MYSQL_TIME moment;
} bound_value;

static bool bind_moment(tw_type type, bound_value *value, MYSQL_BIND *bind) {
  int64_t ticks = type.kind == TW_TIMESTAMPTZ ? value->scalar.zoned.utc : value->scalar.integer;
  if (type.kind == TW_DATE) ticks *= TW_TICKS_PER_DAY;
  tw_civil date = type.kind == TW_TIME ? (tw_civil){0} : tw_civil_from_days(tw_day_of_ticks(ticks));
  ticks = tw_time_of_ticks(ticks);
  value->moment = (MYSQL_TIME){
      .year = date.year,
      .month = date.month,
      .day = date.day,
      .hour = (unsigned)(ticks / TW_TICKS_PER_HOUR),
      .minute = (unsigned)(ticks / TW_TICKS_PER_MINUTE % 60),
      .second = (unsigned)(ticks / TW_TICKS_PER_SECOND % 60),
      .second_part = (unsigned long)(ticks % TW_TICKS_PER_SECOND / TW_MYSQL_TICKS_PER_MICROSECOND),
  };
  bind->buffer_type = type.kind == TW_TIME ? MYSQL_TYPE_TIME : MYSQL_TYPE_DATETIME;
  if (type.kind == TW_DATE) bind->buffer_type = MYSQL_TYPE_DATE;
  return ticks % TW_MYSQL_TICKS_PER_MICROSECOND == 0;
}

static tw_db_outcome bind_value(tw_arena *arena, tw_db_value given, MYSQL_BIND *bind, tw_error *error) {
  tw_text text = given.written;
  tw_kind kind = given.type.kind;
  *bind = (MYSQL_BIND){.buffer_type = MYSQL_TYPE_NULL};
  if (!text.bytes) return TW_DB_DONE;
  if (kind == TW_STRING || kind == TW_GUID || kind == TW_DECIMAL) {
    bind->buffer_type = kind == TW_DECIMAL ? MYSQL_TYPE_NEWDECIMAL : MYSQL_TYPE_STRING;
    bind->buffer = (void *)text.bytes;
    bind->buffer_length = text.size;
    return TW_DB_DONE;
  }
  bind->buffer = tw_arena_take(arena, TW_MAX(sizeof(bound_value), text.size));
  if (!bind->buffer) return tw_fail_memory(error), TW_DB_FAILED;
  bound_value *value = bind->buffer;
  tw_text bytes = {0};
  const char *problem = NULL;
  if (TW_FITS != (kind == TW_BYTES ? tw_parse_bytes(text, bind->buffer, &bytes)
                                   : tw_parse(given.type, text, NULL, &tw_invariant_locale, &value->scalar)))
    problem = "not a value of its type";
  else if (kind == TW_BYTES)
    bind->buffer_type = MYSQL_TYPE_BLOB;
  else if (!tw_is_moment(given.type))
    bind->buffer_type = kind == TW_DOUBLE ? MYSQL_TYPE_DOUBLE : MYSQL_TYPE_LONGLONG;
  else if (!bind_moment(given.type, value, bind))
    problem = TW_MYSQL_TOO_FINE;
  bind->buffer_length = bytes.size;
  if (!problem) return TW_DB_DONE;
  size_t shown = TW_MIN(text.size, 64);
  tw_fail(error, "%.*s%s is %s", (int)shown, text.bytes, tw_cut_mark(shown, text.size), problem);
  return TW_DB_REFUSED;
}

tw_db_outcome tw_mysql_run(tw_mysql *session, MYSQL_STMT *prepared, const tw_db_statement *statement, tw_error *error) {
  unsigned long marks = mysql_stmt_param_count(prepared);
  if (marks != statement->count)
    return tw_fail(error, "the SQL has %lu ? marks, but %u values were given", marks, statement->count), TW_DB_FAILED;
  tw_arena_rewind(&session->scratch, (tw_arena_mark){0});
  MYSQL_BIND *binds = TW_TAKE_ARRAY(&session->scratch, MYSQL_BIND, marks + 1);
  if (!binds) return tw_fail_memory(error), TW_DB_FAILED;
  for (uint32_t i = 0; i < marks; i++) {
    tw_db_outcome outcome = bind_value(&session->scratch, statement->values[i], &binds[i], error);
    if (outcome != TW_DB_DONE) return outcome;
  }
  if ((marks && mysql_stmt_bind_param(prepared, binds)) || mysql_stmt_execute(prepared))
    return tw_mysql_statement_failure(prepared, error);
  return TW_DB_DONE;
}

tw_db_outcome tw_mysql_drain(MYSQL_STMT *prepared, tw_error *error) {
  int more;
  do {
    more = mysql_stmt_free_result(prepared) ? 1 : mysql_stmt_next_result(prepared);
  } while (more == 0);
  return more < 0 ? TW_DB_DONE : tw_mysql_statement_failure(prepared, error);
}

void tw_mysql_forget_repeated(tw_mysql *session) {
  if (session->repeated) mysql_stmt_close(session->repeated);
  tw_free(session->repeated_sql);
  session->repeated = NULL;
  session->repeated_sql = NULL;
}

static tw_db_outcome execute_bound(tw_mysql *session, const tw_db_statement *statement, uint64_t *changed,
                                   tw_error *error) {
  if (!session->repeated || strcmp(session->repeated_sql, statement->sql) != 0) {
    tw_mysql_forget_repeated(session);
    size_t size = strlen(statement->sql) + 1;
    session->repeated_sql = tw_alloc(size);
    if (!session->repeated_sql) return tw_fail_memory(error), TW_DB_FAILED;
    memcpy(session->repeated_sql, statement->sql, size);
    session->repeated = tw_mysql_prepare(session, statement, error);
    if (!session->repeated) return TW_DB_FAILED;
  }
  MYSQL_STMT *prepared = session->repeated;
  tw_db_outcome outcome = tw_mysql_run(session, prepared, statement, error);
  if (outcome != TW_DB_DONE) return outcome;
  if (!mysql_stmt_field_count(prepared))
    *changed = mysql_stmt_affected_rows(prepared);
  else if (mysql_stmt_store_result(prepared))
    return tw_mysql_statement_failure(prepared, error);
  return tw_mysql_drain(prepared, error);
}

tw_db_outcome tw_mysql_execute(tw_db *db, const tw_db_statement *statement, uint64_t *changed, tw_error *error) {
  tw_mysql *session = (tw_mysql *)db;
  MYSQL *client = session->client;
  *changed = 0;
  if (statement->count) return execute_bound(session, statement, changed, error);
  int status = mysql_query(client, statement->sql) ? 1 : 0;
  for (; status == 0; status = mysql_next_result(client)) {
    if (!mysql_field_count(client)) {
      *changed += mysql_affected_rows(client);
      continue;
    }
    MYSQL_RES *result = mysql_use_result(client);
    while (result && mysql_fetch_row(result)) continue;
    mysql_free_result(result);
    if (mysql_errno(client)) break;
  }
  return status < 0 ? TW_DB_DONE : tw_mysql_failure(client, error);
}
