#include "core/io/input.h"

#include "core/base/memory.h"

struct tw_input {
  const tw_byte_source *source;
  void *state;
  bool can_reopen, ended;
  tw_buffer peeked;
  size_t peeked_used;
  char name[];
};

tw_input *tw_input_new(const tw_byte_source *source, void *state, const char *name, bool can_reopen, tw_error *error) {
  tw_input *input = tw_alloc_zeroed(sizeof *input + strlen(name) + 1);
  if (!input) return source->close(state), tw_fail_memory(error), NULL;
  *input = (tw_input){.source = source, .state = state, .can_reopen = can_reopen};
  memcpy(input->name, name, strlen(name) + 1);
  return input;
}

void tw_input_close(tw_input *input) {
  input->source->close(input->state);
  tw_buffer_free(&input->peeked);
  tw_free(input);
}

bool tw_input_can_reopen(const tw_input *input) { return input->can_reopen; }
const char *tw_input_name(const tw_input *input) { return input->name; }
double tw_input_fraction(const tw_input *input) {
  return input->source->fraction ? input->source->fraction(input->state) : 0;
}

static bool fill(tw_input *input, char *bytes, size_t size, size_t *got, tw_error *error) {
  while (*got < size && !input->ended) {
    size_t count = 0;
    if (!input->source->read(input->state, bytes + *got, size - *got, &count, error)) return false;
    *got += count;
    input->ended = count == 0;
  }
  return true;
}

bool tw_input_peek(tw_input *input, size_t size, tw_text *opening, tw_error *error) {
  tw_buffer *peeked = &input->peeked;
  if (size > peeked->size && !tw_buffer_reserve(peeked, size - peeked->size)) return tw_fail_memory(error);
  if (!fill(input, peeked->bytes, size, &peeked->size, error)) return false;
  *opening = (tw_text){peeked->bytes, peeked->size};
  return true;
}

void tw_input_skip(tw_input *input, size_t size) {
  input->peeked_used = TW_MIN(input->peeked_used + size, input->peeked.size);
}

void tw_input_drop(tw_input *input, size_t size) {
  input->peeked.size -= size;
  memmove(input->peeked.bytes, input->peeked.bytes + size, input->peeked.size);
}

bool tw_input_read(tw_input *input, char *bytes, size_t size, size_t *got, tw_error *error) {
  *got = TW_MIN(size, input->peeked.size - input->peeked_used);
  if (*got) memcpy(bytes, input->peeked.bytes + input->peeked_used, *got);
  input->peeked_used += *got;
  return *got == size || fill(input, bytes, size, got, error);
}
