/* A refused row's record gets a key: its ordinal, high byte first, and then its fault, as the reason and the column
 * with their terminators, whether there is a value, and the value. */
#include "adapters/database/refusals.h"

bool tw_refusals_start(tw_refusals *refusals, const tw_step *step) {
  refusals->schema = step->outputs[TW_SIDE].schema;
  refusals->schema.count = step->inputs[0].count;
  refusals->sorter = tw_sorter_new(step->run);
  return refusals->sorter;
}

bool tw_refusals_add(tw_refusals *refusals, uint64_t ordinal, const char *record, tw_fault fault, tw_error *error) {
  const char *column = fault.column ? fault.column : "";
  size_t value_size = fault.value.bytes ? fault.value.size : 0;
  size_t key_size = sizeof ordinal + strlen(fault.reason) + 1 + strlen(column) + 1 + 1 + value_size;
  size_t size = tw_record_size(record) + key_size;
  if (size > UINT32_MAX) return tw_fail(error, "a refused row is larger than 4 GB");
  char *keyed = tw_buffer_reserve(&refusals->scratch, size);
  if (!keyed) return tw_fail_memory(error);
  uint32_t header[] = {(uint32_t)size, (uint32_t)key_size};
  uint64_t high_first = __builtin_bswap64(ordinal);
  char *next = mempcpy(mempcpy(keyed, header, sizeof header), &high_first, sizeof high_first);
  next = stpcpy(stpcpy(next, fault.reason) + 1, column) + 1;
  *next++ = (char)(fault.value.bytes != NULL);
  if (value_size) next = mempcpy(next, fault.value.bytes, value_size);
  memcpy(next, record + TW_RECORD_HEADER, tw_record_size(record) - TW_RECORD_HEADER);
  return tw_sorter_add(refusals->sorter, &(tw_records){keyed, size, 1}, error);
}

static tw_fault fault_of(const char *record) {
  tw_text key = tw_record_key(record);
  const char *reason = key.bytes + sizeof(uint64_t), *column = reason + strlen(reason) + 1;
  const char *has_value = column + strlen(column) + 1, *value = has_value + 1;
  return (tw_fault){
      reason, *column ? column : NULL, {*has_value ? value : NULL, (size_t)(key.bytes + key.size - value)}};
}

tw_flow tw_refusals_claim(tw_refusals *refusals, tw_call *call) {
  tw_sorter_piece *piece = call->state = TW_NEW(call->work.arena, tw_sorter_piece);
  if (!piece || !tw_sorter_claim(refusals->sorter, call->work.arena, piece, call->error)) return TW_FAILED;
  return piece->count ? TW_DONE : TW_END;
}

tw_flow tw_refusals_give(const tw_refusals *refusals, tw_call *call) {
  const tw_sorter_piece *piece = call->state;
  const char **records = tw_sorter_order(call->work.arena, *piece);
  tw_fault *faults = TW_TAKE_ARRAY(call->work.arena, tw_fault, piece->count);
  if (!records || !faults) return TW_FAILED;
  for (uint32_t i = 0; i < piece->count; i++) faults[i] = fault_of(records[i]);
  if (!tw_records_to_batch(&call->work, &refusals->schema, records, piece->count, &call->outputs[TW_SIDE]))
    return TW_FAILED;
  call->outputs[TW_SIDE].faults = faults;
  return TW_DONE;
}

void tw_refusals_free(tw_refusals *refusals) {
  tw_sorter_free(refusals->sorter);
  refusals->sorter = NULL;
  tw_buffer_free(&refusals->scratch);
}
