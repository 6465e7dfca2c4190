#include "adapters/json/records.h"

#include "core/base/memory.h"
#include "core/base/utf8.h"
#include "core/value/json.h"

enum { READ_SIZE = 128 << 10, END = -1 };

typedef enum { BETWEEN_DOCUMENTS, AT_FIRST_ELEMENT, AFTER_ELEMENT, AFTER_ROWS } place;

struct tw_json_records {
  tw_json_layout layout;
  tw_buffer window; /* of the input; a zero byte follows it */
  size_t at;
  uint64_t line;
  bool has_ended, is_rewound, has_document;
  place place;
  tw_buffer envelope;
  tw_arena scratch;
  tw_error *error; /* of the call in hand */
};

tw_json_records *tw_json_records_new(const tw_json_layout *layout) {
  tw_json_records *self = tw_alloc_zeroed(sizeof *self);
  if (self) *self = (tw_json_records){.layout = *layout, .line = 1};
  return self;
}

void tw_json_records_free(tw_json_records *self) {
  tw_buffer_free(&self->window);
  tw_buffer_free(&self->envelope);
  tw_arena_free(&self->scratch);
  tw_free(self);
}

void tw_json_records_rewind(tw_json_records *self) {
  self->at = self->envelope.size = 0;
  self->line = 1;
  self->place = BETWEEN_DOCUMENTS;
  self->has_document = false;
  self->is_rewound = true;
}

tw_text tw_json_records_envelope(const tw_json_records *self) {
  return (tw_text){self->envelope.bytes, self->envelope.size};
}

const tw_json_layout *tw_json_records_layout(const tw_json_records *self) { return &self->layout; }

bool tw_json_check_encoding(tw_text text, uint64_t *line, tw_error *error) {
  size_t valid = tw_utf8_valid_size(text.bytes, text.size);
  if (valid == text.size) return true;
  *line += tw_json_count_lines(text.bytes, text.bytes + valid);
  return tw_fail(error,
                 "the byte 0x%02X is not valid UTF-8\nName the file's encoding, such as encoding = \"windows-1252\".",
                 (uint8_t)text.bytes[valid]);
}

static size_t unread(const tw_json_records *self) { return self->window.size - self->at; }

/* Reads on, keeping what is unread. That grows by as much again, so a long record is scanned only a few times. */
static bool read_more(tw_json_records *self) {
  tw_buffer *window = &self->window;
  size_t kept = unread(self), got;
  if (kept > TW_JSON_LONGEST_RECORD)
    return tw_fail(self->error, "a record or value is longer than %d MB\nIf the records are inside it, name them: %s.",
                   TW_JSON_LONGEST_RECORD >> 20, "rows = \"data.items\"");
  if (self->is_rewound && self->at) {
    memmove(window->bytes, window->bytes + self->at, kept);
    window->size = kept;
    self->at = 0;
  }
  size_t wanted = TW_MIN(TW_MAX(READ_SIZE, kept), TW_JSON_LONGEST_RECORD + 1 - kept);
  char *room = tw_buffer_reserve(window, wanted + 1);
  if (!room) return tw_fail_memory(self->error);
  if (!tw_input_read(self->layout.input, room, wanted, &got, self->error)) return false;
  room[got] = 0;
  window->size += got;
  self->has_ended = got < wanted;
  return true;
}

/* Passes over spaces, and shows the byte after them, or END. */
TW_INLINE bool peek(tw_json_records *self, int *next) {
  for (;;) {
    for (; unread(self); self->at++) {
      *next = (uint8_t)self->window.bytes[self->at];
      if (!tw_json_is_space((char)*next)) return true;
      self->line += *next == '\n';
    }
    *next = END;
    if (self->has_ended) return true;
    if (!read_more(self)) return false;
  }
}

static bool next_line(tw_json_records *self, tw_json_record *record) {
  int next;
  if (!peek(self, &next)) return false;
  if (next == END) return true;
  const char *end;
  while (!(end = memchr(self->window.bytes + self->at, '\n', unread(self))) && !self->has_ended)
    if (!read_more(self)) return false;
  const char *start = self->window.bytes + self->at;
  size_t size = end ? (size_t)(end - start) : unread(self);
  *record = (tw_json_record){{start, size - (start[size - 1] == '\r')}, self->line};
  self->at += size;
  return true;
}

