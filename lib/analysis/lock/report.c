#include "xperf/analysis/lock_report.h"

#include <inttypes.h>

#include "names.h"
#include "xperf/base/text.h"
#include "xperf/hist/measures.h"

enum {
	TYPE_BITS = 64,
	COUNT_WIDTH = 10,
	TIME_WIDTH = 12,
};

/* What is worked out once for each distinct stack. */
struct xp_lock_caller {
	uint64_t name;	/* the key of the caller's name */
	uint32_t stack; /* from the caller outwards, or XP_NO_STACK */
	bool has_wanted_function;
};

static struct xp_lock_report *report_of(const struct xp_hist *hist)
{
	return hist->query->context;
}

static uint64_t owned_text_key(struct xp_hist *hist, char *owned)
{
	XP_AUTO_FREE char *text = owned;

	return xp_strpool_intern(&hist->texts, text);
}

char *xp_lock_frame_name(struct xp_machine *machine, struct xp_frame frame)
{
	struct xp_objects *objects = &machine->objects;
	const struct xp_symbol *symbol = xp_objects_symbol(objects, frame);
	const uint64_t address = frame.offset + 1;

	if (!symbol && xp_address_cpumode(address) == PERF_RECORD_MISC_KERNEL)
		return xp_format("%#" PRIx64, address);
	if (!symbol)
		return xp_format("%s+%#" PRIx64, objects->all.items[frame.object].name, address);
	return xp_format("%s+%#" PRIx64,
			 xp_binary_symbol_name(xp_objects_binary(objects, frame.object), symbol),
			 address - symbol->start);
}

static void notice_unnamed(const struct xp_hist *hist, uint32_t object)
{
	struct xp_binary *binary = xp_objects_binary(&hist->machine->objects, object);
	const struct xp_error *problem = binary ? xp_binary_problem(binary) : NULL;

	if (problem)
		xp_notice(report_of(hist)->notices, "names are missing: %s%s%s", problem->message,
			  problem->remedy ? "; " : "", problem->remedy ?: "");
}

static bool contains_any(const char *name, const struct xp_strings *parts)
{
	XP_VEC_FOREACH(part, parts)
		if (strstr(name, *part))
			return true;
	return false;
}

/* The innermost frame is the tracepoint's, and so is no caller whatever its name. */
static struct xp_lock_caller find_caller(struct xp_hist *hist, uint32_t innermost)
{
	const struct xp_lock_report *report = report_of(hist);
	const struct xp_stacks *stacks = &hist->profile->stacks;
	struct xp_lock_caller caller = { .name = XP_NO_KEY, .stack = XP_NO_STACK };
	int skip = XP_MAX(report->options->stack_skip, 1);

	for (uint32_t at = innermost; at != XP_NO_STACK; at = xp_stacks_get(stacks, at).caller) {
		const struct xp_frame frame = xp_stacks_get(stacks, at).frame;
		const struct xp_symbol *symbol = xp_objects_symbol(&hist->machine->objects, frame);

		if (!symbol)
			notice_unnamed(hist, frame.object);
		else if (contains_any(symbol->linkage_name, &report->options->functions))
			caller.has_wanted_function = true;
		if (skip-- <= 0 && caller.stack == XP_NO_STACK &&
		    !(symbol && xp_is_lock_function(symbol->linkage_name))) {
			caller.stack = at;
			caller.name =
				owned_text_key(hist, xp_lock_frame_name(hist->machine, frame));
		}
	}
	if (caller.stack == XP_NO_STACK)
		xp_notice(report->notices,
			  "some call chains end before the caller; record deeper ones "
			  "(--max-stack), or lower --stack-skip");
	return caller;
}

static struct xp_lock_caller caller_of(struct xp_hist *hist, const struct xp_bucket *bucket)
{
	struct xp_lock_report *report = report_of(hist);
	const uint32_t stack = (uint32_t)bucket->extra[XP_FACET_STACK];

	return *xp_map_get_or_add(&report->callers, stack, find_caller(hist, stack));
}

