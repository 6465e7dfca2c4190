/* The tideway command: a LuaJIT state that finds the modules installed beside it and runs tideway.cli. */
#include <lauxlib.h>
#include <limits.h>
#include <lualib.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static const char bootstrap[] = "local prefix = (...):match '^(.*)/[^/]*/[^/]*$'\n"
                                "local modules = prefix .. '/share/lua/5.1/'\n"
                                "package.path = modules .. '?.lua;' .. modules .. '?/init.lua;' .. package.path\n"
                                "package.cpath = prefix .. '/lib/lua/5.1/?.so;' .. package.cpath\n"
                                "return require('tideway.cli').main { select(2, ...) }\n";

int main(int argc, char **argv) {
  char executable[PATH_MAX];
  lua_State *lua = luaL_newstate();
  if (!lua || !realpath("/proc/self/exe", executable) || !lua_checkstack(lua, argc + 1)) {
    perror("tideway");
    return 1;
  }
  /* A closed pipe or a file size limit must be a failed write, which is reported and rolled back. */
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);

  luaL_openlibs(lua);
  luaL_loadbuffer(lua, bootstrap, sizeof bootstrap - 1, "=tideway");
  lua_pushstring(lua, executable);
  for (int i = 1; i < argc; i++) lua_pushstring(lua, argv[i]);
  int status = 1;
  if (lua_pcall(lua, argc, 1, 0) == 0)
    status = (int)lua_tointeger(lua, -1);
  else
    fprintf(stderr, "tideway: %s\n", lua_tostring(lua, -1));
  lua_close(lua);
  return status;
}
