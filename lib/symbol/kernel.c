#include "xperf/symbol/kernel.h"

#include <stdio.h>

#include "kallsyms.h"
#include "xperf/base/io.h"
#include "xperf/base/text.h"

enum {
	LARGEST_PROC_FILE = 1 << 24
};

/* Root can read it off the map of physical memory. Others see zeros there, and get 0. */
static uint64_t kernel_code_size(void)
{
	XP_AUTO_BUF struct xp_buf map = { 0 };

	if (!xp_succeeded(xp_read_file("/proc/iomem", LARGEST_PROC_FILE, &map)))
		return 0;
	const char *text = xp_buf_text(&map), *line = strstr(text, " : Kernel code\n");
	char *end;

	if (!line)
		return 0;
	while (line > text && line[-1] != '\n')
		line--;
	const uint64_t first = strtoull(line, &end, 16), last = strtoull(end + 1, NULL, 16);

	return last > first ? last - first + 1 : 0;
}

struct text_search {
	struct xp_kernel_text text;
	uint64_t code_size;
};

static bool find_bounds(void *context, const struct xp_kallsyms_line *line)
{
	struct text_search *search = context;
	struct xp_kernel_text *text = &search->text;

	if (strcmp(line->name, "_text") == 0) {
		text->reference = "_text";
		text->start = line->address;
	} else if (strcmp(line->name, "_stext") == 0) {
		if (!text->reference) {
			text->reference = "_stext";
			text->start = line->address;
		}
		if (search->code_size)
			text->end = line->address + search->code_size;
	} else if (strcmp(line->name, "_etext") == 0) {
		text->end = line->address;
	}
	if (text->reference && !text->start)
		return false;
	/* _text may still follow _stext, at the same address. */
	return !text->end || line->address == text->start;
}

struct xp_error *xp_kernel_text_read(struct xp_kernel_text *out)
{
	struct text_search search = { .code_size = kernel_code_size() };

	XP_TRY(xp_kallsyms_scan(find_bounds, &search));
	if (search.text.reference && !search.text.start)
		return xp_kallsyms_hidden(XP_PROC_KALLSYMS);
	if (!search.text.reference || !search.text.end)
		return xp_error_new(XP_PROC_KALLSYMS " does not say where the kernel's code lies");
	*out = search.text;
	return NULL;
}

static int by_start(const void *a, const void *b)
{
	return XP_COMPARE(((const struct xp_kernel_module *)a)->start,
			  ((const struct xp_kernel_module *)b)->start);
}

void xp_kernel_modules_read(struct xp_kernel_modules *modules)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };
	XP_AUTO_STRINGS struct xp_strings lines = { 0 };

	if (!xp_succeeded(xp_read_file("/proc/modules", LARGEST_PROC_FILE, &text)))
		return;
	xp_strings_split(&lines, xp_buf_text(&text), '\n');
	XP_VEC_FOREACH(line, &lines) {
		struct xp_kernel_module module;
		char size[32], start[32];

		/* "ext4 983040 1 - Live 0xffffffffc0400000" */
		if (sscanf(*line, "%63s %31s %*s %*s %*s %31s", module.name, size, start) == 3 &&
		    xp_parse_u64(size, &module.size) && xp_parse_u64(start, &module.start) &&
		    module.start)
			xp_vec_push(modules, module);
	}
	xp_vec_sort(modules, by_start);
	/* The size counts data too, which newer kernels keep elsewhere. */
	for (size_t i = 0; i + 1 < modules->count; i++) {
		struct xp_kernel_module *module = &modules->items[i];

		module->size = XP_MIN(module->size, module[1].start - module->start);
	}
}
