/* What `script -F` chooses, and which of it each event gets. */
#pragma once

#include "cli/options.h"
#include "xperf/data/recording.h"

enum xp_script_field {
	XP_SHOW_COMM = 1 << 0,
	XP_SHOW_PID = 1 << 1,
	XP_SHOW_TID = 1 << 2,
	XP_SHOW_CPU = 1 << 3,
	XP_SHOW_MISC = 1 << 4,
	XP_SHOW_TOD = 1 << 5,
	XP_SHOW_TIME = 1 << 6,
	XP_SHOW_PERIOD = 1 << 7,
	XP_SHOW_EVENT = 1 << 8,
	XP_SHOW_FLAGS = 1 << 9,
	XP_SHOW_TRACE = 1 << 10,
	XP_SHOW_ADDR = 1 << 11,
	XP_SHOW_DATA_SRC = 1 << 12,
	XP_SHOW_WEIGHT = 1 << 13,
	XP_SHOW_INS_LAT = 1 << 14,
	XP_SHOW_RETIRE_LAT = 1 << 15,
	XP_SHOW_CGROUP = 1 << 16,
	XP_SHOW_IP = 1 << 17,
	XP_SHOW_SYM = 1 << 18,
	XP_SHOW_SYMOFF = 1 << 19,
	XP_SHOW_DSO = 1 << 20,
	XP_SHOW_DSOFF = 1 << 21,
	XP_SHOW_SRCLINE = 1 << 22,
	XP_SHOW_IREGS = 1 << 23,
	XP_SHOW_UREGS = 1 << 24,
	XP_SHOW_BRSTACK = 1 << 25,
	XP_SHOW_BRSTACKSYM = 1 << 26,
	XP_SHOW_BRSTACKOFF = 1 << 27,
	XP_SHOW_BPF_OUTPUT = 1 << 28,
	XP_SHOW_PHYS_ADDR = 1 << 29,
	XP_SHOW_DATA_PAGE_SIZE = 1 << 30,
};

/* An enumerator holds no more than an int. */
#define XP_SHOW_CODE_PAGE_SIZE (UINT32_C(1) << 31)
#define XP_SHOW_BRANCHES (XP_SHOW_BRSTACK | XP_SHOW_BRSTACKSYM | XP_SHOW_BRSTACKOFF)

/* The kernel's fixed types of event, and one for those of all other PMUs. */
#define XP_SCRIPT_TYPES (PERF_TYPE_MAX + 1)

/* A zeroed one is empty. */
struct xp_field_choices {
	struct xp_field_choice {
		bool replaces_default;
		uint32_t added, removed;
	} by_type[XP_SCRIPT_TYPES];
};

xp_option_parser xp_script_parse_fields;
/* Those that are not refused. */
struct xp_strings xp_script_field_names(void);

/* The fields to show of an event; 0 leaves its samples out. */
uint32_t xp_script_fields_of(const struct xp_field_choices *choices,
			     const struct xp_recorded_event *event, bool json);
/* Fails on a field that was asked for and that none of the events concerned has. */
XP_MUST_USE struct xp_error *xp_script_check_fields(const struct xp_field_choices *choices,
						    const struct xp_recording *recording);
