/* An account of the samples that lack a name or a whole stack. */
#include "xperf/hist/flaws.h"

#include "fold.h"
#include "xperf/base/text.h"
#include "xperf/profile/runtimes.h"
#include "xperf/symbol/source.h"
#include "xperf/system/python.h"

#define LEAST_NAMED_SHARE 0.1 /* percent */
/* Every function hides its caller in its first and last instructions. */
#define LEAST_HIDDEN_SHARE 10
#define LEAST_JAVA_SHARE 1
#define LEAST_PYTHON_SHARE 10

enum {
	NAMED_PROBLEMS = 4
};

/* What is known of a chain from its outermost frame down to a node. */
enum {
	IS_CUT = 1,
	HAS_USER_FRAME = 2,
	IS_ROOTED = 4,
	HAS_JAVA_FRAME = 8,
};

bool xp_function_starts_thread(const char *name)
{
	static const char *const starts[] = { "_start",	      "__libc_start_", "start_thread",
					      "thread_start", "_dl_start",     "runtime.mstart" };

	for (size_t i = 0; i < XP_ARRAY_SIZE(starts); i++)
		if (xp_skip_prefix(name, starts[i]))
			return true;
	return !strcmp(name, "main") || xp_function_begins_go_stack(name);
}

void xp_count_unnamed(struct xp_hist *hist, const struct xp_bucket *bucket)
{
	const struct xp_location *location = xp_locations_at(&hist->locations, bucket->frame);

	if (xp_is_python_loop(location->name)) {
		hist->flaws.interpreted += bucket->sums.samples;
		hist->flaws.interpreter = bucket->frame.object;
	}
	if (location->named)
		return;
	hist->unnamed_samples.items[bucket->frame.object] += bucket->sums.samples;
	hist->flaws.unnamed += bucket->sums.samples;
}

static uint8_t traits_of(const struct xp_hist *hist, const struct xp_call_node *node)
{
	const struct xp_location *location = &hist->locations.all.items[node->location];
	const struct xp_object *object = &hist->machine->objects.all.items[location->frame.object];

	if (location->frame.object == XP_OBJECT_CUT)
		return IS_CUT;
	if (object->level != '.')
		return 0;
	if (xp_object_is_java(&hist->machine->objects, object))
		return HAS_USER_FRAME | HAS_JAVA_FRAME;
	/* In a stripped C library, the function that starts a thread has no name. */
	const bool is_libc_caller = !location->named && node->first_callee != XP_NOT_FOUND &&
				    node->caller == XP_NOT_FOUND &&
				    xp_skip_prefix(object->name, "libc.");

	return HAS_USER_FRAME |
	       (is_libc_caller || object->lacks_names || xp_function_starts_thread(location->name)
			? IS_ROOTED
			: 0);
}

static struct xp_stack stack_of_bucket(const struct xp_hist *hist,
				       const struct xp_hist_event *event, uint32_t index)
{
	struct xp_bucket bucket;

	xp_profile_bucket(hist->profile, event->event->index, index, &bucket);
	return xp_stacks_get(&hist->profile->stacks, (uint32_t)bucket.extra[XP_FACET_STACK]);
}

static void count_cut(struct xp_hist *hist, const struct xp_hist_event *event,
		      struct xp_stack stack, uint64_t samples)
{
	uint32_t object = XP_OBJECT_UNKNOWN_USER;

	while (!stack.cut && stack.caller != XP_NO_STACK) {
		object = stack.frame.object;
		stack = xp_stacks_get(&hist->profile->stacks, stack.caller);
	}
	xp_cuts_add(&hist->flaws.cuts, stack.cut, event->event, object, samples);
}

static bool hides_caller(struct xp_hist *hist, struct xp_stack stack)
{
	struct xp_objects *objects = &hist->machine->objects;

	while (objects->all.items[stack.frame.object].level != '.' && stack.caller != XP_NO_STACK)
		stack = xp_stacks_get(&hist->profile->stacks, stack.caller);
	return objects->all.items[stack.frame.object].level == '.' &&
	       xp_frame_hides_caller(objects, stack.frame);
}

