# Installing and packaging. Documentation/installing.md describes the targets.

.PHONY: install uninstall dist deb

LOWDOWN ?= lowdown
BASH_COMPLETION_DIR ?= $(PREFIX)/share/bash-completion/completions
ZSH_COMPLETION_DIR ?= $(PREFIX)/share/zsh/site-functions

WRAPPERS := $(wildcard scripts/xperf-*)
DOCUMENTS := $(wildcard README.md LICENSE)
PAGES := $(wildcard Documentation/*.md Documentation/*.png)
COMMAND_PAGES := $(filter Documentation/xperf%.md,$(PAGES))
TOPIC_PAGES := $(filter-out $(COMMAND_PAGES) %.png %/architecture.md %/contributing.md,$(PAGES))
MAN1 := $(COMMAND_PAGES:Documentation/%.md=$(BUILD)/man/%.1)
MAN7 := $(TOPIC_PAGES:Documentation/%.md=$(BUILD)/man/xperf-%.7)
HAS_LOWDOWN := $(shell command -v $(LOWDOWN))

define make_man_page
@mkdir -p $(@D)
LOWDOWN=$(LOWDOWN) scripts/package/man-page $< $(VERSION) >$@
endef

$(BUILD)/man/%.1: Documentation/%.md scripts/package/man-page Makefile
	$(make_man_page)

$(BUILD)/man/xperf-%.7: Documentation/%.md scripts/package/man-page Makefile
	$(make_man_page)

# Spaces are escaped, since quotes would keep the shell from expanding a leading ~.
staged = $(subst $() ,\ ,$(DESTDIR)$(1))
INSTALL_ROOT = $(call staged,$(PREFIX))
# install_into MODE,DIRECTORY,FILES
install_into = $(if $(3),install -D -m $(1) -t $(INSTALL_ROOT)/$(2) $(3))

install: all $(if $(HAS_LOWDOWN),$(MAN1) $(MAN7))
	$(call install_into,755,bin,$(BUILD)/xperf)
	$(call install_into,755,libexec/xperf,$(WRAPPERS))
	$(call install_into,644,share/doc/xperf,$(DOCUMENTS))
	$(call install_into,644,share/doc/xperf/Documentation,$(PAGES))
	install -D -m 644 scripts/completion/xperf.bash $(call staged,$(BASH_COMPLETION_DIR))/xperf
	install -D -m 644 scripts/completion/_xperf $(call staged,$(ZSH_COMPLETION_DIR))/_xperf
ifneq ($(HAS_LOWDOWN),)
	$(call install_into,644,share/man/man1,$(MAN1))
	$(call install_into,644,share/man/man7,$(MAN7))
else
	@echo "$(LOWDOWN) is missing, so the manual is installed as Markdown only" >&2
endif

INSTALLED = bin/xperf $(WRAPPERS:scripts/%=libexec/xperf/%) \
	$(addprefix share/doc/xperf/,$(DOCUMENTS) $(PAGES)) \
	$(addprefix share/man/man1/,$(notdir $(MAN1))) $(addprefix share/man/man7/,$(notdir $(MAN7)))

# What others have put in xperf's directories stays.
uninstall:
	rm -f $(call staged,$(BASH_COMPLETION_DIR))/xperf $(call staged,$(ZSH_COMPLETION_DIR))/_xperf
	@for file in $(INSTALLED); do rm -f $(INSTALL_ROOT)/$$file || exit; done
	@for own in libexec/xperf share/doc/xperf/Documentation share/doc/xperf; do \
		[ ! -d $(INSTALL_ROOT)/$$own ] || rmdir --ignore-fail-on-non-empty $(INSTALL_ROOT)/$$own || exit; done

dist:
	@[ -e .git ] || { echo "make dist needs a git checkout" >&2; exit 1; }
	@[ -z "$$(git status --porcelain)" ] || echo "changes that are not committed are left out" >&2
	@mkdir -p $(BUILD)
	git archive --prefix=xperf-$(VERSION)/ -o $(BUILD)/xperf-$(VERSION).tar.gz HEAD

deb: $(BUILD)/xperf-linked
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb/debian/xperf PREFIX=/usr \
		BASH_COMPLETION_DIR=/usr/share/bash-completion/completions \
		ZSH_COMPLETION_DIR=/usr/share/zsh/vendor-completions
	scripts/package/deb $(BUILD)/deb $(VERSION) $(abspath $<)
