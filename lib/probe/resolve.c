#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>

#include "fetch.h"
#include "xperf/base/text.h"
#include "xperf/probe/frame.h"

#define RETURN_SUFFIX "__return"

struct resolver {
	const struct xp_probe_spec *spec;
	const struct xp_probe_options *options;
	struct xp_probed *probed;
	struct xp_probes *out;
	size_t sites;
};

void xp_probes_deinit(struct xp_probes *probes)
{
	XP_VEC_FOREACH(probe, probes) {
		XP_VEC_FOREACH(site, &probe->sites) {
			XP_VEC_FOREACH(fetch, &site->fetches) {
				free(fetch->name);
				free(fetch->source);
				free(fetch->type);
				xp_error_destroy(fetch->problem);
			}
			xp_vec_deinit(&site->fetches);
			free(site->path);
			free(site->place);
			free(site->label);
		}
		xp_vec_deinit(&probe->sites);
		free(probe->group);
		free(probe->event);
	}
	xp_vec_deinit(probes);
}

char *xp_point_label(const struct xp_point *point)
{
	if (!point->symbol)
		return xp_format("%#" PRIx64, point->offset);
	return xp_format("%s+%" PRIu64, point->symbol, point->symbol_offset);
}

struct xp_point_query xp_probe_query(const struct xp_probe_spec *spec, bool with_inlined)
{
	if (spec->has_address)
		return (struct xp_point_query){ .offset = spec->address };
	return (struct xp_point_query){ spec->function, spec->file, spec->line, spec->offset,
					with_inlined && !spec->returns };
}

/* Takes over both names. */
static struct xp_probe *probe_called(struct resolver *resolver, char *group, char *event)
{
	const struct xp_probe_spec *spec = resolver->spec;
	struct xp_probe named = { .group = xp_probe_name(spec->group ?: group, XP_LONGEST_EVENT),
				  .event = xp_probe_name(spec->event ?: event, XP_LONGEST_EVENT) };

	free(group);
	free(event);
	XP_VEC_FOREACH(probe, resolver->out) {
		if (!strcmp(probe->group, named.group) && !strcmp(probe->event, named.event)) {
			free(named.group);
			free(named.event);
			return probe;
		}
	}
	xp_vec_push(resolver->out, named);
	return &xp_vec_last(resolver->out);
}

static void add_own_field(struct xp_probe_site *site, const char *name, char *source)
{
	xp_vec_push(&site->fetches, { xp_strdup(name), source, .type = xp_strdup("x64") });
}

static struct xp_error *add_frame_fields(const struct xp_fetch_site *at, struct xp_probe_site *site)
{
	const struct xp_probed_facts *facts = xp_probed_facts(at->probed);
	const struct xp_probing *probing = xp_probing_of(facts->arch);
	struct xp_point point = *at->point;

	/* The stack is at a return instruction as it was at the entry. */
	point.at_entry |= at->at_return;
	struct xp_storage frame = xp_point_frame(at->probed, &point);

	if (!probing || !frame.kind)
		return xp_error_new("xperf cannot tell the calls of %s apart", site->label);
	frame.kind = XP_STORED_IN_REGISTER;
	add_own_field(site, XP_FRAME_BASE_FIELD, xp_fetch_source(at, frame));
	add_own_field(site, XP_FRAME_OFFSET_FIELD,
		      xp_format("\\%" PRId64, at->after_return ? 0 : frame.offset));
	/* C that is linked into a Go program has no package in its name, and no goroutine. */
	if (!facts->is_go || !strchr(point.symbol ?: "", '.'))
		return NULL;
	add_own_field(site, XP_GOROUTINE_FIELD,
		      xp_fetch_source(at, (struct xp_storage){ XP_STORED_IN_REGISTER,
							       probing->goroutine, 0 }));
	add_own_field(site, XP_STACK_TOP_FIELD,
		      xp_fetch_source(at, (struct xp_storage){ XP_STORED_IN_MEMORY,
							       probing->goroutine, 8 }));
	return NULL;
}

static char *place_of(const struct resolver *resolver, const struct xp_point *point)
{
	if (xp_probed_facts(resolver->probed)->path)
		return xp_format("%#" PRIx64, point->offset);
	if (resolver->spec->has_address)
		return xp_format("%#" PRIx64, resolver->spec->address);
	if (point->by_symbol)
		return xp_point_label(point);
	return xp_format("%s+%" PRIu64, xp_probed_reference(resolver->probed), point->offset);
}

