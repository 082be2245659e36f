PAGE_SCRIPTS := $(addprefix src/export/html/assets/,data.js state.js search.js boxes.js colours.js \
	graph.js focus.js lanes.js timeline.js table.js head.js main.js)
GENERATED += $(BUILD)/gen/page_head.inc $(BUILD)/gen/page_tail.inc

# What comes before a page's data and what comes after, each as the initializer of an array.
AS_INITIALIZER := od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'

$(BUILD)/gen/page_head.inc: src/export/html/assets/page.html src/export/html/assets/page.css
	@mkdir -p $(@D)
	@sed '/^<style>$$/r $(word 2,$^)' $< | $(AS_INITIALIZER) >$@

$(BUILD)/gen/page_tail.inc: $(PAGE_SCRIPTS)
	@mkdir -p $(@D)
	@{ printf '<script>\n"use strict";\n'; cat $^; echo '</script>'; } | $(AS_INITIALIZER) >$@
