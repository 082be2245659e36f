#include "fallbacks.h"

#include <inttypes.h>

/* Later than the oldest headers that xperf builds with. */
#define FORMAT_LOST (UINT64_C(1) << 4)
#define SAMPLE_WEIGHT_STRUCT (UINT64_C(1) << 24)
#define SAMPLE_PAGE_SIZES (UINT64_C(3) << 22)
#define SAMPLE_CGROUP (UINT64_C(1) << 21)

struct fallback {
	enum xp_fallback kind;
	/* Changes the attribute if that may cure the failure, and tells whether it did. */
	bool (*apply)(struct xp_open_attempt *attempt);
	/* NULL where no result changes. */
	void (*report)(const struct xp_open_attempt *attempt, struct xp_notices *notices);
};

static bool was_unsupported(const struct xp_open_attempt *attempt)
{
	return attempt->code == EINVAL || attempt->code == EOPNOTSUPP;
}

static bool exclude_kernel_callchain(struct xp_open_attempt *attempt)
{
	struct xp_attr *attr = &attempt->attr;

	if (!xp_open_was_denied(attempt) || !attr->exclude_kernel ||
	    !(attr->sample_type & PERF_SAMPLE_CALLCHAIN) || attr->exclude_callchain_kernel)
		return false;
	attr->exclude_callchain_kernel = 1;
	return true;
}

static bool exclude_kernel(struct xp_open_attempt *attempt)
{
	const struct xp_open_request *request = attempt->request;
	struct xp_attr *attr = &attempt->attr;

	if (!xp_open_was_denied(attempt) || attr->exclude_kernel || attr->exclude_user ||
	    request->levels_chosen || xp_open_is_cpu_wide(request) ||
	    xp_open_is_kernel_only(request) ||
	    xp_privileges_allow(&attempt->privileges, XP_ACCESS_KERNEL))
		return false;
	attr->exclude_kernel = 1;
	attr->exclude_hv = 1;
	exclude_kernel_callchain(attempt);
	return true;
}

static void report_user_only(const struct xp_open_attempt *attempt, struct xp_notices *notices)
{
	XP_AUTO_FREE char *remedy = xp_privileges_remedy(&attempt->privileges, XP_ACCESS_KERNEL);

	xp_notice(notices,
		  "only user space is measured, because kernel.perf_event_paranoid is %d; to "
		  "include the kernel, %s",
		  attempt->privileges.paranoid, remedy);
}

/*
 * EINVAL does not say which feature the kernel lacks. So before one is dropped, it is tried on an
 * event that has nothing else to object to.
 */
static bool kernel_lacks(const struct xp_open_attempt *attempt, struct xp_attr feature)
{
	const struct xp_open_request self = { .cpu = -1, .group_fd = -1 };

	return attempt->code == EINVAL && !xp_open_works(&self, feature) && errno == EINVAL;
}

#define KERNEL_LACKS(attempt, field, value)                                           \
	({                                                                            \
		struct xp_attr feature_ = xp_open_plainest_attr();                    \
		feature_.field = (value);                                             \
		((attempt)->attr.field & (value)) && kernel_lacks(attempt, feature_); \
	})

static bool drop_lost_count(struct xp_open_attempt *attempt)
{
	if (!KERNEL_LACKS(attempt, read_format, FORMAT_LOST))
		return false;
	attempt->attr.read_format &= ~FORMAT_LOST;
	return true;
}

static bool drop_mapping_build_ids(struct xp_open_attempt *attempt)
{
	if (!KERNEL_LACKS(attempt, build_id, 1))
		return false;
	attempt->attr.build_id = 0;
	return true;
}

static bool drop_kernel_code_records(struct xp_open_attempt *attempt)
{
	if (KERNEL_LACKS(attempt, text_poke, 1))
		attempt->attr.text_poke = 0;
	else if (KERNEL_LACKS(attempt, bpf_event, 1))
		attempt->attr.bpf_event = 0;
	else if (KERNEL_LACKS(attempt, ksymbol, 1))
		attempt->attr.ksymbol = 0;
	else
		return false;
	return true;
}

static bool use_plain_weight(struct xp_open_attempt *attempt)
{
	if (!KERNEL_LACKS(attempt, sample_type, SAMPLE_WEIGHT_STRUCT))
		return false;
	attempt->attr.sample_type &= ~SAMPLE_WEIGHT_STRUCT;
	attempt->attr.sample_type |= PERF_SAMPLE_WEIGHT;
	return true;
}

static bool drop_page_sizes(struct xp_open_attempt *attempt)
{
	if (!KERNEL_LACKS(attempt, sample_type, SAMPLE_PAGE_SIZES))
		return false;
	attempt->attr.sample_type &= ~SAMPLE_PAGE_SIZES;
	return true;
}

static void report_page_sizes(const struct xp_open_attempt *attempt, struct xp_notices *notices)
{
	xp_notice(notices, "%s is recorded without page sizes, which need Linux 5.11",
		  attempt->request->name);
}

