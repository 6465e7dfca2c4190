/* Recursive descent, with precedence climbing for the binary operators. It reads the characters themselves: `next` is
 * always at the start of a word or a sign. */
#include "core/expr/parser.h"

#include <stdlib.h>
#include <strings.h>

#include "core/base/name.h"
#include "core/expr/cast.h"
#include "core/expr/function.h"
#include "core/expr/operator.h"
#include "core/expr/token.h"

typedef struct {
  tw_compiler *compiler;
  const char *next;
  int depth;
  tw_node *sought; /* the left side of the IN that is about to be read */
} parser;

typedef struct {
  tw_node **nodes;
  uint32_t count, room;
} node_list;

static tw_node *parse_expression(parser *p);
static tw_node *parse_prefixed(parser *p);

static bool append(parser *p, node_list *list, tw_node *node) {
  if (!node) return false;
  if (list->count == list->room) {
    list->room = 2 * list->room + 4;
    tw_node **nodes = tw_compiler_take(p->compiler, list->room * sizeof(void *));
    if (!nodes) return false;
    for (uint32_t i = 0; i < list->count; i++) nodes[i] = list->nodes[i];
    list->nodes = nodes;
  }
  list->nodes[list->count++] = node;
  return true;
}

/* The compiler, set to a place. */
static tw_compiler *at(parser *p, const char *place) {
  p->compiler->at = place;
  return p->compiler;
}

static bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

static bool is_word(const char *text, const char *word) {
  return strncasecmp(text, word, strlen(word)) == 0 && tw_plain_name_size(text) == strlen(word);
}

static void advance(parser *p, size_t size) { p->next = tw_skip_spaces(p->next + size); }

static bool accept(parser *p, char sign) {
  if (*p->next != sign) return false;
  advance(p, 1);
  return true;
}

/* What people bring from SQL, from Lua and from web pages. */
static const char *advice_on(const char *text) {
  static const char straight[] = "curly quotes come from pasted text; type straight double quotes: \"text\"";
  static const char minus[] = "this dash comes from pasted text; type a plain minus: -";
  static const char unequal[] = "\"not equal\" is written !=";
  static const char *const slips[][2] = {
      {"=>", "\"at least\" is written >="},
      {"=<", "\"at most\" is written <="},
      {"=", "values are compared with ==, not ="},
      {"<>", unequal},
      {"~=", unequal},
      {"!>", "\"not greater\" is written <="},
      {"!<", "\"not less\" is written >="},
      {"'", "text goes in double quotes, not single ones: \"text\""},
      {"\u201C", straight},
      {"\u201D", straight},
      {"\u201E", straight},
      {"\u2018", straight},
      {"\u2019", straight},
      {"\u2013", minus},
      {"\u2014", minus},
      {"\u2212", minus},
      {"..", "texts are joined with +"},
      {"#", "a lineage ID means nothing here; write the column's name"},
      {"AND", "\"and\" is written &&"},
      {"OR", "\"or\" is written ||"},
      {"IS", "test for NULL with ISNULL(x)"},
  };
  if (starts_with(text, "==")) return NULL;
  for (size_t i = 0; i < TW_COUNT(slips); i++)
    if (tw_plain_name_size(slips[i][0]) ? is_word(text, slips[i][0]) : starts_with(text, slips[i][0]))
      return slips[i][1];
  return NULL;
}

static void *unexpected(parser *p, const char *wanted) {
  const char *advice = advice_on(p->next);
  if (advice) return tw_mistake(at(p, p->next), "%s", advice);
  return tw_mistake(at(p, p->next), *p->next ? "expected %s here" : "the expression ends where it needs %s", wanted);
}

static bool expect(parser *p, char sign, const char *wanted) { return accept(p, sign) || unexpected(p, wanted); }

static const char *parse_name(parser *p) {
  const char *name = tw_read_name(p->compiler, &p->next);
  advance(p, 0);
  return name;
}

/* Types */

static bool set_parameter(tw_compiler *compiler, tw_dt *type, char letter, long value) {
  const tw_dt_facts *facts = &tw_dts[type->id];
  if (letter == 'c') {
    type->code_page = (uint32_t)value;
    return (value <= UINT16_MAX && tw_code_page_exists(type->code_page)) ||
           tw_mistake(compiler, "no such code page; 1252 is Western European and 65001 is UTF-8");
  }
  long least = letter != 's', most = letter == 's' && type->id == DT_NUMERIC ? type->precision : facts->most;
  const char *what = letter == 'l' ? "length" : letter == 'p' ? "precision" : "scale";
  if (value < least || value > most)
    return tw_mistake(compiler, "the %s of this %s must be from %ld to %ld%s", what, facts->name, least, most,
                      letter == 'l' && value > most ? "; DT_NTEXT and DT_IMAGE have no limit" : "");
  if (letter == 'l') type->length = (uint32_t)value;
  if (letter == 'p') type->precision = (uint8_t)value;
  if (letter == 's') type->scale = (uint8_t)value;
  return true;
}

static bool wrong_parameters(parser *p, const tw_dt_facts *facts) {
  return tw_mistake(at(p, p->next), "write this type as in (%s%s)", facts->name, facts->example);
}

