/* Recursive descent. Each function takes the start of its piece of grammar and returns the end, or NULL. */
#include "adapters/json/parser.h"

#include "core/base/utf8.h"
#include "core/steps/typing.h"
#include "core/value/json.h"

enum { SHOWN_SIZE = 40 };

static const char HALF_A_PAIR[] = "a \\u escape is half of a surrogate pair, which is no character";

static const char *refuse(tw_json_parser *self, const char *at, const char *problem) {
  self->problem = problem;
  self->problem_at = at;
  return NULL;
}

static void note_flaw(tw_json_parser *self, const char *reason, tw_text value) {
  if (!self->flaw.reason) self->flaw = (tw_fault){.reason = reason, .value = value};
}

TW_INLINE const char *skip_spaces(const char *at) {
  while (TW_UNLIKELY((uint8_t)*at <= ' ') && tw_json_is_space(*at)) at++;
  return at;
}

TW_INLINE bool is_digit(char c) { return (uint8_t)(c - '0') < 10; }

TW_INLINE const char *skip_digits(const char *at) {
  for (;; at += 8) {
    uint64_t word = tw_load64(at) ^ UINT64_C(0x3030303030303030);
    uint64_t others = ((word + UINT64_C(0x7676767676767676)) | word) & UINT64_C(0x8080808080808080);
    if (others) return at + (__builtin_ctzll(others) >> 3);
  }
}

TW_INLINE const char *scan_number(tw_json_parser *self, const char *start) {
  const char *digits = start + (*start == '-'), *at = skip_digits(digits);
  if (TW_UNLIKELY(at == digits)) return refuse(self, start, "expected a value");
  if (TW_UNLIKELY(*digits == '0' && at > digits + 1)) return refuse(self, start, "a number has a leading zero");
  if (*at == '.') {
    if (!is_digit(*++at)) return refuse(self, at, "expected a digit");
    at = skip_digits(at);
  }
  if (TW_UNLIKELY((*at | ' ') == 'e')) {
    at += 1 + (at[1] == '+' || at[1] == '-');
    if (!is_digit(*at)) return refuse(self, at, "expected a digit");
    at = skip_digits(at);
  }
  return at;
}

/* The four hex digits at `at`, or -1. */
static int32_t read_unit(const char *at) {
  int32_t unit = 0;
  for (int i = 0; i < 4; i++) {
    int letter = (at[i] | ' ') - 'a';
    if (!is_digit(at[i]) && (letter < 0 || letter > 5)) return -1;
    unit = unit * 16 + (is_digit(at[i]) ? at[i] - '0' : letter + 10);
  }
  return unit;
}

/* What a backslash and this letter stand for, or 0. */
static char unescaped(char letter) {
  static const char meanings[256] = {
      ['"'] = '"', ['\\'] = '\\', ['/'] = '/', ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};
  return meanings[(uint8_t)letter];
}

TW_INLINE const char *scan_string(tw_json_parser *self, const char *at, bool *has_escapes) {
  *has_escapes = false;
  for (at++;;) {
    size_t plain = tw_json_plain_size(at);
    at += plain;
    if (plain == TW_JSON_STRIDE) continue;
    if (TW_LIKELY(*at == '"')) return at + 1;
    if (*at != '\\') return refuse(self, at, "a string is not closed, or holds a control character with no escape");
    if (at[1] == 'u' ? read_unit(at + 2) < 0 : !unescaped(at[1])) return refuse(self, at, "an unknown escape");
    *has_escapes = true;
    at += 2;
  }
}

static char *put_character(char *out, int32_t code) {
  static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
  int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  *out++ = (char)(leads[more] | code >> 6 * more);
  while (more--) *out++ = (char)(0x80 | (code >> 6 * more & 0x3F));
  return out;
}

/* What the checked inside of a string means. It has no bytes if memory runs out. */
static tw_text unescape(tw_json_parser *self, tw_text text) {
  char *start = tw_arena_take(self->arena, text.size), *out = start;
  if (!start) return (tw_text){0};
  for (const char *at = text.bytes, *end = at + text.size; at < end;) {
    if (*at != '\\') {
      *out++ = *at++;
    } else if (at[1] != 'u') {
      *out++ = unescaped(at[1]);
      at += 2;
    } else {
      int32_t code = read_unit(at + 2);
      at += 6;
      if (code >> 10 == 0xD800 >> 10 && at[0] == '\\' && at[1] == 'u' && read_unit(at + 2) >> 10 == 0xDC00 >> 10) {
        code = 0x10000 + ((code & 0x3FF) << 10 | (read_unit(at + 2) & 0x3FF));
        at += 6;
      } else if (code >> 11 == 0xD800 >> 11) {
        note_flaw(self, HALF_A_PAIR, text);
        return text;
      }
      out = put_character(out, code);
    }
  }
  return (tw_text){start, (size_t)(out - start)};
}

