#include "cli/input_set.h"

#include <sys/stat.h>
#include <unistd.h>

#include "output/guard.h"
#include "output/progress.h"
#include "xperf/base/io.h"
#include "xperf/base/parallel.h"
#include "xperf/data/interval.h"
#include "xperf/profile/file_times.h"

/* A recorder reads its two clocks one after the other, so runs on one boot agree only nearly. */
#define SAME_CLOCK_NS ((int64_t)(10 * XP_NS_PER_MS))

struct reading {
	struct xp_input_set *set;
	const struct xp_member_steps *steps;
	size_t next;
	struct {
		struct xp_member *member; /* NULL before its first */
		void *state;
		struct xp_error *error;
	} workers[XP_MOST_WORKERS];
	struct xp_progress progress;
};

static bool take_member(void *context, size_t worker)
{
	struct reading *reading = context;
	const struct xp_member_steps *steps = reading->steps;

	while (reading->next < reading->set->members.count) {
		struct xp_member *member = &reading->set->members.items[reading->next++];

		if (!member->problem && (!steps->wants || steps->wants(steps->context, member))) {
			reading->workers[worker].member = member;
			return true;
		}
	}
	return false;
}

static void release_state(const struct reading *reading, void *state)
{
	if (state)
		reading->steps->release(state);
	free(state);
}

/* The member before is released here, where that keeps no other worker waiting. */
static void read_member(void *context, size_t worker)
{
	struct reading *reading = context;
	const struct xp_member_steps *steps = reading->steps;
	__auto_type own = &reading->workers[worker];

	release_state(reading, own->state);
	own->state = XP_NEW_ARRAY(char, steps->state_size);
	own->error = steps->read(steps->context, own->state, own->member);
}

static void add_member(void *context, size_t worker)
{
	struct reading *reading = context;
	struct xp_input_set *set = reading->set;
	__auto_type own = &reading->workers[worker];

	own->member->problem = own->error;
	if (own->error)
		set->skipped++;
	else if (reading->steps->add)
		reading->steps->add(reading->steps->context, own->state, own->member);
	xp_progress_update(&reading->progress, (uint64_t)(own->member - set->members.items),
			   set->members.count);
}

/* Most errors name their file. */
static char *describe_problem(const struct xp_member *member)
{
	const char *message = member->problem->message;

	return strstr(message, member->path) ? xp_strdup(message)
					     : xp_format("%s: %s", member->path, message);
}

struct xp_error *xp_input_set_read(struct xp_input_set *set, const struct xp_member_steps *steps)
{
	struct reading reading = { set, steps, .progress.label = "Reading recordings" };

	xp_jobs_run(&(struct xp_jobs){ .context = &reading,
				       .workers = steps->in_turn ? 1 : xp_worker_count(),
				       .take = take_member,
				       .work = read_member,
				       .finish = add_member });
	xp_progress_end(&reading.progress);
	for (size_t i = 0; i < XP_MOST_WORKERS; i++)
		release_state(&reading, reading.workers[i].state);
	if (xp_input_set_usable(set))
		return NULL;

	const struct xp_member *first = set->members.items;
	XP_AUTO_FREE char *why = describe_problem(first);
	struct xp_error *error =
		xp_error_new("none of the %zu recordings can be used: %s", set->skipped, why);

	return first->problem->remedy ? xp_error_remedy(error, "%s", first->problem->remedy)
				      : error;
}

void xp_input_set_notices(const struct xp_input_set *set, struct xp_notices *notices)
{
	XP_VEC_FOREACH(member, &set->members) {
		if (!member->problem)
			continue;

		XP_AUTO_FREE char *why = describe_problem(member);
		const char *remedy = member->problem->remedy;

		xp_notice(notices, "skipped a recording: %s%s%s", why, remedy ? "; " : "",
			  remedy ?: "");
	}
}

struct xp_error *xp_input_open_member(struct xp_input *input, const struct xp_input *whole,
				      const struct xp_member *member)
{
	XP_TRY(xp_input_open_file(input, member->path, whole->force));
	input->symbolizer = whole->symbolizer;
	input->is_member = true;
	input->recording->file.number = (uint32_t)(member - whole->set->members.items) + 1;
	return xp_check_holds_samples(input->recording);
}