static const char *variable_at(struct xp_hist *hist, uint64_t address, uint64_t *offset)
{
	struct xp_binary *kernel =
		xp_objects_binary(&hist->machine->objects, XP_OBJECT_UNKNOWN_KERNEL);
	const struct xp_symbol *symbol = kernel ? xp_binary_variable(kernel, address) : NULL;

	report_of(hist)->sought_variable = true;
	report_of(hist)->found_variable |= symbol != NULL;
	if (!symbol) {
		notice_unnamed(hist, XP_OBJECT_UNKNOWN_KERNEL);
		return NULL;
	}
	*offset = address - symbol->start;
	return xp_binary_symbol_name(kernel, symbol);
}

static uint64_t symbol_key(struct xp_hist *hist, const struct xp_bucket *bucket)
{
	uint64_t offset = 0;
	const char *variable = variable_at(hist, bucket->extra[XP_FACET_SUBJECT], &offset);

	if (offset)
		return owned_text_key(hist, xp_format("%s+%#" PRIx64, variable, offset));
	return variable ? xp_strpool_intern(&hist->texts, variable) : XP_NO_KEY;
}

static uint64_t cgroup_key(struct xp_hist *hist, const struct xp_bucket *bucket)
{
	const uint64_t id = bucket->extra[XP_FACET_CGROUP];
	const uint32_t path = xp_machine_cgroup(hist->machine, id);

	if (path != XP_NOT_FOUND)
		return xp_strpool_intern(&hist->texts,
					 xp_strpool_text(&hist->machine->cgroup_paths, path));
	xp_notice(report_of(hist)->notices,
		  "the recording lacks the paths of some cgroups, so they go by their ids");
	return owned_text_key(hist, xp_format("[id %" PRIu64 "]", id));
}

static uint64_t type_text(struct xp_hist *hist, const struct xp_bucket *bucket, bool with_mode)
{
	return xp_strpool_intern(&hist->texts,
				 xp_lock_type_name(bucket->extra[XP_FACET_KIND], with_mode));
}

XP_KEY_FUNCTION(thread_key, bucket->thread)
XP_KEY_FUNCTION(address_key, bucket->extra[XP_FACET_SUBJECT])
XP_KEY_FUNCTION(type_key, type_text(hist, bucket, true))
XP_KEY_FUNCTION(family_key, type_text(hist, bucket, false))
XP_KEY_FUNCTION(caller_key, caller_of(hist, bucket).name)
XP_KEY_FUNCTION(stack_key, caller_of(hist, bucket).stack)

static struct xp_cell tid_label(const struct xp_hist *hist, uint64_t key)
{
	return xp_cell_count(hist->machine->threads.all.items[key]->tid);
}

static struct xp_cell comm_label(const struct xp_hist *hist, uint64_t key)
{
	return xp_cell_text(hist->machine->threads.all.items[key]->comm);
}

