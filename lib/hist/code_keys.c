/* The sort keys that name code: where a sample fell, what called it, and the ends of branches. */
#include <inttypes.h>
#include <regex.h>

#include "fields.h"
#include "xperf/base/text.h"

#define DEFAULT_PARENTS "^sys_|^do_page_fault|^__[a-z0-9]+_sys_|_page_fault$"

static struct xp_frame branch_from(const struct xp_hist *hist, const struct xp_bucket *bucket)
{
	return xp_profile_frame(hist->profile, bucket->extra[XP_FACET_BRANCH_FROM]);
}

static struct xp_frame branch_to(const struct xp_hist *hist, const struct xp_bucket *bucket)
{
	return xp_profile_frame(hist->profile, bucket->extra[XP_FACET_BRANCH_TO]);
}

XP_KEY_FUNCTION(dso_key, xp_object_key(hist, bucket->frame.object))
XP_KEY_FUNCTION(dso_from_key, xp_object_key(hist, branch_from(hist, bucket).object))
XP_KEY_FUNCTION(dso_to_key, xp_object_key(hist, branch_to(hist, bucket).object))

uint64_t xp_object_key(const struct xp_hist *hist, uint64_t object)
{
	return hist->machine->objects.all.items[object].name_index;
}

struct xp_cell xp_object_label(const struct xp_hist *hist, uint64_t key)
{
	return xp_cell_text(xp_strpool_text(&hist->machine->objects.names, (uint32_t)key));
}

XP_KEY_FUNCTION(symbol_key,
		xp_locations_find(&hist->locations, bucket->frame, bucket->inline_depth))
XP_KEY_FUNCTION(address_key, xp_locations_find_address(&hist->locations, bucket->frame, 0))
XP_KEY_FUNCTION(symbol_from_key, xp_locations_find(&hist->locations, branch_from(hist, bucket), 0))
XP_KEY_FUNCTION(symbol_to_key, xp_locations_find(&hist->locations, branch_to(hist, bucket), 0))

static struct xp_cell location_label(const struct xp_hist *hist, uint64_t key)
{
	const struct xp_location *location = &hist->locations.all.items[key];
	const char level = hist->machine->objects.all.items[location->frame.object].level;

	return (struct xp_cell){ .kind = XP_CELL_TEXT,
				 .text = location->name,
				 .prefix = { '[', level, ']', ' ' },
				 .suffix = location->inlined ? " (inlined)" : NULL };
}

static uint64_t location_address(const struct xp_hist *hist, uint64_t key)
{
	return hist->locations.all.items[key].frame.offset;
}

/* The innermost one, or NULL. */
static const struct xp_source_frame *source_of(struct xp_hist *hist, struct xp_frame frame)
{
	const struct xp_source_frames source = xp_locations_source(&hist->locations, frame);

	return source.count && source.frames[0].file ? &source.frames[0] : NULL;
}

/* Files of one name in two directories are two rows: the key's high half has the whole path. */
static uint64_t source_key(struct xp_hist *hist, const char *path, const char *shown)
{
	return xp_pack32(xp_strpool_intern(&hist->texts, path),
			 xp_strpool_intern(&hist->texts, shown));
}

static const char *shown_path(const struct xp_hist *hist, const char *path)
{
	return hist->query->full_paths ? path : xp_path_basename(path);
}

static uint64_t line_key(struct xp_hist *hist, const struct xp_bucket *bucket)
{
	const struct xp_source_frame *source = source_of(hist, bucket->frame);
	const bool has_line = source && source->line;
	XP_AUTO_FREE char *text =
		has_line ? xp_format("%s:%" PRIu32, shown_path(hist, source->file), source->line)
			 : xp_locations_describe(&hist->locations, bucket->frame);

	return source_key(hist,
			  has_line ? source->file
				   : hist->machine->objects.all.items[bucket->frame.object].name,
			  text);
}

static uint64_t file_key(struct xp_hist *hist, const struct xp_bucket *bucket)
{
	const struct xp_source_frame *source = source_of(hist, bucket->frame);

	return source ? source_key(hist, source->file, shown_path(hist, source->file)) : XP_NO_KEY;
}

static int compile_parents(regex_t *pattern, const char *text)
{
	return regcomp(pattern, text ? text : DEFAULT_PARENTS, REG_EXTENDED | REG_NOSUB);
}

