/* Opens a file as the format that it is, whatever its name says. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "adapters/excel/excel.h"

static uint64_t stamp_of(const struct stat *status) {
  const uint64_t facts[] = {status->st_dev, status->st_ino, (uint64_t)status->st_size, (uint64_t)status->st_ctim.tv_sec,
                            (uint64_t)status->st_ctim.tv_nsec};
  uint64_t stamp = 0;
  for (size_t i = 0; i < TW_COUNT(facts); i++) stamp = (stamp + facts[i]) * UINT64_C(0x9E3779B97F4A7C15);
  return stamp;
}

bool tw_workbook_is_current(const tw_workbook *book, const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && stamp_of(&status) == book->stamp;
}

/* What a file that is no workbook seems to be. Reporting programs like to call their HTML or their text ".xls". */
static const char *describe(char *start, size_t size) {
  if (!size) return "it is empty";
  if (memcmp(start, "\x1F\x8B", 2) == 0) return "it is compressed with gzip; unpack it first";
  bool is_utf16 = memcmp(start, "\xFF\xFE", 2) == 0 || memcmp(start, "\xFE\xFF", 2) == 0;
  size_t kept = 0;
  for (size_t i = 0; i < size; i++)
    if (start[i]) start[kept++] = start[i];
  start[kept] = '\0';
  if (kept < size && !is_utf16) return "it is not a workbook";
  if (strncmp(start, "%PDF", 4) == 0) return "it is a PDF document, not a workbook";
  if (strcasestr(start, "<html") || strcasestr(start, "<table") || strcasestr(start, "MIME-Version:") ||
      start[strspn(start, "\xEF\xBB\xBF\xFF\xFE \t\r\n")] == '<')
    return strstr(start, "<?xml") && !strcasestr(start, "<html")
               ? "it is XML, not a workbook; open it in Excel and save it as .xlsx"
               : "it is HTML, not a workbook; open it in Excel and save it as .xlsx";
  return "it is plain text such as CSV, not a workbook; read it with tw.read_csv";
}

/* A compound file, or the record that begins BIFF 2, 3, 4 or 5 and later. */
static bool is_xls(const char *start) {
  return memcmp(start, "\xD0\xCF\x11\xE0", 4) == 0 ||
         (start[0] == 9 && start[2] && !start[3] && (start[1] == 0 || start[1] == 2 || start[1] == 4 || start[1] == 8));
}

static void close_file(void *file) { close(*(int *)file); }

tw_workbook *tw_workbook_open(tw_arena *arena, const char *path, tw_error *error) {
  int *file = TW_NEW(arena, int);
  if (!file) return tw_fail_memory(error), NULL;
  if ((*file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) < 0) return tw_fail_system(error, "cannot open it"), NULL;
  if (!tw_arena_defer(arena, close_file, file)) return tw_fail_memory(error), NULL;
  struct stat status;
  if (fstat(*file, &status) || !S_ISREG(status.st_mode))
    return tw_fail(error, "a workbook must be a file, not a folder or a pipe"), NULL;
  char start[2048] = {0};
  ssize_t size = pread(*file, start, sizeof start - 1, 0);
  if (size < 0) return tw_fail_system(error, "cannot read it"), NULL;
  bool is_zip = memcmp(start, "PK", 2) == 0 && start[2] && start[2] < '\b';
  if (!is_zip && !is_xls(start)) return tw_fail(error, "%s", describe(start, (size_t)size)), NULL;
  tw_workbook *book = is_zip ? tw_xlsx_open(arena, *file, error) : tw_xls_open(arena, *file, error);
  if (book) book->stamp = stamp_of(&status);
  return book;
}
