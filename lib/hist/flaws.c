/* An account of the samples that lack a name or a whole stack. */
#include "xperf/hist/flaws.h"

#include "fold.h"
#include "xperf/base/text.h"

#define LEAST_NAMED_SHARE 0.1 /* percent */

enum {
	NAMED_PROBLEMS = 4
};

/* What is known of a chain from its outermost frame down to a node. */
enum {
	IS_CUT = 1,
	HAS_USER_FRAME = 2,
	IS_ROOTED = 4,
	IS_CUT_IN_MISSING_BINARY = 8,
};

bool xp_function_starts_thread(const char *name)
{
	static const char *const starts[] = { "_start",	       "__libc_start_", "start_thread",
					      "thread_start",  "_dl_start",	"runtime.goexit",
					      "runtime.mstart" };

	for (size_t i = 0; i < XP_ARRAY_SIZE(starts); i++)
		if (xp_skip_prefix(name, starts[i]))
			return true;
	return !strcmp(name, "main");
}

void xp_count_unnamed(struct xp_hist *hist, const struct xp_bucket *bucket)
{
	if (xp_locations_at(&hist->locations, bucket->frame)->named)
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
	/* In a stripped C library, the function that starts a thread has no name. */
	const bool is_libc_caller = !location->named && node->first_callee != XP_NOT_FOUND &&
				    node->caller == XP_NOT_FOUND &&
				    xp_skip_prefix(object->name, "libc.");

	return HAS_USER_FRAME |
	       (is_libc_caller || xp_function_starts_thread(location->name) ? IS_ROOTED : 0);
}

const struct xp_error *xp_unwinding_problem(const struct xp_object *object)
{
	if (!object->binary || object->identity.kind != XP_BINARY_FILE ||
	    xp_binary_status(object->binary) == XP_BINARY_STRIPPED)
		return NULL;
	return xp_binary_problem(object->binary);
}

/* For the outermost frame of a chain that is cut. */
static uint8_t cut_reason_of(struct xp_hist *hist, const struct xp_call_node *node)
{
	const uint32_t object = hist->locations.all.items[node->location].frame.object;
	const struct xp_error *problem =
		xp_unwinding_problem(&hist->machine->objects.all.items[object]);

	hist->flaws.blind_problem = problem ?: hist->flaws.blind_problem;
	return problem ? IS_CUT_IN_MISSING_BINARY : 0;
}

static bool copies_stacks(const struct xp_recording *recording)
{
	XP_VEC_FOREACH(event, &recording->events)
		if (xp_event_chain_source(*event) == XP_CHAINS_STACK_COPIES)
			return true;
	return false;
}

void xp_count_stack_flaws(struct xp_hist *hist, const struct xp_call_tree *tree)
{
	XP_AUTO_FREE uint8_t *traits = XP_NEW_ARRAY(uint8_t, tree->nodes.count);
	const bool unwinds = copies_stacks(hist->profile->recording);

	for (size_t index = 0; index < tree->nodes.count; index++) {
		const struct xp_call_node *node = &tree->nodes.items[index];

		traits[index] = node->caller == XP_NOT_FOUND ? 0 : traits[node->caller];
		if (unwinds && traits[index] & IS_CUT &&
		    tree->nodes.items[node->caller].caller == XP_NOT_FOUND)
			traits[index] |= cut_reason_of(hist, node);
		if (!(traits[index] & IS_ROOTED))
			traits[index] |= traits_of(hist, node);
	}
	XP_VEC_FOREACH(end, &tree->ends) {
		const uint8_t found = traits[end->node];

		if (end->row == XP_NOT_FOUND)
			continue;
		if (found & IS_CUT_IN_MISSING_BINARY)
			hist->flaws.blind += end->sums.samples;
		if (found & IS_CUT)
			hist->flaws.cut += end->sums.samples;
		if (found & (IS_CUT | HAS_USER_FRAME) && !(found & IS_ROOTED))
			hist->flaws.broken += end->sums.samples;
	}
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

void xp_explain_unnamed(const struct xp_flaws *flaws, const struct xp_objects *objects,
			const uint64_t *unnamed, size_t count, struct xp_notices *notices)
{
	XP_AUTO_VEC XP_VEC(struct unnamed_object) troubled = { 0 };
	uint64_t other_samples = 0;
	size_t named = 0;

	for (size_t index = 0; index < count; index++) {
		const struct xp_object *object = &objects->all.items[index];
		const uint64_t samples = unnamed[index];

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

static const char *const cut_remedies[] = {
	[XP_CHAINS_NONE] = "record with --call-graph unwind",
	[XP_CHAINS_FRAME_POINTERS] = "record with --call-graph unwind",
	[XP_CHAINS_STACK_COPIES] = "copy more of the stack, as with --call-graph unwind,65528",
	[XP_CHAINS_UNWOUND] = "copy more of the stack, as with --call-graph unwind,65528",
	[XP_CHAINS_LBR] = "the hardware keeps few calls: record with --call-graph unwind",
};

void xp_explain_stacks(const struct xp_flaws *flaws, enum xp_chain_source source, bool limited,
		       struct xp_notices *notices)
{
	if (source == XP_CHAINS_FRAME_POINTERS && !limited && flaws->broken * 2 > flaws->samples)
		xp_notice(
			notices,
			"%.1f%% of the stacks do not reach the start of their thread: code without "
			"frame pointers breaks them; record with --call-graph unwind",
			share_of(flaws, flaws->broken));
	else if (flaws->blind * 2 > flaws->cut && share_of(flaws, flaws->blind) >= 1)
		xp_notice(notices,
			  "%.1f%% of the stacks are cut in a binary that is not at hand: %s; %s",
			  share_of(flaws, flaws->blind), flaws->blind_problem->message,
			  flaws->blind_problem->remedy ?: "record with --call-graph unwind");
	else if (flaws->cut && share_of(flaws, flaws->cut) >= 1)
		xp_notice(notices,
			  "%.1f%% of the stacks lack their outer frames and start at [cut]; %s",
			  share_of(flaws, flaws->cut),
			  limited ? "raise --max-stack" : cut_remedies[source]);
}

void xp_hist_notices(const struct xp_hist *hist, struct xp_notices *notices)
{
	enum xp_chain_source source = XP_CHAINS_NONE;

	XP_VEC_FOREACH(event, &hist->events)
		source = XP_MAX(source, xp_event_chain_source(event->event));
	xp_explain_unnamed(&hist->flaws, &hist->machine->objects, hist->unnamed_samples.items,
			   hist->unnamed_samples.count, notices);
	xp_explain_types(hist, notices);
	xp_explain_own_cost(hist, notices);
	xp_explain_stacks(&hist->flaws, source, hist->profile->options.max_stack, notices);
	if (hist->flaws.cut && share_of(&hist->flaws, hist->flaws.cut) >= 1) {
		xp_notice_sleepers(hist->profile->recording, notices);
		xp_notice_precise_chains(hist->profile->recording, notices);
	}
}
