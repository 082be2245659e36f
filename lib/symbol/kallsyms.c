#include "kallsyms.h"

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/base/text.h"

enum {
	BUFFER_SIZE = 1 << 16,
	LARGEST_COPY = 1 << 30,
	PAGE = 4096,
	/* A wider gap in a module, or between BPF programs, is not one function. */
	LARGEST_LOADED_FUNCTION = 1 << 16,
	USUAL_SYMBOL_COUNT = 1 << 17,
};

typedef bool visitor(void *context, const struct xp_kallsyms_line *line);

/* Each digit's value plus one. With strtoull(), a report of a small file takes 28% longer. */
static const uint8_t hex_digits[256] = {
	['0'] = 1, 2,  3,  4,  5,  6,	       7,  8,  9,  10, ['a'] = 11,
	12,	   13, 14, 15, 16, ['A'] = 11, 12, 13, 14, 15, 16,
};

/* "ffffffffc0203000 t name\t[module]" */
static bool parse_line(char *text, struct xp_kallsyms_line *line)
{
	char *at = text;
	uint64_t address = 0;

	for (; hex_digits[(uint8_t)*at]; at++)
		address = address << 4 | (hex_digits[(uint8_t)*at] - 1);
	if (at == text || at - text > 16 || at[0] != ' ' || at[1] <= ' ' || at[2] != ' ' ||
	    (uint8_t)at[3] <= ' ')
		return false;
	*line = (struct xp_kallsyms_line){ .address = address, .type = at[1], .name = at + 3 };
	line->name_length = strcspn(line->name, " \t");
	at += 3 + line->name_length;
	if (*at) {
		char *owner = strchr(at, '[');

		*at = '\0';
		if (owner) {
			*strchrnul(owner, ']') = '\0';
			line->owner = owner + 1;
		}
	}
	return true;
}

/* Visits the whole lines and leaves the rest. False once the visitor has had enough. */
static bool scan_lines(struct xp_buf *text, visitor *visit, void *context)
{
	char *at = text->data;

	for (char *end; (end = memchr(at, '\n', text->data + text->size - at)); at = end + 1) {
		struct xp_kallsyms_line line;

		*end = '\0';
		if (parse_line(at, &line) && !visit(context, &line))
			return false;
	}
	xp_buf_consume(text, at - text->data);
	return true;
}

/* Leaves single blanks between its words, and no 0x. */
static void tidy_line(char *line)
{
	const char *from = xp_trim(line);

	for (from += strncasecmp(from, "0x", 2) ? 0 : 2; *from; from++)
		if (!isblank((unsigned char)*from) || !isblank((unsigned char)from[1]))
			*line++ = isblank((unsigned char)*from) ? ' ' : *from;
	*line = '\0';
}

/* nm has "U name" for what is undefined, and old kernels "(null) A name" for address 0. */
static bool has_no_address(const char *line)
{
	return !*line || *line == '#' || (strchr("Uvw", *line) && line[1] == ' ') ||
	       xp_skip_prefix(line, "(null) ");
}

/* Refuses a bad line: skipping it would give its function's samples to the one before. */
static struct xp_error *scan_copy(const char *path, struct xp_buf *text, visitor *visit,
				  void *context)
{
	size_t number = 0;

	XP_TRY(xp_read_text_file(path, LARGEST_COPY, text));
	for (char *words = text->data, *end; words < text->data + text->size; words = end + 1) {
		struct xp_kallsyms_line line;

		number++;
		*(end = strchrnul(words, '\n')) = '\0';
		if (!parse_line(words, &line)) {
			tidy_line(words);
			if (has_no_address(words))
				continue;
			if (!parse_line(words, &line))
				return xp_error_remedy(
					xp_error_new("%s:%zu: '%.40s' is not ADDRESS TYPE NAME",
						     path, number, words),
					"give a copy of " XP_PROC_KALLSYMS " or a System.map");
		}
		if (!visit(context, &line))
			break;
	}
	return NULL;
}

struct xp_error *xp_kallsyms_scan(visitor *visit, void *context)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };
	XP_AUTO_CLOSE int fd = -1;

	/* The kernel formats as much as is read, so a visitor that stops early saves the rest. */
	XP_TRY(xp_open_regular(XP_PROC_KALLSYMS, &fd));
	for (;;) {
		const ssize_t got = read(fd, xp_buf_reserve(&text, BUFFER_SIZE), PAGE);

		if (got < 0 && errno != EINTR)
			return xp_error_os(errno, "cannot read " XP_PROC_KALLSYMS);
		xp_buf_resize(&text, text.size + XP_MAX(got, 0));
		if (!got || !scan_lines(&text, visit, context))
			return NULL;
	}
}

struct xp_error *xp_kallsyms_hidden(const char *path)
{
	struct xp_error *error = xp_error_new("%s hides the kernel's addresses", path);

	error->code = EPERM;
	if (strcmp(path, XP_PROC_KALLSYMS) != 0)
		return xp_error_remedy(error, "copy " XP_PROC_KALLSYMS " as root");
	return xp_error_remedy(error,
			       "run with CAP_SYSLOG and kernel.kptr_restrict below 2, or set "
			       "kernel.kptr_restrict=0 and kernel.perf_event_paranoid=1");
}

/* Until it is sized, a symbol keeps its line's order and type in the size field. */
struct reader {
	struct xp_kallsyms *out;
	const _Atomic bool *cancelled;
	XP_VEC(const char *) owners; /* in the order of lines */
	size_t lines;
	bool only_loaded, unsorted;
};

