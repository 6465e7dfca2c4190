#include "adapters/excel/markup.h"

#include <ctype.h>
#include <stdlib.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

#define CDATA "<![CDATA["

static bool starts_with(const char *at, const char *word) { return strncmp(at, word, strlen(word)) == 0; }
static bool ends_name(char c) { return (unsigned char)c <= ' ' || c == '>' || c == '/' || c == '='; }

static bool give_up(tw_markup *markup) {
  markup->is_broken = true;
  markup->at = markup->end;
  return false;
}

/* The end of a comment, a CDATA section or an instruction. NULL if it has none, or is a DOCTYPE. */
static char *end_of_aside(const char *at, const char *end) {
  const char *close = at[1] == '?' ? "?>" : starts_with(at, CDATA) ? "]]>" : starts_with(at, "<!--") ? "-->" : NULL;
  char *found = close ? memmem(at, (size_t)(end - at), close, strlen(close)) : NULL;
  return found ? found + strlen(close) : NULL;
}

static tw_text local_name(const char *at) {
  const char *start = at;
  for (; !ends_name(*at); at++)
    if (*at == ':') start = at + 1;
  return (tw_text){start, (size_t)(at - start)};
}

bool tw_markup_next(tw_markup *markup, tw_tag *tag) {
  char *at = markup->at;
  for (;;) {
    if (*at != '<' && !(at = memchr(at, '<', (size_t)(markup->end - at)))) return false;
    if (at[1] != '!' && at[1] != '?') break;
    if (!(at = end_of_aside(at, markup->end))) return give_up(markup);
  }
  tag->closes = at[1] == '/';
  tag->name = local_name(at + 1 + tag->closes);
  tag->attributes.bytes = at = (char *)tag->name.bytes + tag->name.size;
  for (; *at != '>'; at++) {
    if (*at == '"' || *at == '\'')
      for (char quote = *at++; *at && *at != quote;) at++;
    if (!*at) return give_up(markup);
  }
  tag->is_empty = at[-1] == '/';
  tag->attributes.size = (size_t)(at - tag->attributes.bytes);
  markup->at = at + 1;
  return true;
}

bool tw_markup_next_within(tw_markup *markup, const tw_tag *parent, tw_tag *tag) {
  if (parent->is_empty) return false;
  if (!tw_markup_next(markup, tag)) return give_up(markup);
  return !(tag->closes && tw_text_equal(tag->name, parent->name));
}

tw_text tw_tag_attribute(const tw_tag *tag, const char *name) {
  for (const char *at = tag->attributes.bytes, *end = at + tag->attributes.size; at < end; at++) {
    if (ends_name(*at)) continue;
    const char *start = at;
    while (!ends_name(*at)) at++;
    bool is_it = tw_text_is((tw_text){start, (size_t)(at - start)}, name);
    while (at < end && *at != '"' && *at != '\'') at++;
    const char *close = at < end ? memchr(at + 1, *at, (size_t)(end - at - 1)) : NULL;
    if (!close) break;
    if (is_it) return (tw_text){at + 1, (size_t)(close - at - 1)};
    at = close;
  }
  return (tw_text){0};
}

static char *put_character(char *out, uint32_t code) {
  size_t size = 0;
  if (U_IS_SURROGATE(code)) code = 0xFFFD;
  U8_APPEND_UNSAFE(out, size, code);
  return out + size;
}

