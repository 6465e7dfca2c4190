/* Drops a footer. The last lines seen so far are always held back, and go out when later ones take their place. */
#include "core/io/layer.h"

enum { LONGEST_FOOTER = 64 << 20 };

typedef struct {
  tw_layer layer;
  uint64_t lines;
  tw_buffer text;
  size_t given; /* the rest of the text is held */
} footer;

/* A spreadsheet saves a blank row as delimiters alone, and old programs end a file with Ctrl-Z. */
static bool is_filler(char byte) { return strchr(" \t,;|\x1A", byte) != NULL; }

static size_t footer_start(const footer *self) {
  uint64_t found = 0;
  bool has_text = false;
  for (size_t at = self->text.size; at > 0; at--) {
    char byte = self->text.bytes[at - 1];
    bool ends_line = byte == '\n' || byte == '\r';
    if (ends_line && has_text && ++found == self->lines) return at;
    has_text = !ends_line && (has_text || !is_filler(byte));
  }
  return 0;
}

static bool pass_some(tw_layer *layer, tw_error *error) {
  footer *self = (footer *)layer;
  tw_buffer *text = &self->text;
  text->size -= self->given;
  if (self->given) memmove(text->bytes, text->bytes + self->given, text->size);
  self->given = 0;
  if (text->size > LONGEST_FOOTER)
    return tw_fail(error, "%s: the lines that skip_last holds back are longer than %d MB", tw_input_name(layer->inner),
                   LONGEST_FOOTER >> 20);
  size_t wanted = TW_MAX((size_t)TW_LAYER_CHUNK, text->size), got;
  char *end = tw_buffer_reserve(text, wanted);
  if (!end) return tw_fail_memory(error);
  if (!tw_input_read(layer->inner, end, wanted, &got, error)) return false;
  text->size += got;
  self->given = footer_start(self);
  layer->ready = (tw_text){text->bytes, self->given};
  layer->ended = got < wanted;
  return true;
}

static void release(tw_layer *layer) { tw_buffer_free(&((footer *)layer)->text); }

tw_input *tw_input_drop_last(tw_input *inner, uint64_t lines, tw_error *error) {
  if (!inner || !lines) return inner;
  void *state;
  tw_layer start = {.inner = inner, .make = pass_some, .release = release};
  tw_input *input = tw_layer_new(start, sizeof(footer), &state, error);
  if (input) ((footer *)state)->lines = lines;
  return input;
}
