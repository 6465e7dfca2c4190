/* The connection. Each exchange sends a statement and then takes results until libpq has no more, so the connection is
 * ready again whatever the outcome.
 *
 * A plain query is read by COPY, the server's fastest way out. Any other comes a row at a time and is put in the same
 * form. Cancelling a query spoils the transaction around it, so there one that may be cancelled has a savepoint. */
#include <postgresql/libpq-fe.h>
#include <stdlib.h>

#include "adapters/postgres/postgres.h"
#include "core/base/memory.h"

enum { MOST_PIECE_ROWS = 8192, MOST_SENT_AT_ONCE = 64 * 1024 };

typedef struct {
  tw_db base;
  PGconn *link;
  tw_arena scratch; /* for one statement */

  tw_buffer latest; /* the types and text of the latest statement with values */
  bool latest_is_prepared, has_prepared;

  bool is_reading, by_copy, may_cancel, has_savepoint; /* of the open query */
} connection;

static tw_db_outcome failure(const connection *self, const PGresult *result, tw_error *error) {
  const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  if (!message || !state) {
    message = PQerrorMessage(self->link);
    tw_fail(error, "%s%.*s", PQstatus(self->link) == CONNECTION_BAD ? "the connection was lost: " : "",
            (int)strcspn(message, "\n"), message);
    return TW_DB_FAILED;
  }
  const char *more = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
  if (!more) more = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);
  tw_fail(error, "%s%s%s", message, more ? ". " : "", more ? more : "");
  /* Bad data, a constraint, a view's check, a value too long for its index, or a trigger's RAISE EXCEPTION. */
  static const char *const refusals[] = {"22", "23", "44", "54000", "P0001"};
  for (size_t i = 0; i < TW_COUNT(refusals); i++)
    if (strncmp(state, refusals[i], strlen(refusals[i])) == 0) return TW_DB_REFUSED;
  return TW_DB_FAILED;
}

static bool has_tag(PGresult *result, const char *tag) { return strncmp(PQcmdStatus(result), tag, strlen(tag)) == 0; }

typedef struct {
  tw_db_outcome outcome;
  uint64_t changed;
  bool rolled_back;
} verdict;

static void note_command(connection *self, PGresult *result, verdict *so_far) {
  if (!has_tag(result, "SELECT") && !has_tag(result, "FETCH") && !has_tag(result, "MOVE"))
    so_far->changed += strtoull(PQcmdTuples(result), NULL, 10);
  so_far->rolled_back |= has_tag(result, "ROLLBACK");
  /* The types that the server chose for a prepared statement's values may no longer be right. */
  if (has_tag(result, "ALTER") || has_tag(result, "DROP")) self->latest.size = 0;
  if (has_tag(result, "DISCARD ALL") || has_tag(result, "DEALLOCATE ALL")) self->latest.size = self->has_prepared = 0;
}

/* Takes all results, from `result` on, and drops their rows. The first failure is the one that is told. */
static verdict settle_from(connection *self, PGresult *result, tw_error *error) {
  verdict so_far = {.outcome = TW_DB_DONE};
  for (bool is_stuck = false; result; result = is_stuck ? NULL : PQgetResult(self->link)) {
    ExecStatusType status = PQresultStatus(result);
    if (status == PGRES_COPY_IN) {
      is_stuck = PQputCopyEnd(self->link, "use write_table to load rows") < 0;
    } else if (status == PGRES_COPY_OUT) {
      char *line;
      int size;
      while ((size = PQgetCopyData(self->link, &line, 0)) > 0) PQfreemem(line);
      is_stuck = size != -1;
    } else if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) {
      note_command(self, result, &so_far);
    }
    bool failed = is_stuck || status == PGRES_FATAL_ERROR || status == PGRES_BAD_RESPONSE;
    if (failed && so_far.outcome == TW_DB_DONE) so_far.outcome = failure(self, result, error);
    PQclear(result);
  }
  return so_far;
}

/* `sent` is what the libpq call that began the exchange returned. */
static verdict settle(connection *self, int sent, tw_error *error) {
  if (sent <= 0) return (verdict){.outcome = failure(self, NULL, error)};
  return settle_from(self, PQgetResult(self->link), error);
}

static bool command(connection *self, const char *sql, tw_error *error) {
  return settle(self, PQsendQuery(self->link, sql), error).outcome == TW_DB_DONE;
}

