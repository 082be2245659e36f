/* Symbols in order of address, and the choice among those that share one. */
#pragma once

#include "xperf/symbol/symbolizer.h"

/* A zeroed table is empty. */
struct xp_symbol_table {
	XP_VEC(struct xp_symbol) symbols;
	uint64_t *reach; /* the highest end up to each symbol; NULL if none overlap */
	/* For equal steps of address, the last symbol that starts before each; or NULL. */
	uint32_t *index;
};

void xp_symbol_table_deinit(struct xp_symbol_table *table);
/* The innermost symbol that covers the address, or NULL. */
const struct xp_symbol *xp_symbol_table_find(const struct xp_symbol_table *table, uint64_t address);

struct xp_candidate {
	uint64_t start;
	uint64_t size;
	const char *name;
	uint32_t room;	    /* how far one of no size may extend, if nothing follows sooner */
	uint8_t rank;	    /* among aliases, the highest wins */
	bool indirect;	    /* an ifunc: it returns the function to use */
	bool older_version; /* kept for programs linked long ago */
};

XP_VEC_TYPE(xp_candidates, struct xp_candidate);

/* Fills an empty table, and releases the candidates. */
void xp_symbol_table_build(struct xp_symbol_table *table, struct xp_candidates *candidates);