/* Reads a key and its colon. */
static const char *scan_key(tw_json_parser *self, const char *at, tw_text *key) {
  if (*at != '"') return refuse(self, at, "expected a key in double quotes");
  bool has_escapes;
  const char *end = scan_string(self, at, &has_escapes);
  if (!end) return NULL;
  if (key) {
    *key = (tw_text){at + 1, (size_t)(end - at - 2)};
    if (has_escapes && !(*key = unescape(self, *key)).bytes) return NULL;
  }
  end = skip_spaces(end);
  return *end == ':' ? end + 1 : refuse(self, end, "expected a colon");
}

/* Whether the text goes on with just this key, in quotes, and a colon. A key has no zero byte, so no compare runs on
 * past the text's end. */
TW_INLINE bool is_at_key(const char *at, const tw_json_node *member) {
  const char *key = member->key.bytes;
  size_t left = member->key.size;
  if (*at++ != '"' || !member->is_plain) return false;
  for (; left >= 8; left -= 8, at += 8, key += 8)
    if (tw_load64(at) != tw_load64(key)) return false;
  return !((tw_load64(at) ^ tw_load64(key)) & ((UINT64_C(1) << 8 * left) - 1)) && !memcmp(at + left, "\":", 2);
}

static const tw_json_node *find_member(const tw_json_node *node, tw_text key) {
  for (uint32_t low = 0, high = node->member_count; low < high;) {
    uint32_t middle = (low + high) / 2;
    const tw_json_node *member = &node->members[node->by_key[middle]];
    int order = memcmp(member->key.bytes, key.bytes, TW_MIN(member->key.size, key.size));
    if (!order && member->key.size == key.size) return member;
    if (order ? order < 0 : member->key.size < key.size)
      low = middle + 1;
    else
      high = middle;
  }
  return NULL;
}

static const char *scan_object(tw_json_parser *self, const char *at, const tw_json_node *node, int depth);
static const char *scan_array(tw_json_parser *self, const char *at, const tw_json_node *node, int depth);

TW_INLINE const char *scan_value(tw_json_parser *self, const char *at, const tw_json_node *node, int depth) {
  const char *end;
  bool has_escapes = false, is_string = *at == '"';
  if (is_string) {
    end = scan_string(self, at, &has_escapes);
  } else if (*at <= '9') {
    end = scan_number(self, at);
  } else if (*at == '{' || *at == '[') {
    if (depth == TW_JSON_DEEPEST) return refuse(self, at, "it is nested more than 256 deep");
    end = (*at == '{' ? scan_object : scan_array)(self, at, node, depth + 1);
  } else if (!memcmp(at, "null", 4)) {
    return at + 4;
  } else if (!memcmp(at, "true", 4) || !memcmp(at, "false", 5)) {
    end = at + 4 + (*at == 'f');
  } else {
    return refuse(self, at, "expected a value");
  }
  if (!end || !node || node->field < 0) return end;
  const tw_json_cells *cells = &self->fields[node->field];
  uint32_t row = self->row;
  tw_text text = {at + is_string, (size_t)(end - at) - 2 * (size_t)is_string};
  if (TW_UNLIKELY(has_escapes) && !(text = unescape(self, text)).bytes) return NULL;
  if (!cells->texts) return end;
  cells->texts[row] = text;
  cells->nulls[row] = 0;
  cells->marks[row] = is_string ? TW_CELL_QUOTED : TW_CELL_EXACT;
  return end;
}

