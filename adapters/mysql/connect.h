/* MySQL and MariaDB, as a driver (adapters/database/driver.h). */
#ifndef TW_MYSQL_CONNECT_H
#define TW_MYSQL_CONNECT_H

#include "adapters/database/driver.h"

TW_FFI_BEGIN
/* Any of the strings may be NULL. They are copied. */
typedef struct {
  const char *host, *socket, *user, *password, *database, *authority_file;
  uint32_t port;
  bool encrypts, verifies;
} tw_mysql_options;

tw_db *tw_mysql_connect(const tw_mysql_options *options, tw_error *error);
TW_FFI_END

#endif