size_t xp_input_set_hosts(const struct xp_input_set *set)
{
	XP_AUTO(xp_keyset_deinit) struct xp_keyset hosts = { 0 };

	XP_VEC_FOREACH(member, &set->members)
		if (!member->problem && *xp_strpool_text(&set->hosts, member->host))
			xp_keyset_intern(&hosts, (uint64_t[]){ member->host }, 1);
	return hosts.count;
}

char *xp_member_label(const struct xp_input_set *set, const struct xp_member *member,
		      const char *text)
{
	const char *host = xp_strpool_text(&set->hosts, member->host);

	return set->several_hosts ? xp_format("%s: %s", *host ? host : "?", text) : xp_strdup(text);
}

void xp_input_set_add_polls(struct xp_input_set *set, const struct xp_input *input,
			    const struct xp_member *member)
{
	struct xp_file_log *log = &set->recording.file_log;

	XP_VEC_FOREACH(series, &input->recording->file_log.series) {
		XP_AUTO_FREE char *name = xp_member_label(set, member, series->name);
		XP_AUTO_FREE char *key = xp_format("%d %s\n%s", series->kind, series->unit, name);
		const uint32_t index = xp_strpool_intern(&set->polled, key);

		if (index == log->series.count)
			xp_file_log_declare(log, series->kind, name, series->formula_name,
					    series->unit);
		xp_file_log_append(log, index, series, input->times, member->shift_ns);
	}
}

static struct xp_error *open_description(void *whole, void *input, const struct xp_member *member)
{
	struct stat status;

