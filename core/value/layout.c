/* Finds out whether a pattern has a fixed layout. */
#include "core/value/layout.h"

tw_layout tw_layout_of(const tw_pattern *pattern, tw_type type) {
  const char *letters = type.kind == TW_DATE ? "yMd" : type.kind == TW_TIME ? "Hms" : "yMdHms";
  size_t room = type.kind == TW_TIMESTAMP ? TW_LAYOUT_SIZE : 16, fields = 0, places[128] = {0};
  bool seen[128] = {0};
  tw_layout layout = {0}, none = {0};
  if (type.kind == TW_TIMESTAMPTZ) return none;
  for (const tw_pattern_token *token = pattern->tokens; token < pattern->tokens + pattern->count; token++) {
    uint8_t letter = (uint8_t)token->letter;
    size_t width = !letter ? 1 : letter == 'y' ? 4 : 2;
    if (layout.size + width > room) return none;
    if (letter) {
      if (!strchr(letters, letter) || token->count != width || seen[letter]) return none;
      seen[letter] = true;
      places[letter] = layout.size;
      fields++;
    }
    memset(layout.blank + layout.size, letter ? '0' : token->literal, width);
    memset(layout.margins + layout.size, letter ? 127 - 9 : 127, width);
    memset(layout.checked + layout.size, 128, width);
    layout.size += width;
  }
  layout.year = places['y'];
  layout.month = places['M'];
  layout.day = places['d'];
  layout.hour = places['H'];
  layout.minute = places['m'];
  layout.second = places['s'];
  return fields == strlen(letters) ? layout : none;
}