/* The tree has merged addresses and reasons, so these come from the buckets. */
static void count_causes(struct xp_hist *hist, const struct xp_hist_event *event,
			 const uint8_t *traits, uint64_t in_rows)
{
	const struct xp_tally *tally = &hist->profile->tallies.items[event->event->index];
	const bool may_hide = xp_event_may_hide_callers(event->event);
	const uint64_t stride = in_rows / XP_LEAVES_EXAMINED + 1;
	uint64_t passed = 0;

	for (uint32_t i = 0; i < event->calls.node_of_bucket.count; i++) {
		if (event->row_of_bucket.items[i] == XP_NOT_FOUND)
			continue;

		const uint64_t samples = tally->sums.items[i].samples;
		const uint64_t examined = (passed + samples) / stride - passed / stride;

		passed += samples;
		if (traits[event->calls.node_of_bucket.items[i]] & IS_CUT)
			count_cut(hist, event, stack_of_bucket(hist, event, i), samples);
		else if (may_hide && examined &&
			 hides_caller(hist, stack_of_bucket(hist, event, i)))
			hist->flaws.hidden += examined * stride;
	}
}

void xp_count_stack_flaws(struct xp_hist *hist, const struct xp_hist_event *event)
{
	const struct xp_call_tree *tree = &event->calls;
	XP_AUTO_FREE uint8_t *traits = XP_NEW_ARRAY(uint8_t, tree->nodes.count);
	uint64_t in_rows = 0;

	for (size_t index = 0; index < tree->nodes.count; index++) {
		const struct xp_call_node *node = &tree->nodes.items[index];

		traits[index] = node->caller == XP_NOT_FOUND ? 0 : traits[node->caller];
		if (!(traits[index] & IS_ROOTED))
			traits[index] |= traits_of(hist, node);
	}
	XP_VEC_FOREACH(end, &tree->ends) {
		const uint8_t found = traits[end->node];

		if (end->row == XP_NOT_FOUND)
			continue;
		in_rows += end->sums.samples;
		if (found & IS_CUT)
			hist->flaws.cut += end->sums.samples;
		if (found & (IS_CUT | HAS_USER_FRAME) && !(found & IS_ROOTED))
			hist->flaws.broken += end->sums.samples;
		if (found & HAS_JAVA_FRAME && !(found & IS_ROOTED))
			hist->flaws.broken_in_java += end->sums.samples;
	}
	count_causes(hist, event, traits, in_rows);
}

struct unnamed_object {
	const struct xp_object *object;
	const struct xp_error *problem;
	uint64_t samples;
};

static int compare_unnamed(const void *left, const void *right)
{
	const struct unnamed_object *a = left, *b = right;

	return a->samples != b->samples ? XP_COMPARE(b->samples, a->samples)
					: XP_COMPARE(a->object, b->object);
}

static double share_of(const struct xp_flaws *flaws, uint64_t samples)
{
	return 100.0 * (double)samples / (double)flaws->samples;
}

/* Enough that it does not read as 0. */
static int decimals_of(double share)
{
	int decimals = 1;

	for (; share > 0 && share < LEAST_NAMED_SHARE; decimals++)
		share *= 10;
	return decimals;
}

static void explain_sources(const struct xp_objects *objects, struct xp_notices *notices)
{
	XP_VEC_FOREACH(object, &objects->all) {
		const struct xp_error *problem =
			object->binary ? xp_binary_source_problem(object->binary) : NULL;

		if (problem)
			xp_notice(notices, "%s; %s", problem->message, problem->remedy);
	}
}