static bool add_line(void *context, const struct xp_kallsyms_line *line)
{
	struct reader *reader = context;
	struct xp_kallsyms *out = reader->out;
	struct xp_symbol_table *table = line->owner ? &out->loaded : &out->functions;

	reader->lines++;
	if (!line->address || line->type == 'A' || line->type == 'a' || line->name[0] == '$')
		return !*reader->cancelled;
	const uint64_t order = table->symbols.count;

	if (line->owner)
		xp_vec_push(&reader->owners, xp_strpool_copy(&out->owner_names, line->owner));
	else if (!out->text && strcmp(line->name, "_text") == 0)
		out->text = line->address;
	else if (!out->stext && strcmp(line->name, "_stext") == 0)
		out->stext = line->address;
	if (!line->owner && reader->only_loaded)
		return !*reader->cancelled;
	if (!line->owner && order && line->address < xp_vec_last(&table->symbols).start)
		reader->unsorted = true;
	xp_vec_push(&table->symbols,
		    { line->address, order << 8 | (uint8_t)line->type,
		      out->copy.data ? line->name
				     : xp_arena_strndup(&out->names, line->name, line->name_length),
		      NULL });
	return !*reader->cancelled;
}

static int by_address_then_line(const void *left, const void *right)
{
	const struct xp_symbol *a = left, *b = right;

	return a->start != b->start ? XP_COMPARE(a->start, b->start) : XP_COMPARE(a->size, b->size);
}

static bool is_code(const struct xp_symbol *unsized)
{
	const char type = (uint8_t)unsized->size | 0x20;

	return type == 't' || type == 'w';
}

static bool ends_code(const char *name)
{
	return name[0] == '_' && name[1] == 'e' &&
	       (strcmp(name, "_etext") == 0 || strcmp(name, "_einittext") == 0);
}

static uint64_t rest_of_page(uint64_t address)
{
	return PAGE - address % PAGE;
}

/* A kernel without CONFIG_KALLSYMS_ALL lists only these, and each would cover many variables. */
static bool marks_section(const char *name)
{
	return xp_skip_prefix(name, "__start_") || xp_skip_prefix(name, "__stop_");
}

/* Of aliases the last is kept, as in perf. */
static void size_kernel(struct xp_kallsyms *out)
{
	struct xp_symbol *all = out->functions.symbols.items;
	const size_t count = out->functions.symbols.count;
	size_t kept = 0;
	const char *variable = NULL;
	bool ended = false;

	for (size_t i = 0; i < count; i++) {
		struct xp_symbol symbol = all[i];
		const bool code = is_code(&symbol);

		symbol.size = i + 1 < count ? all[i + 1].start - symbol.start
					    : rest_of_page(symbol.start);
		ended |= ends_code(symbol.linkage_name);
		if (!code && !marks_section(symbol.linkage_name))
			variable = symbol.linkage_name;
		if (!symbol.size)
			continue;
		if (!code && variable)
			xp_vec_push(&out->variables.symbols,
				    { symbol.start, symbol.size, variable, NULL });
		else if (code && !ended)
			all[kept++] = symbol;
		variable = NULL;
		ended = false;
	}
	out->functions.symbols.count = kept;
}

static void size_loaded(struct xp_kallsyms *out, const char *const *owners)
{
	struct xp_symbol *all = out->loaded.symbols.items;
	const size_t count = out->loaded.symbols.count;

	for (size_t i = 0; i < count; i++) {
		struct xp_symbol symbol = all[i];
		const char *owner = owners[symbol.size >> 8];
		const uint64_t gap = i + 1 < count ? all[i + 1].start - symbol.start : UINT64_MAX;

		if (!gap || !is_code(&symbol))
			continue;
		if (gap <= LARGEST_LOADED_FUNCTION && owners[all[i + 1].size >> 8] == owner)
			symbol.size = gap;
		else
			symbol.size = XP_MIN(gap, rest_of_page(symbol.start));
		all[out->owners.count] = symbol;
		xp_vec_push(&out->owners, owner);
	}
	out->loaded.symbols.count = out->owners.count;
}

struct xp_error *xp_kallsyms_read(const char *path, bool only_loaded, const _Atomic bool *cancelled,
				  struct xp_kallsyms *out)
{
	struct reader reader = { .out = out, .cancelled = cancelled, .only_loaded = only_loaded };

	/* Growing step by step makes a report of a small file take 21% longer. */
	xp_vec_reserve(&out->functions.symbols, USUAL_SYMBOL_COUNT);
	struct xp_error *error = strcmp(path, XP_PROC_KALLSYMS) != 0
					 ? scan_copy(path, &out->copy, add_line, &reader)
					 : xp_kallsyms_scan(add_line, &reader);

	if (reader.unsorted)
		xp_vec_sort(&out->functions.symbols, by_address_then_line);
	size_kernel(out);
	if (reader.owners.count) {
		xp_vec_sort(&out->loaded.symbols, by_address_then_line);
		size_loaded(out, reader.owners.items);
	}
	xp_vec_deinit(&reader.owners);
	if (error || out->text || out->stext || out->functions.symbols.count ||
	    out->loaded.symbols.count)
		return error;
	if (reader.lines)
		return xp_kallsyms_hidden(path);
	return xp_error_remedy(xp_error_new("%s lists no symbols", path),
			       "give a copy of " XP_PROC_KALLSYMS " or a System.map");
}

void xp_kallsyms_deinit(struct xp_kallsyms *kallsyms)
{
	xp_symbol_table_deinit(&kallsyms->functions);
	xp_symbol_table_deinit(&kallsyms->variables);
	xp_symbol_table_deinit(&kallsyms->loaded);
	xp_vec_deinit(&kallsyms->owners);
	xp_buf_deinit(&kallsyms->copy);
	xp_arena_deinit(&kallsyms->names);
	xp_strpool_deinit(&kallsyms->owner_names);
}
