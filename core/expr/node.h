/* The tree that an expression compiles to, and the kernels that run it.
 *
 * The parser builds the tree from the leaves up. Each builder checks its operands' types, casts them to what its kernel
 * reads, and passes the node to tw_node_finish, which folds it if it is constant. So a tree is typed as soon as it is
 * parsed. A builder returns NULL after a mistake, and returns NULL when given NULL, so that calls can be nested. Nodes
 * live in the compiler's arena. */
#ifndef TW_NODE_H
#define TW_NODE_H

#include "core/expr/dt.h"
#include "core/expr/expr.h"
#include "core/value/scalar.h"

typedef struct tw_node tw_node;

/* Running */

/* A vector, or one value that stands for all rows: row r is at the index `r & mask`. */
typedef struct {
  tw_vector vector;
  uint32_t mask;
} tw_operand;

typedef struct {
  const tw_node *node;
  tw_work *work;
  const tw_vector *columns;
  tw_rows rows;
  const tw_operand *arguments;
  tw_vector *result;
} tw_kernel_call;

/* Returns false only when memory runs out. Copy operands, rows and the result's array to locals before the loop. */
typedef bool tw_kernel(const tw_kernel_call *call);

typedef enum {
  TW_STRICT, /* NULL in, NULL out: `rows` has no NULL argument, and `result` is ready to be filled */
  TW_EAGER,  /* the kernel sees NULLs, and makes `result` itself */
  TW_LAZY,   /* the same, and it evaluates the arguments too, on the rows that it chooses */
} tw_calling;

TW_INLINE int64_t tw_integer_at(tw_operand from, uint32_t row) { return from.vector.integers[row & from.mask]; }
TW_INLINE double tw_double_at(tw_operand from, uint32_t row) { return from.vector.doubles[row & from.mask]; }
TW_INLINE tw_text tw_text_at(tw_operand from, uint32_t row) { return from.vector.texts[row & from.mask]; }
TW_INLINE tw_int128 tw_wide_at(tw_operand from, uint32_t row) { return tw_wides(&from.vector)[row & from.mask]; }
TW_INLINE bool tw_null_at(tw_operand from, uint32_t row) { return tw_is_null(&from.vector, row & from.mask); }

/* An exact number of either width. */
TW_INLINE tw_int128 tw_units_at(tw_operand from, bool is_wide, uint32_t row) {
  return is_wide ? tw_wide_at(from, row) : tw_integer_at(from, row);
}

TW_INLINE void tw_set_units(void *values, bool is_wide, uint32_t row, tw_int128 units) {
  if (is_wide)
    ((tw_int128 *)values)[row] = units;
  else
    ((int64_t *)values)[row] = (int64_t)units;
}

bool tw_node_evaluate(const tw_node *node, tw_work *work, const tw_vector *columns, tw_rows rows, tw_operand *result);
/* Fails a row, and blames the value of one argument. */
__attribute__((cold)) bool tw_kernel_fail(const tw_kernel_call *call, uint32_t row, uint32_t argument,
                                          const char *reason);
/* Gives back the memory taken since `mark`, unless a fault may point into it. */
void tw_release_since(tw_work *work, tw_arena_mark mark);

/* Building */

struct tw_node {
  tw_scalar value; /* of a constant */
  uint8_t is_null;
  bool is_constant;
  bool is_bare_null; /* written as NULL(type) */
  bool is_clock;     /* GETDATE and its like, whose fraction a cast may drop */
  bool can_fail;     /* set by the builder for its own kernel; tw_node_finish adds the arguments' */
  bool varies;       /* reads a column, at any depth */
  tw_calling calling;
  tw_dt type;
  tw_kernel *kernel;       /* NULL in a constant or a column */
  const void *prepared;    /* whatever the kernel wants worked out ahead of time */
  const char *reason;      /* for the kernel's faults, when it depends on types */
  const tw_locale *locale; /* of text that is made from the text of columns */
  tw_node **arguments;
  uint32_t count;
  uint32_t column;
  uint32_t spine;        /* nodes from here down the first arguments, as far as a leaf or a lazy node */
  const char *at;        /* the place in the source, while compiling */
  const tw_node *doomed; /* a constant part that fails and that is evaluated whenever this node is */
  const tw_fault *fault; /* of that part */
};

typedef struct {
  tw_arena *arena;
  const tw_scope *scope;
  const char *source;
  const char *at; /* the place that new nodes and mistakes get */
  const char **column_names;
  bool *reads;
  tw_error *error;
} tw_compiler;

/* Reports a mistake at `compiler->at`, and returns NULL. */
void *tw_mistake(tw_compiler *compiler, const char *format, ...) TW_PRINTF(2);
/* Passes on a piece of new memory, and reports the lack of it. */
void *tw_checked(tw_compiler *compiler, void *memory);
/* Zeroed memory that lasts as long as the expression. */
void *tw_compiler_take(tw_compiler *compiler, size_t size);

/* A strict node that cannot fail, until its builder says otherwise. */
tw_node *tw_node_new(tw_compiler *compiler, tw_dt type, tw_kernel *kernel, tw_node *const *arguments, uint32_t count);
tw_node *tw_node_finish(tw_compiler *compiler, tw_node *node);
/* Both in one, for a strict kernel of one operand. It can fail if it has a `reason`. `prepared` is copied. */
tw_node *tw_node_apply(tw_compiler *compiler, tw_dt type, tw_kernel *kernel, tw_node *operand, const char *reason,
                       const void *prepared, size_t prepared_size);
/* `value` is NULL for a NULL. */
tw_node *tw_node_constant(tw_compiler *compiler, tw_dt type, const tw_scalar *value);
tw_node *tw_node_exact(tw_compiler *compiler, tw_dt type, tw_int128 units);
tw_node *tw_node_text(tw_compiler *compiler, tw_text text);
tw_node *tw_node_column(tw_compiler *compiler, const char *name);
/* A variable is a constant: it has the value that the scope gave it. */
tw_node *tw_node_variable(tw_compiler *compiler, const char *name);

static inline bool tw_node_is(const tw_node *node, unsigned families) { return tw_dt_is(node->type, families); }
static inline bool tw_node_is_wide(const tw_node *node) { return tw_width(tw_dt_held_as(node->type)) == 16; }

/* The locale that parses the text of this node. NULL after a mistake. */
const tw_locale *tw_locale_of_text(tw_compiler *compiler, const tw_node *node);
/* If the node is an undeclared column that looks like numbers or dates, a sentence that asks for a declaration. */
const char *tw_declaration_advice(tw_compiler *compiler, const tw_node *node);
/* "too large for int (DT_I4)" and its like; `wording` comes before the type. */
const char *tw_reason_with_type(tw_compiler *compiler, const char *wording, tw_dt type);

#endif
