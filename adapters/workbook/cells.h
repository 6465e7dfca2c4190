/* Values as the XML of cells. A value that Excel would change is written as text. */
#ifndef TW_WORKBOOK_CELLS_H
#define TW_WORKBOOK_CELLS_H

#include "adapters/workbook/workbook.h"

/* A cell needs TW_CELL_ROOM, and TW_CELL_GROWTH for each byte of its written form. */
enum { TW_CELL_ROOM = 192, TW_CELL_GROWTH = 7 };

#define TW_PUT(out, literal) ((char *)memcpy(out, literal, sizeof(literal) - 1) + sizeof(literal) - 1)

/* The length of a text as Excel counts it, in UTF-16 units. */
size_t tw_cell_length(tw_text text);
/* Each writes the part of a cell that follows its row number, and returns the end. Texts need slack. */
char *tw_cell_put_text(char *out, uint32_t style, tw_text text);
char *tw_cell_put(char *out, const tw_worksheet_column *column, tw_type type, const tw_vector *values, uint32_t row,
                  tw_text written);
char *tw_cell_put_count(char *out, uint32_t count);

#endif
