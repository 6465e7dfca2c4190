/* Databases behind unixODBC. All text crosses as UTF-16, so no driver's idea of the client's character set matters.
 *
 * Call order: tw_odbc_connect, then the driver's functions (adapters/database/driver.h) and those below, which need
 * that no query is open, then the driver's `close`. */
#ifndef TW_ODBC_H
#define TW_ODBC_H

#include "adapters/database/driver.h"

TW_FFI_BEGIN
/* What odbc.ini gives a data source for a keyword; empty if nothing. */
void tw_odbc_setting(const char *source, const char *keyword, char *value, int32_t room);
/* The reason for a failure is the driver's own, and the caller must take the password out of it. */
tw_db *tw_odbc_connect(const char *connection_string, tw_error *error);

typedef struct {
  char product[128], quote[8];
} tw_odbc_server;

void tw_odbc_identify(tw_db *db, tw_odbc_server *server);
/* For a server that would round a time's seventh decimal: such a row gets a fault. */
void tw_odbc_keep_to_microseconds(tw_db *db);

bool tw_odbc_begin(tw_db *db, tw_error *error);
bool tw_odbc_end(tw_db *db, bool commits, tw_error *error);

typedef enum {
  TW_ODBC_TABLES,
  TW_ODBC_COLUMNS,
  TW_ODBC_PRIMARY_KEY,
  TW_ODBC_UNIQUE_KEYS,
  TW_ODBC_PARENTS,
} tw_odbc_subject;

typedef struct {
  tw_text *cells; /* row after row; `bytes` is NULL for a NULL */
  uint32_t count, width;
} tw_odbc_listing;

/* The whole result of a catalogue function. The names may be NULL; for tables and columns they are patterns. */
bool tw_odbc_list(tw_db *db, tw_odbc_subject subject, const char *schema, const char *table, tw_arena *arena,
                  tw_odbc_listing *listing, tw_error *error);
/* The type that holds a column's values, from what ODBC says of it. A string has no length. */
tw_type tw_odbc_type(int32_t code, const char *name, int64_t size, int32_t decimals);
TW_FFI_END

#endif
