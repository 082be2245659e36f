/* Matches the rows of two profiles. */
#include <inttypes.h>
#include <math.h>

#include "diff_noise.h"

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
			xp_vec_push(&diff->rows,
				    (struct xp_diff_row){
					    .identity = xp_arena_strndup(&diff->arena,
									 xp_buf_text(&identity),
									 identity.size),
					    .labels = labels });
		xp_sums_add(&diff->rows.items[index].sums[side], &xp_ref_row(&ref)->sums);
		xp_sums_add(&diff->total.sums[side], &xp_ref_row(&ref)->sums);
	}
}

double xp_diff_share(const struct xp_diff *diff, const struct xp_diff_row *row, int side)
{
	return xp_cell_share(row->sums[side].period, diff->sides[side].event->total.period).real;
}

double xp_diff_cost(const struct xp_diff *diff, const struct xp_diff_row *row, int side)
{
	return (double)row->sums[side].period / xp_diff_divisor(diff, side);
}

double xp_diff_delta(const struct xp_diff *diff, const struct xp_diff_row *row)
{
	return xp_diff_cost(diff, row, XP_SIDE_NEW) - xp_diff_cost(diff, row, XP_SIDE_OLD);
}

double xp_diff_growth(const struct xp_diff *diff, const struct xp_diff_row *row)
{
	const double old_total = (double)diff->sides[XP_SIDE_OLD].event->total.period;

	return 100 * xp_diff_delta(diff, row) * xp_diff_divisor(diff, XP_SIDE_OLD) /
	       fmax(old_total, 1);
}

const char *xp_diff_verdict(const struct xp_diff *diff, const struct xp_diff_row *row)
{
	return !row->significant ? "noise" : xp_diff_delta(diff, row) > 0 ? "more" : "less";
}

static int compare_rows(const void *left, const void *right, void *diff)
{
	const struct xp_diff_row *a = left, *b = right;
	const double a_size = fabs(xp_diff_delta(diff, a)), b_size = fabs(xp_diff_delta(diff, b));

	if (a->significant != b->significant)
		return b->significant - a->significant;
	if (a_size != b_size)
		return XP_COMPARE(b_size, a_size);
	return XP_COMPARE(b->sums[XP_SIDE_NEW].period, a->sums[XP_SIDE_NEW].period);
}

void xp_diff_init(struct xp_diff *diff, const struct xp_diff_side sides[XP_SIDES], double drift)
{
	XP_AUTO(xp_strpool_deinit) struct xp_strpool identities = { 0 };

	*diff = (struct xp_diff){ .sides = { sides[XP_SIDE_OLD], sides[XP_SIDE_NEW] } };
	add_side(diff, XP_SIDE_NEW, &identities);
	add_side(diff, XP_SIDE_OLD, &identities);
	xp_diff_judge(diff, drift);
	if (diff->rows.count)
		qsort_r(diff->rows.items, diff->rows.count, sizeof(*diff->rows.items), compare_rows,
			diff);
}

void xp_diff_deinit(struct xp_diff *diff)
{
	xp_vec_deinit(&diff->rows);
	xp_arena_deinit(&diff->arena);
}
