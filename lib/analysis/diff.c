#include "xperf/analysis/diff.h"

#include <inttypes.h>
#include <math.h>

#include "xperf/base/statistics.h"

/* The chance that a comparison of two like runs flags any row at all. */
static const double false_alarm_rate = 0.005;
/* A whole run is faster or slower than another; shares drift less than costs. */
static const double share_drift_ratio = 0.5;
/* About the most that one preemption costs a thread. */
static const double time_slice_ns = 10 * XP_NS_PER_MS;

size_t xp_stable_name_length(const char *name)
{
	static const char *const marks[] = { ".isra.", ".constprop.", ".part.",	     ".cold",
					     ".llvm.", ".lto_priv.",  ".localalias", " [clone " };
	size_t length = strlen(name);

	for (size_t i = 0; i < XP_ARRAY_SIZE(marks); i++) {
		const char *mark = strstr(name, marks[i]);

		if (mark && mark > name)
			length = XP_MIN(length, (size_t)(mark - name));
	}
	return length;
}

/* Addresses move in a rebuild, so all that has no name in an object is one row. */
static const char *stable_symbol(struct xp_diff *diff, const struct xp_hist *hist, uint64_t key)
{
	const struct xp_location *location = &hist->locations.all.items[key];

	if (!location->named)
		return "[unknown]";
	return xp_arena_strndup(&diff->arena, location->name,
				xp_stable_name_length(location->name));
}

/* Appends what must be equal in the other profile, and returns what to show. */
static struct xp_cell add_label(struct xp_diff *diff, int side, const struct xp_cell_ref *ref,
				size_t key_index, struct xp_buf *identity)
{
	const struct xp_field *field = ref->hist->query->keys.items[key_index];
	const struct xp_objects *other = &diff->sides[!side].hist->machine->objects;
	const uint64_t key = xp_ref_key(ref, key_index);
	struct xp_cell label = field->label(ref->hist, key);

	if (field == xp_field_named("sym"))
		label.text = stable_symbol(diff, ref->hist, key);
	/* An object that the other profile never mapped may be there under another name. */
	const bool is_renamed = field == xp_field_named("dso") &&
				ref->hist->query->keys.count > 1 &&
				xp_strpool_find(&other->names, label.text) == XP_NOT_FOUND;

	if (label.kind != XP_CELL_TEXT)
		xp_buf_printf(identity, "%" PRIu64 " ", label.count);
	else if (!is_renamed)
		xp_buf_printf(identity, "%zu %s%s", strlen(label.text), label.prefix, label.text);
	return label;
}

static void add_side(struct xp_diff *diff, int side, struct xp_strpool *identities)
{
	struct xp_cell_ref ref = { .hist = diff->sides[side].hist,
				   .event = diff->sides[side].event };
	const size_t key_count = ref.hist->query->keys.count;
	XP_AUTO_BUF struct xp_buf identity = { 0 };

	XP_VEC_FOREACH(row, &ref.event->shown) {
		struct xp_cell *labels = xp_arena_alloc(&diff->arena, key_count * sizeof(*labels));

		ref.row = *row;
		xp_buf_resize(&identity, 0);
		for (size_t i = 0; i < key_count; i++)
			labels[i] = add_label(diff, side, &ref, i, &identity);
		const uint32_t index = xp_strpool_intern(identities, xp_buf_text(&identity));

		if (index == diff->rows.count)
			xp_vec_push(&diff->rows, (struct xp_diff_row){ .labels = labels });
		xp_sums_add(&diff->rows.items[index].sums[side], &xp_ref_row(&ref)->sums);
	}
}

static double total_of(const struct xp_diff *diff, int side)
{
	return (double)diff->sides[side].event->total.period;
}

double xp_diff_share(const struct xp_diff *diff, const struct xp_diff_row *row, int side)
{
	return xp_cell_share(row->sums[side].period, diff->sides[side].event->total.period).real;
}

static double change_of(const struct xp_diff_row *row)
{
	return (double)row->sums[XP_SIDE_NEW].period - (double)row->sums[XP_SIDE_OLD].period;
}

double xp_diff_growth(const struct xp_diff *diff, const struct xp_diff_row *row)
{
	return 100 * change_of(row) / fmax(total_of(diff, XP_SIDE_OLD), 1);
}

static double mean_period(const struct xp_sums *sums)
{
	return (double)sums->period / (double)XP_MAX(sums->samples, 1);
}