void xp_explain_unnamed(const struct xp_flaws *flaws, const struct xp_objects *objects,
			const uint64_t *unnamed, size_t count, struct xp_notices *notices)
{
	XP_AUTO_VEC XP_VEC(struct unnamed_object) troubled = { 0 };
	uint64_t other_samples = 0;
	size_t named = 0;

	explain_sources(objects, notices);
	for (size_t index = 0; index < count; index++) {
		const struct xp_object *object = &objects->all.items[index];
		const uint64_t samples = unnamed[index];

		if (object->lacks_names)
			continue;
		if (samples && object->binary && !object->loads &&
		    xp_object_is_java(objects, object) &&
		    share_of(flaws, samples) >= LEAST_JAVA_SHARE) {
			xp_explain_unnamed_java(object, share_of(flaws, samples), notices);
			continue;
		}
		/* A process with a jitdump needs no perf map. */
		if (!samples || !object->binary || object->loads ||
		    !xp_binary_problem(object->binary))
			continue;
		/* Most system libraries are stripped: say so only where it hides much. */
		if (xp_binary_status(object->binary) != XP_BINARY_STRIPPED ||
		    share_of(flaws, samples) >= 5)
			xp_vec_push(&troubled,
				    { object, xp_binary_problem(object->binary), samples });
	}
	xp_vec_sort(&troubled, compare_unnamed);
	XP_VEC_FOREACH(each, &troubled) {
		const double share = share_of(flaws, each->samples);

		if (named == NAMED_PROBLEMS || (named && share < LEAST_NAMED_SHARE)) {
			other_samples += each->samples;
			continue;
		}
		named++;
		xp_notice(notices, "%.*f%% of the samples have no name: %s%s%s", decimals_of(share),
			  share, each->problem->message, each->problem->remedy ? "; " : "",
			  each->problem->remedy ?: "");
	}
	if (other_samples)
		xp_notice(notices, "%.*f%% of the samples, in %zu more %s, have no name either",
			  decimals_of(share_of(flaws, other_samples)),
			  share_of(flaws, other_samples), troubled.count - named,
			  troubled.count - named == 1 ? "binary" : "binaries");
}

void xp_explain_stacks(const struct xp_flaws *flaws, enum xp_chain_source source,
		       const struct xp_objects *objects, struct xp_notices *notices)
{
	const uint64_t other_cuts =
		flaws->cut - flaws->cuts.by_reason[XP_CUT_FRAME_POINTER].samples;
	const uint64_t broken = flaws->broken - XP_MIN(other_cuts, flaws->broken);
	struct xp_cuts cuts = flaws->cuts;

	if (source == XP_CHAINS_FRAME_POINTERS && broken * 2 > flaws->samples) {
		xp_notice(notices,
			  "%.1f%% of the stacks do not reach the start of their thread: %s",
			  share_of(flaws, broken),
			  flaws->broken_in_java * 2 > broken
				  ? XP_JVM_STACKS_ADVICE
				  : "code without frame pointers breaks them; record with "
				    "--call-graph unwind");
		xp_notice_sleepers(objects->recording, notices);
		cuts.by_reason[XP_CUT_FRAME_POINTER].samples = 0;
	} else if (flaws->hidden && share_of(flaws, flaws->hidden) >= LEAST_HIDDEN_SHARE) {
		xp_notice(notices,
			  "about %.0f%% of the stacks skip the caller of their innermost function, "
			  "which has set up no frame pointer; record with --call-graph unwind",
			  share_of(flaws, XP_MIN(flaws->hidden, flaws->samples)));
	}
	xp_cuts_explain(&cuts, flaws->samples, objects, notices);
}

/* A view without stacks cannot tell, but generated code beside recorded ones is a good sign. */
static bool has_python_frames(const struct xp_hist *hist, enum xp_chain_source source)
{
	if (source == XP_CHAINS_NONE)
		return false;
	if (hist->profile->options.facets & XP_FACET(STACK)) {
		XP_VEC_FOREACH(location, &hist->locations.all)
			if (xp_is_python_function(location->name))
				return true;
		return false;
	}
	return xp_has_generated_code(&hist->machine->objects);
}

void xp_explain_interpreter(const struct xp_flaws *flaws, const struct xp_objects *objects,
			    struct xp_notices *notices)
{
	if (flaws->interpreted && share_of(flaws, flaws->interpreted) >= LEAST_PYTHON_SHARE)
		xp_explain_python(&objects->all.items[flaws->interpreter],
				  share_of(flaws, flaws->interpreted), notices);
}

void xp_hist_notices(const struct xp_hist *hist, struct xp_notices *notices)
{
	enum xp_chain_source source = XP_CHAINS_NONE;

	XP_VEC_FOREACH(event, &hist->events)
		source = XP_MAX(source, xp_event_chain_source(event->event));
	xp_explain_unnamed(&hist->flaws, &hist->machine->objects, hist->unnamed_samples.items,
			   hist->unnamed_samples.count, notices);
	if (hist->flaws.interpreted && !has_python_frames(hist, source))
		xp_explain_interpreter(&hist->flaws, &hist->machine->objects, notices);
	xp_explain_types(hist, notices);
	xp_explain_own_cost(hist, notices);
	xp_explain_stacks(&hist->flaws, source, &hist->machine->objects, notices);
}
