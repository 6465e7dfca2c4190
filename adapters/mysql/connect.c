/* Opens and closes connections, and puts each in the same state whatever the server's defaults are. */
#include <stdio.h>

#include "adapters/mysql/session.h"

/* The timeouts are a day, since a reader may wait that long on a slow step. Notes tell of rounding. */
static const char SETTINGS[] =
    "SET NAMES utf8mb4, time_zone = '+00:00', autocommit = 1, sql_notes = 1, max_error_count = 64,"
    " net_read_timeout = 86400, net_write_timeout = 86400, wait_timeout = 86400,"
    " sql_mode = 'STRICT_ALL_TABLES,NO_ZERO_DATE,NO_ZERO_IN_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION,"
    "NO_AUTO_VALUE_ON_ZERO'";

static bool set_tls(MYSQL *client, const tw_mysql_options *options) {
  if (options->encrypts && options->authority_file && mysql_options(client, MYSQL_OPT_SSL_CA, options->authority_file))
    return false;
#ifdef MARIADB_BASE_VERSION
  my_bool encrypts = (my_bool)options->encrypts, verifies = (my_bool)options->verifies;
  return !mysql_options(client, MYSQL_OPT_SSL_ENFORCE, &encrypts) &&
         !mysql_options(client, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies);
#else
  unsigned mode = options->encrypts ? SSL_MODE_REQUIRED : SSL_MODE_DISABLED;
  if (options->verifies) mode = SSL_MODE_VERIFY_IDENTITY;
  return !mysql_options(client, MYSQL_OPT_SSL_MODE, &mode);
#endif
}

static bool log_in(MYSQL *client, const tw_mysql_options *options, tw_error *error) {
  /* Left alone, the library takes "localhost" for its default socket and ignores the port. */
  unsigned protocol = options->socket ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP, seconds = 30, on = 1;
  if (mysql_options(client, MYSQL_OPT_PROTOCOL, &protocol) ||
      mysql_options(client, MYSQL_OPT_CONNECT_TIMEOUT, &seconds) ||
      mysql_options(client, MYSQL_OPT_LOCAL_INFILE, &on) || mysql_options(client, MYSQL_SET_CHARSET_NAME, "utf8mb4") ||
      !set_tls(client, options))
    return tw_fail(error, "the MySQL library refused an option: %s", mysql_error(client));
  if (!mysql_real_connect(client, options->socket ? NULL : options->host, options->user,
                          options->password ? options->password : "", options->database, options->port, options->socket,
                          CLIENT_FOUND_ROWS | CLIENT_MULTI_STATEMENTS | CLIENT_MULTI_RESULTS))
    return tw_fail(error, "%s", mysql_error(client));
  return !options->encrypts || mysql_get_ssl_cipher(client) || tw_fail(error, "the server does not offer TLS");
}

static MYSQL *new_client(const tw_mysql_options *options, tw_mysql *session, tw_error *error) {
  MYSQL *client = mysql_init(NULL);
  if (!client) return tw_fail_memory(error), NULL;
  tw_mysql_guard_files(client, session);
  if (log_in(client, options, error)) return client;
  mysql_close(client);
  return NULL;
}

void tw_mysql_cancel(tw_mysql *session) {
  tw_error ignored;
  MYSQL *other = new_client(&session->options, NULL, &ignored);
  if (!other) return;
  char sql[48];
  (void)snprintf(sql, sizeof sql, "KILL QUERY %lu", mysql_thread_id(session->client));
  (void)mysql_query(other, sql);
  mysql_close(other);
}

static void close_session(tw_db *db) {
  tw_mysql *session = (tw_mysql *)db;
  tw_mysql_finish(db);
  tw_mysql_forget_repeated(session);
  if (session->client) mysql_close(session->client);
  tw_arena_free(&session->scratch);
  tw_arena_free(&session->arena);
  tw_free(session);
}

static const tw_db_driver DRIVER = {
    .close = close_session,
    .execute = tw_mysql_execute,
    .describe = tw_mysql_describe,
    .open = tw_mysql_open,
    .fetch = tw_mysql_fetch,
    .split = tw_mysql_split,
    .finish = tw_mysql_finish,
    .encode = tw_mysql_encode,
    .load = tw_mysql_load,
};

static bool start(tw_mysql *session, tw_error *error) {
  tw_mysql_options *own = &session->options;
  const char **strings[] = {&own->host, &own->socket, &own->user, &own->password, &own->database, &own->authority_file};
  for (size_t i = 0; i < TW_COUNT(strings); i++) {
    if (!*strings[i]) continue;
    *strings[i] = tw_arena_string(&session->arena, *strings[i]);
    if (!*strings[i]) return tw_fail_memory(error);
  }
  session->client = new_client(own, session, error);
  uint64_t changed;
  return session->client &&
         tw_mysql_execute(&session->db, &(tw_db_statement){.sql = SETTINGS}, &changed, error) == TW_DB_DONE;
}

tw_db *tw_mysql_connect(const tw_mysql_options *options, tw_error *error) {
  tw_mysql *session = tw_alloc(sizeof *session);
  if (!session) return tw_fail_memory(error), NULL;
  *session = (tw_mysql){.db = {&DRIVER}, .options = *options};
  if (start(session, error)) return &session->db;
  close_session(&session->db);
  return NULL;
}
