/* Bulk loading. Rows are encoded as lines of tab-separated fields, which LOAD DATA LOCAL takes from memory. A server
 * that forbids it gets the same rows as the values of multi-row INSERTs.
 *
 * LOAD DATA cuts, clamps and skips with only a warning, so any warning refuses the load. The few changes that a server
 * makes without one are looked for here beforehand. */
#include <mysql/errmsg.h>
#include <mysql/mysqld_error.h>
#include <stdio.h>
#include <stdlib.h>

#include "adapters/mysql/session.h"
#include "core/value/convert.h"
#include "core/value/print.h"

enum { MARIADB_INFILE_OFF = 4166, ORACLE_INFILE_OFF = 3948 };
enum { MOST_VALUES = 16384, VALUE_OVERHEAD = 16, STATEMENT_OVERHEAD = 1024, MICROSECOND_DIGITS = 6 };
enum { ANY_DECIMALS = 31 };

static int start_infile(void **state, const char *name, void *context) {
  (void)name;
  tw_mysql *session = context;
  *state = session;
  return !session || !session->infile.next;
}

static int read_infile(void *state, char *out, unsigned room) {
  tw_mysql *session = state;
  size_t used = 0;
  while (used < room && session->infile.next != session->infile.end) {
    tw_text row = *session->infile.next;
    size_t size = TW_MIN(row.size - session->infile.sent, room - used);
    memcpy(out + used, row.bytes + session->infile.sent, size);
    used += size;
    session->infile.sent += size;
    if (session->infile.sent == row.size) session->infile.next++, session->infile.sent = 0;
  }
  return (int)used;
}

static void end_infile(void *state) { (void)state; }

static int explain_infile(void *state, char *message, unsigned room) {
  (void)state;
  (void)snprintf(message, room, "the server asked for a local file, and Tideway never sends one; use write_table");
  return CR_UNKNOWN_ERROR;
}

void tw_mysql_guard_files(MYSQL *client, tw_mysql *session) {
  mysql_set_local_infile_handler(client, start_infile, read_infile, end_infile, explain_infile, session);
}

static char *escape(char *out, tw_text text) {
  static const char letters[256] = {['\0'] = '0', ['\t'] = 't', ['\n'] = 'n', ['\\'] = '\\'};
  for (size_t i = 0; i < text.size; i++) {
    char c = text.bytes[i], letter = letters[(uint8_t)c];
    if (TW_UNLIKELY(letter)) *out++ = '\\', c = letter;
    *out++ = c;
  }
  return out;
}

static tw_text unescape(char *out, tw_text field) {
  static const char meanings[256] = {['t'] = '\t', ['n'] = '\n', ['\\'] = '\\'};
  size_t size = 0;
  for (size_t i = 0; i < field.size; i++)
    out[size++] = (char)(field.bytes[i] == '\\' ? meanings[(uint8_t)field.bytes[++i]] : field.bytes[i]);
  return (tw_text){out, size};
}

/* NULL if the value is too fine to keep. */
static char *encode_value(char *out, tw_type type, const tw_vector *vector, uint32_t row) {
  if (tw_is_null(vector, row)) return mempcpy(out, "\\N", 2);
  if (type.kind == TW_STRING) return escape(out, vector->texts[row]);
  if (type.kind == TW_BYTES) return tw_print_bytes(out, vector->texts[row]);
  tw_scalar value = tw_scalar_at(type, vector, row);
  if (type.kind == TW_BOOL) type.kind = TW_INT;
  if (type.kind == TW_TIMESTAMPTZ) type.kind = TW_TIMESTAMP; /* its first word is the time in UTC */
  if ((type.kind == TW_TIME || type.kind == TW_TIMESTAMP) && value.integer % TW_MYSQL_TICKS_PER_MICROSECOND)
    return NULL;
  return tw_print(out, type, &value, &tw_invariant_locale);
}