static struct xp_error *add_site(struct resolver *resolver, struct xp_probe *probe,
				 const struct xp_fetch_site *at, const struct xp_strings *arguments)
{
	const char *path = xp_probed_facts(resolver->probed)->path;
	const size_t most = resolver->options->most_sites;

	if (most && ++resolver->sites > most)
		return xp_error_remedy(xp_error_new("that is more than %zu places", most),
				       "raise --max-probes, or use --no-inlines");
	struct xp_probe_site *site = xp_vec_add(&probe->sites);

	site->path = xp_strdup_or_null(path);
	site->place = place_of(resolver, at->point);
	site->label = xp_point_label(at->point);
	site->returns = at->after_return;
	XP_VEC_FOREACH(argument, arguments)
		xp_vec_push(&site->fetches,
			    xp_fetch_argument(at, *argument, resolver->options->types_in_names));
	return resolver->spec->paired && path ? add_frame_fields(at, site) : NULL;
}

static char *default_group(const char *path)
{
	if (!path)
		return xp_strdup("probe");
	const char *base = xp_path_basename(path);

	return xp_format("probe_%.*s", (int)strcspn(base, ".-"), base);
}

static char *default_event(const struct xp_probe_spec *spec, const char *function,
			   const struct xp_point *point)
{
	XP_AUTO_FREE char *unnamed = xp_format("abs_%" PRIx64, point->offset);
	XP_AUTO_FREE char *name = xp_probe_name(function ?: point->symbol ?: unnamed,
						XP_LONGEST_EVENT - strlen(RETURN_SUFFIX) - 4);

	if (spec->line)
		return xp_format("%s_L%" PRIu64, name, spec->line);
	return xp_format("%s%s", name, spec->returns ? RETURN_SUFFIX : "");
}

static struct xp_error *add_function(struct resolver *resolver, const char *function)
{
	const struct xp_probe_spec *spec = resolver->spec;
	const struct xp_probed_facts *facts = xp_probed_facts(resolver->probed);
	struct xp_point_query query = xp_probe_query(spec, resolver->options->with_inlined);
	struct xp_notices *notices = resolver->options->notices;
	XP_AUTO_STRINGS struct xp_strings arguments = { 0 };
	XP_AUTO_VEC struct xp_points points = { 0 };

	if (!spec->has_address)
		query.function = function;
	else if (!facts->path)
		query.offset -= xp_probed_reference_address(resolver->probed);
	XP_TRY(xp_probed_find(resolver->probed, &query, &points));
	XP_VEC_FOREACH(point, &points) {
		struct xp_fetch_site at = { resolver->probed, point, .function = function };
		XP_AUTO_VEC struct xp_points returns = { 0 };

		if (spec->offset || spec->has_address)
			XP_TRY(xp_point_check(resolver->probed, point, notices));
		if (spec->returns)
			XP_TRY(xp_find_returns(resolver->probed, point, function, notices,
					       &returns));
		else if (facts->is_go && point->at_entry)
			xp_point_skip_stack_check(resolver->probed, point);
		else if (xp_probe_spec_names_variables(spec))
			xp_point_skip_prologue(resolver->probed, point);
		if (facts->path && !spec->line && !returns.count &&
		    (point->at_entry || point->past_prologue) &&
		    xp_point_heads_loop(resolver->probed, point))
			xp_notice(notices, "%s starts with a loop, so each pass counts as a call",
				  point->symbol);
		struct xp_probe *probe = probe_called(resolver, default_group(facts->path),
						      default_event(spec, function, points.items));

		at.at_return = returns.count;
		at.after_return = spec->returns && !returns.count;
		if (point == points.items)
			XP_TRY(xp_fetch_expand(&at, &spec->arguments, &arguments));
		if (!returns.count)
			XP_TRY(add_site(resolver, probe, &at, &arguments));
		XP_VEC_FOREACH(instruction, &returns) {
			/* Two probes on one instruction fire in no set order. */
			if (spec->paired && instruction->address == point->address)
				return xp_error_remedy(
					xp_error_new("its first instruction leaves it, so there is "
						     "nothing to time"),
					"if that is a jump, time the function that it leads to");
			at.point = instruction;
			XP_TRY(add_site(resolver, probe, &at, &arguments));
		}
	}
	return NULL;
}

/* Go's methods have a star in brackets. */
static bool is_glob(const struct xp_probe_spec *spec)
{
	return !spec->has_address && spec->function && strpbrk(spec->function, "*?") &&
	       !strstr(spec->function, "(*");
}

