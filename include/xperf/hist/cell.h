/* One value of a table, before an output format has been chosen. */
#pragma once

#include "xperf/base/compiler.h"

enum xp_cell_kind {
	XP_CELL_NONE, /* no value: a dash, or null */
	XP_CELL_TEXT,
	XP_CELL_COUNT,
	XP_CELL_INTEGER,
	XP_CELL_PERCENT,
	XP_CELL_REAL,
	XP_CELL_PART, /* a percentage of the whole for people, the count in JSON */
};

struct xp_cell {
	enum xp_cell_kind kind;
	union {
		const char *text; /* as in the profile: the output escapes it */
		uint64_t count;
		int64_t integer;
		double real;
	};
	uint64_t whole;	  /* of a part */
	uint8_t indent;	  /* blanks before it, in aligned text */
	uint8_t decimals; /* of a real, for people */
	bool uncertain;	  /* it rests on too few samples */
	bool is_time;	 /* a count or integer of nanoseconds, which people get in a fitting unit */
	bool is_command; /* a command line, of which a narrow column keeps the names of files */
	char prefix[12]; /* for people, such as "[k] "; JSON leaves it out */
	const char *suffix; /* JSON has it after text only */
};

static inline struct xp_cell xp_cell_text(const char *text)
{
	return (struct xp_cell){ .kind = XP_CELL_TEXT, .text = text };
}

static inline struct xp_cell xp_cell_command(const char *text)
{
	return (struct xp_cell){ .kind = XP_CELL_TEXT, .text = text, .is_command = true };
}

static inline struct xp_cell xp_cell_count(uint64_t count)
{
	return (struct xp_cell){ .kind = XP_CELL_COUNT, .count = count };
}

static inline struct xp_cell xp_cell_integer(int64_t integer)
{
	return (struct xp_cell){ .kind = XP_CELL_INTEGER, .integer = integer };
}

static inline struct xp_cell xp_cell_real(double real, uint8_t decimals)
{
	return (struct xp_cell){ .kind = XP_CELL_REAL, .real = real, .decimals = decimals };
}

static inline struct xp_cell xp_cell_share(uint64_t part, uint64_t whole)
{
	return (struct xp_cell){ .kind = whole ? XP_CELL_PERCENT : XP_CELL_NONE,
				 .real = whole ? 100.0 * (double)part / (double)whole : 0 };
}