bool tw_mysql_encode(const tw_db_table *table, tw_work *work, const tw_vector *columns, tw_rows rows,
                     tw_text *encoded) {
  size_t room = TW_PRINT_ROOM;
  for (uint32_t i = 0; i < table->count; i++) {
    bool is_text = tw_is_text(table->types[i]);
    room += (size_t)rows.count * (is_text ? 3 : TW_PRINT_ROOM);
    if (is_text)
      TW_EACH_ROW (row, rows) room += tw_is_null(&columns[i], row) ? 0 : 2 * columns[i].texts[row].size;
  }
  char *out = tw_arena_take(work->arena, room);
  if (!out) return false;
  TW_EACH_ROW (row, rows) {
    char *start = out;
    for (uint32_t i = 0; i < table->count; i++) {
      out = encode_value(out, table->types[i], &columns[i], row);
      if (!out) {
        out = start;
        work->column = tw_arena_copy(work->arena, table->columns[i] + 1, strlen(table->columns[i]) - 2);
        tw_text value = tw_value_as_text(work->arena, table->types[i], &columns[i], row);
        if (!work->column || !tw_work_fault(work, row, TW_MYSQL_TOO_FINE, value)) return false;
        break;
      }
      *out++ = i + 1 < table->count ? '\t' : '\n';
    }
    encoded[row] = (tw_text){start, (size_t)(out - start)};
  }
  return true;
}

/* Takes the next field off an encoded row. Its `bytes` are NULL for a NULL. */
static tw_text take_field(tw_text *row) {
  const char *end = memchr(row->bytes, '\t', row->size);
  tw_text field = {row->bytes, end ? (size_t)(end - row->bytes) : row->size - 1};
  *row = (tw_text){row->bytes + field.size + 1, row->size - field.size - 1};
  return tw_text_equal(field, tw_text_of("\\N")) ? (tw_text){0} : field;
}

/* One call of `load`. */
typedef struct {
  tw_mysql *session;
  const tw_db_table *table;
  const tw_text *rows;
  size_t count;
  const MYSQL_FIELD *fields; /* the table's own account of its columns */
  tw_arena arena;
  tw_buffer sql;
  bool lacks_memory;
  tw_error *error;
} loading;

static void say(loading *load, const char *words) {
  load->lacks_memory |= !words || !tw_buffer_append(&load->sql, words, strlen(words));
}

static void say_columns(loading *load) {
  for (uint32_t i = 0; i < load->table->count; i++) say(load, i ? "," : ""), say(load, load->table->columns[i]);
}

/* Executes what has been said, and starts afresh. */
static tw_db_outcome run(loading *load, const tw_db_value *values, uint32_t count, uint64_t *changed) {
  if (load->lacks_memory || !tw_buffer_append(&load->sql, "", 1)) return tw_fail_memory(load->error), TW_DB_FAILED;
  load->sql.size = 0;
  return tw_mysql_execute(&load->session->db, &(tw_db_statement){load->sql.bytes, values, count}, changed, load->error);
}

static MYSQL_RES *ask(loading *load, const char *sql) {
  MYSQL *client = load->session->client;
  MYSQL_RES *result = mysql_query(client, sql) ? NULL : mysql_store_result(client);
  if (!result) tw_mysql_failure(client, load->error);
  return result;
}

static tw_db_outcome check_unchanged(loading *load, uint64_t expected, uint64_t changed) {
  if (mysql_warning_count(load->session->client)) {
    MYSQL_RES *warnings = ask(load, "SHOW WARNINGS");
    if (!warnings) return TW_DB_FAILED;
    MYSQL_ROW warning = mysql_fetch_row(warnings);
    /* This one is about replication, and says nothing of the rows. */
    while (warning && strtol(warning[1], NULL, 10) == ER_BINLOG_UNSAFE_STATEMENT) warning = mysql_fetch_row(warnings);
    bool refused = warning || !mysql_num_rows(warnings);
    if (refused) tw_mysql_explain(warning ? warning[2] : "the server changed a value", load->error);
    mysql_free_result(warnings);
    if (refused) return TW_DB_REFUSED;
  }
  return changed == expected ? TW_DB_DONE : (tw_fail(load->error, "the server skipped a row"), TW_DB_REFUSED);
}

static bool has_members(const MYSQL_FIELD *field) { return field->flags & (ENUM_FLAG | SET_FLAG); }

/* As in DOUBLE(5,2). */
static bool rounds(const MYSQL_FIELD *field) {
  return (field->type == MYSQL_TYPE_FLOAT || field->type == MYSQL_TYPE_DOUBLE) && field->decimals < ANY_DECIMALS;
}

