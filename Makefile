# make [CC=... CFLAGS=... LDFLAGS=...]    builds build/xperf
# make STATIC=1                           as one file that needs no library
# make ON_DEMAND=0                        with libraries that load at the start, and that ldd shows
# make install|uninstall [PREFIX=... DESTDIR=...], make dist, make deb

VERSION := 0.1.0
BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

ifeq ($(filter -j% --jobserver%,$(MAKEFLAGS) $(shell echo $$MAKEFLAGS))$(filter clean,$(MAKECMDGOALS)),)
MAKEFLAGS += -j$(shell nproc)
endif

PACKAGES := libdw libelf libcap libzstd liblzma zlib libdeflate jansson ncursesw
# Of the libraries that pkg-config does not know.
HEADERS := libiberty/demangle.h perfmon/pfmlib.h traceevent/event-parse.h Zydis/Zydis.h capstone/capstone.h
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
	-Wno-format-nonliteral -Wundef -Wvla $(if $(WERROR),-Werror)
SANITIZER := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
# As a shared library beside ASan's, gcc's UBSan ignores log_path, which scripts/test relies on.
SANITIZER_RUNTIME := $(if $(SANITIZE),$(if $(findstring clang,$(shell $(CC) --version)),,-static-libasan -static-libubsan))
XP_CPPFLAGS := -std=gnu11 -D_GNU_SOURCE -DXP_VERSION='"$(VERSION)"' -Iinclude -I$(BUILD)/gen \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I $(PACKAGES) 2>/dev/null))
XP_LIBS := -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(PACKAGES) 2>/dev/null) -liberty -lm -ldl -pthread
# The objects are the same either way. src/static/libc.c has the functions that are wrapped.
ifneq ($(filter-out 0,$(STATIC)),)
# A decoder is linked in if it has an archive. Debian has none of Zydis.
if_archive = $(if $(filter /%,$(shell $(CC) $(LDFLAGS) -print-file-name=lib$(1).a)),$(2) -l$(1))
DECODERS := $(call if_archive,capstone,-u cs_open) $(call if_archive,Zydis,-u ZydisDecoderInit -u ZydisFormatterInit) \
	$(call if_archive,Zycore)
XP_LIBS := -static -Wl,--wrap=dlopen,--wrap=dlsym,--wrap=dlclose,--wrap=iconv_open,--wrap=getpwnam_r,-u,__wrap_dlopen \
	-Wl,--start-group $(shell $(PKG_CONFIG) --static --libs $(PACKAGES) 2>/dev/null) -Wl,--end-group \
	$(DECODERS) -lpfm -liberty -lm -pthread
endif
COMPILE = $(CC) $(XP_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) $(SANITIZER) $(CFLAGS)
LINK = $(CC) $(SANITIZER) $(SANITIZER_RUNTIME) $(CFLAGS) $(LDFLAGS)

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
LIB_OBJECTS := $(call objects,$(wildcard lib/*/*.c lib/*/*/*.c))
PROGRAM_OBJECTS := $(call objects,$(filter-out src/on_demand/%,$(wildcard src/*/*.c src/*/*/*.c)))
# They define the libraries' functions, so --as-needed drops the libraries.
FORWARDERS := $(if $(filter-out 0,$(STATIC))$(filter 0,$(ON_DEMAND)),,$(call objects,$(wildcard src/on_demand/*.c)))
SUPPORT_OBJECTS := $(call objects,$(wildcard tests/support/*.c))
COMMANDS := $(sort $(patsubst src/cmd/%/command.c,%,$(wildcard src/cmd/*/command.c)))
UNIT_TESTS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
TEST_TOOLS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/tools/*.c))
WORKLOADS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/workloads/*.c))
MEASURE := $(BUILD)/bench/measure
TEST_ARCHIVES := $(BUILD)/libsupport.a $(BUILD)/libprogram.a $(BUILD)/libxperf.a
GENERATED := $(BUILD)/gen/commands.inc

.PHONY: all generated tools workloads print-cppflags clean FORCE
.SECONDARY:
.DELETE_ON_ERROR:
all: $(BUILD)/xperf

# A module that generates sources keeps the rules beside it, and adds their targets to GENERATED.
include $(wildcard lib/*/*.mk src/*/*.mk src/*/*/*.mk tests/*/*.mk)

