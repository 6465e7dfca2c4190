/* x IN (a, b, ...). As in SQL, the answer is NULL if x is, or if x is not found and the list has a NULL.
 *
 * All the values are cast to one type, so equal ones have equal bytes. The constants go into a hash table, which makes
 * a long list as quick as a short one; any other members are compared row by row. */
#include "core/base/hash.h"
#include "core/expr/operator.h"

typedef struct {
  tw_text *slots;
  size_t mask;
  bool has_null;
} constants;

TW_INLINE tw_text bytes_of(tw_type type, const tw_vector *vector, uint32_t row) {
  static const char zero[TW_SLACK];
  if (tw_is_text(type)) return vector->texts[row];
  if (type.kind == TW_DOUBLE && vector->doubles[row] == 0) return (tw_text){zero, sizeof(double)};
  size_t width = tw_width(type);
  return (tw_text){(const char *)vector->values + row * width, type.kind == TW_TIMESTAMPTZ ? sizeof(int64_t) : width};
}

TW_INLINE tw_text *slot_for(const constants *set, tw_text value) {
  size_t at = tw_hash(value) & set->mask;
  while (set->slots[at].bytes && !tw_same_key(set->slots[at], value)) at = (at + 1) & set->mask;
  return &set->slots[at];
}

static bool is_member(const tw_kernel_call *call) {
  const constants set = *(const constants *)call->node->prepared;
  tw_type type = tw_dt_held_as(call->node->arguments[0]->type);
  tw_operand sought = call->arguments[0];
  tw_vector *result = call->result;
  if (!tw_vector_new(call->work, (tw_type){.kind = TW_BOOL}, result) || !tw_vector_own_nulls(call->work, result, NULL))
    return false;
  int64_t *found = result->integers;
  uint8_t *nulls = result->nulls;
  TW_EACH_ROW (row, call->rows) {
    bool is_null = tw_null_at(sought, row);
    found[row] = !is_null && slot_for(&set, bytes_of(type, &sought.vector, row & sought.mask))->bytes;
    nulls[row] = is_null | (set.has_null & !found[row]);
  }
  for (const tw_operand *member = call->arguments + 1; member < call->arguments + call->node->count; member++) {
    TW_EACH_ROW (row, call->rows) {
      if (found[row] || tw_null_at(sought, row)) continue;
      bool is_null = tw_null_at(*member, row);
      found[row] = !is_null && tw_same_key(bytes_of(type, &sought.vector, row & sought.mask),
                                           bytes_of(type, &member->vector, row & member->mask));
      nulls[row] = (nulls[row] | is_null) & !found[row];
    }
  }
  return true;
}

tw_node *tw_membership(tw_compiler *compiler, tw_node **operands, uint32_t count) {
  if (count == 1) return tw_mistake(compiler, "IN needs at least one value in its list");
  size_t size = 16;
  while (size < 8 * (size_t)count) size *= 2;
  constants *set = tw_compiler_take(compiler, sizeof *set + size * sizeof(tw_text));
  if (!set || !tw_cast_to_common(compiler, "IN", operands, count)) return NULL;
  *set = (constants){(tw_text *)(set + 1), size - 1, false};
  uint32_t varying = 1;
  for (uint32_t i = 1; i < count; i++) {
    tw_node *member = operands[i];
    if (!member->is_constant) {
      operands[varying++] = member;
    } else if (member->is_null) {
      set->has_null = true;
    } else {
      tw_text value = bytes_of(tw_dt_held_as(member->type), &(tw_vector){.values = &member->value}, 0);
      *slot_for(set, value) = value;
    }
  }
  tw_node *node = tw_node_new(compiler, tw_dt_plain(DT_BOOL), is_member, operands, varying);
  if (!node) return NULL;
  node->calling = TW_EAGER;
  node->prepared = set;
  return tw_node_finish(compiler, node);
}