static bool changes_silently(const MYSQL_FIELD *field) {
  if (has_members(field) || rounds(field)) return true;
  bool has_clock =
      field->type == MYSQL_TYPE_TIME || field->type == MYSQL_TYPE_DATETIME || field->type == MYSQL_TYPE_TIMESTAMP;
  return field->type == MYSQL_TYPE_YEAR || (has_clock && field->decimals < MICROSECOND_DIGITS);
}

/* An ENUM or a SET takes a number that is none of its members for the place of one. */
static bool is_taken_for_place(const char *sql_type, tw_text value) {
  char quoted[32], *end;
  if (!value.size || value.size > sizeof quoted - 3) return false;
  (void)snprintf(quoted, sizeof quoted, "'%.*s'", (int)value.size, value.bytes);
  (void)strtoll(quoted + 1, &end, 10);
  return end == quoted + 1 + value.size && !strstr(sql_type, quoted);
}

static long decimals_of(tw_text number) {
  const char *point = memchr(number.bytes, '.', number.size), *end = number.bytes + number.size, *mark = number.bytes;
  while (mark < end && *mark != 'e' && *mark != 'E') mark++;
  return (point ? mark - point - 1 : 0) - (mark < end ? strtol(mark + 1, NULL, 10) : 0);
}

/* For a column that `changes_silently`: why this value would change, or NULL. */
static const char *silent_change(const MYSQL_FIELD *field, const char *sql_type, tw_text value) {
  if (has_members(field)) return is_taken_for_place(sql_type, value) ? "is not one of its values" : NULL;
  if (rounds(field))
    return decimals_of(value) > (long)field->decimals ? "has more decimals than the column keeps" : NULL;
  if (field->type == MYSQL_TYPE_YEAR) return value.size < 4 ? "is not a year of four digits" : NULL;
  return decimals_of(value) > (long)field->decimals ? "has more decimals of a second than the column keeps" : NULL;
}

static bool check_silent_changes(loading *load) {
  uint32_t reach = load->table->count;
  while (reach && !changes_silently(&load->fields[reach - 1])) reach--;
  for (size_t at = 0; reach && at < load->count; at++) {
    tw_text row = load->rows[at];
    for (const MYSQL_FIELD *field = load->fields; field < load->fields + reach; field++) {
      tw_text value = take_field(&row);
      const char *sql_type = load->table->sql_types[field - load->fields];
      const char *change = value.bytes && changes_silently(field) ? silent_change(field, sql_type, value) : NULL;
      if (change)
        return tw_fail(load->error, "%.*s for column '%s' %s", (int)value.size, value.bytes, field->name, change);
    }
  }
  return true;
}

/* How a column's field becomes its value, around a variable; NULL if it is taken as it is. */
static const char *decoder(const loading *load, uint32_t column) {
  if (load->table->types[column].kind == TW_BYTES) return "UNHEX(";
  return load->fields[column].type == MYSQL_TYPE_BIT ? "CAST(" : NULL;
}

static tw_db_outcome load_as_file(loading *load) {
  const tw_db_table *table = load->table;
  say(load, "LOAD DATA LOCAL INFILE 'tideway' INTO TABLE "), say(load, table->name);
  say(load, " CHARACTER SET utf8mb4 FIELDS TERMINATED BY X'09' ESCAPED BY X'5C' LINES TERMINATED BY X'0A' (");
  for (uint32_t i = 0; i < table->count; i++) {
    say(load, i ? "," : "");
    say(load, decoder(load, i) ? tw_arena_format(&load->arena, "@tw%u", i) : table->columns[i]);
  }
  say(load, ")");
  const char *lead = " SET";
  for (uint32_t i = 0; i < table->count; i++) {
    if (!decoder(load, i)) continue;
    say(load, tw_arena_format(&load->arena, "%s %s = %s@tw%u%s)", lead, table->columns[i], decoder(load, i), i,
                              table->types[i].kind == TW_BYTES ? "" : " AS UNSIGNED"));
    lead = ",";
  }
  tw_mysql *session = load->session;
  session->infile.next = load->rows, session->infile.end = load->rows + load->count, session->infile.sent = 0;
  uint64_t changed = 0;
  tw_db_outcome outcome = run(load, NULL, 0, &changed);
  session->infile.next = session->infile.end = NULL;
  unsigned code = mysql_errno(session->client);
  session->forbids_infile = code == ER_NOT_ALLOWED_COMMAND || code == MARIADB_INFILE_OFF || code == ORACLE_INFILE_OFF;
  return outcome == TW_DB_DONE ? check_unchanged(load, load->count, changed) : outcome;
}

