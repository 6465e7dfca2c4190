#include "core/io/layer.h"

static bool read_layer(void *state, char *bytes, size_t size, size_t *got, tw_error *error) {
  tw_layer *layer = state;
  while (!layer->ready.size && !layer->ended)
    if (!layer->make(layer, error)) return false;
  *got = TW_MIN(size, layer->ready.size);
  if (*got) memcpy(bytes, layer->ready.bytes, *got);
  layer->ready = (tw_text){layer->ready.bytes + *got, layer->ready.size - *got};
  return true;
}

static void close_layer(void *state) {
  tw_layer *layer = state;
  if (layer->release) layer->release(layer);
  tw_input_close(layer->inner);
  tw_free(layer);
}

static double fraction(const void *state) { return tw_input_fraction(((const tw_layer *)state)->inner); }

tw_input *tw_layer_new(tw_layer start, size_t size, void **state, tw_error *error) {
  static const tw_byte_source source = {read_layer, close_layer, fraction};
  tw_layer *layer = *state = tw_alloc_zeroed(size);
  if (!layer) return tw_input_close(start.inner), tw_fail_memory(error), NULL;
  *layer = start;
  return tw_input_new(&source, layer, tw_input_name(start.inner), tw_input_can_reopen(start.inner), error);
}
