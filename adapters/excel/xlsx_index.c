/* Reads the small parts of an .xlsx with expat: the relationships, which say where the other parts are, the workbook
 * and the styles. */
#include <expat.h>
#include <stdlib.h>

#include "adapters/excel/xlsx.h"

enum { LARGEST_PART = 256 << 20, READ_SIZE = 16 * 1024, FORMAT_IDS = 1 << 16, MOST_RELATIONS = 1 << 15 };

typedef struct {
  const char *id, *type, *part;
} relation;

typedef struct reading reading;
typedef bool (*element_reader)(reading *self, const char *name, const char **attributes); /* false: no memory */

struct reading {
  tw_xlsx *xlsx;
  tw_arena *arena;
  XML_Parser parser;
  element_reader read_element;
  const char *section; /* of the styles */
  bool lacks_memory;
  const char *owner; /* the part whose relationships these are */
  tw_buffer relations, sheets, sheet_parts, style_kinds;
  uint8_t *own_kinds; /* by format id: 1 + its kind, if the workbook defines it */
};

static bool is(const char *text, const char *word) { return strcmp(text, word) == 0; }

static const char *after_last(const char *text, char mark) {
  const char *found = strrchr(text, mark);
  return found ? found + 1 : text;
}

static const char *attribute(const char **attributes, const char *name) {
  for (; *attributes; attributes += 2)
    if (is(after_last(*attributes, ':'), name)) return attributes[1];
  return "";
}

static void on_start(void *state, const char *name, const char **attributes) {
  reading *self = state;
  if (self->read_element(self, after_last(name, ':'), attributes)) return;
  self->lacks_memory = true;
  XML_StopParser(self->parser, false);
}

static void on_end(void *state, const char *name) {
  reading *self = state;
  if (is(after_last(name, ':'), self->section)) self->section = "";
}

/* No workbook has a DOCTYPE, and its entities could expand without bound. */
static void on_doctype(void *state, const char *name, const char *system, const char *public, int has_subset) {
  (void)name, (void)system, (void)public, (void)has_subset;
  XML_StopParser(((reading *)state)->parser, false);
}

static bool parse(reading *self, const char *part, element_reader read_element, tw_error *error) {
  if (!tw_archive_start(self->xlsx->archive, part, LARGEST_PART, error)) return false;
  if (!(self->parser = XML_ParserCreate(NULL))) return tw_fail_memory(error);
  self->read_element = read_element;
  XML_SetUserData(self->parser, self);
  XML_SetElementHandler(self->parser, on_start, on_end);
  XML_SetStartDoctypeDeclHandler(self->parser, on_doctype);
  bool ok = true;
  char bytes[READ_SIZE];
  for (size_t size = READ_SIZE; ok && size == READ_SIZE;) {
    ok = tw_archive_read(self->xlsx->archive, bytes, &size, error);
    if (ok && XML_Parse(self->parser, bytes, (int)size, size < READ_SIZE) != XML_STATUS_OK)
      ok = self->lacks_memory ? tw_fail_memory(error) : tw_fail(error, TW_DAMAGED "%s is not well-formed XML", part);
  }
  XML_ParserFree(self->parser);
  return ok;
}

/* The part that a target names, from the root or from its owner's folder. */
static const char *resolve(reading *self, const char *target) {
  int folder = *target == '/' ? 0 : (int)(after_last(self->owner, '/') - self->owner);
  target += *target == '/';
  for (; strncmp(target, "./", 2) == 0 || strncmp(target, "../", 3) == 0; target = strchr(target, '/') + 1) {
    if (target[1] != '.' || !folder) continue;
    for (folder--; folder && self->owner[folder - 1] != '/';) folder--;
  }
  return tw_arena_format(self->arena, "%.*s%s", folder, self->owner, target);
}

static bool read_relation(reading *self, const char *name, const char **attributes) {
  if (!is(name, "Relationship")) return true;
  relation found = {tw_arena_string(self->arena, attribute(attributes, "Id")),
                    tw_arena_string(self->arena, after_last(attribute(attributes, "Type"), '/')),
                    resolve(self, attribute(attributes, "Target"))};
  return found.id && found.type && found.part && tw_buffer_append(&self->relations, &found, sizeof found);
}

static bool read_relations(reading *self, const char *owner, tw_error *error) {
  const char *name = after_last(owner, '/');
  const char *part = tw_arena_format(self->arena, "%.*s_rels/%s.rels", (int)(name - owner), owner, name);
  if (!part) return tw_fail_memory(error);
  self->owner = owner;
  self->relations.size = 0;
  if (tw_archive_has(self->xlsx->archive, part) && !parse(self, part, read_relation, error)) return false;
  return self->relations.size / sizeof(relation) <= MOST_RELATIONS ||
         tw_fail(error, "it has more than the limit of %d parts", MOST_RELATIONS);
}