static bool prepare(connection *self, const char *name, const tw_postgres_statement *bound, tw_error *error) {
  return settle(self, PQsendPrepare(self->link, name, bound->sql, bound->count, bound->types), error).outcome ==
         TW_DB_DONE;
}

static tw_db_outcome bind(connection *self, const tw_db_statement *statement, tw_postgres_statement *bound,
                          tw_error *error) {
  tw_arena_rewind(&self->scratch, (tw_arena_mark){0});
  return tw_postgres_bind(statement, &self->scratch, bound, error);
}

/* Prepares a statement when it comes for the second time running. */
static bool notice_repeat(connection *self, const tw_postgres_statement *bound, tw_error *error) {
  size_t types_size = (size_t)bound->count * sizeof *bound->types, sql_size = strlen(bound->sql);
  tw_buffer *latest = &self->latest;
  if (latest->size != types_size + sql_size || memcmp(latest->bytes, bound->types, types_size) != 0 ||
      memcmp(latest->bytes + types_size, bound->sql, sql_size) != 0) {
    latest->size = 0;
    self->latest_is_prepared = false;
    return (tw_buffer_append(latest, bound->types, types_size) && tw_buffer_append(latest, bound->sql, sql_size)) ||
           tw_fail_memory(error);
  }
  if (self->latest_is_prepared) return true;
  if (self->has_prepared && !command(self, "DEALLOCATE tideway", error)) return false;
  self->latest_is_prepared = self->has_prepared = prepare(self, "tideway", bound, error);
  return self->latest_is_prepared;
}

static int send_values(connection *self, const tw_postgres_statement *bound) {
  return PQsendQueryParams(self->link, bound->sql, bound->count, bound->types, bound->values, NULL, NULL, 0);
}

static verdict execute_with_values(connection *self, const tw_db_statement *statement, tw_error *error) {
  tw_postgres_statement bound;
  tw_db_outcome outcome = bind(self, statement, &bound, error);
  if (outcome != TW_DB_DONE) return (verdict){.outcome = outcome};
  if (!notice_repeat(self, &bound, error)) return (verdict){.outcome = TW_DB_FAILED};
  int sent = self->latest_is_prepared
                 ? PQsendQueryPrepared(self->link, "tideway", bound.count, bound.values, NULL, NULL, 0)
                 : send_values(self, &bound);
  return settle(self, sent, error);
}

static tw_db_outcome execute(tw_db *db, const tw_db_statement *statement, uint64_t *changed, tw_error *error) {
  connection *self = (connection *)db;
  const char *sql = statement->sql;
  verdict result = statement->count ? execute_with_values(self, statement, error)
                                    : settle(self, PQsendQuery(self->link, sql), error);
  *changed = result.changed;
  if (result.rolled_back && (tw_postgres_starts_with(sql, "COMMIT") || tw_postgres_starts_with(sql, "END"))) {
    tw_fail(error, "the transaction was rolled back, because a statement in it had failed");
    return TW_DB_FAILED;
  }
  return result.outcome;
}

static bool read_shape(const PGresult *result, tw_arena *arena, tw_db_shape *shape) {
  shape->count = (uint32_t)PQnfields(result);
  shape->columns = TW_NEW_ARRAY(arena, tw_column, shape->count);
  if (!shape->columns) return false;
  for (int i = 0; i < (int)shape->count; i++) {
    shape->columns[i].type = tw_postgres_type(PQftype(result, i), PQfmod(result, i));
    if (PQftype(result, i) == tw_postgres_oids[TW_DECIMAL]) tw_db_note_numbers(&shape->columns[i]);
    shape->columns[i].name = tw_arena_string(arena, PQfname(result, i));
    if (!shape->columns[i].name) return false;
  }
  return true;
}

static bool bind_and_describe(connection *self, const tw_db_statement *query, tw_postgres_statement *bound,
                              tw_arena *arena, tw_db_shape *shape, tw_error *error) {
  if (bind(self, query, bound, error) != TW_DB_DONE || !prepare(self, "", bound, error)) return false;
  PGresult *result = PQdescribePrepared(self->link, "");
  bool ok = PQresultStatus(result) == PGRES_COMMAND_OK;
  if (ok)
    ok = read_shape(result, arena, shape) || tw_fail_memory(error);
  else
    failure(self, result, error);
  PQclear(result);
  return ok;
}

