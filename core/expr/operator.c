/* What each binary operator takes, and what to tell someone who gave it something else. */
#include "core/expr/operator.h"

#define ORDERED (TW_NUMBERS | TW_TEXTS | TW_DATES | TW_TIMES), "two numbers, texts, dates or times"

const tw_operator_facts tw_operators[TW_OPERATOR_COUNT] = {
    [TW_OR] = {"||", 1, TW_BOOLS, "two conditions"},
    [TW_AND] = {"&&", 2, TW_BOOLS, "two conditions"},
    [TW_BIT_OR] = {"|", 3, TW_INTEGERS, "two integers"},
    [TW_BIT_XOR] = {"^", 4, TW_INTEGERS, "two integers"},
    [TW_BIT_AND] = {"&", 5, TW_INTEGERS, "two integers"},
    [TW_EQUAL] = {"==", 6, TW_ANYTHING, ""},
    [TW_UNEQUAL] = {"!=", 6, TW_ANYTHING, ""},
    [TW_LESS] = {"<", 7, ORDERED},
    [TW_GREATER] = {">", 7, ORDERED},
    [TW_AT_MOST] = {"<=", 7, ORDERED},
    [TW_AT_LEAST] = {">=", 7, ORDERED},
    [TW_ADD] = {"+", 8, TW_NUMBERS | TW_TEXTS, "two numbers or two texts"},
    [TW_SUBTRACT] = {"-", 8, TW_NUMBERS, "two numbers"},
    [TW_MULTIPLY] = {"*", 9, TW_NUMBERS, "two numbers"},
    [TW_DIVIDE] = {"/", 9, TW_NUMBERS, "two numbers"},
    [TW_REMAINDER] = {"%", 9, TW_INTEGERS, "two integers"},
};

static bool either_is(const tw_node *left, const tw_node *right, unsigned families) {
  return tw_node_is(left, families) || tw_node_is(right, families);
}

static const char *declaration_advice(tw_compiler *compiler, const tw_node *left, const tw_node *right) {
  const char *advice = tw_declaration_advice(compiler, left);
  return advice ? advice : tw_declaration_advice(compiler, right);
}

static const char *way_to_match(tw_compiler *compiler, const tw_node *left, const tw_node *right) {
  const char *advice = declaration_advice(compiler, left, right);
  if (advice) return advice;
  if (either_is(left, right, TW_TEXTS)) {
    if (either_is(left, right, TW_DATES))
      return "cast the text, as in (DT_DBDATE)\"2024-03-09\", or the date, with (DT_WSTR,30)";
    if (either_is(left, right, TW_NUMBERS))
      return "cast the number with (DT_WSTR,20), or the text with (DT_I4) or (DT_NUMERIC,18,2)";
  }
  if (either_is(left, right, TW_BOOLS)) return "use TRUE or FALSE, or make a value of the condition, as in (x ? 1 : 0)";
  if (either_is(left, right, TW_UNSIGNED) && either_is(left, right, TW_SIGNED))
    return "cast one with (DT_I8) or (DT_UI8)";
  return "cast one to the type of the other";
}

static const char *way_to_suit(tw_compiler *compiler, tw_operator op, const tw_node *left, const tw_node *right) {
  unsigned families = tw_operators[op].families;
  if (families == TW_BOOLS)
    return op == TW_OR && tw_node_is(left, TW_TEXTS) ? "texts are joined with +" : "compare each value, as in x != 0";
  if (either_is(left, right, TW_BOOLS))
    return families == TW_INTEGERS ? "join conditions with && or ||, and put brackets round (a & b) before comparing it"
                                   : "write a range as a < b && b < c, and a condition as a number with (x ? 1 : 0)";
  const char *advice = declaration_advice(compiler, left, right);
  if (advice) return advice;
  if (op == TW_ADD && either_is(left, right, TW_TEXTS)) return "to join them, cast with (DT_WSTR,50)";
  if (either_is(left, right, TW_DATES | TW_TIMES)) return "dates are calculated with DATEADD and DATEDIFF";
  if (op == TW_BIT_AND && either_is(left, right, TW_TEXTS)) return "texts are joined with +";
  if (either_is(left, right, TW_GUIDS | TW_BINARIES)) return "cast with (DT_WSTR,50)";
  return families == TW_INTEGERS ? "cast with (DT_I4) or (DT_I8)" : "cast with (DT_I4) or (DT_NUMERIC,18,2)";
}

bool tw_check_common(tw_compiler *compiler, const char *what, const tw_node *left, const tw_node *right) {
  if ((left->is_bare_null && left->type.id == DT_STR) || (right->is_bare_null && right->type.id == DT_STR))
    return tw_mistake(compiler, "%s cannot take NULL(DT_STR, ...); write NULL(DT_WSTR, length)", what);
  if (tw_dt_common(left->type, right->type).id != DT_NONE) return true;
  return tw_mistake(compiler, "%s cannot mix %s and %s: %s", what, tw_dt_name_of(left->type).text,
                    tw_dt_name_of(right->type).text, way_to_match(compiler, left, right));
}

static bool is_ordering(tw_operator op) { return op >= TW_AT_MOST && op <= TW_GREATER; }

/* Plain text may meet a large object, since a column that is one in SSIS is plain text here. */
static bool check_large_objects(tw_compiler *compiler, tw_operator op, const tw_node *left, const tw_node *right) {
  int large = tw_dt_is_large(left->type) + tw_dt_is_large(right->type);
  if (is_ordering(op) ? !large : large < 2 || left->type.id == right->type.id) return true;
  return tw_mistake(compiler, "%s cannot take %s and %s: cast both with (DT_WSTR,4000)", tw_operators[op].spelling,
                    tw_dt_name_of(left->type).text, tw_dt_name_of(right->type).text);
}

bool tw_check_operands(tw_compiler *compiler, tw_operator op, const tw_node *left, const tw_node *right) {
  const tw_operator_facts *facts = &tw_operators[op];
  if (!tw_node_is(left, facts->families) || !tw_node_is(right, facts->families))
    return tw_mistake(compiler, "%s takes %s, not %s and %s: %s", facts->spelling, facts->takes,
                      tw_dt_name_of(left->type).text, tw_dt_name_of(right->type).text,
                      way_to_suit(compiler, op, left, right));
  if (!tw_check_common(compiler, facts->spelling, left, right)) return false;
  if (op >= TW_BIT_OR && op <= TW_BIT_AND && tw_node_is(left, TW_SIGNED) != tw_node_is(right, TW_SIGNED))
    return tw_mistake(compiler, "%s cannot mix %s and %s: cast so that both are signed or both unsigned",
                      facts->spelling, tw_dt_name_of(left->type).text, tw_dt_name_of(right->type).text);
  if (!check_large_objects(compiler, op, left, right)) return false;

  /* As texts, 10 comes before 9 and 1 + 2 is 12. Joining such a column to other text is plainly meant. */
  const char *advice = NULL;
  if (is_ordering(op)) advice = declaration_advice(compiler, left, right);
  if (op == TW_ADD && tw_declaration_advice(compiler, right)) advice = tw_declaration_advice(compiler, left);
  return !advice || tw_mistake(compiler, "%s", advice);
}
