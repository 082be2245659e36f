/*
 * All that describes a record stream: its events, environment and binaries. A reader fills one in,
 * and a writer is given one. A zeroed recording is empty.
 */
#pragma once

#include <time.h>

#include "xperf/base/error.h"
#include "xperf/base/keyset.h"
#include "xperf/data/coverage.h"
#include "xperf/data/env.h"
#include "xperf/data/message.h"
#include "xperf/data/sample.h"
#include "xperf/data/series.h"
#include "xperf/symbol/build_id.h"

struct xp_recorded_event {
	struct xp_sample_plan plan;
	uint32_t index;		/* in the recording's events */
	uint32_t leader;	/* the index of its group's leader; its own outside a group */
	uint32_t group_size;	/* in a leader, with itself; else 0 */
	const char *group_name; /* in a leader, or NULL */
	const char *name;	/* never NULL; a later record may give a better one */
	bool to_unwind;		/* live only: its copies of stacks are to become call chains */
	bool keeps_registers;	/* live only: the user asked for them, so they stay after that */
	XP_VEC(uint64_t) ids;
	/* Of a live :S group that has stopped: by CPU, or all in one where samples name none. */
	XP_VEC(uint64_t) final_counts;
	struct xp_attr attr; /* attr.size is as it was stored */
};

struct xp_recorded_binary {
	const char *path; /* "[kernel.kallsyms]" for the kernel */
	uint8_t cpumode;
	struct xp_build_id build_id;
};

/* Symbols follow the samples that hit them, so naming while reading has to look ahead. */
struct xp_symbol_messages {
	XP_VEC(struct xp_message) all;
	bool final; /* no more will be added */
	/* Reads the input a second time to get them all; NULL where that cannot be done. */
	void (*read_ahead)(void *context);
	void *context;
};

#define XP_FEATURE_BITS 256

/* perf's name of a header section, such as "BUILD_ID"; NULL for one that is not known. */
const char *xp_feature_name(uint64_t number);

/* A header section that xperf has no use for, and keeps for a copy of the recording. */
struct xp_opaque_feature {
	uint64_t number;
	struct xp_bytes payload; /* in the recording's arena */
};

struct xp_recording {
	XP_VEC(struct xp_recorded_event *) events; /* pointers to events stay valid */
	struct {
		uint64_t first; /* the id of dense[0] */
		XP_VEC(struct xp_recorded_event *) dense;
		struct xp_keyset keys;
		XP_VEC(struct xp_recorded_event *) events;
	} by_id;
	uint8_t id_offset; /* in every sample; 0 where all belong to the first event */

	struct xp_env env;
	XP_VEC(struct xp_recorded_binary) binaries;
	struct xp_buf tracing_data; /* tracepoint formats, in perf's and trace-cmd's layout */
	uint64_t first_sample_time, last_sample_time; /* 0 where not stored */
	struct xp_strings metrics;		      /* each as xp_metric_save() gives it */
	struct xp_file_log file_log;		      /* its polls come in as the stream is read */
	struct xp_coverage coverage;		      /* likewise */
	struct xp_symbol_messages symbols;
	XP_VEC(struct xp_opaque_feature) opaque_features;
	struct xp_arena arena;

	/* The rest is set by reading, and is final once the stream has ended. */
	struct {
		const char *path; /* as it was given */
		uint32_t number;  /* from 1, among several whose binaries share a symbolizer */
		bool pipe, directory;
		bool counts_only;   /* written by `stat record` */
		time_t modified;    /* 0 for a pipe */
		long modified_nsec; /* 0 too where a copy has kept only the seconds */
		uint64_t data_offset, data_size;
		uint32_t compression_level, compression_ratio;
		uint64_t features[XP_FEATURE_BITS / 64];
	} file;
	const char *incomplete; /* why the recording is not whole, or NULL */
	uint64_t record_counts[XP_RECORD_TYPES];
	uint64_t unknown_records, unknown_features, damaged_features, damaged_polls;
};

void xp_recording_deinit(struct xp_recording *recording);

/* With NULL for the name, the event is named after its attribute. */
struct xp_recorded_event *xp_recording_add_event(struct xp_recording *recording,
						 const struct xp_attr *attr, const char *name);
/* One per open descriptor: what PERF_EVENT_IOC_ID gives. */
void xp_recording_add_id(struct xp_recording *recording, struct xp_recorded_event *event,
			 uint64_t id);
/* Makes a group of `size` events from `leader` on. False unless so many are ungrouped. */
bool xp_recording_set_group(struct xp_recording *recording, uint32_t leader, uint32_t size,
			    const char *name);
/* Copies the events, binaries and tracepoint formats into an empty recording. */
void xp_recording_copy_description(struct xp_recording *to, const struct xp_recording *from);
/* Copies the path. */
void xp_recording_add_binary(struct xp_recording *recording, const char *path, uint8_t cpumode,
			     const struct xp_build_id *build_id);
/* Copies the message, unless the symbols are final. */
void xp_recording_add_symbols(struct xp_recording *recording, const struct xp_message *message);
/* Makes the symbols final, from a second reading of the same input that has reached its end. */
void xp_recording_take_symbols(struct xp_recording *recording, const struct xp_recording *ahead);
/* Whether the event's samples can be told from those of the events before it. */
bool xp_event_is_distinct(const struct xp_recording *recording,
			  const struct xp_recorded_event *event);
/* The first reason is kept. */
XP_PRINTF(2)
void xp_recording_mark_incomplete(struct xp_recording *recording, const char *format, ...);
/* Says what was cut, damaged or skipped. For when the stream has ended. */
void xp_recording_notices(const struct xp_recording *recording, struct xp_notices *notices);
/* The same for a reader of counts, to which the lack of samples is no news. */
void xp_recording_damage_notices(const struct xp_recording *recording, struct xp_notices *notices);

/* The slow path of xp_recording_event(). */
struct xp_recorded_event *xp_recording_find_id(const struct xp_recording *recording, uint64_t id);

/* NULL for an id that no event has. Id 0, which tools give their own records, is the first's. */
static inline struct xp_recorded_event *xp_recording_event(const struct xp_recording *recording,
							   uint64_t id)
{
	const uint64_t slot = id - recording->by_id.first;

	if (XP_LIKELY(slot < recording->by_id.dense.count && recording->by_id.dense.items[slot]))
		return recording->by_id.dense.items[slot];
	return xp_recording_find_id(recording, id);
}

/* The event of a PERF_RECORD_SAMPLE, or NULL. */
static inline struct xp_recorded_event *xp_sample_event(const struct xp_recording *recording,
							const struct xp_record *record)
{
	if (!recording->id_offset)
		return XP_LIKELY(recording->events.count) ? recording->events.items[0] : NULL;
	if (XP_UNLIKELY(record->size < recording->id_offset + sizeof(uint64_t)))
		return NULL;
	return xp_recording_event(recording,
				  xp_load_u64((const uint8_t *)record + recording->id_offset));
}

/* Decodes the head of any record that is a whole sample, and gives its event; else NULL. */
static inline const struct xp_recorded_event *
xp_sample_head_of(const struct xp_recording *recording, const struct xp_record *record,
		  struct xp_sample_head *head)
{
	const struct xp_recorded_event *event =
		record->type == PERF_RECORD_SAMPLE ? xp_sample_event(recording, record) : NULL;

	return event && xp_sample_decode_head(&event->plan, record, head) ? event : NULL;
}