#define KEY(index, name, title, facet, key, label, ...) \
	[XP_LOCK_KEY_##index] = XP_KEY(name, title, XP_FACET(facet), key, label, __VA_ARGS__)

const struct xp_field xp_lock_keys[XP_LOCK_KEY_COUNT] = {
	KEY(TID, "tid", "pid", THREAD, thread_key, tid_label, .min_width = 10),
	KEY(ADDRESS, "address", "address", SUBJECT, address_key, xp_number_label, .min_width = 16),
	KEY(TYPE, "type", "type", KIND, type_key, xp_text_label, .min_width = 10),
	KEY(FAMILY, "type", "type", KIND, family_key, xp_text_label),
	KEY(CALLER, "caller", "caller", STACK, caller_key, xp_text_label),
	KEY(COMM, "comm", "comm", THREAD, thread_key, comm_label),
	KEY(SYMBOL, "symbol", "symbol", SUBJECT, symbol_key, xp_text_label),
	KEY(CGROUP, "cgroup", "cgroup", CGROUP, cgroup_key, xp_text_label),
	KEY(STACK, "stack", "stacktrace", STACK, stack_key, xp_number_label),
};

#define TIME(name, title, measure, ...) XP_MEASURE(name, title, measure, TIME_WIDTH, __VA_ARGS__)

static const struct xp_field measures[] = {
	XP_MEASURE("contended", "contended", xp_measure_samples, COUNT_WIDTH),
	TIME("wait_total", "total wait", xp_measure_period),
	TIME("wait_max", "max wait", xp_measure_max, .facets = XP_FACET(EXTREMES)),
	TIME("wait_min", "min wait", xp_measure_min, .facets = XP_FACET(EXTREMES)),
	TIME("avg_wait", "avg wait", xp_measure_mean, .facets = XP_FACET(EXTREMES)),
	TIME("wait_p50", "~p50 wait", xp_measure_percentile, XP_PERCENTILE(500)),
	TIME("wait_p90", "~p90 wait", xp_measure_percentile, XP_PERCENTILE(900)),
	TIME("wait_p99", "~p99 wait", xp_measure_percentile, XP_PERCENTILE(990)),
};

struct xp_error *xp_lock_measure_find(const char *name, const struct xp_field **out)
{
	XP_AUTO_BUF struct xp_buf known = { 0 };

	for (size_t i = 0; i < XP_ARRAY_SIZE(measures); i++) {
		*out = &measures[i];
		if (!strcmp(name, measures[i].name))
			return NULL;
		xp_buf_printf(&known, "%s%s", i ? ", " : "", measures[i].name);
	}
	return xp_error_remedy(xp_error_new("unknown field '%s'", name), "choose from %s",
			       xp_buf_text(&known));
}

/* A name such as "dead" is a number too, but no kernel has a lock at so low an address. */
static bool lock_is_wanted(struct xp_hist *hist, uint64_t address)
{
	XP_VEC_FOREACH(item, &report_of(hist)->options->locks) {
		char *end;
		const uint64_t given = strtoull(*item, &end, 16);
		uint64_t offset;

		if (*end || !(given >> 32)
			    ? !strcmp(*item, variable_at(hist, address, &offset) ?: "")
			    : given == address)
			return true;
	}
	return false;
}

static bool lies_under(const char *path, const char *ancestor)
{
	path += strspn(path, "/");
	ancestor += strspn(ancestor, "/");

	size_t length = strlen(ancestor);

	while (length && ancestor[length - 1] == '/')
		length--;
	return !length || (!strncmp(path, ancestor, length) && strchr("/", path[length]));
}

static bool cgroup_is_wanted(struct xp_hist *hist, const struct xp_bucket *bucket)
{
	const char *path = xp_text_label(hist, cgroup_key(hist, bucket)).text;

	XP_VEC_FOREACH(ancestor, &report_of(hist)->options->cgroups)
		if (lies_under(path, *ancestor))
			return true;
	return false;
}

static void notice_absent_cgroups(const struct xp_lock_report *report,
				  const struct xp_machine *machine)
{
	XP_VEC_FOREACH(name, &report->options->cgroups) {
		bool found = false;

		XP_VEC_FOREACH(path, &machine->cgroup_paths.texts)
			found |= lies_under(*path, *name);
		if (!found)
			xp_notice(report->notices,
				  "there was no cgroup '%s'; give its path below the mount", *name);
	}
}

static bool thread_is_wanted(const struct xp_hist *hist, uint32_t index)
{
	const struct xp_lock_report_options *options = report_of(hist)->options;
	const struct xp_thread *thread = hist->machine->threads.all.items[index];

	return xp_ids_contain(&options->pids, thread->pid) ||
	       xp_ids_contain(&options->tids, thread->tid);
}

static bool is_wanted(struct xp_hist *hist, const struct xp_bucket *bucket)
{
	const struct xp_lock_report_options *only = report_of(hist)->options;
	const uint64_t flags = bucket->extra[XP_FACET_KIND];

	return (!only->types || (flags < TYPE_BITS && only->types >> flags & 1)) &&
	       (!(only->pids.count || only->tids.count) ||
		thread_is_wanted(hist, bucket->thread)) &&
	       (!only->locks.count || lock_is_wanted(hist, bucket->extra[XP_FACET_SUBJECT])) &&
	       (!only->cgroups.count || cgroup_is_wanted(hist, bucket)) &&
	       (!only->functions.count || caller_of(hist, bucket).has_wanted_function);
}

static uint64_t filtered_facets(const struct xp_lock_report_options *only)
{
	return (only->types ? XP_FACET(KIND) : 0) |
	       (only->pids.count || only->tids.count ? XP_FACET(THREAD) : 0) |
	       (only->locks.count ? XP_FACET(SUBJECT) : 0) |
	       (only->cgroups.count ? XP_FACET(CGROUP) : 0) |
	       (only->functions.count ? XP_FACET(STACK) : 0);
}

void xp_lock_report_options_deinit(struct xp_lock_report_options *options)
{
	xp_vec_deinit(&options->measures);
	xp_strings_deinit(&options->locks);
	xp_strings_deinit(&options->functions);
	xp_strings_deinit(&options->cgroups);
	xp_vec_deinit(&options->pids);
	xp_vec_deinit(&options->tids);
}

/* The keys order rows of equal rank too. */
static void add_key(struct xp_query *query, enum xp_lock_key key)
{
	xp_query_add_rank(query, xp_query_add_column(query, &xp_lock_keys[key]));
}

void xp_lock_report_init(struct xp_lock_report *report,
			 const struct xp_lock_report_options *options, struct xp_notices *notices)
{
	struct xp_query *query = &report->query;

	*report = (struct xp_lock_report){
		.options = options,
		.notices = notices,
		.query = { .keeps = is_wanted,
			   .more_facets = filtered_facets(options),
			   .context = report },
	};
	XP_VEC_FOREACH(measure, &options->measures)
		xp_query_add_column(query, *measure);
	xp_query_add_rank(query, (struct xp_column){ .field = options->sort });
	switch (options->grouping) {
	case XP_LOCKS_BY_CALLER:
		/* The type is shown first, but ranks second. */
		xp_query_add_column(query, &xp_lock_keys[XP_LOCK_KEY_TYPE]);
		add_key(query, XP_LOCK_KEY_CALLER);
		add_key(query, XP_LOCK_KEY_TYPE);
		if (options->whole_stacks)
			add_key(query, XP_LOCK_KEY_STACK);
		break;
	case XP_LOCKS_BY_THREAD:
		add_key(query, XP_LOCK_KEY_TID);
		add_key(query, XP_LOCK_KEY_COMM);
		break;
	case XP_LOCKS_BY_LOCK:
		add_key(query, XP_LOCK_KEY_ADDRESS);
		add_key(query, XP_LOCK_KEY_SYMBOL);
		add_key(query, XP_LOCK_KEY_FAMILY);
		break;
	case XP_LOCKS_BY_CGROUP:
		add_key(query, XP_LOCK_KEY_CGROUP);
		break;
	}
}

void xp_lock_report_deinit(struct xp_lock_report *report)
{
	xp_hist_destroy(report->hist);
	xp_query_deinit(&report->query);
	xp_map_deinit(&report->callers);
}

void xp_lock_report_fold(struct xp_lock_report *report, const struct xp_lock_waits *waits)
{
	notice_absent_cgroups(report, waits->profile->machine);
	report->hist = xp_hist_create(waits->profile, &report->query);
	report->waits = &report->hist->events.items[waits->event];
	if (report->sought_variable && !report->found_variable)
		xp_notice(report->notices,
			  "no lock has a name: only static ones can, and only with "
			  "CONFIG_KALLSYMS_ALL or --vmlinux");
	if (!report->waits->shown.count)
		xp_notice(report->notices, report->waits->row_of_bucket.count ||
							   waits->options.times ||
							   waits->options.cpus
						   ? "no wait passes the filters"
						   : "no wait for a lock was recorded");
}