	/* A glob may find anything, and opening a FIFO would wait for its writer. */
	if (!stat(member->path, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
		return xp_error_new("%s is not a regular file", member->path);
	return xp_input_open_member(input, whole, member);
}

static void add_description(void *whole, void *input, struct xp_member *member)
{
	struct xp_input_set *set = ((struct xp_input *)whole)->set;
	struct xp_recording *recording = ((struct xp_input *)input)->recording;
	XP_AUTO_VEC struct xp_event_indices events = { 0 };

	xp_recording_merge_description(&set->recording, recording, &events);
	member->host = xp_strpool_intern(&set->hosts, recording->env.hostname ?: "");
	if (recording->first_sample_time &&
	    recording->last_sample_time >= recording->first_sample_time)
		member->span = (struct xp_time_span){ recording->first_sample_time,
						      recording->last_sample_time };
	member->ends_with_samples = !recording->file_log.series.count;
	XP_VEC_FOREACH(event, &recording->events)
		member->ends_with_samples &= !xp_event_is_interval(*event);
	member->clock = recording->env.clock;
	member->wall_offset_ns = xp_env_wall_offset(&recording->env);
	/* Metrics and default columns go by this. A file of perf's that was cut short has none. */
	if (!set->recording.env.hostname) {
		xp_env_deinit(&set->recording.env);
		set->recording.env = recording->env;
		set->recording.env.cpu_ids.count = 0;
		recording->env = (struct xp_env){ 0 };
	}
}

/* Without a time of day, nothing tells one boot of a host from the next. */
static bool clocks_differ(const struct xp_input_set *set)
{
	const struct xp_member *first = NULL;

	XP_VEC_FOREACH(member, &set->members) {
		if (member->problem || !member->clock.wall_ns)
			continue;
		first = first ?: member;

		const __int128 apart = (__int128)member->wall_offset_ns - first->wall_offset_ns;

		if (apart > SAME_CLOCK_NS || apart < -SAME_CLOCK_NS)
			return true;
	}
	return set->several_hosts;
}

static void choose_clock(struct xp_input_set *set)
{
	struct xp_env_clock *clock = &set->recording.env.clock;

	set->clocks_differ = clocks_differ(set);
	set->unclocked = NULL;
	clock->wall_ns = 0;
	XP_VEC_FOREACH(member, &set->members) {
		if (member->problem)
			continue;
		if (!member->clock.wall_ns)
			set->unclocked = set->unclocked ?: member->path;
		else if (!clock->wall_ns)
			*clock = member->clock;
	}
	if (set->unclocked) {
		clock->wall_ns = 0;
	} else if (set->clocks_differ) {
		clock->id = CLOCK_REALTIME;
		clock->clock_ns = clock->wall_ns;
		XP_VEC_FOREACH(member, &set->members)
			member->shift_ns = (uint64_t)XP_MAX(member->wall_offset_ns, 0);
	}
}

static uint64_t start_of(const struct xp_member *member)
{
	return member->span.start ? member->span.start + member->shift_ns : UINT64_MAX;
}

static int earliest_first(const void *left, const void *right)
{
	const struct xp_member *a = left, *b = right;

	return XP_COMPARE(start_of(a), start_of(b)) ?: strcmp(a->path, b->path);
}

struct xp_time_span xp_input_set_span(const struct xp_input_set *set)
{
	struct xp_time_span all = { UINT64_MAX, 0 };

	XP_VEC_FOREACH(member, &set->members) {
		if (member->problem || !member->span.start)
			continue;
		all.start = XP_MIN(all.start, start_of(member));
		all.end = XP_MAX(all.end, member->span.end + member->shift_ns);
	}
	all.start = XP_MIN(all.start, all.end);
	return all;
}

static void describe_whole(struct xp_input_set *set)
{
	set->several_hosts = xp_input_set_hosts(set) > 1;
	if (set->several_hosts)
		set->recording.env.hostname = NULL;
	choose_clock(set);
	xp_vec_sort(&set->members, earliest_first);
	set->recording.first_sample_time = xp_input_set_span(set).start;
	set->recording.last_sample_time = xp_input_set_span(set).end;
}

struct xp_error *xp_no_time_of_day(const char *path)
{
	return xp_error_remedy(xp_error_new("%s does not say what time of day it was",
					    strcmp(path, "-") ? path : "the recording"),
			       "record with -k monotonic");
}

void xp_input_set_skip_unclocked(struct xp_input_set *set)
{
	bool any_clocked = false;

	XP_VEC_FOREACH(member, &set->members)
		any_clocked |= !member->problem && member->clock.wall_ns;
	if (!set->unclocked || !any_clocked)
		return;
	XP_VEC_FOREACH(member, &set->members) {
		if (member->problem || member->clock.wall_ns)
			continue;
		member->problem = xp_no_time_of_day(member->path);
		set->skipped++;
	}
	describe_whole(set);
}

static struct xp_error *no_records(struct xp_stream *stream, const struct xp_batch **batch)
{
	(void)stream;
	*batch = NULL;
	return NULL;
}

static struct xp_input_set *create_set(const struct xp_input_names *names, struct xp_strings *paths)
{
	struct xp_input_set *set = XP_NEW(struct xp_input_set);

	/* The first one names the events and describes the machine, whatever the order of -i. */
	xp_strings_sort(paths);
	set->stream = (struct xp_stream){ .recording = &set->recording, .next = no_records };
	set->name = names->count > 1
			    ? xp_format("%s and %zu more", paths->items[0], paths->count - 1)
			    : xp_strdup(names->items[0]);
	XP_VEC_FOREACH(path, paths) {
		/* One that is damaged may not look like a recording. */
		xp_guard_input(*path, "an input");
		xp_vec_push(&set->members, { .path = XP_TAKE(*path) });
	}
	return set;
}

static struct xp_error *open_set(struct xp_input *input)
{
	struct xp_input_set *set = input->set;

	XP_TRY(xp_guard_descriptor(STDOUT_FILENO, "standard output"));
	XP_TRY(xp_input_set_read(set,
				 &(struct xp_member_steps){ .context = input,
							    .state_size = sizeof(struct xp_input),
							    .read = open_description,
							    .add = add_description,
							    .release = xp_input_release }));
	describe_whole(set);
	return NULL;
}

struct xp_error *xp_input_open_all(struct xp_input *input, const struct xp_input_options *options,
				   const struct xp_input_names *names, struct xp_notices *notices)
{
	struct xp_input_options one = *options;

	XP_TRY(xp_input_names_expand(names, notices, &input->paths));
	if (input->paths.count <= 1) {
		one.path = input->paths.count ? input->paths.items[0] : NULL;
		return xp_input_open(input, &one);
	}
	xp_prepare_to_read((const char *const *)input->paths.items, input->paths.count);
	input->set = create_set(names, &input->paths);
	input->path = input->set->name;
	input->force = options->force;
	XP_TRY(xp_input_attach(input, options, &input->set->stream));
	return open_set(input);
}

void xp_input_set_destroy(struct xp_input_set *set)
{
	if (!set)
		return;
	XP_VEC_FOREACH(member, &set->members) {
		free(member->path);
		xp_error_destroy(member->problem);
	}
	xp_vec_deinit(&set->members);
	xp_recording_deinit(&set->recording);
	xp_strpool_deinit(&set->hosts);
	xp_strpool_deinit(&set->polled);
	free(set->name);
	free(set);
}
