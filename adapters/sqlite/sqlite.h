/* The SQLite driver. */
#ifndef TW_SQLITE_H
#define TW_SQLITE_H

#include "adapters/database/driver.h"

TW_FFI_BEGIN
/* Makes the file if it is not there. */
tw_db *tw_sqlite_connect(const char *path, tw_error *error);
/* The type that a column's declaration stands for; a string if it is none that we know. */
tw_type tw_sqlite_type(const char *declared);
/* Whether such a column is read as text, though SQLite turns any number in it into a number. */
bool tw_sqlite_keeps_number(const char *declared);
TW_FFI_END

#endif