/* The end of the string that opens before `at`. A control character ends it too, for the parser to refuse. */
TW_INLINE const char *string_end(const char *at, bool *is_broken) {
  for (;;) {
    size_t plain = tw_json_plain_size(at);
    at += plain;
    if (plain == TW_JSON_STRIDE) continue;
    if (*at != '\\') break;
    at += 1 + (at[1] != 0);
  }
  *is_broken = *at != '"';
  return at + (*at != 0);
}

/* Where the value ends if it is well formed. If it is not, the parser will fail on the text up to there. */
static const char *value_end(const char *at) {
  static const bool matters[256] = {[0] = true, ['"'] = true, ['['] = true, [']'] = true, ['{'] = true, ['}'] = true};
  if (*at != '"' && *at != '[' && *at != '{') return at + 1 + strcspn(at + 1, ",]} \t\r\n");
  int depth = 0;
  bool is_broken = false;
  do {
    while (!matters[(uint8_t)*at]) at++;
    if (!*at) break;
    if (*at++ == '"')
      at = string_end(at, &is_broken);
    else
      depth += at[-1] == '[' || at[-1] == '{' ? 1 : -1;
  } while (depth > 0 && depth <= TW_JSON_DEEPEST && !is_broken);
  return at;
}

static bool fail_expecting(tw_json_records *self, int next, const char *expected) {
  if (next == END) return tw_fail(self->error, "not valid JSON: it is cut off where %s should follow", expected);
  return tw_fail(self->error, "not valid JSON: expected %s", expected);
}

static bool take_value(tw_json_records *self, tw_json_record *value) {
  int next;
  if (!peek(self, &next)) return false;
  if (next == END || !next) return fail_expecting(self, next, "a value");
  for (;;) {
    const char *start = self->window.bytes + self->at, *end = value_end(start);
    size_t size = (size_t)(end - start);
    if (size < unread(self) || self->has_ended) {
      size += size < unread(self) && !*end; /* a stray zero byte is the parser's to refuse */
      *value = (tw_json_record){{start, size}, self->line};
      self->at += size;
      self->line += tw_json_count_lines(start, start + size);
      return true;
    }
    if (!read_more(self)) return false;
  }
}

static bool keep(tw_json_records *self, tw_text text) {
  return !self->layout.keeps_envelope || tw_buffer_append(&self->envelope, text.bytes, text.size) ||
         tw_fail_memory(self->error);
}

bool tw_json_records_check(tw_json_records *self, tw_json_record *record, tw_error *error) {
  tw_arena_rewind(&self->scratch, (tw_arena_mark){0});
  tw_json_parser parser = {.arena = &self->scratch};
  record->text.bytes = tw_arena_copy(&self->scratch, record->text.bytes, record->text.size);
  if (!record->text.bytes) return tw_fail_memory(error);
  if (!tw_json_check_encoding(record->text, &record->line, error)) return false;
  if (tw_json_parse(&parser, record->text, NULL)) return true;
  record->line += tw_json_explain(&parser, record->text, error);
  return false;
}

/* Takes a value that is no record, and checks it. The text lasts until the next such call. */
static bool pass_value(tw_json_records *self, tw_text *text) {
  tw_json_record value = {0};
  if (!take_value(self, &value)) return false;
  bool is_valid = tw_json_records_check(self, &value, self->error);
  if (!is_valid) self->line = value.line;
  *text = value.text;
  return is_valid && keep(self, *text);
}

/* Takes the next byte if it is this one. */
static bool accept(tw_json_records *self, char mark, bool *found) {
  int next;
  if (!peek(self, &next)) return false;
  *found = next == mark;
  self->at += *found;
  return !*found || keep(self, (tw_text){&mark, 1});
}

static bool expect(tw_json_records *self, char mark, const char *expected) {
  bool found;
  return accept(self, mark, &found) && (found || fail_expecting(self, unread(self) ? 0 : END, expected));
}