static double clock_period(const struct xp_profile *profile)
{
	if (profile->options.wall->clock == XP_NOT_FOUND)
		return XP_NS_PER_MS;

	const struct xp_attr *attr = &xp_profile_event(profile, profile->options.wall->clock)->attr;

	return attr->freq ? (double)XP_NS_PER_SEC / (double)XP_MAX(attr->sample_freq, 1)
			  : (double)attr->sample_period;
}

/*
 * Short waits, such as preemptions, come by chance as samples do. One of k time slices is hardly
 * chance, and counts as k * k samples. The mean over all rows says nothing here: idle threads set
 * it.
 */
static double wall_per_sample(const struct xp_diff *diff, const struct xp_diff_row *row, int side)
{
	const double own =
		fmax(mean_period(&row->sums[XP_SIDE_OLD]), mean_period(&row->sums[XP_SIDE_NEW]));

	return fmax(clock_period(diff->sides[side].hist->profile),
		    fmin(own, time_slice_ns * time_slice_ns / fmax(own, 1)));
}

static struct xp_sampled_cost cost_of(const struct xp_diff *diff, const struct xp_diff_row *row,
				      int side, double scale)
{
	const struct xp_sums *total = &diff->sides[side].event->total, *own = &row->sums[side];
	const double per_sample = diff->sides[side].hist->profile->options.wall
					  ? wall_per_sample(diff, row, side)
					  : fmax(mean_period(total), mean_period(own));

	return (struct xp_sampled_cost){ (double)own->period * scale, per_sample * scale };
}

/* `scale` brings the new side to the old one's measure. */
static double deviations(const struct xp_diff *diff, const struct xp_diff_row *row, double scale,
			 double drift)
{
	return xp_change_z_score(cost_of(diff, row, XP_SIDE_OLD, 1),
				 cost_of(diff, row, XP_SIDE_NEW, scale), drift);
}

/*
 * Either the cost changed by more than runs differ, or it changed and the rest of the run did not.
 */
bool xp_diff_is_significant(const struct xp_diff *diff, const struct xp_diff_row *row, double drift,
			    size_t judged)
{
	const double allowed_chance = false_alarm_rate / (double)judged;
	const double old_rest = total_of(diff, XP_SIDE_OLD) - (double)row->sums[XP_SIDE_OLD].period;
	const double new_rest = total_of(diff, XP_SIDE_NEW) - (double)row->sums[XP_SIDE_NEW].period;
	const double alone = deviations(diff, row, 1, drift);

	if (xp_p_value(alone) < allowed_chance)
		return true;
	/* A small rest is too uncertain a yardstick. */
	if (old_rest < total_of(diff, XP_SIDE_OLD) / 2 ||
	    new_rest < total_of(diff, XP_SIDE_NEW) / 2 || !new_rest)
		return false;
	const double closely = deviations(diff, row, 1, drift * share_drift_ratio);
	const double against_rest =
		deviations(diff, row, old_rest / new_rest, drift * share_drift_ratio);

	return closely * against_rest > 0 &&
	       xp_p_value(fmin(fabs(closely), fabs(against_rest))) < allowed_chance;
}

static int compare_rows(const void *left, const void *right)
{
	const struct xp_diff_row *a = left, *b = right;

	if (a->significant != b->significant)
		return b->significant - a->significant;
	if (fabs(change_of(a)) != fabs(change_of(b)))
		return XP_COMPARE(fabs(change_of(b)), fabs(change_of(a)));
	return XP_COMPARE(b->sums[XP_SIDE_NEW].period, a->sums[XP_SIDE_NEW].period);
}

void xp_diff_init(struct xp_diff *diff, const struct xp_diff_side sides[XP_SIDES], double drift)
{
	XP_AUTO(xp_strpool_deinit) struct xp_strpool identities = { 0 };

	*diff = (struct xp_diff){ .sides = { sides[XP_SIDE_OLD], sides[XP_SIDE_NEW] } };
	add_side(diff, XP_SIDE_NEW, &identities);
	add_side(diff, XP_SIDE_OLD, &identities);
	XP_VEC_FOREACH(row, &diff->rows)
		row->significant = xp_diff_is_significant(diff, row, drift, diff->rows.count);
	xp_vec_sort(&diff->rows, compare_rows);
}

void xp_diff_deinit(struct xp_diff *diff)
{
	xp_vec_deinit(&diff->rows);
	xp_arena_deinit(&diff->arena);
}
