# `make` lays the product out under build/ as it would be installed: bin/, lib/lua/5.1/ and share/lua/5.1/.

BUILD ?= build
OPTIMIZE ?= -O2 -g
SANITIZE ?=

PREFIX ?= /usr/local
BINDIR = $(PREFIX)/bin
LUADIR = $(PREFIX)/share/lua/5.1
LIBDIR = $(PREFIX)/lib/lua/5.1
VERSION = $(shell luajit -e 'print(dofile "lua/tideway/version.lua")')

PACKAGES = luajit icu-uc icu-i18n
WARNINGS = -Wall -Wextra -Wshadow -Wvla -Werror
# Packing neighbouring scalar stores into vectors only slows the hot loops, which are laid out by hand.
COMMON = $(OPTIMIZE) $(SANITIZE) $(WARNINGS) -fno-tree-slp-vectorize -fPIC -fno-semantic-interposition -pthread
CPPFLAGS += -I. -D_GNU_SOURCE $(shell pkg-config --cflags $(PACKAGES) 2>/dev/null)
LIBRARIES = -lcsv -lisal -lpcre2-8 -licuuc -licui18n -lstdc++ -lm
LINKING = -Wl,-Bsymbolic,--as-needed,-z,defs,-z,nodelete

MODULES = $(BUILD)/share/lua/5.1/tideway
LIBRARY = $(BUILD)/lib/lua/5.1/tideway/engine.so
COMMAND = $(BUILD)/bin/tideway

