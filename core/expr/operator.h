/* The operators: their spellings, their precedence and their builders. See node.h for what builders share. */
#ifndef TW_OPERATOR_H
#define TW_OPERATOR_H

#include "core/expr/node.h"

/* Spellings of two characters come first, so that the first match is the longest. */
typedef enum {
  TW_OR,
  TW_AND,
  TW_EQUAL,
  TW_UNEQUAL,
  TW_AT_MOST,
  TW_AT_LEAST,
  TW_LESS,
  TW_GREATER,
  TW_BIT_OR,
  TW_BIT_XOR,
  TW_BIT_AND,
  TW_ADD,
  TW_SUBTRACT,
  TW_MULTIPLY,
  TW_DIVIDE,
  TW_REMAINDER,
  TW_OPERATOR_COUNT
} tw_operator;

typedef struct {
  const char *spelling;
  int precedence; /* from 1, the loosest */
  unsigned families;
  const char *takes; /* those families, in words */
} tw_operator_facts;

extern const tw_operator_facts tw_operators[TW_OPERATOR_COUNT];

/* Reports a mistake unless the operator can take these two. The builders of binary operators rely on it. */
bool tw_check_operands(tw_compiler *compiler, tw_operator op, const tw_node *left, const tw_node *right);
/* The same for two values that need a common type, such as the branches of ?:. `what` names their user. */
bool tw_check_common(tw_compiler *compiler, const char *what, const tw_node *left, const tw_node *right);

/* Casts all the operands to one type, or reports that they have none. */
bool tw_cast_to_common(tw_compiler *compiler, const char *what, tw_node **operands, uint32_t count);
/* The lazy kernel that gives the first of its arguments that is not NULL. */
bool tw_first_value(const tw_kernel_call *call);

tw_node *tw_arithmetic(tw_compiler *compiler, tw_operator op, tw_node *left, tw_node *right);
tw_node *tw_comparison(tw_compiler *compiler, tw_operator op, tw_node *left, tw_node *right);
tw_node *tw_negation(tw_compiler *compiler, tw_node *operand);
tw_node *tw_complement(tw_compiler *compiler, tw_node *operand);
tw_node *tw_not(tw_compiler *compiler, tw_node *operand);

/* These take a whole chain at once. A choice has conditions and values by turns, and then the value for the rest. */
tw_node *tw_concatenation(tw_compiler *compiler, tw_node *const *operands, uint32_t count);
tw_node *tw_connective(tw_compiler *compiler, tw_operator op, tw_node *const *operands, uint32_t count);
/* The value that is sought, then the list of x IN (...). */
tw_node *tw_membership(tw_compiler *compiler, tw_node **operands, uint32_t count);
tw_node *tw_choice(tw_compiler *compiler, tw_node **operands, uint32_t count);

#endif
