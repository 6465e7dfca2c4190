/* The contract that each kind of database fulfils. All else (transactions, loading, isolating bad rows, dimensions) is
 * written once, against this and the adapter's dialect.lua.
 *
 * A connection serves one thread at a time and has at most one query open. `split` and `encode` do not touch it, and
 * run on any thread. No error may show a password. */
#ifndef TW_DRIVER_H
#define TW_DRIVER_H

#include "core/steps/intake.h"

TW_FFI_BEGIN
typedef struct tw_db tw_db;

typedef enum {
  TW_DB_FAILED,
  TW_DB_DONE,
  TW_DB_REFUSED, /* the data is at fault (a constraint, a length, a range); going back to a savepoint mends all */
} tw_db_outcome;

/* A bound value in its written form (docs/types.md), so bytes are hex. `bytes` is NULL for a NULL. */
typedef struct {
  tw_type type;
  tw_text written;
} tw_db_value;

typedef struct {
  const char *sql; /* with a ? for each value */
  const tw_db_value *values;
  uint32_t count;
} tw_db_statement;

typedef struct {
  tw_column *columns; /* a type that Tideway lacks is a string */
  uint32_t count;
} tw_db_shape;

/* Some rows of a result, in the driver's own form. */
typedef struct {
  void *data;
  uint32_t count;
} tw_db_piece;

/* Where rows are loaded. Names are quoted already. */
typedef struct {
  const char *name;
  const char *const *columns;
  const tw_type *types;         /* of the vectors, which already fit the table's columns */
  const char *const *sql_types; /* as each column is declared; empty if that is not known */
  const uint8_t *second_digits; /* how many decimals of a second each column says it keeps; 9 if it does not say */
  uint32_t count;
  bool is_view; /* in SQLite, which counts no rows for a view's triggers */
} tw_db_table;
TW_FFI_END

typedef struct {
  void (*close)(tw_db *db);

  /* With no values, the SQL may hold several statements. Any result is dropped. `changed` counts the rows that were
   * inserted, deleted or matched. A statement with values that is repeated should be prepared only once. */
  tw_db_outcome (*execute)(tw_db *db, const tw_db_statement *statement, uint64_t *changed, tw_error *error);

  /* Gives a query's columns without running it, where the database allows. */
  bool (*describe)(tw_db *db, const tw_db_statement *query, tw_arena *arena, tw_db_shape *shape, tw_error *error);
  bool (*open)(tw_db *db, const tw_db_statement *query, tw_arena *arena, tw_db_shape *shape, tw_error *error);
  /* Streams about `size` bytes of rows into the arena; none at the end. A lost connection is a failure, not an end. */
  bool (*fetch)(tw_db *db, tw_arena *arena, size_t size, tw_db_piece *piece, tw_error *error);
  /* Cuts a piece into one field for each column, as text that the parsers read. The work's capacity is its count. */
  bool (*split)(const tw_db_shape *shape, tw_db_piece piece, tw_work *work, tw_field *fields);
  /* Ends the open query, read or not, without reading a long rest. */
  void (*finish)(tw_db *db);

  /* Makes the bytes that load each row, by row and back to back. A row that the database would change or refuse for a
   * reason known here (a NUL in text, say) gets a fault instead. False when memory runs out. */
  bool (*encode)(const tw_db_table *table, tw_work *work, const tw_vector *columns, tw_rows rows, tw_text *encoded);
  /* Inserts encoded rows at bulk speed, within a transaction. TW_DB_DONE only if every one went in unchanged; after any
   * other outcome some may have, and the caller goes back to its savepoint. */
  tw_db_outcome (*load)(tw_db *db, const tw_db_table *table, const tw_text *rows, size_t count, tw_error *error);
} tw_db_driver;

/* The start of each driver's own connection. Its adapter declares the function that makes one. */
struct tw_db {
  const tw_db_driver *driver;
};

/* For a column of the database's numbers, which come as text if no type holds them all. */
static inline void tw_db_note_numbers(tw_column *column) {
  if (column->type.kind == TW_STRING) column->looks = TW_LOOKS_LIKE_NUMBERS;
}

#endif
