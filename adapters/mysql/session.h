/* The inside of a connection, shared by the driver's parts: connect.c, statement.c, read.c and load.c. */
#ifndef TW_MYSQL_SESSION_H
#define TW_MYSQL_SESSION_H

#include <mysql/mysql.h>

#include "adapters/mysql/connect.h"
#include "core/base/memory.h"

enum { TW_MYSQL_TICKS_PER_MICROSECOND = 10 };
#define TW_MYSQL_TOO_FINE "finer than the microseconds that MySQL keeps"

typedef struct {
  tw_db db;
  MYSQL *client;
  tw_arena arena; /* as long as the connection */
  tw_mysql_options options;
  tw_arena scratch; /* for one statement's values */

  MYSQL_STMT *repeated; /* the last statement that was executed with values */
  char *repeated_sql;

  struct tw_mysql_query *query; /* the open one */

  bool forbids_infile;
  struct {
    const tw_text *next, *end; /* NULL unless a load is in progress */
    size_t sent;               /* of the next row */
  } infile;
} tw_mysql;

/* Stops the running query by way of a second connection, if one can be had. */
void tw_mysql_cancel(tw_mysql *session);

/* These word the last error, and tell whether the data caused it. */
tw_db_outcome tw_mysql_failure(MYSQL *client, tw_error *error);
tw_db_outcome tw_mysql_statement_failure(MYSQL_STMT *prepared, tw_error *error);
/* Words a server's message without its row number, which counts within a batch that the user never sees. */
void tw_mysql_explain(const char *message, tw_error *error);

MYSQL_STMT *tw_mysql_prepare(tw_mysql *session, const tw_db_statement *statement, tw_error *error);
tw_db_outcome tw_mysql_run(tw_mysql *session, MYSQL_STMT *prepared, const tw_db_statement *statement, tw_error *error);
/* Reads past what is left of a statement's results. A procedure may fail after its first. */
tw_db_outcome tw_mysql_drain(MYSQL_STMT *prepared, tw_error *error);
tw_db_outcome tw_mysql_execute(tw_db *db, const tw_db_statement *statement, uint64_t *changed, tw_error *error);
void tw_mysql_forget_repeated(tw_mysql *session);

bool tw_mysql_describe(tw_db *db, const tw_db_statement *query, tw_arena *arena, tw_db_shape *shape, tw_error *error);
bool tw_mysql_open(tw_db *db, const tw_db_statement *query, tw_arena *arena, tw_db_shape *shape, tw_error *error);
bool tw_mysql_fetch(tw_db *db, tw_arena *arena, size_t size, tw_db_piece *piece, tw_error *error);
bool tw_mysql_split(const tw_db_shape *shape, tw_db_piece piece, tw_work *work, tw_field *fields);
void tw_mysql_finish(tw_db *db);

/* Replaces the library's handler, which opens whatever file a server names. With no session, every request fails. */
void tw_mysql_guard_files(MYSQL *client, tw_mysql *session);
bool tw_mysql_encode(const tw_db_table *table, tw_work *work, const tw_vector *columns, tw_rows rows, tw_text *encoded);
tw_db_outcome tw_mysql_load(tw_db *db, const tw_db_table *table, const tw_text *rows, size_t count, tw_error *error);

#endif
