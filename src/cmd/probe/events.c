/* Adding, removing and listing events. */
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "cmd/probe/probe.h"
#include "output/escape.h"
#include "xperf/base/strpool.h"
#include "xperf/base/text.h"
#include "xperf/probe/files.h"
#include "xperf/probe/tracefs.h"
#include "xperf/system/sysfs.h"

static void print_site(FILE *stream, const struct xp_probe *probe, const struct xp_probe_site *site)
{
	XP_AUTO_FREE char *name = xp_format("%s:%s", probe->group, probe->event);
	XP_AUTO_BUF struct xp_buf rest = { 0 };
	const char *label = site->label ?: site->place ?: "";

	xp_buf_append(&rest, label, strlen(label) - (xp_has_suffix(label, "+0") ? 2 : 0));
	xp_buf_puts(&rest, site->returns ? "%return" : "");
	if (site->path)
		xp_buf_printf(&rest, " in %s", site->path);
	XP_VEC_FOREACH(fetch, &site->fetches)
		xp_buf_printf(&rest, "%s %s", fetch == site->fetches.items ? " with" : "",
			      fetch->name);
	xp_print_escaped(stream, "  %-20s (on %s)", name, rest.data);
}

static struct xp_error *open_tracefs(const struct xp_probe_command *command, char **tracefs)
{
	XP_TRY(xp_probe_find_tracefs(&command->invocation->notices, tracefs));
	if (!command->dry_run)
		xp_probes_sweep(*tracefs, &command->invocation->notices);
	return NULL;
}

static struct xp_error *resolve(const struct xp_probe_command *command, const char *text,
				struct xp_probes *all)
{
	XP_AUTO_PROBE_SPEC struct xp_probe_spec spec = { 0 };
	XP_AUTO_STRINGS struct xp_strings found = { 0 };
	XP_AUTO_PROBES struct xp_probes probes = { 0 };
	struct xp_probe_options options = command->options;
	const struct xp_probe_scope everywhere = { 0 };

	XP_TRY(xp_probe_spec_parse(text, &spec));
	if (spec.group && xp_probe_group_is_temporary(spec.group))
		return xp_error_new("xperf keeps names like '%s' for the probes of one run",
				    spec.group);
	if (spec.provider && spec.file)
		XP_TRY(xp_probe_find_file(spec.file, &everywhere, NULL, xp_vec_add(&found)));
	else if (spec.provider && !options.paths.count)
		XP_TRY(xp_probe_find_marker(spec.provider, spec.function, &everywhere, NULL,
					    &found));
	if (found.count)
		options.paths = found;
	XP_TRY(xp_probes_resolve(&spec, &options, &probes));
	XP_VEC_FOREACH(probe, &probes)
		xp_vec_push(all, *probe);
	probes.count = 0;
	return NULL;
}

static bool is_taken(const char *tracefs, const struct xp_probes *all, const struct xp_probe *probe)
{
	XP_AUTO_FREE char *path =
		xp_format("%s/events/%s/%s", tracefs ?: "", probe->group, probe->event);

	for (const struct xp_probe *other = all->items; other < probe; other++)
		if (!strcmp(other->group, probe->group) && !strcmp(other->event, probe->event))
			return true;
	return tracefs && !access(path, F_OK);
}

/* The kernel would add the sites to the event that has the name. */
static struct xp_error *choose_names(const struct xp_probe_command *command, const char *tracefs,
				     struct xp_probes *probes)
{
	XP_VEC_FOREACH(probe, probes) {
		XP_AUTO_FREE char *wanted = xp_strdup(probe->event);

		for (unsigned int number = 1; is_taken(tracefs, probes, probe); number++) {
			if (!command->force)
				return xp_error_remedy(
					xp_error_new("the event %s:%s exists already", probe->group,
						     wanted),
					"remove it with -d, name this one as in 'NAME=...', or use "
					"-f");
			xp_replace_string(&probe->event, xp_format("%.56s_%u", wanted, number));
		}
	}
	return NULL;
}

static void print_definitions(FILE *stream, const struct xp_probes *probes)
{
	XP_VEC_FOREACH(probe, probes) {
		XP_VEC_FOREACH(site, &probe->sites) {
			XP_AUTO_FREE char *line = xp_probe_definition(probe, site);

			xp_print_escaped(stream, "%s", line);
		}
	}
}

static struct xp_error *add_all_or_none(const char *tracefs, const struct xp_probes *probes)
{
	for (size_t i = 0; i < probes->count; i++) {
		struct xp_error *error = xp_probe_add(tracefs, &probes->items[i]);

		while (error && i)
			xp_error_destroy(xp_probe_remove(tracefs, &probes->items[--i]));
		XP_TRY(error);
	}
	return NULL;
}

static void print_added(const struct xp_probe_command *command, const struct xp_probes *probes)
{
	fprintf(stderr, "%s new event%s:\n", command->dry_run ? "Would add" : "Added",
		probes->count > 1 ? "s" : "");
	XP_VEC_FOREACH(probe, probes)
		XP_VEC_FOREACH(site, &probe->sites)
			print_site(stderr, probe, site);
	if (!command->dry_run && probes->count)
		fprintf(stderr,
			"\nUse it as any tracepoint:\n\n\txperf record -e %s:%s -a sleep 1\n\n",
			xp_vec_last(probes).group, xp_vec_last(probes).event);
}

