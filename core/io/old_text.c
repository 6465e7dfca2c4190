#include "core/io/old_text.h"

#include "core/io/encoding.h"
#include "core/io/gzip.h"
#include "core/io/layer.h"

enum { OPENING_SIZE = 1 << 20 };

/* Each step leaves `input` open or NULL. */
static bool open_as_text(const tw_target_options *options, tw_input **input, tw_old_text *old, tw_error *error) {
  const char *path = options->path, *encoding = options->encoding;
  tw_text opening;
  size_t mark_size;
  if (!(*input = tw_input_open(path, error)) || !tw_input_peek(*input, 2, &opening, error)) return false;
  if (opening.size && tw_is_gzip(opening) != options->gzip)
    return tw_fail(error, "cannot append to %s: it is %s", path,
                   options->gzip ? "not a gzip file" : "a gzip file, but its name does not end in .gz");
  if (!(*input = tw_input_gunzip(*input, error)) || !tw_input_peek(*input, 4, &opening, error)) return false;
  const char *marked = old->marked_encoding = tw_encoding_of_mark(opening, &mark_size);
  if (marked && encoding && strcmp(marked, encoding) != 0)
    return tw_fail(error, "cannot append to %s: it is in %s, but encoding is %s", path, marked, encoding);
  return (*input = tw_input_decode(*input, encoding ? encoding : "UTF-8", error)) != NULL;
}

static bool read_text(tw_arena *arena, tw_input *input, tw_old_text *old, tw_error *error) {
  char *opening = tw_arena_take(arena, OPENING_SIZE), *rest = tw_arena_take(arena, TW_LAYER_CHUNK);
  if (!opening || !rest) return tw_fail_memory(error);
  size_t got;
  if (!tw_input_read(input, opening, OPENING_SIZE, &got, error)) return false;
  old->opening = (tw_text){opening, got};
  for (const char *bytes = opening; got; bytes = rest) {
    old->ends_in_line_end = bytes[got - 1] == '\n' || bytes[got - 1] == '\r';
    if (!tw_input_read(input, rest, TW_LAYER_CHUNK, &got, error)) return false;
  }
  return true;
}

bool tw_old_text_read(tw_arena *arena, const tw_target_options *options, tw_old_text *old, tw_error *error) {
  tw_input *input;
  bool succeeded = open_as_text(options, &input, old, error) && read_text(arena, input, old, error);
  if (input) tw_input_close(input);
  return succeeded;
}
