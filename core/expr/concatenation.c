/* Joins texts. A whole chain is one node, so each byte is copied once. */
#include "core/expr/operator.h"
#include "core/expr/text.h"

TW_INLINE void join_rows(const tw_kernel_call *call, uint32_t count, char *end) {
  const tw_operand *parts = call->arguments;
  tw_rows rows = call->rows;
  tw_text *results = call->result->texts;
  TW_EACH_ROW (row, rows) {
    char *start = end;
#pragma GCC unroll 3
    for (uint32_t i = 0; i < count; i++) {
      tw_text part = tw_text_at(parts[i], row);
      end = tw_copy_loosely(end, part.bytes, part.size);
    }
    results[row] = (tw_text){start, (size_t)(end - start)};
  }
}

static bool join(const tw_kernel_call *call) {
  uint32_t count = call->node->count;
  size_t total = 0;
  for (uint32_t i = 0; i < count; i++) total += tw_total_size(call->arguments[i], call->rows);
  char *room = tw_text_room(call, total);
  if (!room) return false;
  switch (count) { /* the usual counts get unrolled loops */
    case 2: join_rows(call, 2, room); break;
    case 3: join_rows(call, 3, room); break;
    default: join_rows(call, count, room);
  }
  return true;
}

tw_node *tw_concatenation(tw_compiler *compiler, tw_node *const *operands, uint32_t count) {
  return tw_node_finish(compiler, tw_node_new(compiler, tw_dt_plain(DT_WSTR), join, operands, count));
}