static struct xp_error *add_functions(struct resolver *resolver)
{
	const char *pattern = resolver->spec->function;
	XP_AUTO_STRINGS struct xp_strings names = { 0 };

	if (!is_glob(resolver->spec))
		return add_function(resolver, pattern);
	xp_probed_functions(resolver->probed, true, &names);
	XP_VEC_FOREACH(name, &names) {
		if (fnmatch(pattern, *name, 0) || strstr(*name, ".part."))
			continue;
		XP_AUTO_ERROR struct xp_error *error = add_function(resolver, *name);

		if (error && error->code != ENOTSUP)
			return xp_error_context(XP_TAKE(error), "%s", *name);
		if (error)
			xp_notice(resolver->options->notices, "left out %s: %s", *name,
				  error->message);
	}
	return resolver->out->count
		       ? NULL
		       : xp_error_new("no function that can be probed matches '%s'", pattern);
}

static struct xp_error *add_marker(struct resolver *resolver, const struct xp_marker *marker)
{
	const struct xp_probe_spec *spec = resolver->spec;
	struct xp_probe *probe =
		probe_called(resolver, xp_format(XP_MARKER_PREFIX "%s", marker->provider),
			     xp_strdup(marker->name));
	XP_AUTO_STRINGS struct xp_strings numbered = { 0 };
	XP_AUTO_VEC struct xp_points points = { 0 };

	XP_TRY(xp_probed_find(resolver->probed,
			      &(struct xp_point_query){ .offset = marker->offset }, &points));
	struct xp_fetch_site at = { resolver->probed, .point = points.items };

	xp_fetch_site_read_marker(&at, marker->arguments);
	for (size_t i = 0; i < at.marker_arguments.count; i++)
		xp_vec_push(&numbered, xp_format("arg%zu=$arg%zu", i + 1, i + 1));
	struct xp_error *error = add_site(resolver, probe, &at,
					  spec->arguments.count ? &spec->arguments : &numbered);

	xp_vec_deinit(&at.marker_arguments);
	XP_TRY(error);
	struct xp_probe_site *site = &xp_vec_last(&probe->sites);

	/* The kernel raises the semaphore, which tells the program to work out the arguments. */
	if (marker->semaphore)
		xp_replace_string(&site->place,
				  xp_format("%s(%#" PRIx64 ")", site->place, marker->semaphore));
	return NULL;
}

static struct xp_error *add_markers(struct resolver *resolver, const char *path)
{
	const struct xp_probe_spec *spec = resolver->spec;
	XP_AUTO(xp_markers_deinit) struct xp_markers markers = { 0 };
	XP_AUTO_PROBED struct xp_probed *probed = NULL;
	struct xp_suggestion nearest = xp_suggestion_for(spec->function);
	bool any = false;

	XP_TRY(xp_probed_open(path, &probed));
	resolver->probed = probed;
	xp_markers_read(path, &markers);
	XP_VEC_FOREACH(marker, &markers.all) {
		if (fnmatch(spec->provider, marker->provider, 0))
			continue;
		xp_suggestion_offer(&nearest, marker->name);
		if (fnmatch(spec->function, marker->name, 0))
			continue;
		any = true;
		XP_TRY(add_marker(resolver, marker));
	}
	if (any)
		return NULL;
	struct xp_error *error = xp_error_new("%s has no marker '" XP_MARKER_PREFIX "%s:%s'", path,
					      spec->provider, spec->function);

	if (nearest.best)
		return xp_error_remedy(error, "did you mean '%s'?", nearest.best);
	return xp_error_remedy(error, "xperf probe -x %s -F 'sdt_*' lists those that it has", path);
}

static bool is_constant(const struct xp_fetch *fetch)
{
	return *fetch->source == '\\';
}

/* The one whose type the field takes; NULL if no site can fetch it. */
static const struct xp_fetch *model_of(const struct xp_probe *probe, size_t index)
{
	const struct xp_fetch *model = NULL;

	XP_VEC_FOREACH(site, &probe->sites) {
		const struct xp_fetch *fetch = &site->fetches.items[index];

		if (fetch->source && (!model || (is_constant(model) && !is_constant(fetch))))
			model = fetch;
	}
	return model;
}

