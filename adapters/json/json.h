/* The JSON source and destination. */
#ifndef TW_JSON_ADAPTER_H
#define TW_JSON_ADAPTER_H

#include "adapters/json/records.h"
#include "core/io/target.h"
#include "core/steps/intake.h"
#include "core/value/json.h"

TW_FFI_BEGIN
typedef struct {
  tw_json_records *records; /* rewound */
  const tw_json_node *root;
  uint32_t node_count;
  const uint32_t *twins; /* by field: the first field that has the same path, which is the one in the tree */
  bool knows_every_key;
} tw_json_reading;

bool tw_json_reader_init(tw_step *step, const tw_json_reading *options, const tw_intake *intake, tw_error *error);

typedef struct {
  tw_target_options target;
  bool is_lines;
  const tw_json_slot *slots; /* one for each column */
  tw_text ending;            /* of a record */
} tw_json_writing;

bool tw_json_writer_init(tw_step *step, const tw_json_writing *options, tw_error *error);
TW_FFI_END

#endif
