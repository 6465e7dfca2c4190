/* Lua's doors to a driver. */
#include "adapters/database/db.h"

enum { PIECE_SIZE = 64 << 10 };

void tw_db_close(tw_db *db) { db->driver->close(db); }

tw_db_outcome tw_db_execute(tw_db *db, const tw_db_statement *statement, uint64_t *changed, tw_error *error) {
  return db->driver->execute(db, statement, changed, error);
}

bool tw_db_describe(tw_db *db, const tw_db_statement *query, tw_arena *arena, tw_db_shape *shape, tw_error *error) {
  return db->driver->describe(db, query, arena, shape, error);
}

bool tw_db_open(tw_db *db, const tw_db_statement *query, tw_arena *arena, tw_db_shape *shape, tw_error *error) {
  return db->driver->open(db, query, arena, shape, error);
}

bool tw_db_next(tw_db *db, const tw_db_shape *shape, tw_work *work, tw_field *fields, tw_error *error) {
  tw_db_piece piece;
  if (!db->driver->fetch(db, work->arena, PIECE_SIZE, &piece, error)) return false;
  work->capacity = piece.count;
  return !piece.count || db->driver->split(shape, piece, work, fields) || tw_fail_memory(error);
}

void tw_db_finish(tw_db *db) { db->driver->finish(db); }
