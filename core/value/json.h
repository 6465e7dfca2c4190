/* Prints rows as JSON objects. Numbers and Booleans are bare, NULL is null, and all else is a string in its written
 * form. */
#ifndef TW_JSON_H
#define TW_JSON_H

#include "core/value/vector.h"

bool tw_json_objects(tw_work *work, const tw_column *columns, uint32_t count, const tw_vector *vectors, tw_rows rows,
                     tw_vector *objects);

#endif