/* Reads &amp; or &#10;, and returns its end, or NULL. */
static char *read_reference(char *at, uint32_t *code) {
  static const char *const NAMES[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
  for (size_t i = 0; i < TW_COUNT(NAMES); i++) {
    *code = (uint32_t) "&<>\"'"[i];
    if (starts_with(at, NAMES[i])) return at + strlen(NAMES[i]);
  }
  if (at[1] != '#') return NULL;
  bool is_hex = at[2] == 'x';
  unsigned long number = strtoul(at + 2 + is_hex, &at, is_hex ? 16 : 10);
  *code = (uint32_t)number;
  return *at == ';' && number && number <= 0x10FFFF ? at + 1 : NULL;
}

/* XML reads every line end as a line feed. */
static char *copy_lines(char *out, const char *at, const char *end) {
  for (; at < end; at++) {
    if (*at != '\r')
      *out++ = *at;
    else if (at[1] != '\n')
      *out++ = '\n';
  }
  return out;
}

/* Decodes up to the next tag. `out` is not past the scanner, and never overtakes it. */
static char *decode(tw_markup *markup, char *out) {
  for (char *at = markup->at; at;) {
    char *stop = at + strcspn(at, "<&");
    out = copy_lines(out, at, stop);
    if (*stop == '&') {
      uint32_t code;
      if ((at = read_reference(stop, &code))) out = put_character(out, code);
    } else if (!*stop) {
      break;
    } else if (stop[1] == '!' || stop[1] == '?') {
      at = end_of_aside(stop, markup->end);
      if (at && starts_with(stop, CDATA)) out = copy_lines(out, stop + strlen(CDATA), at - strlen("]]>"));
    } else {
      markup->at = stop;
      return out;
    }
  }
  give_up(markup);
  return out;
}

tw_text tw_markup_text(tw_markup *markup, const tw_tag *tag) {
  char *start = markup->at;
  return (tw_text){start, tag->is_empty ? 0 : (size_t)(decode(markup, start) - start)};
}

tw_text tw_markup_string(tw_markup *markup, const tw_tag *tag) {
  char *start = markup->at, *out = start;
  bool is_phonetic = false;
  for (tw_tag inner; tw_markup_next_within(markup, tag, &inner);) {
    if (inner.is_empty) continue;
    if (tw_text_is(inner.name, "rPh")) is_phonetic = !inner.closes;
    if (!is_phonetic && tw_tag_opens(&inner, "t"))
      out += tw_markup_unescape((tw_text){out, (size_t)(decode(markup, out) - out)}).size;
  }
  return (tw_text){start, (size_t)(out - start)};
}

enum { ESCAPE_SIZE = sizeof "_xHHHH_" - 1 };

static bool read_escape(const char *at, const char *end, uint32_t *code) {
  if (end - at < ESCAPE_SIZE || at[0] != '_' || at[1] != 'x' || at[ESCAPE_SIZE - 1] != '_') return false;
  for (int i = 2; i < ESCAPE_SIZE - 1; i++)
    if (!isxdigit((unsigned char)at[i])) return false;
  *code = (uint32_t)strtoul(at + 2, NULL, 16);
  return true;
}

tw_text tw_markup_unescape(tw_text text) {
  char *out = text.size ? memchr(text.bytes, '_', text.size) : NULL;
  if (!out) return text;
  for (const char *at = out, *end = text.bytes + text.size; at < end;) {
    uint32_t code, trail;
    if (!read_escape(at, end, &code)) {
      *out++ = *at++;
      continue;
    }
    at += ESCAPE_SIZE;
    if (U16_IS_LEAD(code) && read_escape(at, end, &trail) && U16_IS_TRAIL(trail)) {
      code = (uint32_t)U16_GET_SUPPLEMENTARY(code, trail);
      at += ESCAPE_SIZE;
    }
    out = put_character(out, code);
  }
  return (tw_text){text.bytes, (size_t)(out - text.bytes)};
}

static const char *find_aside(const char *at, const char *end) {
  for (const char *mark = at; (mark = memchr(mark, '!', (size_t)(end - mark))); mark++)
    if (mark > at && mark[-1] == '<') return mark - 1;
  return end;
}

const char *tw_markup_find_last(tw_text text, const char *name, bool closes) {
  const char *last = NULL, *end = text.bytes + text.size;
  for (const char *start = text.bytes; start;) { /* a comment or a CDATA section may hold what looks like a tag */
    const char *aside = find_aside(start, end);
    for (const char *at = aside; (at = memrchr(start, '<', (size_t)(at - start)));) {
      if ((at[1] == '/') != closes) continue;
      tw_text found = local_name(at + 1 + closes);
      if (found.bytes + found.size == end || !tw_text_is(found, name)) continue;
      last = at;
      break;
    }
    start = aside < end ? end_of_aside(aside, end) : NULL;
  }
  return last;
}
