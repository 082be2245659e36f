/* What can be probed: -F, -L and -V. */
#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <unistd.h>

#include "cmd/probe/probe.h"
#include "output/escape.h"
#include "output/pager.h"
#include "xperf/analysis/source_files.h"
#include "xperf/base/text.h"
#include "xperf/probe/files.h"

#define USUAL_FUNCTIONS "!_*"
#define TAB_WIDTH 8

bool xp_probe_filter_passes(const char *filter, const char *name)
{
	XP_AUTO_STRINGS struct xp_strings alternatives = { 0 };

	xp_strings_split(&alternatives, filter, '|');
	XP_VEC_FOREACH(alternative, &alternatives) {
		XP_AUTO_STRINGS struct xp_strings globs = { 0 };
		bool passes = true;

		xp_strings_split(&globs, *alternative, '&');
		XP_VEC_FOREACH(glob, &globs)
			passes &= (**glob == '!') != !fnmatch(*glob + (**glob == '!'), name, 0);
		if (passes)
			return true;
	}
	return false;
}

struct xp_error *xp_probe_show_functions(const struct xp_probe_command *command)
{
	XP_AUTO_PROBED struct xp_probed *probed = NULL;
	XP_AUTO_STRINGS struct xp_strings names = { 0 };

	XP_TRY(xp_probe_open(&(struct xp_probe_spec){ 0 }, &command->options, false, &probed));
	xp_probed_functions(probed, command->demangle, &names);
	XP_VEC_FOREACH(path, &command->options.paths)
		xp_probe_marker_names(*path, &names);
	xp_pager_start();
	XP_VEC_FOREACH(name, &names)
		if (xp_probe_filter_passes(command->filter ?: USUAL_FUNCTIONS, *name) ||
		    (!command->filter && xp_skip_prefix(*name, "_Z")))
			xp_print_escaped(stdout, "%s", *name);
	return NULL;
}

/* Cuts ":FIRST", ":FIRST+COUNT" or ":FIRST-LAST" off the text. */
static struct xp_error *take_range(char *text, uint64_t *first, uint64_t *last)
{
	char *colon = strrchr(text, ':'), *end;
	uint64_t number;

	if (!colon || !isdigit((unsigned char)colon[1]))
		return NULL;
	*colon = '\0';
	*first = strtoull(colon + 1, &end, 10);
	if (!*end)
		return NULL;
	if (!strchr("+-", *end) || !xp_parse_u64(end + 1, &number) ||
	    (*end == '+' ? !number : number < *first))
		return xp_error_new("a range of lines is FIRST, FIRST+COUNT or FIRST-LAST");
	*last = *end == '+' ? *first + number - 1 : number;
	return NULL;
}

/* With -s, the longest end of the path that exists under it. */
static char *source_path(const struct xp_probe_command *command, const char *file)
{
	for (const char *rest = file; command->source_directory && rest;
	     rest = strchr(rest + 1, '/')) {
		XP_AUTO_FREE char *path =
			xp_format("%s/%s", command->source_directory, rest + (*rest == '/'));

		if (!access(path, R_OK))
			return realpath(path, NULL) ?: XP_TAKE(path);
	}
	return xp_strdup(file);
}

static void print_line(const struct xp_source_extent *extent, uint64_t number, uint64_t origin,
		       const char *text)
{
	XP_AUTO_BUF struct xp_buf line = { 0 };
	bool has_code = number == origin;

	XP_VEC_FOREACH(each, &extent->lines)
		has_code |= *each == number;
	for (; *text; text++)
		xp_buf_repeat(&line, *text == '\t' ? ' ' : *text,
			      *text == '\t' ? TAB_WIDTH - line.size % TAB_WIDTH : 1);
	if (has_code)
		xp_print_escaped(stdout, "%7" PRIu64 "  %s", number - origin, xp_buf_text(&line));
	else
		xp_print_escaped(stdout, "%*s%s", line.size ? 9 : 0, "", xp_buf_text(&line));
}

static void extent_deinit(struct xp_source_extent *extent)
{
	xp_vec_deinit(&extent->lines);
}

