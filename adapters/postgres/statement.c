/* Numbers a statement's ? marks and readies its values. It knows just enough of SQL to tell where a ? is no mark. */
#include <stdio.h>
#include <strings.h>

#include "adapters/postgres/postgres.h"

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) { return ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || (c & 0x80); }
static bool is_in_word(char c) { return is_letter(c) || is_digit(c) || c == '$'; }

static const char *past_block_comment(const char *at) {
  for (size_t depth = 0; *at;) {
    bool opens = at[0] == '/' && at[1] == '*', closes = at[0] == '*' && at[1] == '/';
    at += opens || closes ? 2 : 1;
    depth += opens;
    if (closes && --depth == 0) break;
  }
  return at;
}

/* Past spaces and comments. */
static const char *past_gap(const char *at) {
  for (;;) {
    at += strspn(at, " \t\r\n\f");
    if (at[0] == '-' && at[1] == '-')
      at += strcspn(at, "\r\n");
    else if (at[0] == '/' && at[1] == '*')
      at = past_block_comment(at);
    else
      return at;
  }
}

static const char *past_quoted(const char *at, bool has_escapes) {
  char quote = *at++;
  for (; *at; at++) {
    if (*at == quote && at[1] != quote) return at + 1;
    if (*at == quote || (has_escapes && *at == '\\' && at[1])) at++;
  }
  return at;
}

static const char *past_dollar(const char *at) {
  size_t tag = 1;
  while (is_letter(at[tag]) || (tag > 1 && is_digit(at[tag]))) tag++;
  if (at[tag++] != '$') return at + 1;
  for (const char *close = at + tag; (close = strchr(close, '$')); close++)
    if (strncmp(close, at, tag) == 0) return close + tag;
  return at + strlen(at);
}

static const char *past_token(const char *at) {
  if (*at == '\'' || *at == '"') return past_quoted(at, false);
  if ((*at | 32) == 'e' && at[1] == '\'') return past_quoted(at + 1, true);
  if (*at == '$') return past_dollar(at);
  if (!is_letter(*at)) return at + 1;
  while (is_in_word(*at)) at++;
  return at;
}

static bool is_keyword(const char *at, const char *keyword) {
  size_t size = strlen(keyword);
  return strncasecmp(at, keyword, size) == 0 && !is_in_word(at[size]);
}

bool tw_postgres_starts_with(const char *sql, const char *keyword) {
  const char *at = past_gap(sql);
  while (*at == '(') at = past_gap(at + 1);
  return is_keyword(at, keyword);
}

/* In `? IS NULL` nothing tells the server the type of a value that has none. */
static bool is_tested_for_null(const char *after) {
  const char *at = past_gap(after);
  if (!is_keyword(at, "IS")) return false;
  at = past_gap(past_token(at));
  return is_keyword(is_keyword(at, "NOT") ? past_gap(past_token(at)) : at, "NULL");
}

enum { MARK_ROOM = sizeof " $4294967295::text " };

/* Returns the number of marks. Without values, a ? is one of the server's operators. */
static uint32_t number_marks(const tw_db_statement *statement, char *out) {
  uint32_t marks = 0;
  char *end = out;
  for (const char *from = statement->sql, *at; *(at = past_gap(from));) {
    out = mempcpy(out, from, (size_t)(at - from));
    from = past_token(at);
    if (*at != '?' || statement->count == 0) {
      out = mempcpy(out, at, (size_t)(from - at));
    } else if (*from == '?') {
      *out++ = *from++;
    } else if (++marks <= statement->count) {
      bool needs_type = statement->values[marks - 1].type.kind == TW_STRING && is_tested_for_null(from);
      out += snprintf(out, MARK_ROOM, " $%u%s ", marks, needs_type ? "::text" : "");
    }
    if (*at != ';') end = out;
  }
  *end = '\0';
  return marks;
}

static tw_db_outcome bind_value(const tw_db_value *value, tw_arena *arena, const char **bound, tw_error *error) {
  tw_text written = value->written;
  if (!written.bytes) return TW_DB_DONE;
  const char *flaw = memchr(written.bytes, 0, written.size) ? TW_POSTGRES_HAS_NUL
                                                            : tw_postgres_too_fine(value->type, written, SIZE_MAX);
  if (flaw) {
    tw_fail(error, "a value cannot be bound: %s", flaw);
    return TW_DB_REFUSED;
  }
  *bound =
      tw_arena_format(arena, "%s%.*s", value->type.kind == TW_BYTES ? "\\x" : "", (int)written.size, written.bytes);
  return *bound || tw_fail_memory(error) ? TW_DB_DONE : TW_DB_FAILED;
}

tw_db_outcome tw_postgres_bind(const tw_db_statement *statement, tw_arena *arena, tw_postgres_statement *bound,
                               tw_error *error) {
  uint32_t count = statement->count;
  char *sql = tw_arena_take(arena, strlen(statement->sql) + (size_t)count * MARK_ROOM + 1);
  unsigned *types = TW_NEW_ARRAY(arena, unsigned, count);
  const char **values = TW_NEW_ARRAY(arena, const char *, count);
  if (!sql || !types || !values) {
    tw_fail_memory(error);
    return TW_DB_FAILED;
  }
  uint32_t marks = number_marks(statement, sql);
  while (count > marks && !statement->values[count - 1].written.bytes) count--; /* a Lua list may end in any nils */
  *bound = (tw_postgres_statement){sql, types, values, (int)count};
  if (marks != count) {
    tw_fail(error, "the number of ? marks in the statement is %u, but the number of values is %u", marks, count);
    return TW_DB_FAILED;
  }
  tw_db_outcome outcome = TW_DB_DONE;
  for (uint32_t i = 0; i < count && outcome == TW_DB_DONE; i++) {
    types[i] = tw_postgres_oids[statement->values[i].type.kind];
    outcome = bind_value(&statement->values[i], arena, &values[i], error);
  }
  return outcome;
}