static const char *scan_object(tw_json_parser *self, const char *at, const tw_json_node *node, int depth) {
  if (node && !node->member_count && depth > 1) node = NULL;
  const tw_json_node *due = node ? node->members : NULL, *last = due ? due + node->member_count : NULL;
  at = skip_spaces(at + 1);
  if (*at == '}') return at + 1;
  for (;;) {
    const tw_json_node *member = due;
    if (TW_LIKELY(due != last && is_at_key(at, due))) {
      at += due->key.size + 3;
    } else {
      tw_text key;
      if (!(at = scan_key(self, at, node ? &key : NULL))) return NULL;
      member = node ? find_member(node, key) : NULL;
      if (node && !member && self->knows_every_key)
        note_flaw(self, "a key that the opening records do not have (list the wanted keys in columns)", key);
    }
    if (member) {
      if (TW_UNLIKELY(self->seen[member->number] > self->row))
        note_flaw(self, "a key that appears twice in one object", member->key);
      self->seen[member->number] = self->row + 1;
      due = member + 1;
    }
    if (!(at = scan_value(self, skip_spaces(at), member, depth))) return NULL;
    at = skip_spaces(at);
    if (*at != ',') return *at == '}' ? at + 1 : refuse(self, at, "expected a comma or }");
    at = skip_spaces(at + 1);
  }
}

static const char *scan_array(tw_json_parser *self, const char *at, const tw_json_node *node, int depth) {
  at = skip_spaces(at + 1);
  if (*at == ']') return at + 1;
  for (uint32_t index = 1, found = 0;; index++) {
    bool is_wanted = node && found < node->element_count && node->elements[found].index == index;
    if (!(at = scan_value(self, at, is_wanted ? &node->elements[found++] : NULL, depth))) return NULL;
    at = skip_spaces(at);
    if (*at != ',') return *at == ']' ? at + 1 : refuse(self, at, "expected a comma or ]");
    at = skip_spaces(at + 1);
  }
}

bool tw_json_parse(tw_json_parser *parser, tw_text text, const tw_json_node *root) {
  parser->problem = parser->flaw.reason = NULL;
  const char *end = scan_value(parser, text.bytes, root, 0);
  if (!end) return false;
  end = skip_spaces(end);
  if (end != text.bytes + text.size) return refuse(parser, end, "more text follows the value");
  if (root && root->field < 0 && *text.bytes != '{' && !(*text.bytes == '[' && root->element_count))
    note_flaw(parser, "the record is not an object", text);
  return true;
}

uint64_t tw_json_count_lines(const char *from, const char *to) {
  uint64_t count = 0;
  for (; (from = memchr(from, '\n', (size_t)(to - from))); from++) count++;
  return count;
}

uint64_t tw_json_explain(const tw_json_parser *parser, tw_text text, tw_error *error) {
  const char *at = parser->problem_at;
  size_t left = (size_t)(text.bytes + text.size - at), line = 0;
  while (line < TW_MIN(left, SHOWN_SIZE + 1) && (uint8_t)at[line] >= ' ') line++;
  size_t shown = tw_utf8_valid_size(at, TW_MIN(line, SHOWN_SIZE));
  if (left)
    tw_fail(error, "not valid JSON: %s%s%.*s%s", parser->problem, shown ? ", at: " : "", (int)shown, at,
            shown ? tw_cut_mark(shown, line) : "");
  else
    tw_fail(error, "not valid JSON: it is cut off in the middle of a value");
  return tw_json_count_lines(text.bytes, at);
}

bool tw_json_list(tw_arena *arena, const char *bytes, size_t size, tw_json_member **first) {
  tw_json_parser parser = {.arena = arena};
  const char *at = tw_arena_copy(arena, bytes, size);
  *first = NULL;
  if (!at || !tw_json_parse(&parser, (tw_text){at, size}, NULL)) return false;
  bool is_object = *at == '{';
  if (!is_object && *at != '[') return true;
  for (tw_json_member **link = first; *at != '}' && *at != ']'; link = &(*link)->next) {
    at = skip_spaces(at + 1);
    if (*at == '}' || *at == ']') break;
    if (!(*link = TW_NEW(arena, tw_json_member))) return false;
    if (is_object && !(at = scan_key(&parser, at, &(*link)->key))) return false;
    const char *value = skip_spaces(at);
    if (!(at = scan_value(&parser, value, NULL, 0))) return false;
    (*link)->value = (tw_text){value, (size_t)(at - value)};
    at = skip_spaces(at);
  }
  return true;
}

tw_text tw_json_unquote(tw_arena *arena, const char *bytes, size_t size) {
  tw_json_parser parser = {.arena = arena};
  tw_text text = unescape(&parser, (tw_text){bytes + 1, size - 2});
  return parser.flaw.reason ? (tw_text){0} : text;
}
