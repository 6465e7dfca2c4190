#include "core/io/encoding.h"

#include <stdio.h>
#include <unicode/ucnv.h>
#include <unicode/ustring.h>

#include "core/io/layer.h"

const char *tw_encoding_find(const char *name) {
  UErrorCode status = U_ZERO_ERROR;
  return ucnv_getAlias(name, 0, &status);
}

const char *tw_encoding_of_mark(tw_text opening, size_t *mark_size) {
  UErrorCode status = U_ZERO_ERROR;
  int32_t size = 0;
  const char *name = ucnv_detectUnicodeSignature(opening.bytes, (int32_t)TW_MIN(opening.size, 4), &size, &status);
  /* ICU also knows the marks of rare encodings, which ordinary text may begin with. */
  bool is_usual = name && !strncmp(name, "UTF-", 4) && strchr("813", name[4]);
  *mark_size = is_usual ? (size_t)size : 0;
  return is_usual ? name : NULL;
}

/* Leaves the failure standing. ICU's own callback for this drops invisible characters in silence. */
static void refuse(const void *context, UConverterFromUnicodeArgs *arguments, const UChar *units, int32_t size,
                   UChar32 character, UConverterCallbackReason reason, UErrorCode *status) {
  (void)arguments, (void)units, (void)size, (void)status;
  if (reason <= UCNV_IRREGULAR) *(UChar32 *)context = character;
}

static UConverter *open_strictly(const char *encoding, UErrorCode *status) {
  UConverter *converter = ucnv_open(encoding, status);
  ucnv_setToUCallBack(converter, UCNV_TO_U_CALLBACK_STOP, NULL, NULL, NULL, status);
  return converter;
}

bool tw_encode(tw_arena *arena, const char *encoding, tw_text *text, tw_error *error) {
  UErrorCode status = U_ZERO_ERROR;
  UChar32 refused = 0;
  UConverter *converter = ucnv_open(encoding, &status);
  ucnv_setFromUCallBack(converter, refuse, &refused, NULL, NULL, &status);
  size_t room = U_SUCCESS(status) ? (text->size + 16) * (size_t)ucnv_getMaxCharSize(converter) : SIZE_MAX;
  char *bytes = room <= INT32_MAX ? tw_arena_take(arena, room) : NULL;
  int32_t size = 0;
  if (bytes)
    size = ucnv_fromAlgorithmic(converter, UCNV_UTF8, bytes, (int32_t)room, text->bytes, (int32_t)text->size, &status);
  ucnv_close(converter);
  if (refused) {
    char shown[U8_MAX_LENGTH + 1] = {0};
    size_t at = 0;
    U8_APPEND_UNSAFE(shown, at, refused);
    return tw_fail(error, "%s cannot hold the character %s (U+%04X)\nReplace it, or write with encoding = \"utf-8\".",
                   encoding, shown, (unsigned)refused);
  }
  if (!bytes || U_FAILURE(status)) return tw_fail_memory(error);
  *text = (tw_text){bytes, (size_t)size};
  return true;
}

enum { CARRIED = 64 }; /* more characters than a converter holds over from one chunk to the next */

typedef struct {
  tw_layer layer;
  UConverter *converter;
  char encoding[UCNV_MAX_CONVERTER_NAME_LENGTH];
  uint64_t line_feeds, returns;
  char raw[TW_LAYER_CHUNK];
  UChar units[2 * TW_LAYER_CHUNK + CARRIED];
  char text[3 * (2 * TW_LAYER_CHUNK + CARRIED)];
} decoder;

static uint64_t count_of(char wanted, tw_text text) {
  uint64_t count = 0;
  for (const char *at = text.bytes, *end = at + text.size; (at = memchr(at, wanted, (size_t)(end - at))); at++) count++;
  return count;
}

static bool fail_to_decode(const decoder *self, tw_error *error) {
  char bytes[32], shown[5 * sizeof bytes + 1] = "";
  int8_t count = sizeof bytes;
  UErrorCode status = U_ZERO_ERROR;
  ucnv_getInvalidChars(self->converter, bytes, &count, &status);
  for (size_t i = 0; U_SUCCESS(status) && i < (uint8_t)count; i++)
    snprintf(shown + 5 * i, 6, " 0x%02X", (uint8_t)bytes[i]);
  return tw_fail(
      error,
      "%s, line %llu:%s is not valid %s\nCheck that the file is whole, and that encoding names what it was saved in.",
      tw_input_name(self->layer.inner), 1ULL + (self->line_feeds ? self->line_feeds : self->returns), shown,
      self->encoding);
}

static bool decode_some(tw_layer *layer, tw_error *error) {
  decoder *self = (decoder *)layer;
  size_t got;
  if (!tw_input_read(layer->inner, self->raw, sizeof self->raw, &got, error)) return false;
  bool is_last = got < sizeof self->raw;
  const char *from = self->raw;
  UChar *to = self->units;
  UErrorCode status = U_ZERO_ERROR, text_status = U_ZERO_ERROR;
  int32_t size = 0;
  ucnv_toUnicode(self->converter, &to, to + sizeof self->units / sizeof *to, &from, from + got, NULL, is_last, &status);
  u_strToUTF8(self->text, sizeof self->text, &size, self->units, (int32_t)(to - self->units), &text_status);
  tw_text text = {self->text, (size_t)size};
  self->line_feeds += count_of('\n', text);
  if (!self->line_feeds) self->returns += count_of('\r', text);
  if (U_FAILURE(status) || U_FAILURE(text_status)) return fail_to_decode(self, error);
  layer->ready = text;
  layer->ended = is_last;
  return true;
}

static void release(tw_layer *layer) { ucnv_close(((decoder *)layer)->converter); }

tw_input *tw_input_decode(tw_input *inner, const char *encoding, tw_error *error) {
  tw_text opening;
  size_t mark_size;
  if (!inner) return NULL;
  if (!tw_input_peek(inner, 4, &opening, error)) return tw_input_close(inner), NULL;
  const char *marked = tw_encoding_of_mark(opening, &mark_size);
  tw_input_drop(inner, mark_size);
  if (marked ? !strcmp(marked, "UTF-8") : !encoding) return inner;
  void *state;
  tw_layer start = {.inner = inner, .make = decode_some, .release = release};
  tw_input *input = tw_layer_new(start, sizeof(decoder), &state, error);
  if (!input) return NULL;
  decoder *self = state;
  UErrorCode status = U_ZERO_ERROR;
  snprintf(self->encoding, sizeof self->encoding, "%s", marked ? marked : encoding);
  self->converter = open_strictly(self->encoding, &status);
  if (U_SUCCESS(status)) return input;
  tw_fail(error, "cannot use the encoding %s: %s", self->encoding, u_errorName(status));
  tw_input_close(input);
  return NULL;
}
