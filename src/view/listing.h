/* An annotation as lines of text, for printing and for scrolling. */
#pragma once

#include "view/options.h"

enum xp_listing_kind {
	XP_LISTING_COMMENT,
	XP_LISTING_SUMMARY,
	XP_LISTING_SOURCE, /* stands above its instructions */
	XP_LISTING_CODE,   /* an instruction, or a source line where those stand alone */
};

struct xp_listing_line {
	enum xp_listing_kind kind;
	char *text; /* escaped */
	struct xp_sums sums;
	/* Indices among the annotation's instructions, plus 1; 0 for none. */
	uint32_t instruction, jumps_to;
};

XP_VEC_TYPE(xp_listing, struct xp_listing_line);

/* Appends the hottest lines, and then the instructions; or the source, if asked or without them. */
void xp_listing_add(struct xp_listing *listing, const struct xp_annotation *annotation,
		    const struct xp_report_options *options, bool source_alone);
/* The whole function in the layout of `perf annotate --stdio`, with its title. */
void xp_listing_add_as_perf(struct xp_listing *listing, const struct xp_annotation *annotation,
			    const struct xp_report_options *options);
void xp_listing_deinit(struct xp_listing *listing);
#define XP_AUTO_LISTING XP_AUTO(xp_listing_deinit)

/* The function's share of its event. */
static inline double xp_function_share(const struct xp_sampled_function *function)
{
	return xp_cell_share(function->sums.period, function->event->total.period).real;
}

/* Raw text, to be freed. It tells functions of one name apart. */
XP_ALLOCATES char *xp_function_title(const struct xp_sampled_function *function);