/* From the type's name to its closing bracket. */
static bool parse_type(parser *p, tw_dt *type) {
  if (!tw_plain_name_size(p->next)) return unexpected(p, "a type such as DT_I4");
  const char *name = parse_name(p), *names[DT_COUNT];
  if (!name) return false;
  for (int id = 0; id < DT_COUNT; id++) names[id] = tw_dts[id].name;
  int32_t id = tw_name_find(name, names, DT_COUNT);
  if (id < 0) {
    id = tw_name_nearest(name, names, DT_COUNT);
    return tw_mistake(p->compiler, "no type %s; did you mean %s?", name, id < 0 ? "one such as DT_I4" : names[id]);
  }
  const tw_dt_facts *facts = &tw_dts[id];
  *type = tw_dt_plain((tw_dt_id)id);
  for (const char *letter = facts->parameters; *letter; letter++) {
    if (!accept(p, ',') || *p->next < '0' || *p->next > '9') return wrong_parameters(p, facts);
    char *end;
    if (!set_parameter(at(p, p->next), type, *letter, strtol(p->next, &end, 10))) return false;
    advance(p, (size_t)(end - p->next));
  }
  return accept(p, ')') || wrong_parameters(p, facts);
}

/* After an opening bracket. A column may be called dt_created, so a name that is no type's must not be a column's. */
static bool starts_type(parser *p) {
  if (strncasecmp(p->next, "DT_", 3) != 0) return false;
  for (int id = DT_NONE + 1; id < DT_COUNT; id++)
    if (is_word(p->next, tw_dts[id].name)) return true;
  const char *after = p->next, *name = tw_read_name(p->compiler, &after);
  return name && tw_name_find(name, p->compiler->column_names, p->compiler->scope->column_count) == TW_NO_NAME;
}

/* Values */

static tw_node *parse_null(parser *p, const char *place) {
  if (!accept(p, '('))
    return tw_mistake(at(p, place), "NULL needs a type, as in NULL(DT_I4); test for it with ISNULL(x)");
  tw_dt type = {0};
  tw_node *node = parse_type(p, &type) ? tw_node_constant(at(p, place), type, NULL) : NULL;
  if (node) node->is_bare_null = true;
  return node;
}

/* From after an opening bracket to its closing one. */
static bool parse_list(parser *p, node_list *list) {
  if (*p->next != ')') {
    do {
      if (!append(p, list, parse_expression(p))) return false;
    } while (accept(p, ','));
  }
  return expect(p, ')', "a comma or )");
}

static tw_node *parse_call(parser *p, const char *name, const char *place) {
  const tw_function *function = tw_function_named(at(p, place), name);
  if (!function) return NULL;
  node_list arguments = {0};
  if (!parse_list(p, &arguments)) return NULL;
  return tw_function_call(at(p, place), function, arguments.nodes, arguments.count);
}

static tw_node *parse_named(parser *p) {
  const char *place = p->next, *name = parse_name(p);
  if (!name) return NULL;
  if (is_word(place, "TRUE") || is_word(place, "FALSE"))
    return tw_node_constant(p->compiler, tw_dt_plain(DT_BOOL), &(tw_scalar){.integer = is_word(place, "TRUE")});
  if (is_word(place, "NULL")) return parse_null(p, place);
  if (is_word(place, "NOT") && (*p->next == '(' || tw_plain_name_size(p->next)))
    return tw_mistake(p->compiler, "\"not\" is written !");
  if (*place != '[' && accept(p, '(')) return parse_call(p, name, place);
  if (*p->next == '.' && p->next[1] != '.')
    return tw_mistake(
        p->compiler,
        "a column is not named by its source here; write its name alone, or in [brackets] if it has a dot");
  return tw_node_column(p->compiler, name);
}

static tw_node *parse_variable(parser *p) {
  const char *place = p->next++, *name = parse_name(p);
  return name ? tw_node_variable(at(p, place), name) : NULL;
}

static tw_node *parse_literal(parser *p, bool negated) {
  tw_node *literal =
      *p->next == '"' ? tw_read_string(p->compiler, &p->next) : tw_read_number(p->compiler, &p->next, negated);
  advance(p, 0);
  return literal;
}

static tw_node *parse_bracketed(parser *p, const char *place) {
  if (!starts_type(p)) {
    tw_node *inner = parse_expression(p);
    return inner && expect(p, ')', "an operator or )") ? inner : NULL;
  }
  tw_dt type = {0};
  tw_node *operand = parse_type(p, &type) ? parse_prefixed(p) : NULL;
  if (operand) operand->is_bare_null = false;
  return tw_cast(at(p, place), operand, type);
}

static tw_node *parse_operand(parser *p) {
  const char *place = p->compiler->at = p->next;
  if (accept(p, '(')) return parse_bracketed(p, place);
  if (*place == '"' || tw_starts_number(place)) return parse_literal(p, false);
  if (*place == '[' || tw_plain_name_size(place)) return parse_named(p);
  if (*place == '@') return parse_variable(p);
  if (!accept(p, '-') && !accept(p, '!') && !accept(p, '~')) return unexpected(p, "a value");
  if (*place == '-' && tw_starts_number(p->next)) return parse_literal(p, true);
  tw_node *operand = parse_prefixed(p);
  return (*place == '-' ? tw_negation : *place == '!' ? tw_not : tw_complement)(at(p, place), operand);
}

