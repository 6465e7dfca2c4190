#include "core/io/gzip.h"

#include <isa-l/igzip_lib.h>

#include "core/io/layer.h"

typedef struct {
  tw_layer layer;
  struct inflate_state stream;
  bool between_members;
  char packed[TW_LAYER_CHUNK], plain[4 * TW_LAYER_CHUNK];
} gunzip;

static void start_member(gunzip *self) {
  isal_inflate_reset(&self->stream);
  self->stream.crc_flag = ISAL_GZIP;
  self->between_members = false;
}

static bool inflate_some(tw_layer *layer, tw_error *error) {
  gunzip *self = (gunzip *)layer;
  struct inflate_state *stream = &self->stream;
  if (!stream->avail_in) {
    size_t got;
    if (!tw_input_read(layer->inner, self->packed, sizeof self->packed, &got, error)) return false;
    stream->next_in = (uint8_t *)self->packed;
    stream->avail_in = (uint32_t)got;
  }
  bool is_spent = !stream->avail_in;
  if (self->between_members) {
    /* Some tools pad a file with zeros to a whole block. */
    for (; stream->avail_in && !*stream->next_in; stream->avail_in--) stream->next_in++;
    layer->ended = is_spent;
    if (!stream->avail_in) return true;
    start_member(self);
  }
  stream->next_out = (uint8_t *)self->plain;
  stream->avail_out = sizeof self->plain;
  if (isal_inflate(stream) != ISAL_DECOMP_OK)
    return tw_fail(error, "%s is a damaged gzip file", tw_input_name(layer->inner));
  layer->ready = (tw_text){self->plain, sizeof self->plain - stream->avail_out};
  self->between_members = stream->block_state == ISAL_BLOCK_FINISH;
  if (is_spent && !layer->ready.size && !self->between_members)
    return tw_fail(error, "%s is a gzip file that is cut off before its end", tw_input_name(layer->inner));
  return true;
}

tw_input *tw_input_gunzip(tw_input *inner, tw_error *error) {
  tw_text opening;
  if (!inner) return NULL;
  if (!tw_input_peek(inner, 2, &opening, error)) return tw_input_close(inner), NULL;
  if (!tw_is_gzip(opening)) return inner;
  void *state;
  tw_input *input = tw_layer_new((tw_layer){.inner = inner, .make = inflate_some}, sizeof(gunzip), &state, error);
  if (!input) return NULL;
  gunzip *self = state;
  isal_inflate_init(&self->stream);
  start_member(self);
  return input;
}

bool tw_gzip(tw_arena *arena, tw_text *bytes) {
  size_t room = bytes->size + bytes->size / 1024 + 1024; /* bytes that do not compress are stored as they are */
  struct isal_zstream *stream = TW_TAKE_ARRAY(arena, struct isal_zstream, 1);
  uint8_t *tables = tw_arena_take(arena, ISAL_DEF_LVL1_DEFAULT), *member = tw_arena_take(arena, room);
  if (!stream || !tables || !member || room > UINT32_MAX) return false;
  isal_deflate_stateless_init(stream);
  stream->level = 1;
  stream->level_buf = tables;
  stream->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
  stream->gzip_flag = IGZIP_GZIP;
  stream->end_of_stream = 1;
  stream->next_in = (uint8_t *)bytes->bytes;
  stream->avail_in = (uint32_t)bytes->size;
  stream->next_out = member;
  stream->avail_out = (uint32_t)room;
  if (isal_deflate_stateless(stream) != COMP_OK) return false;
  *bytes = (tw_text){(char *)member, stream->total_out};
  return true;
}