find = $(sort $(shell find $(1) -name '$(2)'))
# An adapter with a file named `libraries`, which holds its linker flags, is a library of its own and loads on first use.
PLUGINS := $(patsubst adapters/%/libraries,%,$(wildcard adapters/*/libraries))
BUILT_IN := core $(filter-out $(PLUGINS:%=adapters/%),$(wildcard adapters/*))
objects = $(patsubst %,$(BUILD)/objects/%.o,$(filter-out core/launcher.c,$(call find,$(1),*.c) $(call find,$(1),*.cc)))
HEADERS := $(call find,$(BUILT_IN),*.h)
OBJECTS := $(call objects,$(BUILT_IN))
LUA := $(patsubst lua/tideway/%,$(MODULES)/%,$(call find,lua/tideway,*.lua)) \
       $(patsubst %,$(MODULES)/%,$(call find,adapters,*.lua))
# Bytecode has no comments, so editors get the sources, with their annotations, in a folder beside it.
ANNOTATIONS := $(LUA:$(MODULES)/%=$(MODULES)/annotations/tideway/%)
MAN_PAGE = share/man/man1/tideway.1
COMPLETION = share/bash-completion/completions/tideway
SPEC_PROGRAMS := $(patsubst spec/support/%.c,$(BUILD)/spec/%,$(call find,spec/support,*.c))

.PHONY: all product install install-built deb deb-built test test-packages sanitize races fuzz demo lint docs \
        bench include-flags clean
.DELETE_ON_ERROR:

# Packages are installed first and the product is built by a second make, which then finds their flags.
all:
	@scripts/setup build
	@$(MAKE) --no-print-directory -j$$(nproc) product

install deb: all
	@$(MAKE) --no-print-directory $@-built

# These two take the build as it is.
install-built:
	@scripts/install $(BUILD) '$(DESTDIR)$(PREFIX)' '$(DESTDIR)$(BINDIR)' '$(DESTDIR)$(LUADIR)' '$(DESTDIR)$(LIBDIR)'

deb-built:
	@scripts/setup deb
	@tree=$$(mktemp -d) && trap 'rm -rf "$$tree"' EXIT && \
	  $(MAKE) --no-print-directory install-built PREFIX=/usr DESTDIR="$$tree" && \
	  scripts/deb "$$tree" $(VERSION) '$(or $(DEB_FOLDER),$(BUILD))'

test-packages: all
	@scripts/setup test

test: test-packages $(SPEC_PROGRAMS)
	@BUILD=$(BUILD) scripts/test $(SPECS)

SANITIZED = BUILD=build/sanitize OPTIMIZE='-O1 -g' \
            SANITIZE='-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer'

sanitize:
	@$(MAKE) --no-print-directory test $(SANITIZED)

fuzz:
	@$(MAKE) --no-print-directory all $(SANITIZED)
	@BUILD=build/sanitize scripts/fuzz/run $(or $(SECONDS),600) $(TARGETS)

# The specs that set a number of threads. TSan holds a signal back from a compiled Lua loop, so Ctrl-C is left out.
races:
	@$(MAKE) --no-print-directory test BUILD=build/races OPTIMIZE='-O1 -g' SANITIZE=-fsanitize=thread \
	  SPECS="--exclude-tags=interrupt $$(grep -rlE 'threads( =|")? [0-9%]' spec/lua --include='*_spec.lua' | sort | xargs)"

demo: all
	@scripts/demo $(abspath $(COMMAND))

lint:
	@scripts/setup build lint
	@scripts/lint

docs: all
	@BUILD=$(BUILD) scripts/luajit -e 'require("scripts.functions").write_page()'

bench: all
	@scripts/setup bench
	@BUILD=$(BUILD) scripts/bench/all

include-flags:
	@pkg-config --cflags $(PACKAGES)

RUNTIME = $(COMMAND) $(LIBRARY) $(LUA) $(MODULES)/cli/argparse.lua $(MODULES)/declarations.lua \
          $(PLUGINS:%=$(dir $(LIBRARY))%.so) $(PLUGINS:%=$(MODULES)/adapters/%/declarations.lua)

product: $(RUNTIME) $(ANNOTATIONS) $(BUILD)/$(MAN_PAGE) $(BUILD)/$(COMPLETION)
	@:

$(BUILD)/$(MAN_PAGE): scripts/manual.lua $(RUNTIME)
	@mkdir -p $(@D) && BUILD=$(BUILD) scripts/luajit $< man > $@

$(BUILD)/$(COMPLETION): scripts/manual.lua $(RUNTIME)
	@mkdir -p $(@D) && BUILD=$(BUILD) scripts/luajit $< bash > $@

$(MODULES)/annotations/tideway/%.lua: lua/tideway/%.lua
	@install -D -m 644 $< $@

$(MODULES)/annotations/tideway/adapters/%.lua: adapters/%.lua
	@install -D -m 644 $< $@

$(COMMAND): core/launcher.c
	@mkdir -p $(@D)
	@echo "  LINK $@"
	@$(CC) -std=c11 $(COMMON) $(CPPFLAGS) $(CFLAGS) $< -o $@ $(LDFLAGS) $(shell pkg-config --libs luajit)

$(LIBRARY): $(OBJECTS)
	@mkdir -p $(@D)
	@echo "  LINK $@"
	@$(CC) -shared $(COMMON) $^ -o $@ $(LINKING) -Wl,-soname,engine.so $(LDFLAGS) $(LIBRARIES)

.SECONDEXPANSION:
.SECONDARY:
$(dir $(LIBRARY))%.so: $$(call objects,adapters/$$*) adapters/%/libraries | $(LIBRARY)
	@echo "  LINK $@"
	@$(CC) -shared $(COMMON) $(filter %.o,$^) -o $@ $(LINKING) -Wl,-rpath,'$$ORIGIN' $(LDFLAGS) $(LIBRARY) \
	  $(shell cat adapters/$*/libraries) $(LIBRARIES)

$(BUILD)/spec/faults: SPEC_FLAGS = -shared -fPIC -D_GNU_SOURCE
$(BUILD)/spec/%: spec/support/%.c | test-packages
	@mkdir -p $(@D)
	@echo "  LINK $@"
	@$(CC) -std=c11 -O2 $(WARNINGS) $(SPEC_FLAGS) $< -o $@ -Wl,--as-needed -lcsv -lfreexl

$(BUILD)/objects/%.c.o: %.c
	@mkdir -p $(@D)
	@echo "  CC   $<"
	@$(CC) -std=c11 $(COMMON) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/objects/%.cc.o: %.cc
	@mkdir -p $(@D)
	@echo "  CXX  $<"
	@$(CXX) -std=c++17 -fno-exceptions $(COMMON) $(CPPFLAGS) $(CXXFLAGS) -MMD -MP -c $< -o $@

# Parsing Lua would be a third of a small job's time, so modules are installed as bytecode, argparse among them.
precompile = mkdir -p $(@D) && luajit scripts/precompile.lua $(1) $(patsubst $(MODULES)/%,%,$@) > $@

$(MODULES)/%.lua: lua/tideway/%.lua scripts/precompile.lua
	@$(call precompile,$<)

$(MODULES)/adapters/%.lua: adapters/%.lua scripts/precompile.lua
	@$(call precompile,$<)

$(MODULES)/cli/argparse.lua: scripts/precompile.lua
	@$(call precompile,$$(luajit -e 'print(assert(package.searchpath("argparse", package.path)))'))

declarations = mkdir -p $(@D) && CC='$(CC) $(CPPFLAGS)' scripts/declarations $(1) > $@

$(MODULES)/declarations.lua: $(HEADERS)
	@$(call declarations,'$(BUILT_IN)')

$(MODULES)/adapters/%/declarations.lua: $$(wildcard adapters/$$*/*.h)
	@$(call declarations,adapters/$*)

clean:
	rm -rf $(BUILD)

-include $(patsubst %.o,%.d,$(call objects,core adapters))
