/*
 * symbolize [NAME=VALUE...] PATH [OFFSET...]
 *
 * Prints the binary's status and problem, then a line for each offset: its function, or "?".
 * With show=source the line lists frames as function@file:line; with show=variable the offsets
 * are link addresses; with show=offset they are names, whose offsets are printed.
 */
#include <inttypes.h>
#include <stdio.h>

#include "xperf/base/text.h"
#include "xperf/symbol/source.h"

struct settings {
	char **items;
	int count;
};

static const char *setting(const struct settings *settings, const char *name, const char *otherwise)
{
	for (int i = 0; i < settings->count; i++) {
		const char *rest = xp_skip_prefix(settings->items[i], name);

		if (rest && rest[0] == '=')
			return rest + 1;
	}
	return otherwise;
}

static uint64_t number(const struct settings *settings, const char *name)
{
	return strtoull(setting(settings, name, "0"), NULL, 0);
}

static void print_error(const struct xp_error *error)
{
	if (error)
		printf(": %s (%s)", error->message, error->remedy ? error->remedy : "");
	putchar('\n');
}

static struct xp_binary_identity identity_of(const struct settings *settings, const char *path)
{
	static const char *const kinds[] = { "file", "vdso", "kernel", "module" };
	struct xp_binary_identity identity = {
		.path = path,
		.pid = number(settings, "pid"),
		.start = number(settings, "start"),
		.reference = setting(settings, "reference", NULL),
		.reference_address = number(settings, "address"),
		.inode = number(settings, "inode"),
		.recorded_ns = number(settings, "time"),
		.release = setting(settings, "release", NULL),
	};

	for (size_t i = 0; i < XP_ARRAY_SIZE(kinds); i++)
		if (strcmp(setting(settings, "kind", ""), kinds[i]) == 0)
			identity.kind = i;
	for (const char *hex = setting(settings, "id", "");
	     hex[0] && hex[1] && identity.build_id.size < XP_BUILD_ID_MAX; hex += 2)
		identity.build_id.bytes[identity.build_id.size++] =
			strtoul((char[]){ hex[0], hex[1], 0 }, NULL, 16);
	return identity;
}

static void print_source(struct xp_source_frames source)
{
	for (size_t i = 0; i < source.count; i++) {
		const struct xp_source_frame *frame = &source.frames[i];

		printf("%s%s@%s:%u", i ? " " : "", frame->function ? frame->function : "?",
		       frame->file ? xp_path_basename(frame->file) : "?", frame->line);
	}
	puts(source.count ? "" : "?");
}

static void print_offset(const char *path, const char *name)
{
	uint64_t offset;
	XP_AUTO_ERROR struct xp_error *error = xp_function_offset(path, name, &offset);

	if (!error)
		printf("%#" PRIx64, offset);
	print_error(error);
}

static void answer(struct xp_binary *binary, const char *show, const char *question)
{
	const uint64_t offset = strtoull(question, NULL, 0);

	if (strcmp(show, "source") == 0) {
		print_source(xp_binary_source(binary, offset));
	} else if (strcmp(show, "offset") == 0) {
		print_offset(xp_binary_identity(binary)->path, question);
	} else {
		const struct xp_symbol *symbol = strcmp(show, "variable") == 0
							 ? xp_binary_variable(binary, offset)
							 : xp_binary_symbol(binary, offset);

		puts(symbol ? xp_binary_symbol_name(binary, symbol) : "?");
	}
}

int main(int argc, char **argv)
{
	static const char *const statuses[] = { "named",   "stripped",	 "missing",
						"changed", "unverified", "restricted" };
	struct settings settings = { argv + 1, 0 };
	struct xp_symbolizer *symbolizer;
	int next = 1;

	for (; next + 1 < argc && strchr(argv[next], '='); next++)
		settings.count++;
	const struct xp_symbolizer_options options = {
		.symfs = setting(&settings, "symfs", NULL),
		.kallsyms = setting(&settings, "kallsyms", NULL),
		.vmlinux = setting(&settings, "vmlinux", NULL),
		.no_demangle = number(&settings, "mangled"),
	};
	XP_AUTO_ERROR struct xp_error *error = xp_symbolizer_create(&options, &symbolizer);

	if (error) {
		print_error(error);
		return 1;
	}
	const struct xp_binary_identity identity = identity_of(&settings, argv[next]);
	struct xp_binary *binary = xp_symbolizer_binary(symbolizer, &identity);

	xp_binary_preload(binary);
	fputs(statuses[xp_binary_status(binary)], stdout);
	print_error(xp_binary_problem(binary));
	while (++next < argc)
		answer(binary, setting(&settings, "show", ""), argv[next]);
	xp_symbolizer_destroy(symbolizer);
	return 0;
}
