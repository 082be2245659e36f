#include "xperf/profile/cuts.h"

#include <inttypes.h>

#include "xperf/base/text.h"
#include "xperf/data/off_cpu.h"
#include "xperf/profile/chain.h"
#include "xperf/profile/runtimes.h"

void xp_cuts_add(struct xp_cuts *cuts, enum xp_cut reason, const struct xp_recorded_event *event,
		 uint32_t object, uint64_t samples)
{
	struct xp_cut_count *count = &cuts->by_reason[reason];

	count->samples += samples;
	if (count->event && count->object == object) {
		count->lead += samples;
	} else if (count->lead > samples) {
		count->lead -= samples;
	} else {
		count->lead = samples - count->lead;
		count->object = object;
		count->event = event;
	}
}

const struct xp_error *xp_unwinding_problem(const struct xp_object *object)
{
	if (!object->binary || object->identity.kind != XP_BINARY_FILE)
		return NULL;
	if (xp_binary_status(object->binary) <= XP_BINARY_STRIPPED)
		return xp_binary_loss(object->binary);
	return xp_binary_problem(object->binary);
}

static char *lacks_binary(const struct xp_cuts *cuts, const struct xp_object *object,
			  const char *others)
{
	const struct xp_error *problem = xp_unwinding_problem(object);

	/* The copies of the stack are gone, so finding the binary now mends nothing. */
	if (!problem || cuts->by_recorder ||
	    xp_event_chain_source(cuts->by_reason[XP_CUT_NO_BINARY].event) !=
		    XP_CHAINS_STACK_COPIES)
		return xp_format(
			"%s%s could not be read while recording; record again, and keep it "
			"in place and readable until the end",
			object->name, others);
	return xp_format("they are cut in a binary that is not at hand%s: %s; %s", others,
			 problem->message, problem->remedy ?: "record with --call-graph unwind");
}

static char *lacks_tables(const struct xp_object *object, const char *name)
{
	if (object->identity.kind != XP_BINARY_FILE)
		return xp_format("the code of %s has no call-frame tables, and keeps no frame "
				 "pointer",
				 name);
	return xp_format("code in %s has neither call-frame tables nor a frame pointer; build it "
			 "with -fasynchronous-unwind-tables",
			 name);
}

/* The cause, and the remedy if there is one. */
static char *describe(const struct xp_cuts *cuts, enum xp_cut reason,
		      const struct xp_objects *objects)
{
	const struct xp_cut_count *count = &cuts->by_reason[reason];
	const struct xp_object *object = &objects->all.items[count->object];
	const struct xp_attr *attr = &count->event->attr;
	/* The share is that of the reason, and not of this one object. */
	const char *others = count->lead < count->samples ? " (among others)" : "";
	XP_AUTO_FREE char *name = xp_format("%s%s", object->name, others);

	if ((reason == XP_CUT_NO_TABLES || reason == XP_CUT_FRAME_POINTER) &&
	    xp_object_is_java(objects, object))
		return xp_strdup(XP_JVM_STACKS_ADVICE);
	switch (reason) {
	case XP_CUT_COPY_FULL:
		return xp_format("they are larger than the %" PRIu32 " bytes that were copied; "
				 "copy more of the stack, as with --call-graph unwind,%d",
				 attr->sample_stack_user, XP_LARGEST_STACK_COPY);
	case XP_CUT_TOO_LARGE:
		return xp_format("they are larger than the %d bytes that the kernel can copy; "
				 "build with -fno-omit-frame-pointer, and record with -g",
				 XP_LARGEST_STACK_COPY);
	case XP_CUT_COPY_SHORT:
		return xp_strdup("the kernel's copy stopped at a page that was not in memory; "
				 "build with -fno-omit-frame-pointer, and record with -g");
	case XP_CUT_SHORTENED:
		return xp_strdup("their copies were shortened when unwinding fell behind; sample "
				 "less often");
	case XP_CUT_NO_TABLES:
		return lacks_tables(object, name);
	case XP_CUT_NO_BINARY:
		return lacks_binary(cuts, object, others);
	case XP_CUT_BAD_RULE:
		return xp_format("the call-frame tables of %s do not lead to a caller", name);
	case XP_CUT_OTHER_STACK:
		return xp_strdup("the rest is on another stack, as with coroutines and "
				 "sigaltstack(), and the kernel copies only one");
	case XP_CUT_TOO_DEEP:
		return xp_format("they have more than the %d frames that are unwound",
				 XP_UNWOUND_DEPTH_LIMIT);
	case XP_CUT_NO_UNWINDER:
		return xp_strdup("xperf cannot unwind programs of that architecture");
	case XP_CUT_ASLEEP:
		return xp_strdup("their threads were asleep from the start, and /proc shows too "
				 "few registers to unwind them in any mode");
	case XP_CUT_RETURNED:
		return xp_strdup(
			"the function of a precise sample had returned before the kernel "
			"took the stack; use an event without precision, such as -e cycles");
	case XP_CUT_FRAME_POINTER:
		return xp_format("code in %s keeps no frame pointer; record with --call-graph "
				 "unwind",
				 name);
	case XP_CUT_KERNEL_LIMIT:
		return xp_format("the kernel follows frame pointers for only %d frames; record "
				 "with --call-graph unwind",
				 attr->sample_max_stack ?: XP_KERNEL_DEPTH_LIMIT);
	case XP_CUT_LBR:
		return xp_strdup("the hardware keeps few calls; record with --call-graph unwind");
	case XP_CUT_DEFERRED:
		return xp_strdup("their user parts were deferred, and are not in the recording");
	case XP_CUT_MAX_STACK:
		return xp_strdup("they have more frames than were asked for; raise --max-stack");
	case XP_CUT_LOADING:
		return xp_format("they were taken while %s was still being read", name);
	default:
		return xp_strdup(
			"the recording does not say why; record again to have the reason kept");
	}
}

void xp_cuts_explain(const struct xp_cuts *cuts, uint64_t stacks, const struct xp_objects *objects,
		     struct xp_notices *notices)
{
	uint64_t all = 0, most = 0;

	for (size_t reason = 0; reason < XP_CUT_COUNT; reason++) {
		all += cuts->by_reason[reason].samples;
		most = XP_MAX(most, cuts->by_reason[reason].samples);
	}
	if (!all || !stacks || all * 100 < stacks)
		return;
	for (enum xp_cut reason = 0; reason < XP_CUT_COUNT; reason++) {
		const struct xp_cut_count *count = &cuts->by_reason[reason];

		if (count->samples < most && count->samples * 100 < stacks)
			continue;
		XP_AUTO_FREE char *why = describe(cuts, reason, objects);

		xp_notice(notices,
			  "%.1f%% of the stacks lack their outer frames and start at [cut]: %s",
			  100.0 * (double)count->samples / (double)stacks, why);
		if (reason == XP_CUT_UNEXPLAINED)
			xp_notice_sleepers(objects->recording, notices);
	}
}
