/* The reference that the .xls reader is compared with: freexl's reading of a workbook, one line for each row of each
 * sheet, with commas between the cells. Nothing is quoted. */
#include <stddef.h>
#include <stdio.h>

#include <freexl.h>

static int print_sheet(const void *book, unsigned short sheet) {
  unsigned rows = 0;
  unsigned short columns = 0;
  if (freexl_select_active_worksheet(book, sheet) != FREEXL_OK) return 1;
  if (freexl_worksheet_dimensions(book, &rows, &columns) != FREEXL_OK) return 1;
  for (unsigned row = 0; row < rows; row++) {
    for (unsigned short column = 0; column < columns; column++) {
      FreeXL_CellValue cell;
      if (freexl_get_cell_value(book, row, column, &cell) != FREEXL_OK) return 1;
      if (cell.type == FREEXL_CELL_INT)
        printf("%d", cell.value.int_value);
      else if (cell.type == FREEXL_CELL_DOUBLE)
        printf("%.15g", cell.value.double_value);
      else if (cell.type != FREEXL_CELL_NULL)
        fputs(cell.value.text_value, stdout);
      putchar(column + 1 < columns ? ',' : '\n');
    }
  }
  return 0;
}

int main(int count, char **arguments) {
  const void *book = NULL;
  unsigned sheets = 0;
  int failed = count != 2 || freexl_open(arguments[1], &book) != FREEXL_OK || !book ||
               freexl_get_info(book, FREEXL_BIFF_SHEET_COUNT, &sheets) != FREEXL_OK;
  for (unsigned sheet = 0; !failed && sheet < sheets; sheet++) failed = print_sheet(book, (unsigned short)sheet);
  if (book) freexl_close(book);
  return failed;
}
