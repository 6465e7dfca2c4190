-- Builds the newest commit of the git repository in source.url. See docs/install.md.
rockspec_format = "3.0"
package = "tideway"
version = "scm-1"
source = { url = "git+https://tideway.invalid/tideway.git" }
description = { summary = "An ETL engine with pipelines written in Lua" }
supported_platforms = { "linux" }
dependencies = { "lua == 5.1", "luaexpat" }
build = {
  type = "make",
  install_variables = { PREFIX = "$(PREFIX)", BINDIR = "$(BINDIR)", LUADIR = "$(LUADIR)", LIBDIR = "$(LIBDIR)" },
  copy_directories = {},
}