static bool describe(tw_db *db, const tw_db_statement *query, tw_arena *arena, tw_db_shape *shape, tw_error *error) {
  tw_postgres_statement bound;
  return bind_and_describe((connection *)db, query, &bound, arena, shape, error);
}

static bool start_copy(connection *self, const char *sql, ExecStatusType expected, tw_error *error) {
  if (!sql) return tw_fail_memory(error);
  PGresult *result = PQexec(self->link, sql);
  bool started = PQresultStatus(result) == expected;
  if (!started) failure(self, result, error);
  PQclear(result);
  return started;
}

static bool only_reads(const char *sql) {
  return tw_postgres_starts_with(sql, "SELECT") || tw_postgres_starts_with(sql, "WITH") ||
         tw_postgres_starts_with(sql, "VALUES") || tw_postgres_starts_with(sql, "TABLE");
}

static void finish(tw_db *db) {
  connection *self = (connection *)db;
  tw_error ignored;
  if (self->is_reading && self->may_cancel) {
    PGcancel *cancel = PQgetCancel(self->link);
    if (cancel) PQcancel(cancel, ignored.reason, sizeof ignored.reason);
    PQfreeCancel(cancel);
  }
  bool was_cut = self->is_reading && settle(self, 1, &ignored).outcome != TW_DB_DONE;
  if (self->has_savepoint)
    command(self, was_cut ? "ROLLBACK TO tideway_query; RELEASE tideway_query" : "RELEASE tideway_query", &ignored);
  self->is_reading = self->has_savepoint = false;
}

static bool open_query(tw_db *db, const tw_db_statement *query, tw_arena *arena, tw_db_shape *shape, tw_error *error) {
  connection *self = (connection *)db;
  tw_postgres_statement bound;
  if (!bind_and_describe(self, query, &bound, arena, shape, error)) return false;
  self->may_cancel = shape->count > 0 && only_reads(bound.sql);
  self->by_copy = self->may_cancel && bound.count == 0;
  if (self->may_cancel && PQtransactionStatus(self->link) == PQTRANS_INTRANS) {
    self->has_savepoint = command(self, "SAVEPOINT tideway_query", error);
    if (!self->has_savepoint) return false;
  }
  if (self->by_copy) {
    const char *sql = tw_arena_format(&self->scratch, "COPY (%s) TO STDOUT", bound.sql);
    self->is_reading = start_copy(self, sql, PGRES_COPY_OUT, error);
  } else {
    self->is_reading = send_values(self, &bound) && PQsetSingleRowMode(self->link);
    if (!self->is_reading) failure(self, NULL, error);
  }
  if (!self->is_reading) finish(db);
  return self->is_reading;
}

/* The two ways to get a line. At the end of the rows they clear `is_reading`, and give the query's verdict. */

static bool next_copied(connection *self, tw_arena *arena, tw_text *line, tw_error *error) {
  char *bytes;
  int size = PQgetCopyData(self->link, &bytes, 0);
  if (size < 0) {
    self->is_reading = false;
    return settle(self, size == -1, error).outcome == TW_DB_DONE;
  }
  char *copy = tw_arena_take(arena, (size_t)size);
  if (copy) *(char *)mempcpy(copy, bytes, (size_t)size - 1) = '\n';
  PQfreemem(bytes);
  *line = (tw_text){copy, (size_t)size};
  return copy || tw_fail_memory(error);
}

static bool next_single(connection *self, tw_arena *arena, tw_text *line, tw_error *error) {
  PGresult *result = PQgetResult(self->link);
  if (PQresultStatus(result) != PGRES_SINGLE_TUPLE) {
    self->is_reading = false;
    return settle_from(self, result, error).outcome == TW_DB_DONE;
  }
  int count = PQnfields(result);
  size_t room = 1;
  for (int i = 0; i < count; i++) room += 2 * (size_t)PQgetlength(result, 0, i) + 3;
  char *start = tw_arena_take(arena, room), *out = start;
  if (start) {
    bool has_nul = false;
    for (int i = 0; i < count; i++) {
      tw_text value = {PQgetisnull(result, 0, i) ? NULL : PQgetvalue(result, 0, i), (size_t)PQgetlength(result, 0, i)};
      out = tw_postgres_put_field(out, value, &has_nul);
    }
    out -= count > 0;
    *out++ = '\n';
    tw_arena_shrink(arena, out);
    *line = (tw_text){start, (size_t)(out - start)};
  }
  PQclear(result);
  return start || tw_fail_memory(error);
}

