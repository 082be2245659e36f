/* What c2c.c collects, and c2c_lines.c folds into lines. */
#pragma once

#include "xperf/analysis/c2c.h"

/* The samples that agree in all but their latency. */
struct xp_c2c_touch {
	uint32_t line, classes, cpu;
	bool writes;
	uint64_t address, ip;
	struct xp_frame frame;
	struct xp_data_location data;
	const struct xp_thread *thread;
	uint64_t samples, cycles;
};
