/* Whole files and folders, for tw.fs. Each call stands alone. A failure's reason names the cause, and the caller says
 * what was being done. */
#ifndef TW_FILES_H
#define TW_FILES_H

#include "core/base/error.h"

TW_FFI_BEGIN
enum { TW_PATH_MISSING, TW_PATH_FILE, TW_PATH_FOLDER };
int tw_path_kind(const char *path);
/* Whether two paths lead to one file. */
bool tw_path_same(const char *first, const char *second);
/* Whether both are plain files that can be read, and hold the same bytes. */
bool tw_file_equal(const char *first, const char *second);

/* The copy appears whole or not at all, with the original's permissions and time. It replaces any file at `to`. */
bool tw_file_copy(const char *from, const char *to, tw_error *error);
/* Between file systems, the original goes only once its copy is on disk. It replaces any file at `to`. */
bool tw_file_move(const char *from, const char *to, tw_error *error);
/* A link is removed, never followed. */
bool tw_file_remove(const char *path, bool recursive, tw_error *error);
/* A folder that is there already is no failure. */
bool tw_folder_make(const char *path, tw_error *error);
TW_FFI_END

#endif
