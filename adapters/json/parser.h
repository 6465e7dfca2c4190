/* Checks one JSON value against RFC 8259 and, in the same pass, picks out the fields that a tree of paths names.
 *
 * Nothing is built: a field is a view of the text, and only a string with escapes is copied. Records mostly repeat
 * their keys in one order, so the key that is due is compared before any is looked up. The text must be followed by a
 * zero byte and slack, which spares every loop a test for the end. UTF-8 is the caller's to check. */
#ifndef TW_JSON_PARSER_H
#define TW_JSON_PARSER_H

#include "core/base/error.h"
#include "core/value/vector.h"

TW_FFI_BEGIN
enum { TW_JSON_DEEPEST = 256 };

/* A step along one or more paths. */
typedef struct tw_json_node {
  tw_text key;    /* of a member; it has slack */
  uint32_t index; /* of an element, from 1; 0 for a member */
  bool is_plain;  /* the key can be written without escapes */
  int32_t field;  /* that takes this value; -1 for none */
  uint32_t number, member_count, element_count;
  const struct tw_json_node *members, *elements; /* members in the likely order, elements ascending */
  const uint32_t *by_key;                        /* the members' places, in the order of their keys' bytes */
} tw_json_node;

typedef struct tw_json_member {
  tw_text key, value; /* an element's key has no bytes; the value is JSON */
  struct tw_json_member *next;
} tw_json_member;

/* For planning: lists what an object or an array holds. False if the text is malformed or memory runs out. */
bool tw_json_list(tw_arena *arena, const char *bytes, size_t size, tw_json_member **first);
/* The text of a well-formed string, given with its quotes. It has no bytes if it cannot be had. */
tw_text tw_json_unquote(tw_arena *arena, const char *bytes, size_t size);
TW_FFI_END

typedef struct {
  tw_text *texts; /* absent if the field is not needed */
  uint8_t *nulls, *marks;
} tw_json_cells;

/* Zero it, and set the arena. To pick fields, set the next four too. */
typedef struct {
  tw_arena *arena;
  const tw_json_cells *fields; /* all NULL to begin with */
  uint32_t *seen;              /* by node: 1 + the last row that had it */
  uint32_t row;
  bool knows_every_key; /* a key of the record's own that the tree lacks is a flaw */

  const char *problem, *problem_at; /* why and where the text is not JSON; no problem means that memory ran out */
  tw_fault flaw;                    /* why a record that is JSON cannot be a row */
} tw_json_parser;

/* `root` may be NULL, to check only. */
bool tw_json_parse(tw_json_parser *parser, tw_text text, const tw_json_node *root);
/* Words the problem in `error`, and returns how many lines into the text it lies. */
uint64_t tw_json_explain(const tw_json_parser *parser, tw_text text, tw_error *error);

static inline bool tw_json_is_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }
uint64_t tw_json_count_lines(const char *from, const char *to);

#endif