struct xp_error *xp_probe_show_lines(const struct xp_probe_command *command, const char *text)
{
	XP_AUTO(xp_source_files_deinit) struct xp_source_files files = { 0 };
	XP_AUTO(extent_deinit) struct xp_source_extent extent = { 0 };
	XP_AUTO_PROBE_SPEC struct xp_probe_spec spec = { 0 };
	XP_AUTO_PROBED struct xp_probed *probed = NULL;
	XP_AUTO_FREE char *point = xp_strdup(text);
	uint64_t first = 0, last = UINT32_MAX;

	XP_TRY(take_range(point, &first, &last));
	XP_TRY(xp_probe_spec_parse(point, &spec));
	if (spec.provider || spec.has_address || spec.offset || spec.returns ||
	    spec.arguments.count)
		return xp_error_new("-L takes a function or a source file, and a range of lines");
	const struct xp_point_query query = xp_probe_query(&spec, true);

	XP_TRY(xp_probe_open(&spec, &command->options, true, &probed));
	XP_TRY(xp_probed_lines(probed, &query, &extent));
	XP_AUTO_FREE char *path = source_path(command, extent.file);
	const struct xp_source_file *file = xp_source_files_get(&files, extent.directory, path);
	const uint64_t origin = spec.function ? extent.first : 0;
	uint64_t end = spec.function ? extent.last : file->lines.count;

	if (file->error)
		return xp_error_remedy(xp_error_new("%s", file->error->message),
				       "give the directory of the source with -s");
	/* The closing brace need not have code. */
	if (!strcmp(xp_source_file_line(file, end + 1) ?: "", "}") &&
	    strcmp(xp_source_file_line(file, end) ?: "", "}") != 0)
		end++;
	xp_pager_start();
	xp_print_escaped(stdout, "<%s%s%s:%" PRIu64 ">", spec.function ?: "",
			 spec.function ? "@" : "", file->path, first);
	for (uint64_t i = XP_MAX(origin + first, 1); i <= end && i - origin <= last; i++)
		print_line(&extent, i, origin, xp_source_file_line(file, i) ?: "");
	return NULL;
}

static struct xp_error *print_variables(const struct xp_probe_command *command,
					struct xp_probed *probed, const char *function,
					struct xp_point *point, const char *heading)
{
	XP_AUTO_VEC struct xp_variables variables = { 0 };
	size_t shown = 0;

	xp_point_skip_prologue(probed, point);
	XP_TRY(xp_probe_variables(probed, point, function, &variables));
	XP_AUTO_FREE char *label = xp_point_label(point);

	if (heading)
		xp_print_escaped(stdout, "Available variables at %s", heading);
	xp_print_escaped(stdout, "        @<%s>", label);
	XP_VEC_FOREACH(variable, &variables) {
		if ((variable->is_global ? !command->externs : !variable->piece_count) ||
		    !xp_probe_filter_passes(command->filter ?: "*", variable->name))
			continue;
		xp_print_escaped(stdout, "                %-23s %s",
				 variable->type ? variable->type->name : "(unknown type)",
				 variable->name);
		shown++;
	}
	if (!shown)
		puts("                (none)");
	return NULL;
}

struct xp_error *xp_probe_show_variables(const struct xp_probe_command *command, const char *text)
{
	XP_AUTO_PROBE_SPEC struct xp_probe_spec spec = { 0 };
	XP_AUTO_PROBED struct xp_probed *probed = NULL;
	XP_AUTO_VEC struct xp_points points = { 0 };

	XP_TRY(xp_probe_spec_parse(text, &spec));
	if (spec.provider || spec.returns || spec.arguments.count)
		return xp_error_remedy(xp_error_new("-V takes a function or a line"),
				       "a return has $retval, and -D shows a marker's arguments");
	const struct xp_point_query query = xp_probe_query(&spec, command->options.with_inlined);

	XP_TRY(xp_probe_open(&spec, &command->options, true, &probed));
	XP_TRY(xp_probed_find(probed, &query, &points));
	XP_VEC_FOREACH(point, &points)
		XP_TRY(print_variables(command, probed, spec.function, point,
				       point == points.items ? text : NULL));
	return NULL;
}