static bool fetch(tw_db *db, tw_arena *arena, size_t size, tw_db_piece *piece, tw_error *error) {
  connection *self = (connection *)db;
  *piece = (tw_db_piece){0};
  if (!self->is_reading) return true;
  tw_text *lines = piece->data = TW_TAKE_ARRAY(arena, tw_text, MOST_PIECE_ROWS);
  if (!lines) return tw_fail_memory(error);
  for (size_t taken = 0; taken <= size && piece->count < MOST_PIECE_ROWS; taken += lines[piece->count++].size) {
    if (!(self->by_copy ? next_copied : next_single)(self, arena, &lines[piece->count], error)) return false;
    if (!self->is_reading) break;
  }
  return true;
}

static const char *copy_statement(tw_arena *arena, const tw_db_table *table) {
  size_t room = 1;
  for (uint32_t i = 0; i < table->count; i++) room += strlen(table->columns[i]) + 1;
  char *list = tw_arena_zeroed(arena, room), *out = list;
  if (!list) return NULL;
  for (uint32_t i = 0; i < table->count; i++) out = stpcpy(stpcpy(out, i ? "," : ""), table->columns[i]);
  return tw_arena_format(arena, "COPY %s (%s) FROM STDIN", table->name, list);
}

/* In small messages, so that the server works on one while the next is on its way. */
static bool send_bytes(connection *self, tw_text run) {
  for (size_t at = 0; at < run.size; at += MOST_SENT_AT_ONCE)
    if (PQputCopyData(self->link, run.bytes + at, (int)TW_MIN(run.size - at, MOST_SENT_AT_ONCE)) <= 0) return false;
  return true;
}

static tw_db_outcome load(tw_db *db, const tw_db_table *table, const tw_text *rows, size_t count, tw_error *error) {
  connection *self = (connection *)db;
  tw_arena_rewind(&self->scratch, (tw_arena_mark){0});
  if (!start_copy(self, copy_statement(&self->scratch, table), PGRES_COPY_IN, error)) return TW_DB_FAILED;
  bool sent = true;
  for (size_t i = 0; i < count && sent;) {
    tw_text run = rows[i++];
    while (i < count && rows[i].bytes == run.bytes + run.size) run.size += rows[i++].size;
    sent = send_bytes(self, run);
  }
  verdict result = settle(self, PQputCopyEnd(self->link, sent ? NULL : "the rows could not be sent"), error);
  if (result.outcome != TW_DB_DONE || result.changed == count) return result.outcome;
  tw_fail(error, "skipped by a trigger on the table");
  return TW_DB_REFUSED;
}

static void close_connection(tw_db *db) {
  connection *self = (connection *)db;
  PQfinish(self->link);
  tw_arena_free(&self->scratch);
  tw_buffer_free(&self->latest);
  tw_free(self);
}

static void ignore_notice(void *context, const PGresult *notice) { (void)context, (void)notice; }

static const tw_db_driver DRIVER = {
    .close = close_connection,
    .execute = execute,
    .describe = describe,
    .open = open_query,
    .fetch = fetch,
    .split = tw_postgres_split,
    .finish = finish,
    .encode = tw_postgres_encode,
    .load = load,
};

/* Whatever the server, the role or the environment prefers, values are written in the forms that the parsers read. */
static const char SETTINGS[] =
    "SET client_encoding = 'UTF8'; SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET extra_float_digits = 3;"
    "SET bytea_output = 'hex'; SET standard_conforming_strings = on";

tw_db *tw_postgres_connect(const char *const *keywords, const char *const *values, tw_error *error) {
  connection *self = tw_alloc_zeroed(sizeof *self);
  if (!self) {
    tw_fail_memory(error);
    return NULL;
  }
  self->base.driver = &DRIVER;
  self->link = PQconnectdbParams(keywords, values, 0);
  PQsetNoticeReceiver(self->link, ignore_notice, NULL);
  bool is_up = PQstatus(self->link) == CONNECTION_OK || tw_fail(error, "%s", PQerrorMessage(self->link));
  if (is_up && command(self, SETTINGS, error)) return &self->base;
  close_connection(&self->base);
  return NULL;
}
