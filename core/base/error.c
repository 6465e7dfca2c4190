/* Fills in error records. They are plain values of a fixed size, so reporting a failure needs no memory. */
#include "core/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

static void copy_cut(char *to, size_t room, tw_text text) {
  bool cut = text.size >= room;
  size_t size = cut ? room - sizeof "..." : text.size;
  while (cut && size > 0 && (text.bytes[size] & 0xC0) == 0x80) size--;
  snprintf(to, room, "%.*s%s", (int)size, text.bytes, tw_cut_mark(size, text.size));
}

static void set_reason(tw_error *error, const char *format, va_list arguments) {
  char reason[sizeof error->reason + 1]; /* the extra byte shows that it is too long */
  vsnprintf(reason, sizeof reason, format, arguments);
  *error = (tw_error){0};
  copy_cut(error->reason, sizeof error->reason, tw_text_of(reason));
}

bool tw_fail(tw_error *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  set_reason(error, format, arguments);
  va_end(arguments);
  return false;
}

bool tw_fail_system(tw_error *error, const char *format, ...) {
  char buffer[128];
  const char *cause = strerror_r(errno, buffer, sizeof buffer);
  va_list arguments;
  va_start(arguments, format);
  set_reason(error, format, arguments);
  va_end(arguments);
  size_t used = strlen(error->reason);
  snprintf(error->reason + used, sizeof error->reason - used, ": %s", cause);
  return false;
}

bool tw_fail_memory(tw_error *error) { return tw_fail(error, "out of memory"); }

void tw_error_set_cell(tw_error *error, const char *column, tw_text value) {
  if (column) copy_cut(error->column, sizeof error->column, tw_text_of(column));
  error->has_value = value.bytes != NULL;
  if (value.bytes) copy_cut(error->value, sizeof error->value, value);
}
