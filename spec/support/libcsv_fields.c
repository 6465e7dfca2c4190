/* The reference that the scanner is compared with: libcsv's reading of standard input. Each record is one line of
 * fields, each field its bytes in hex between brackets, or "null". */
#include <csv.h>
#include <stdio.h>

static int is_never_space(unsigned char byte) {
  (void)byte;
  return 0;
}

static void print_field(void *bytes, size_t size, void *output) {
  if (!bytes) {
    fputs("null", output);
    return;
  }
  fputc('[', output);
  for (size_t i = 0; i < size; i++) fprintf(output, "%02x", ((const unsigned char *)bytes)[i]);
  fputc(']', output);
}

static void end_record(int terminator, void *output) {
  (void)terminator;
  fputc('\n', output);
}

int main(void) {
  struct csv_parser parser;
  /* Not strict, which would refuse the unquoted 5" pipe. */
  if (csv_init(&parser, CSV_EMPTY_IS_NULL) != 0) return 1;
  csv_set_space_func(&parser, is_never_space);

  char block[4096];
  int failed = 0;
  for (size_t size; !failed && (size = fread(block, 1, sizeof block, stdin)) > 0;)
    failed = csv_parse(&parser, block, size, print_field, end_record, stdout) != size;
  failed |= csv_fini(&parser, print_field, end_record, stdout) != 0;
  csv_free(&parser);
  return failed;
}
