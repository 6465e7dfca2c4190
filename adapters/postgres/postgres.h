/* PostgreSQL, on libpq: the driver of adapters/database/driver.h.
 *
 * Rows travel both ways as lines of COPY's text format (copy_text.c), so the connection's thread only moves bytes and
 * the workers do the rest. statement.c turns a statement into the server's form, and driver.c holds the connection. */
#ifndef TW_POSTGRES_H
#define TW_POSTGRES_H

#include "adapters/database/driver.h"

TW_FFI_BEGIN
/* Takes libpq's connection keywords and their values, each list ending in NULL. */
tw_db *tw_postgres_connect(const char *const *keywords, const char *const *values, tw_error *error);
/* The type that holds every value of a server's type, given as in pg_attribute. */
tw_type tw_postgres_type(uint32_t oid, int32_t modifier);
TW_FFI_END

/* A statement as libpq takes it. */
typedef struct {
  const char *sql; /* with $1, $2... and without a closing semicolon */
  const unsigned *types;
  const char *const *values;
  int count;
} tw_postgres_statement;

tw_db_outcome tw_postgres_bind(const tw_db_statement *statement, tw_arena *arena, tw_postgres_statement *bound,
                               tw_error *error);
/* Whether the first word, past comments and opening parentheses, is `keyword`. */
bool tw_postgres_starts_with(const char *sql, const char *keyword);

/* Writes one field and a tab; `text.bytes` is NULL for a NULL. Needs twice the size and 3. Returns the end, and sets
 * `has_nul` if the text holds a NUL. */
char *tw_postgres_put_field(char *out, tw_text text, bool *has_nul);
/* A piece's data is an array of tw_text, a line each, with its line feed. */
bool tw_postgres_split(const tw_db_shape *shape, tw_db_piece piece, tw_work *work, tw_field *fields);
bool tw_postgres_encode(const tw_db_table *table, tw_work *work, const tw_vector *columns, tw_rows rows,
                        tw_text *encoded);

/* By tw_kind. A string has none, so that the server takes it as it would a quoted literal. */
extern const unsigned tw_postgres_oids[TW_GUID + 1];
/* Why a value in its written form cannot be stored as it is, as far as its precision goes; NULL if it can. */
const char *tw_postgres_too_fine(tw_type type, tw_text written, size_t digits_kept);
#define TW_POSTGRES_HAS_NUL "holds a NUL character, which PostgreSQL cannot store in text"

#endif