# Rewrites the target only when its text changes, so that what depends on it is rebuilt only then.
quote = '$(subst ','\'',$(1))'
define write_if_changed
@mkdir -p $(@D)
@printf '%s\n' $(call quote,$(1)) | cmp -s - $@ || printf '%s\n' $(call quote,$(1)) >$@
endef

$(BUILD)/flags: FORCE
	$(call write_if_changed,$(COMPILE))

$(BUILD)/link-flags: FORCE
	$(call write_if_changed,$(LINK) $(FORWARDERS) $(XP_LIBS) $(LDLIBS))

# Names everything that is missing at once, before the compiler stumbles over the first.
$(BUILD)/libraries-found: $(BUILD)/flags Makefile
	@missing=; \
	for tool in $(firstword $(CC)) $(firstword $(PKG_CONFIG)); do \
		command -v $$tool >/dev/null || missing="$$missing $$tool"; done; \
	[ -n "$$missing" ] || { \
		for name in $(PACKAGES); do $(PKG_CONFIG) --exists $$name || missing="$$missing $$name"; done; \
		for header in $(HEADERS); do \
			$(COMPILE) -w -E -include $$header -xc /dev/null >/dev/null || missing="$$missing $$header"; done; }; \
	[ -z "$$missing" ] || { \
		echo "xperf cannot be built without:$$missing"; \
		echo "On Debian and Ubuntu, scripts/run installs what is needed. Elsewhere, install the equivalents of:"; \
		sed -n 's/|[^ ]*//g; s/^build */  /p' scripts/lib/packages.txt; exit 1; } >&2
	@touch $@

$(BUILD)/members: FORCE
	$(call write_if_changed,$(LIB_OBJECTS) $(PROGRAM_OBJECTS) $(SUPPORT_OBJECTS))

$(BUILD)/gen/commands.inc: FORCE
	$(call write_if_changed,$(foreach name,$(COMMANDS),XP_COMMAND($(name))))

generated: $(GENERATED)

$(BUILD)/obj/src/%.o: PRIVATE_INCLUDES := -Isrc
$(BUILD)/obj/tests/%.o: PRIVATE_INCLUDES := -Isrc -Ilib -Itests
$(BUILD)/obj/%.o: %.c $(BUILD)/flags | $(BUILD)/libraries-found $(GENERATED)
	@mkdir -p $(@D)
	$(COMPILE) $(PRIVATE_INCLUDES) -MMD -MP -c $< -o $@

$(BUILD)/libxperf.a: $(LIB_OBJECTS)
$(BUILD)/libprogram.a: $(PROGRAM_OBJECTS)
$(BUILD)/libsupport.a: $(SUPPORT_OBJECTS)
$(BUILD)/%.a: $(BUILD)/members
	@rm -f $@
	@$(AR) qcs $@ $(filter %.o,$^)

# xperf-linked names its libraries and their versions, for tools that work out dependencies.
$(BUILD)/xperf: $(FORWARDERS)
$(BUILD)/xperf $(BUILD)/xperf-linked: $(BUILD)/obj/src/main.o $(BUILD)/libprogram.a $(BUILD)/libxperf.a $(BUILD)/link-flags
	$(LINK) $(filter %.o,$^) $(filter %.a,$^) $(XP_LIBS) $(LDLIBS) -o $@

$(UNIT_TESTS) $(TEST_TOOLS): $(BUILD)/%: $(BUILD)/obj/tests/%.o $(TEST_ARCHIVES) $(BUILD)/link-flags
	@mkdir -p $(@D)
	$(LINK) $(filter %.o %.a,$^) $(XP_LIBS) -lcmocka $(LDLIBS) -o $@

# Workloads have known answers, so they take neither the user's flags nor a sanitizer.
$(WORKLOADS) $(MEASURE): $(BUILD)/%: tests/%.c $(wildcard tests/workloads/*.h)
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE -O1 -g -fno-omit-frame-pointer $(OWN_FLAGS) -pthread $< -o $@
$(BUILD)/workloads/nested: OWN_FLAGS := -O2 -fomit-frame-pointer

tools: $(TEST_TOOLS)
workloads: $(WORKLOADS)

print-cppflags:
	@printf '%s\n' $(XP_CPPFLAGS) $(WARNINGS)

include scripts/package/package.mk

clean:
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d $(BUILD)/obj/*/*/*/*.d)
