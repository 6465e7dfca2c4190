/* The CSV destination. Any thread prints a batch's columns and lays them out as lines; it also encodes and compresses
 * them, and the turn only writes the bytes.
 *
 * Most fields are short and need no quotes. Such a field is copied with one 32-byte store, and the same 32 bytes are
 * searched for the characters that would need them. */
#include "adapters/csv/csv.h"
#include "core/base/cpu.h"
#include "core/base/utf8.h"

enum { STRIDE = 32, USUAL_FIELD_SIZE = 12 };

typedef struct {
  tw_csv_writing options;
  tw_target *target;
} writer;

/* Copies STRIDE bytes, and returns a bit for each that starts a delimiter, or is a quote or a line break. */
typedef uint32_t copier(char *to, const char *from, tw_csv_dialect dialect);

/* Copies the text with each quote twice, and returns the end of the copy. It needs twice the text's size, and slack. */
typedef char *doubler(char *out, tw_text text, char quote);

static inline uint32_t copy_portably(char *to, const char *from, tw_csv_dialect dialect) {
  typedef signed char bytes __attribute__((vector_size(16)));
  uint32_t found = 0;
  for (size_t half = 0; half < STRIDE; half += 16) {
    bytes text;
    memcpy(&text, from + half, 16);
    memcpy(to + half, &text, 16);
    bytes special = (text == (signed char)dialect.delimiter[0]) | (text == (signed char)dialect.quote) |
                    (text == '\n') | (text == '\r');
    for (size_t word = 0; word < 16; word += 8) {
      uint64_t high_bits = tw_load64((const char *)&special + word) & UINT64_C(0x8080808080808080);
      found |= (uint32_t)((high_bits * UINT64_C(0x0002040810204081)) >> 56) << (half + word);
    }
  }
  return found;
}

static inline char *double_portably(char *out, tw_text text, char quote) {
  for (size_t at = 0; at < text.size; at++) {
    out[0] = out[1] = text.bytes[at];
    out += 1 + (text.bytes[at] == quote);
  }
  return out;
}

#ifdef TW_AVX2
TW_AVX2 static inline uint32_t copy_with_avx2(char *to, const char *from, tw_csv_dialect dialect) {
  __m256i text = _mm256_loadu_si256((const __m256i *)from);
  _mm256_storeu_si256((__m256i *)to, text);
  return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(text, _mm256_set1_epi8(dialect.delimiter[0])) |
                                        _mm256_cmpeq_epi8(text, _mm256_set1_epi8(dialect.quote)) |
                                        _mm256_cmpeq_epi8(text, _mm256_set1_epi8('\n')) |
                                        _mm256_cmpeq_epi8(text, _mm256_set1_epi8('\r')));
}

/* Text such as JSON is thick with quotes, so a stride that has any is spread four bytes at a time, with no branches. */
TW_AVX2 static inline char *double_with_avx2(char *out, tw_text text, char quote) {
  static const uint8_t spread[16][8] = {
      {0, 1, 2, 3},       {0, 0, 1, 2, 3},       {0, 1, 1, 2, 3},       {0, 0, 1, 1, 2, 3},
      {0, 1, 2, 2, 3},    {0, 0, 1, 2, 2, 3},    {0, 1, 1, 2, 2, 3},    {0, 0, 1, 1, 2, 2, 3},
      {0, 1, 2, 3, 3},    {0, 0, 1, 2, 3, 3},    {0, 1, 1, 2, 3, 3},    {0, 0, 1, 1, 2, 3, 3},
      {0, 1, 2, 2, 3, 3}, {0, 0, 1, 2, 2, 3, 3}, {0, 1, 1, 2, 2, 3, 3}, {0, 0, 1, 1, 2, 2, 3, 3},
  };
  for (size_t at = 0; at < text.size; at += STRIDE) {
    unsigned size = (unsigned)TW_MIN(text.size - at, STRIDE);
    __m256i bytes = _mm256_loadu_si256((const __m256i *)(text.bytes + at));
    uint32_t quotes =
        _bzhi_u32((uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(quote))), size);
    _mm256_storeu_si256((__m256i *)out, bytes);
    if (quotes) {
#pragma GCC unroll 8
      for (unsigned i = 0; i < STRIDE; i += 4)
        _mm_storeu_si64(
            out + i + __builtin_popcount(_bzhi_u32(quotes, i)),
            _mm_shuffle_epi8(_mm_loadu_si32(text.bytes + at + i), _mm_loadu_si64(spread[quotes >> i & 15])));
    }
    out += size + (unsigned)__builtin_popcount(quotes);
  }
  return out;
}
#endif

/* Copies the text up to its first special character, and returns how far that was. */
TW_INLINE size_t copy_plain(copier *copy, char *to, tw_text text, tw_csv_dialect dialect) {
  for (size_t at = 0; at < text.size; at += STRIDE) {
    uint32_t special = copy(to + at, text.bytes + at, dialect);
    if (special) return TW_MIN(at + (size_t)__builtin_ctz(special), text.size);
  }
  return text.size;
}