/* By its id or by its type; the other is NULL. */
static const relation *find_relation(const reading *self, const char *id, const char *type) {
  const relation *relations = (const relation *)self->relations.bytes;
  for (size_t i = 0; i < self->relations.size / sizeof *relations; i++)
    if ((id && is(relations[i].id, id)) || (type && is(relations[i].type, type))) return &relations[i];
  return NULL;
}

/* NULL if the archive lacks it. */
static const char *find_part(const reading *self, const char *type, const char *usual_name) {
  const relation *found = find_relation(self, NULL, type);
  const char *part = found ? found->part : usual_name;
  return tw_archive_has(self->xlsx->archive, part) ? part : NULL;
}

static bool read_workbook(reading *self, const char *name, const char **attributes) {
  if (is(name, "workbookPr")) {
    const char *flag = attribute(attributes, "date1904");
    self->xlsx->book.counts_from_1904 |= is(flag, "1") || is(flag, "true");
  }
  if (!is(name, "sheet")) return true;
  const char *id = attribute(attributes, "id"), *state = attribute(attributes, "state");
  const relation *found = find_relation(self, id, NULL);
  if (!*id || (found && !is(found->type, "worksheet"))) return true;
  const char *part = found ? found->part : "for this sheet"; /* which is then said to be missing */
  char *title = tw_arena_string(self->arena, attribute(attributes, "name"));
  if (!title) return false;
  title[tw_markup_unescape(tw_text_of(title)).size] = '\0';
  tw_excel_sheet sheet = {title, *state && !is(state, "visible")};
  return tw_buffer_append(&self->sheets, &sheet, sizeof sheet) &&
         tw_buffer_append(&self->sheet_parts, (const void *)&part, sizeof part);
}

static bool read_style(reading *self, const char *name, const char **attributes) {
  if (is(name, "numFmts")) self->section = "numFmts";
  if (is(name, "cellXfs")) self->section = "cellXfs";
  uint32_t id = (uint32_t)strtoul(attribute(attributes, "numFmtId"), NULL, 10) % FORMAT_IDS;
  if (is(name, "numFmt") && is(self->section, "numFmts"))
    self->own_kinds[id] = (uint8_t)(1 + tw_excel_kind_of_format(id, tw_text_of(attribute(attributes, "formatCode"))));
  if (!is(name, "xf") || !is(self->section, "cellXfs")) return true;
  uint8_t kind = self->own_kinds[id] ? self->own_kinds[id] - 1 : (uint8_t)tw_excel_kind_of_format(id, (tw_text){0});
  return tw_buffer_append(&self->style_kinds, &kind, 1);
}

static bool read_parts(reading *self, tw_error *error) {
  tw_archive *archive = self->xlsx->archive;
  if (tw_archive_has(archive, "xl/workbook.bin"))
    return tw_fail(error, "it is a binary workbook (.xlsb); save it as .xlsx");
  if (tw_archive_has(archive, "content.xml")) return tw_fail(error, "it is an OpenDocument file; save it as .xlsx");
  if (!read_relations(self, "", error)) return false;
  const char *workbook = find_part(self, "officeDocument", "xl/workbook.xml");
  if (!workbook) return tw_fail(error, "it is a zip archive, but not a workbook");
  if (!read_relations(self, workbook, error) || !parse(self, workbook, read_workbook, error)) return false;
  self->xlsx->strings_part = find_part(self, "sharedStrings", "xl/sharedStrings.xml");
  const char *styles = find_part(self, "styles", "xl/styles.xml");
  return !styles || parse(self, styles, read_style, error);
}

/* Moves a list into the arena. */
static void *keep(tw_arena *arena, tw_buffer *list) {
  void *kept = tw_arena_copy(arena, list->size ? list->bytes : "", list->size);
  tw_buffer_free(list);
  return kept;
}

bool tw_xlsx_read_index(tw_xlsx *self, tw_arena *arena, tw_error *error) {
  reading index = {.xlsx = self, .arena = arena, .section = "", .own_kinds = tw_arena_zeroed(arena, FORMAT_IDS)};
  bool ok = index.own_kinds ? read_parts(&index, error) : tw_fail_memory(error);
  self->book.sheet_count = (uint32_t)(index.sheets.size / sizeof(tw_excel_sheet));
  self->style_count = (uint32_t)index.style_kinds.size;
  self->book.sheets = keep(arena, &index.sheets);
  self->sheet_parts = (const char **)keep(arena, &index.sheet_parts);
  self->style_kinds = keep(arena, &index.style_kinds);
  tw_buffer_free(&index.relations);
  return ok && ((self->book.sheets && self->sheet_parts && self->style_kinds) || tw_fail_memory(error));
}