static tw_db_outcome insert(loading *load, const tw_text *rows, size_t count, size_t size) {
  const tw_db_table *table = load->table;
  tw_arena_rewind(&load->arena, (tw_arena_mark){0});
  tw_db_value *values = TW_TAKE_ARRAY(&load->arena, tw_db_value, count * table->count), *value = values;
  char *out = tw_arena_take(&load->arena, size);
  if (!values || !out) return tw_fail_memory(load->error), TW_DB_FAILED;
  say(load, "INSERT INTO "), say(load, table->name), say(load, " ("), say_columns(load), say(load, ") VALUES ");
  for (size_t at = 0; at < count; at++) {
    tw_text row = rows[at];
    for (uint32_t i = 0; i < table->count; i++) {
      say(load, i ? ",?" : at ? "),(?" : "(?");
      tw_text field = take_field(&row);
      *value++ = (tw_db_value){table->types[i], field.bytes ? unescape(out, field) : field};
      out += field.size;
    }
  }
  say(load, ")");
  uint64_t changed = 0;
  tw_db_outcome outcome = run(load, values, (uint32_t)(value - values), &changed);
  return outcome == TW_DB_DONE ? check_unchanged(load, count, changed) : outcome;
}

static tw_db_outcome load_as_inserts(loading *load) {
  MYSQL_RES *result = ask(load, "SELECT @@max_allowed_packet");
  if (!result) return TW_DB_FAILED;
  MYSQL_ROW answer = mysql_fetch_row(result);
  size_t packet = answer && answer[0] ? strtoull(answer[0], NULL, 10) : 0, width = load->table->count;
  mysql_free_result(result);
  tw_db_outcome outcome = TW_DB_DONE;
  for (size_t first = 0, end = 0; outcome == TW_DB_DONE && first < load->count; first = end) {
    size_t size = STATEMENT_OVERHEAD;
    for (; end < load->count && (end - first) * width < MOST_VALUES; end++) {
      size_t more = load->rows[end].size + VALUE_OVERHEAD * width;
      if (size + more > packet) break;
      size += more;
    }
    if (end == first)
      return tw_fail(load->error, "the row is larger than the server's max_allowed_packet of %zu bytes", packet),
             TW_DB_REFUSED;
    outcome = insert(load, load->rows + first, end - first, size);
  }
  return outcome;
}

static tw_db_outcome load_checked(loading *load) {
  if (!check_silent_changes(load)) return TW_DB_REFUSED;
  tw_db_outcome outcome = load->session->forbids_infile ? TW_DB_FAILED : load_as_file(load);
  return load->session->forbids_infile ? load_as_inserts(load) : outcome;
}

tw_db_outcome tw_mysql_load(tw_db *db, const tw_db_table *table, const tw_text *rows, size_t count, tw_error *error) {
  if (!count) return TW_DB_DONE;
  loading load = {.session = (tw_mysql *)db, .table = table, .rows = rows, .count = count, .error = error};
  say(&load, "SELECT "), say_columns(&load), say(&load, " FROM "), say(&load, table->name), say(&load, " LIMIT 0");
  MYSQL_RES *columns = NULL;
  if (load.lacks_memory || !tw_buffer_append(&load.sql, "", 1))
    tw_fail_memory(error);
  else
    columns = ask(&load, load.sql.bytes);
  tw_db_outcome outcome = TW_DB_FAILED;
  if (columns) {
    load.fields = mysql_fetch_fields(columns);
    load.sql.size = 0;
    outcome = load_checked(&load);
    mysql_free_result(columns);
  }
  tw_buffer_free(&load.sql);
  tw_arena_free(&load.arena);
  return outcome;
}
