/* Fills in error records. They are plain values of a fixed size, so reporting a failure needs no memory. */
#include "core/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

static void set_reason(tw_error *error, const char *format, va_list arguments) {
  *error = (tw_error){0};
  vsnprintf(error->reason, sizeof error->reason, format, arguments);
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

static void copy_cut(char *to, size_t room, tw_text text) {
  bool cut = text.size >= room;
  size_t size = cut ? room - sizeof "..." : text.size;
  while (cut && size > 0 && (text.bytes[size] & 0xC0) == 0x80) size--;
  snprintf(to, room, "%.*s%s", (int)size, text.bytes, cut ? "..." : "");
}

void tw_error_set_cell(tw_error *error, const char *column, tw_text value) {
  if (column) copy_cut(error->column, sizeof error->column, tw_text_of(column));
  error->has_value = value.bytes != NULL;
  if (value.bytes) copy_cut(error->value, sizeof error->value, value);
}