static bool drop_cgroups(struct xp_open_attempt *attempt)
{
	if (!KERNEL_LACKS(attempt, sample_type, SAMPLE_CGROUP) && !KERNEL_LACKS(attempt, cgroup, 1))
		return false;
	attempt->attr.sample_type &= ~SAMPLE_CGROUP;
	attempt->attr.cgroup = 0;
	return true;
}

static void report_cgroups(const struct xp_open_attempt *attempt, struct xp_notices *notices)
{
	xp_notice(notices,
		  "%s is recorded without cgroups, which need Linux 5.7 with CONFIG_CGROUP_PERF",
		  attempt->request->name);
}

static bool drop_inherit(struct xp_open_attempt *attempt)
{
	struct xp_attr feature = xp_open_plainest_attr();

	feature.inherit = 1;
	feature.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID;
	if (!attempt->attr.inherit || !(attempt->attr.sample_type & PERF_SAMPLE_READ) ||
	    !kernel_lacks(attempt, feature))
		return false;
	attempt->attr.inherit = 0;
	return true;
}

static void report_inherit(const struct xp_open_attempt *attempt, struct xp_notices *notices)
{
	if (!xp_open_is_cpu_wide(attempt->request))
		xp_notice(notices,
			  "new threads and child processes are not measured: before Linux 6.12, "
			  "samples that read counters (:S) cannot follow them; -a includes them");
}

static bool lower_sample_rate(struct xp_open_attempt *attempt)
{
	const uint64_t limit = attempt->privileges.max_sample_rate;

	if (attempt->code != EINVAL || !attempt->attr.freq || !limit ||
	    attempt->attr.sample_freq <= limit)
		return false;
	attempt->attr.sample_freq = limit;
	return true;
}

static void report_sample_rate(const struct xp_open_attempt *attempt, struct xp_notices *notices)
{
	xp_notice(notices,
		  "sampling at %" PRIu64 " Hz instead of %" PRIu64
		  ", as kernel.perf_event_max_sample_rate allows no more",
		  attempt->attr.sample_freq, attempt->request->attr->sample_freq);
}

static bool include_guests(struct xp_open_attempt *attempt)
{
	if (!was_unsupported(attempt) || !attempt->attr.exclude_guest ||
	    attempt->request->guest_chosen)
		return false;
	attempt->attr.exclude_guest = 0;
	return true;
}

static bool lower_precision(struct xp_open_attempt *attempt)
{
	if (!attempt->request->precise_max || !attempt->attr.precise_ip ||
	    !(was_unsupported(attempt) || attempt->code == ENOENT || attempt->code == ENXIO))
		return false;
	attempt->attr.precise_ip--;
	/*
	 * Intel's precise events may need it and AMD's refuse it, so each level is tried both ways.
	 */
	attempt->attr.exclude_guest = attempt->request->attr->exclude_guest;
	return true;
}

static void report_precision(const struct xp_open_attempt *attempt, struct xp_notices *notices)
{
	if (!attempt->attr.precise_ip && attempt->attr.sample_period)
		xp_notice(notices,
			  "%s has no precise sampling here, so samples may land a few instructions "
			  "late",
			  attempt->request->name);
}

/* In the order in which they are tried. */
static const struct fallback fallbacks[] = {
	{ XP_FALLBACK_USER_ONLY, exclude_kernel, report_user_only },
	{ XP_FALLBACK_USER_CALLCHAIN, exclude_kernel_callchain, NULL },
	{ XP_FALLBACK_OLD_KERNEL, drop_lost_count, NULL },
	{ XP_FALLBACK_OLD_KERNEL, drop_mapping_build_ids, NULL },
	{ XP_FALLBACK_OLD_KERNEL, drop_kernel_code_records, NULL },
	{ XP_FALLBACK_OLD_KERNEL, use_plain_weight, NULL },
	{ XP_FALLBACK_OLD_KERNEL, drop_page_sizes, report_page_sizes },
	{ XP_FALLBACK_OLD_KERNEL, drop_cgroups, report_cgroups },
	{ XP_FALLBACK_NO_INHERIT, drop_inherit, report_inherit },
	{ XP_FALLBACK_SAMPLE_RATE, lower_sample_rate, report_sample_rate },
	{ XP_FALLBACK_NO_EXCLUDE_GUEST, include_guests, NULL },
	{ XP_FALLBACK_PRECISE, lower_precision, report_precision },
};

bool xp_open_fall_back(struct xp_open_attempt *attempt)
{
	for (size_t row = 0; row < XP_ARRAY_SIZE(fallbacks); row++) {
		if (fallbacks[row].apply(attempt)) {
			attempt->applied |= 1U << row;
			return true;
		}
	}
	return false;
}

uint32_t xp_open_report_fallbacks(const struct xp_open_attempt *attempt, struct xp_notices *notices)
{
	uint32_t kinds = 0;

	for (size_t row = 0; row < XP_ARRAY_SIZE(fallbacks); row++) {
		if (!(attempt->applied >> row & 1))
			continue;
		kinds |= fallbacks[row].kind;
		if (fallbacks[row].report)
			fallbacks[row].report(attempt, notices);
	}
	/* lower_precision() may have put it back. */
	return attempt->attr.exclude_guest ? kinds & ~XP_FALLBACK_NO_EXCLUDE_GUEST : kinds;
}