struct xp_error *xp_probe_command_add(const struct xp_probe_command *command,
				      const struct xp_strings *texts, bool only_shown)
{
	XP_AUTO_PROBES struct xp_probes probes = { 0 };
	XP_AUTO_FREE char *tracefs = NULL;

	XP_VEC_FOREACH(text, texts)
		XP_TRY(resolve(command, *text, &probes));
	if (only_shown) {
		print_definitions(stdout, &probes);
		return NULL;
	}
	if (command->dry_run)
		xp_error_destroy(xp_tracefs_find_mounted(&tracefs));
	else
		XP_TRY(open_tracefs(command, &tracefs));
	XP_TRY(choose_names(command, tracefs, &probes));
	if (command->verbosity)
		print_definitions(stderr, &probes);
	if (!command->dry_run)
		XP_TRY(add_all_or_none(tracefs, &probes));
	if (!command->quiet)
		print_added(command, &probes);
	return NULL;
}

/* The probes of a running xperf are its own. */
static bool is_chosen(const struct xp_probe *probe, const struct xp_strings *patterns)
{
	XP_AUTO_FREE char *name = xp_format("%s:%s", probe->group, probe->event);
	bool chosen = !patterns->count;

	XP_VEC_FOREACH(pattern, patterns)
		chosen |= xp_probe_filter_passes(*pattern,
						 strchr(*pattern, ':') ? name : probe->event);
	return chosen && !xp_probe_group_is_temporary(probe->group);
}

struct xp_error *xp_probe_command_delete(const struct xp_probe_command *command,
					 const struct xp_strings *patterns)
{
	XP_AUTO_PROBES struct xp_probes probes = { 0 };
	XP_AUTO_ERROR struct xp_error *first_error = NULL;
	XP_AUTO_FREE char *tracefs = NULL;
	bool any = false;

	XP_TRY(open_tracefs(command, &tracefs));
	XP_TRY(xp_probes_list(tracefs, &probes));
	XP_VEC_FOREACH(probe, &probes) {
		if (!is_chosen(probe, patterns))
			continue;
		struct xp_error *error = command->dry_run ? NULL : xp_probe_remove(tracefs, probe);

		any = true;
		if (!error && !command->quiet)
			fprintf(stderr, "%s event: %s:%s\n",
				command->dry_run ? "Would remove" : "Removed", probe->group,
				probe->event);
		if (first_error)
			xp_notice_error(&command->invocation->notices, error);
		else
			first_error = error;
	}
	if (any)
		return XP_TAKE(first_error);
	return xp_error_remedy(
		xp_error_code(xp_error_new("no probe event matches '%s'", *patterns->items),
			      ENOENT),
		"'xperf probe -l' lists them");
}

/* The files that were opened to name places, by path; "" is the kernel. */
struct opened {
	struct xp_strpool paths;
	XP_VEC(struct xp_probed *) files;
};

static void opened_deinit(struct opened *opened)
{
	XP_VEC_FOREACH(file, &opened->files)
		xp_probed_release(file);
	xp_vec_deinit(&opened->files);
	xp_strpool_deinit(&opened->paths);
}

static void label_site(struct opened *opened, struct xp_probe_site *site)
{
	const char *number = site->path ? site->place
					: xp_skip_prefix(site->place, "_text+")
						  ?: xp_skip_prefix(site->place, "_stext+");
	XP_AUTO_VEC struct xp_points points = { 0 };

	if (!number)
		return;
	const uint32_t index = xp_strpool_intern(&opened->paths, site->path ?: "");

	if (index == opened->files.count)
		xp_error_destroy(site->path ? xp_probed_open(site->path, xp_vec_add(&opened->files))
					    : xp_probed_open_kernel(false, NULL,
								    xp_vec_add(&opened->files)));
	struct xp_probed *probed = opened->files.items[index];
	const struct xp_point_query query = { .offset = strtoull(number, NULL, 0) };

	if (probed && (site->path || xp_skip_prefix(site->place, xp_probed_reference(probed))) &&
	    xp_succeeded(xp_probed_find(probed, &query, &points)))
		site->label = xp_point_label(points.items);
}

struct xp_error *xp_probe_command_list(const struct xp_probe_command *command,
				       const struct xp_strings *patterns)
{
	XP_AUTO(opened_deinit) struct opened opened = { 0 };
	XP_AUTO_PROBES struct xp_probes probes = { 0 };
	XP_AUTO_FREE char *tracefs = NULL;

	XP_TRY(open_tracefs(command, &tracefs));
	XP_TRY(xp_probes_list(tracefs, &probes));
	XP_VEC_FOREACH(probe, &probes) {
		if (!is_chosen(probe, patterns))
			continue;
		XP_VEC_FOREACH(site, &probe->sites) {
			label_site(&opened, site);
			print_site(stdout, probe, site);
		}
	}
	return NULL;
}
