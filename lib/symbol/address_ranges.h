/* Ranges of addresses that may overlap, each with a number. A zeroed set is empty. */
#pragma once

#include "xperf/base/keyset.h"
#include "xperf/base/vec.h"

struct xp_address_range {
	uint64_t start;
	uint64_t end;
	uint64_t reach; /* the highest end up to here */
	uint32_t value;
};

struct xp_address_ranges {
	XP_VEC(struct xp_address_range) all;
	size_t sorted;
};

void xp_address_ranges_deinit(struct xp_address_ranges *set);
void xp_address_ranges_add(struct xp_address_ranges *set, uint64_t start, uint64_t end,
			   uint32_t value);
/* The highest value among the ranges that hold the address, or XP_NOT_FOUND. */
uint32_t xp_address_ranges_find(struct xp_address_ranges *set, uint64_t address);
/* Likewise among those that hold any address from `first` to `last`. */
uint32_t xp_address_ranges_find_within(struct xp_address_ranges *set, uint64_t first,
				       uint64_t last);