/* Any field but a NULL. It needs twice its size, and slack. */
TW_INLINE char *put_with_care(copier *copy, doubler *double_quotes, char *out, tw_text text,
                              const tw_csv_writing *options) {
  tw_csv_dialect dialect = options->dialect;
  bool must_quote = options->quote_all || (text.size ? tw_text_equal(text, options->null_word) : options->quote_empty);
  if (!must_quote && copy_plain(copy, out, text, dialect) == text.size) return out + text.size;
  *out++ = dialect.quote;
  out = double_quotes(out, text, dialect.quote);
  *out = dialect.quote;
  return out + 1;
}

typedef struct {
  char *start, *end;
} room;

/* Moves the lines so far to where `more` bytes fit after them. Returns their new end. */
static char *enlarge(tw_arena *arena, room *lines, const char *out, size_t more) {
  size_t used = (size_t)(out - lines->start), size = 2 * used + more;
  char *start = tw_arena_take(arena, size);
  if (!start) return NULL;
  if (used) memcpy(start, lines->start, used);
  *lines = (room){start, start + size};
  return start + used;
}

/* Every column has `nulls`. */
TW_INLINE bool lay_out(copier *copy, doubler *double_quotes, const tw_csv_writing *options, tw_arena *arena,
                       const tw_vector *columns, uint32_t count, tw_rows rows, tw_text *result) {
  const tw_csv_dialect dialect = options->dialect;
  const tw_text null_word = options->null_word, line_end = options->line_end;
  const size_t line_margin = count * (STRIDE + null_word.size + sizeof dialect.delimiter) + line_end.size + TW_SLACK;
  /* Sizes from 1 to this may go without quotes. */
  const size_t longest_plain = options->quote_all ? 0 : STRIDE;
  room lines = {0};
  char *out = enlarge(arena, &lines, NULL, (size_t)rows.count * count * USUAL_FIELD_SIZE + line_margin);
  if (!out) return false;
  TW_EACH_ROW (row, rows) {
    if (TW_UNLIKELY((size_t)(lines.end - out) < line_margin) && !(out = enlarge(arena, &lines, out, line_margin)))
      return false;
    for (const tw_vector *column = columns; column < columns + count; column++) {
      const tw_text *choices[2] = {&column->texts[row], &options->null_word};
      size_t is_null = column->nulls[row];
      tw_text text = *choices[is_null];
      uint64_t special = copy(out, text.bytes, dialect) | UINT64_C(1) << longest_plain;
      bool may_look_null = (is_null == 0) & ((text.size == 0) | (text.size == null_word.size));
      if (TW_LIKELY(((size_t)__builtin_ctzll(special) >= text.size) & !may_look_null)) {
        out += text.size;
      } else {
        size_t needed = 2 * text.size + line_margin;
        if ((size_t)(lines.end - out) < needed && !(out = enlarge(arena, &lines, out, needed))) return false;
        out = is_null ? mempcpy(out, text.bytes, text.size) : put_with_care(copy, double_quotes, out, text, options);
      }
      memcpy(out, dialect.delimiter, sizeof dialect.delimiter);
      out += dialect.delimiter_size;
    }
    out = tw_copy_loosely(out - dialect.delimiter_size, line_end.bytes, line_end.size);
  }
  *result = (tw_text){lines.start, (size_t)(out - lines.start)};
  return true;
}

#ifdef TW_AVX2
TW_AVX2 static bool lay_out_with_avx2(const tw_csv_writing *options, tw_arena *arena, const tw_vector *columns,
                                      uint32_t count, tw_rows rows, tw_text *result) {
  return lay_out(copy_with_avx2, double_with_avx2, options, arena, columns, count, rows, result);
}
#endif

static bool make_lines(const tw_step *step, tw_work *work, tw_vector *texts, tw_rows rows, tw_text *lines) {
  const tw_csv_writing *options = &((const writer *)step->state)->options;
  uint32_t count = step->inputs->count;
  uint8_t *no_nulls = tw_arena_zeroed(work->arena, work->capacity);
  if (!no_nulls) return false;
  for (uint32_t c = 0; c < count; c++)
    if (!texts[c].nulls) texts[c].nulls = no_nulls;
#ifdef TW_AVX2
  if (tw_cpu_has_avx2()) return lay_out_with_avx2(options, work->arena, texts, count, rows, lines);
#endif
  return lay_out(copy_portably, double_portably, options, work->arena, texts, count, rows, lines);
}

