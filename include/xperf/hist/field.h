/*
 * The columns of a report. A field is a sort key, which splits rows; a measure of a row's sums; or
 * a breakdown of its period into parts. Each declares the facets that it needs, so that nothing
 * else is summed or loaded.
 */
#pragma once

#include "xperf/hist/cell.h"
#include "xperf/profile/profile.h"

struct xp_hist;
struct xp_cell_ref;

struct xp_field {
	const char *name;  /* on the command line and in JSON */
	const char *alias; /* or NULL */
	const char *title;
	uint64_t facets;
	uint8_t min_width;
	bool right_aligned;
	bool needs_source; /* it reads the debug information of each frame */

	/* A sort key: buckets with equal keys share a row, which shows the key's label. */
	uint64_t (*key)(struct xp_hist *hist, const struct xp_bucket *bucket);
	struct xp_cell (*label)(const struct xp_hist *hist, uint64_t key);

	/* Orders rows of equal weight where there are too many labels to compare. May be NULL. */
	uint64_t (*tiebreak)(const struct xp_hist *hist, uint64_t key);

	/* A measure. A sort key that has one shows it instead of its label. */
	struct xp_cell (*measure)(const struct xp_cell_ref *ref);

	/* A breakdown: each bucket lies in one of the parts, whose names end with NULL. */
	const char *const *parts;
	size_t (*part_of)(const struct xp_bucket *bucket);

	/*
	 * A measure over several events, such as a metric, has their indexes here. It is shown with
	 * the first, which gets a row wherever any of them has one.
	 */
	const uint32_t *events;
	size_t event_count;
	const char *json_object; /* holds its key, or NULL */
	const void *data;
};

/* clang-format off */
#define XP_KEY(name_, title_, facets_, key_, label_, ...) \
	{ .name = (name_), .title = (title_), .facets = (facets_), .key = (key_), \
	  .label = (label_), __VA_ARGS__ }
#define XP_MEASURE(name_, title_, measure_, width, ...) \
	{ .name = (name_), .title = (title_), .measure = (measure_), .min_width = (width), \
	  .right_aligned = true, __VA_ARGS__ }
/* clang-format on */

/* Defines a key function from an expression over `hist` and `bucket`. */
#define XP_KEY_FUNCTION(name, value)                                               \
	static uint64_t name(struct xp_hist *hist, const struct xp_bucket *bucket) \
	{                                                                          \
		(void)hist;                                                        \
		return value;                                                      \
	}

/* The key of what was not recorded: these two labels show it as no value. */
#define XP_NO_KEY UINT64_MAX

struct xp_cell xp_number_label(const struct xp_hist *hist, uint64_t key);
/* The key's low half is an index into the hist's texts. */
struct xp_cell xp_text_label(const struct xp_hist *hist, uint64_t key);

/* Some names mean a sort key in one list and a breakdown in the other. */
enum xp_field_list {
	XP_SORT_LIST,
	XP_FIELD_LIST,
};

/* By name or, as in perf, by the start of one; in any letter case. */
XP_MUST_USE struct xp_error *xp_field_find(const char *name, enum xp_field_list list,
					   const struct xp_field **field);
/* Whether the list of -s or that of -F, which may be NULL, has a field that needs the facet. */
bool xp_lists_have_facet(const char *sort, const char *fields, uint64_t facet);
/* For names that the program itself spells out, as in a sort list. */
const struct xp_field *xp_field_named(const char *name);
/* Every built-in field in turn, and then NULL. */
const struct xp_field *xp_field_at(size_t index);
size_t xp_field_part_count(const struct xp_field *field);