struct xp_error *xp_query_set_parents(struct xp_query *query, const char *pattern)
{
	regex_t compiled;
	const int failure = compile_parents(&compiled, pattern);
	char reason[128];

	if (failure) {
		regerror(failure, &compiled, reason, sizeof(reason));
		return xp_error_remedy(
			xp_error_new("'%s' is not a regular expression: %s", pattern, reason),
			"write an extended one, such as '^main$|^worker_'");
	}
	regfree(&compiled);
	query->parent_pattern = pattern;
	return NULL;
}

/* A stack's caller has a smaller number, so one pass gives each its innermost match. */
static uint32_t *find_parents(struct xp_hist *hist)
{
	const struct xp_stacks *stacks = &hist->profile->stacks;
	const uint32_t other = xp_strpool_intern(&hist->texts, XP_NO_PARENT);
	uint32_t *parents = XP_NEW_ARRAY(uint32_t, stacks->keys.count);
	XP_MAP(const char *, bool) matches = { 0 }; /* so that each name is tried once */
	regex_t pattern;

	if (compile_parents(&pattern, hist->query->parent_pattern))
		xp_out_of_memory();
	for (uint32_t index = 0; index < stacks->keys.count; index++) {
		const struct xp_stack stack = xp_stacks_get(stacks, index);
		const char *name = xp_locations_at(&hist->locations, stack.frame)->name;

		if (*xp_map_get_or_add(&matches, name, !regexec(&pattern, name, 0, NULL, 0)))
			parents[index] = xp_strpool_intern(&hist->texts, name);
		else
			parents[index] =
				stack.caller == XP_NO_STACK ? other : parents[stack.caller];
	}
	xp_map_deinit(&matches);
	regfree(&pattern);
	return parents;
}

static uint64_t parent_key(struct xp_hist *hist, const struct xp_bucket *bucket)
{
	if (!hist->parent_of_stack)
		hist->parent_of_stack = find_parents(hist);
	return hist->parent_of_stack[bucket->extra[XP_FACET_STACK]];
}

static uint64_t mispredict_key(struct xp_hist *hist, const struct xp_bucket *bucket)
{
	const uint64_t flags = bucket->extra[XP_FACET_BRANCH_PREDICTION];

	return xp_strpool_intern(&hist->texts, flags & 1 ? "Y" : flags ? "N" : "N/A");
}

XP_KEY_FUNCTION(cycles_key, bucket->extra[XP_FACET_BRANCH_CYCLES] ?: XP_NO_KEY)

const struct xp_field xp_code_fields[] = {
	XP_KEY("dso", "Shared Object", XP_FACET(OBJECT), dso_key, xp_object_label),
	XP_KEY("sym", "Symbol", XP_FACETS_FRAME, symbol_key, location_label, .alias = "symbol",
	       .tiebreak = location_address),
	XP_KEY("symoff", "Symbol Offset", XP_FACETS_FRAME, address_key, location_label,
	       .alias = "addr", .tiebreak = location_address),
	XP_KEY("srcline", "Source:Line", XP_FACETS_FRAME, line_key, xp_text_label,
	       .needs_source = true),
	XP_KEY("srcfile", "Source File", XP_FACETS_FRAME, file_key, xp_text_label,
	       .needs_source = true),
	XP_KEY("parent", "Parent symbol", XP_FACET(STACK), parent_key, xp_text_label),
	XP_KEY("dso_from", "Source Shared Object", XP_FACET(BRANCH_FROM), dso_from_key,
	       xp_object_label),
	XP_KEY("dso_to", "Target Shared Object", XP_FACET(BRANCH_TO), dso_to_key, xp_object_label),
	XP_KEY("symbol_from", "Source Symbol", XP_FACET(BRANCH_FROM), symbol_from_key,
	       location_label),
	XP_KEY("symbol_to", "Target Symbol", XP_FACET(BRANCH_TO), symbol_to_key, location_label),
	XP_KEY("mispredict", "Branch Mispredicted", XP_FACET(BRANCH_PREDICTION), mispredict_key,
	       xp_text_label),
	XP_KEY("cycles", "Basic Block Cycles", XP_FACET(BRANCH_CYCLES), cycles_key, xp_number_label,
	       .right_aligned = true),
	{ 0 },
};