static tw_node *nested(parser *p, tw_node *(*parse)(parser *)) {
  if (p->depth > TW_DEEPEST_NESTING)
    return tw_mistake(at(p, p->next),
                      "the expression is nested more than %d deep; work out a part of it as a column first",
                      TW_DEEPEST_NESTING);
  p->depth++;
  tw_node *node = parse(p);
  p->depth--;
  return node;
}

static tw_node *parse_prefixed(parser *p) { return nested(p, parse_operand); }

/* Operators */

/* TW_OPERATOR_COUNT if none is next. */
static tw_operator next_operator(const parser *p) {
  if (starts_with(p->next, "<>")) return TW_OPERATOR_COUNT;
  tw_operator op = 0;
  while (op < TW_OPERATOR_COUNT && !starts_with(p->next, tw_operators[op].spelling)) op++;
  return op;
}

static tw_node *parse_binary(parser *p, int loosest);

/* Takes the operator and its right side, and leaves the compiler at the operator. */
static tw_node *parse_right_side(parser *p, tw_operator op, const tw_node *left) {
  const char *place = p->next;
  advance(p, strlen(tw_operators[op].spelling));
  tw_node *right = parse_binary(p, tw_operators[op].precedence + 1);
  if (right && advice_on(p->next)) return unexpected(p, "an operator"); /* a slip explains more than the types would */
  return right && tw_check_operands(at(p, place), op, left, right) ? right : NULL;
}

static tw_node *parse_chain(parser *p, tw_operator op, tw_node *first) {
  node_list operands = {0};
  if (!append(p, &operands, first)) return NULL;
  const tw_node so_far = {.type = tw_dt_common(first->type, first->type), .is_constant = true};
  while (next_operator(p) == op)
    if (!append(p, &operands, parse_right_side(p, op, operands.count == 1 ? first : &so_far))) return NULL;
  return op == TW_ADD ? tw_concatenation(p->compiler, operands.nodes, operands.count)
                      : tw_connective(p->compiler, op, operands.nodes, operands.count);
}

static bool starts_membership(const parser *p) {
  return is_word(is_word(p->next, "NOT") ? tw_skip_spaces(p->next + strlen("NOT")) : p->next, "IN");
}

static tw_node *parse_list_of_members(parser *p) {
  node_list operands = {0};
  if (!append(p, &operands, p->sought) || !expect(p, '(', "a list in brackets, as in x IN (1, 2)")) return NULL;
  const char *place = p->next;
  if (!parse_list(p, &operands)) return NULL;
  return tw_membership(at(p, place), operands.nodes, operands.count);
}

static tw_node *parse_membership(parser *p, tw_node *sought) {
  bool negated = is_word(p->next, "NOT");
  if (negated) advance(p, strlen("NOT"));
  advance(p, strlen("IN"));
  p->sought = sought;
  tw_node *found = nested(p, parse_list_of_members);
  return negated ? tw_not(p->compiler, found) : found;
}

static tw_node *parse_binary(parser *p, int loosest) {
  tw_node *left = parse_prefixed(p);
  while (left) {
    if (starts_membership(p) && tw_operators[TW_EQUAL].precedence >= loosest) {
      left = parse_membership(p, left);
      continue;
    }
    tw_operator op = next_operator(p);
    if (op == TW_OPERATOR_COUNT || tw_operators[op].precedence < loosest) break;
    if (op == TW_OR || op == TW_AND || (op == TW_ADD && tw_node_is(left, TW_TEXTS))) {
      left = parse_chain(p, op, left);
      continue;
    }
    tw_node *right = parse_right_side(p, op, left);
    if (!right) return NULL;
    left = (op <= TW_GREATER ? tw_comparison : tw_arithmetic)(p->compiler, op, left, right);
  }
  return left;
}

/* A ladder, a ? b : c ? d : e, is read in a loop. */
static tw_node *parse_expression(parser *p) {
  node_list ladder = {0};
  tw_node *last = parse_binary(p, 1);
  while (last && accept(p, '?')) {
    if (!append(p, &ladder, last) || !append(p, &ladder, nested(p, parse_expression))) return NULL;
    last = expect(p, ':', "the : that goes with ?") ? parse_binary(p, 1) : NULL;
  }
  if (!ladder.count) return last;
  return append(p, &ladder, last) ? tw_choice(p->compiler, ladder.nodes, ladder.count) : NULL;
}

tw_node *tw_parse_expression(tw_compiler *compiler) {
  parser p = {.compiler = compiler, .next = tw_skip_spaces(compiler->source)};
  tw_node *root = parse_expression(&p);
  if (root && *p.next == ')') return tw_mistake(at(&p, p.next), "this ) closes nothing");
  return root && *p.next ? unexpected(&p, "an operator") : root;
}
