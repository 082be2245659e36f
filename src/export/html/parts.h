/*
 * The data of a page, which assets/data.js reads. A part is written again, with each `halvings`
 * half as detailed, until it fits its share of the page.
 */
#pragma once

#include "export/html/page.h"

struct xp_html_draft {
	const struct xp_html *page;
	struct xp_notices *notices;
	struct xp_flame_cut cut; /* made by the graph, for the parts after it */
	struct xp_json json;
	struct xp_notices notes; /* what this attempt gave up */
};

/* The steps of the timeline. Without one, all lies in a single slice. */
struct xp_html_slicing {
	uint64_t start, width;
	uint64_t count;
};

static inline uint64_t xp_html_slice(const struct xp_html_slicing *slicing, uint64_t time)
{
	return XP_MIN((time - slicing->start) / slicing->width, slicing->count - 1);
}

/* Members for a layer's object: what all threads did in each slice, and what the busy ones did. */
void xp_html_lanes(struct xp_html_draft *draft, const struct xp_flame_layer *layer,
		   const struct xp_html_slicing *slicing);

typedef void xp_html_part(struct xp_html_draft *draft, unsigned halvings);
xp_html_part xp_html_graph, xp_html_weights, xp_html_files, xp_html_tables;

/* A name, with what is not printable spelled out as on a terminal. */
void xp_html_text(struct xp_json *json, const char *key, const char *text);
/* Five bits to a character from '?' on, lowest first; 32 is added to all but the last. */
void xp_html_pack(struct xp_buf *out, uint64_t number);