static char *field_name(const struct xp_probe_site *first, size_t index, const char *wanted)
{
	char *name = wanted ? xp_strdup(wanted) : xp_format("arg%zu", index + 1);

	for (size_t i = 0; i < index; i++)
		if (!strcmp(first->fetches.items[i].name, name))
			xp_replace_string(&name, xp_format("%.27s_%zu", name, index + 1));
	return name;
}

static struct xp_error *unify_field(const struct resolver *resolver, struct xp_probe *probe,
				    size_t index)
{
	const struct xp_fetch *model = model_of(probe, index);
	struct xp_fetch *first = &probe->sites.items->fetches.items[index];
	size_t lacking = 0;

	/* What nobody asked for must not keep a marker from being used. */
	if (!model && (resolver->spec->arguments.count || !resolver->spec->provider))
		return XP_TAKE(first->problem);
	XP_AUTO_FREE char *name = field_name(probe->sites.items, index, (model ?: first)->name);
	XP_AUTO_FREE char *type = xp_strdup_or_null((model ?: first)->type);

	XP_VEC_FOREACH(site, &probe->sites) {
		struct xp_fetch *fetch = &site->fetches.items[index];

		if (!fetch->source ||
		    (strcmp(fetch->type ?: "", type ?: "") != 0 && !is_constant(fetch))) {
			xp_replace_string(&fetch->source,
					  xp_strdup(xp_is_string_type(type) ? "\\\"?\"" : "\\0"));
			lacking++;
		}
		xp_replace_string(&fetch->name, xp_strdup(name));
		xp_replace_string(&fetch->type, xp_strdup_or_null(type));
	}
	if (model && model->caveat)
		xp_notice(resolver->options->notices, "%s of %s %s", name, probe->event,
			  model->caveat);
	if (lacking)
		xp_notice(resolver->options->notices,
			  "%s of %s cannot be fetched at %zu of its %zu places, and is %s there",
			  name, probe->event, lacking, probe->sites.count,
			  xp_is_string_type(type) ? "\"?\"" : "0");
	return NULL;
}

/* The kernel wants the same fields at each site of an event. */
static struct xp_error *unify(const struct resolver *resolver, struct xp_probe *probe)
{
	size_t count = 0;

	XP_VEC_FOREACH(site, &probe->sites)
		count = XP_MAX(count, site->fetches.count);
	XP_VEC_FOREACH(site, &probe->sites)
		xp_vec_resize(&site->fetches, count);
	for (size_t i = 0; i < count; i++)
		XP_TRY(unify_field(resolver, probe, i));
	return NULL;
}

struct xp_error *xp_probe_open(const struct xp_probe_spec *spec,
			       const struct xp_probe_options *options, bool with_dwarf,
			       struct xp_probed **out)
{
	const struct xp_point_query query = { spec->function, .with_inlined = true };
	XP_AUTO_VEC struct xp_points points = { 0 };

	if (options->paths.count)
		return xp_probed_open(*options->paths.items, out);
	XP_TRY(xp_probed_open_kernel(with_dwarf && !spec->has_address, options->vmlinux, out));
	if (options->for_running_kernel && xp_probed_facts(*out)->is_other_kernel)
		return xp_error_remedy(
			xp_error_new("%s is not the running kernel", options->vmlinux),
			"-D shows the definitions for it");
	if (options->vmlinux || !xp_probed_facts(*out)->has_file || !spec->function ||
	    is_glob(spec) || xp_succeeded(xp_probed_find(*out, &query, &points)))
		return NULL;
	/* It may be in a module. */
	xp_probed_release(out);
	return xp_probed_open_kernel(false, NULL, out);
}

struct xp_error *xp_probes_resolve(const struct xp_probe_spec *spec,
				   const struct xp_probe_options *options, struct xp_probes *out)
{
	struct resolver resolver = { spec, options, .out = out };
	XP_AUTO_PROBED struct xp_probed *probed = NULL;

	if (spec->provider) {
		XP_VEC_FOREACH(path, &options->paths)
			XP_TRY(add_markers(&resolver, *path));
	} else if (!spec->function && !spec->line && !spec->has_address) {
		return xp_error_new("a probe in a source file needs a line, as in %s:10",
				    spec->file);
	} else {
		XP_TRY(xp_probe_open(spec, options,
				     options->with_inlined || spec->line || spec->file ||
					     xp_probe_spec_names_variables(spec),
				     &probed));
		resolver.probed = probed;
		XP_TRY(add_functions(&resolver));
	}
	XP_VEC_FOREACH(probe, out)
		XP_TRY(unify(&resolver, probe));
	return NULL;
}