/* Goes through an object or array, from just inside it or from after a value, up to the value that `step` names or
 * past the container's end. `count` is of the elements before. */
static bool seek(tw_json_records *self, const tw_json_node *step, uint32_t count, bool *found) {
  for (tw_text text;; count++) {
    bool is_closed;
    int next;
    *found = false;
    if (!accept(self, step->index ? ']' : '}', &is_closed)) return false;
    if (is_closed) return true;
    if (count && !expect(self, ',', step->index ? "a comma or ]" : "a comma or }")) return false;
    if (step->index) {
      *found = count + 1 == step->index;
    } else {
      if (!peek(self, &next)) return false;
      if (next != '"') return fail_expecting(self, next, "a key in double quotes");
      if (!pass_value(self, &text) || !expect(self, ':', "a colon")) return false;
      text = tw_json_unquote(&self->scratch, text.bytes, text.size);
      *found = text.bytes && tw_text_equal(text, step->key);
    }
    if (*found) return true;
    if (!pass_value(self, &text)) return false;
  }
}

static bool enter_document(tw_json_records *self) {
  const tw_json_layout *layout = &self->layout;
  self->has_document = true;
  self->envelope.size = 0;
  for (uint32_t i = 0; i < layout->path_size; i++) {
    const tw_json_node *step = &layout->path[i];
    bool found;
    tw_text other;
    if (!accept(self, step->index ? '[' : '{', &found)) return false;
    if (!found && self->window.bytes[self->at] != '[' && !pass_value(self, &other)) return false;
    if (found && !seek(self, step, 0, &found)) return false;
    if (!found) return tw_fail(self->error, "rows: there is no \"%s\" in the document", layout->path_name);
  }
  return true;
}

static bool leave_document(tw_json_records *self) {
  for (uint32_t i = self->layout.path_size; i--;) {
    const tw_json_node *step = &self->layout.path[i];
    bool found;
    if (!seek(self, step, TW_MAX(step->index, 1), &found)) return false;
    if (found) return tw_fail(self->error, "rows: \"%s\" is in the document twice", self->layout.path_name);
  }
  return true;
}

/* At the value that holds the records. Gives a record if that is a lone object. */
static bool enter_rows(tw_json_records *self, tw_json_record *record) {
  bool is_array;
  if (!accept(self, '[', &is_array)) return false;
  self->place = is_array ? AT_FIRST_ELEMENT : AFTER_ROWS;
  if (is_array) return true;
  if (self->window.bytes[self->at] == '{') return take_value(self, record) && keep(self, record->text);
  tw_text other;
  if (!pass_value(self, &other)) return false;
  size_t shown = tw_utf8_valid_size(other.bytes, TW_MIN(other.size, 40));
  return tw_fail(self->error, "expected an array or an object to hold the records, not %.*s%s", (int)shown, other.bytes,
                 tw_cut_mark(shown, other.size));
}

static bool next_in_document(tw_json_records *self, tw_json_record *record) {
  for (int next; !record->text.bytes;) {
    if (!peek(self, &next)) return false;
    if (self->place == BETWEEN_DOCUMENTS) {
      if (next == END) return self->has_document || tw_fail(self->error, "not valid JSON: it is empty");
      if (!enter_document(self) || !enter_rows(self, record)) return false;
    } else if (self->place == AFTER_ROWS) {
      if (!leave_document(self)) return false;
      self->place = BETWEEN_DOCUMENTS;
    } else if (next == ']') {
      if (!expect(self, ']', "]")) return false;
      self->place = AFTER_ROWS;
    } else {
      if (self->place == AFTER_ELEMENT && next != ',') return fail_expecting(self, next, "a comma or ]");
      self->at += self->place == AFTER_ELEMENT;
      self->place = AFTER_ELEMENT;
      return take_value(self, record);
    }
  }
  return true;
}

bool tw_json_records_next(tw_json_records *self, tw_json_record *record, tw_error *error) {
  self->error = error;
  *record = (tw_json_record){0};
  if (self->layout.is_lines ? next_line(self, record) : next_in_document(self, record)) return true;
  *record = (tw_json_record){.line = self->line};
  return false;
}