/* Names the first cell that the encoding cannot hold, if that is why the lines could not be packed. */
static tw_flow blame_cell(const tw_step *step, tw_call *call, const tw_vector *texts) {
  const tw_target *target = ((const writer *)step->state)->target;
  tw_arena_mark start = tw_arena_here(call->work.arena);
  TW_EACH_ROW (row, call->input.rows) {
    for (uint32_t c = 0; c < step->inputs->count; c++) {
      if (texts[c].nulls[row] || tw_target_can_hold(target, call->work.arena, texts[c].texts[row], call->error))
        continue;
      tw_error_set_cell(call->error, step->inputs->columns[c].name, texts[c].texts[row]);
      call->error->position = call->input.positions[row];
      return TW_FAILED;
    }
    tw_arena_rewind(call->work.arena, start);
  }
  return TW_FAILED;
}

static tw_flow format(tw_step *step, tw_call *call) {
  const writer *self = step->state;
  const tw_batch *batch = &call->input;
  tw_vector *texts = TW_TAKE_ARRAY(call->work.arena, tw_vector, step->inputs->count);
  if (!texts || !(call->state = TW_NEW(call->work.arena, tw_text))) return TW_FAILED;
  for (uint32_t c = 0; c < step->inputs->count; c++)
    if (!tw_convert(self->options.printers[c], &call->work, &batch->columns[c], batch->rows, &texts[c]))
      return TW_FAILED;
  if (!make_lines(step, &call->work, texts, batch->rows, call->state)) return TW_FAILED;
  return tw_target_pack(self->target, call->work.arena, call->state, call->error) ? TW_DONE
                                                                                  : blame_cell(step, call, texts);
}

static tw_flow write_lines(tw_step *step, tw_call *call) {
  return tw_done_if(tw_target_put(((writer *)step->state)->target, *(const tw_text *)call->state, call->error));
}

/* Whether the old text starts with the header line, give or take quotes. */
static bool starts_with(tw_text old, tw_text header, char quote) {
  size_t at = 0;
  for (size_t i = 0;; i++) {
    while (at < old.size && old.bytes[at] == quote) at++;
    if (i == header.size) return at == old.size || old.bytes[at] == '\r' || old.bytes[at] == '\n';
    if (header.bytes[i] != quote && (at == old.size || old.bytes[at++] != header.bytes[i])) return false;
  }
}

static bool check_old_header(const writer *self, tw_text header, tw_error *error) {
  enum { MOST_SHOWN = 600 };
  tw_text old = tw_target_old_opening(self->target);
  header.size -= self->options.line_end.size;
  if (starts_with(old, header, self->options.dialect.quote)) return true;
  size_t size = 0;
  while (size < TW_MIN(old.size, (size_t)MOST_SHOWN) && old.bytes[size] != '\r' && old.bytes[size] != '\n') size++;
  return tw_fail(error,
                 "cannot append to %s: its header differs\nThe file has: %.*s\nThe rows have: %.*s\n"
                 "Match its columns and delimiter, or give header = false if it has no header.",
                 self->options.target.path, (int)tw_utf8_valid_size(old.bytes, size), old.bytes,
                 (int)tw_utf8_valid_size(header.bytes, TW_MIN(header.size, (size_t)MOST_SHOWN)), header.bytes);
}

static bool write_header(tw_step *step, tw_error *error) {
  const tw_schema *schema = step->inputs;
  tw_work work = {.arena = &step->run->arena, .capacity = 1};
  tw_vector *names = TW_NEW_ARRAY(work.arena, tw_vector, schema->count);
  tw_text *texts = TW_NEW_ARRAY(work.arena, tw_text, schema->count), line;
  tw_rows one = tw_all_rows(work.arena, 1);
  if (!names || !texts || !one.index) return tw_fail_memory(error);
  for (uint32_t c = 0; c < schema->count; c++) {
    texts[c] = tw_text_of(schema->columns[c].name);
    names[c].texts = &texts[c];
  }
  if (!make_lines(step, &work, names, one, &line)) return tw_fail_memory(error);
  writer *self = step->state;
  return tw_target_is_new(self->target) ? tw_target_write(self->target, line, error)
                                        : check_old_header(self, line, error);
}

static bool sync_file(tw_step *step, tw_error *error) { return tw_target_sync(((writer *)step->state)->target, error); }
static bool publish(tw_step *step, tw_error *error) {
  return tw_target_publish(((writer *)step->state)->target, error);
}

bool tw_csv_writer_init(tw_step *step, const tw_csv_writing *options, tw_error *error) {
  static const tw_phases phases = {.work = format, .in_turn = write_lines};
  static const tw_sink sink = {sync_file, publish};
  writer *self = tw_step_new_state(step, sizeof *self, NULL, error);
  if (!self) return false;
  *self = (writer){*options, tw_target_open(&step->run->arena, &options->target, error)};
  step->accept = &phases;
  step->sink = &sink;
  if (!self->target) return false;
  if (!options->line_end.size) self->options.line_end = tw_target_old_line_end(self->target);
  if (options->preamble.size && !tw_target_write(self->target, options->preamble, error)) return false;
  return !options->header || write_header(step, error);
}
