/*
 * The base of a stage that needs binaries to rewrite the samples of some events, and so runs on a
 * thread of its own. Each such stage embeds this struct as its first member.
 *
 * Batches keep their order but leave two rounds late, as a sample waits for the mappings that other
 * rings may still hold. If the thread falls too far behind, samples give way to LOST records.
 */
#pragma once

#include "xperf/data/stage.h"
#include "xperf/profile/samples.h"

struct xp_rewriter;

/* It starts as a copy of the original. */
struct xp_rewritten_sample {
	struct xp_sample sample;
	uint16_t misc; /* of its record */
};

struct xp_rewriter_kind {
	/* False for an event whose samples pass as they are; else it describes what comes out. */
	bool (*takes)(struct xp_recorded_event *event);
	/* Appends a sample for the thread, on the one that drains the rings. NULL to copy it. */
	void (*admit)(struct xp_rewriter *rewriter, const struct xp_recorded_event *event,
		      const struct xp_record *record, size_t backlog, struct xp_buf *out);
	void (*rewrite)(struct xp_rewriter *rewriter, const struct xp_resolved_record *original,
			struct xp_rewritten_sample *out);
	/* At the end, with the count of the samples that were dropped. */
	void (*report)(struct xp_rewriter *rewriter, uint64_t dropped);
	void (*deinit)(struct xp_rewriter *rewriter);
	struct xp_symbolizer_options symbols; /* offline, or samples would pile up in a download */
	bool only_code;			      /* it has no use for mappings of data */
	/* After the machine has forgotten objects. */
	void (*forget)(struct xp_rewriter *rewriter);
};

struct xp_rewritten_event {
	bool taken;
	struct xp_sample_plan plan; /* of what comes out */
};

struct xp_rewriter {
	struct xp_stage stage;
	const struct xp_rewriter_kind *kind;
	struct xp_notices *notices;
	struct xp_symbolizer *shared; /* to be used in place of one of its own; or NULL */
	size_t backlog_limit;	      /* how many bytes may wait for the thread */

	struct xp_recording incoming;
	XP_VEC(struct xp_rewritten_event) events;
	uint64_t not_admitted; /* counted by the thread that drains the rings */

	/* Of the thread that rewrites. */
	struct xp_symbolizer *symbolizer;
	struct xp_replay replay;
	struct xp_built_batch out;
	uint64_t overlong;
};

/*
 * Takes over a rewriter from XP_NEW() that has its kind, notices and limit. Changes the recording
 * to describe what comes out.
 */
XP_MUST_USE struct xp_error *xp_rewriter_start(struct xp_rewriter *rewriter,
					       struct xp_recording *recording,
					       struct xp_stage **out);

static inline void xp_attr_drop_user_registers(struct xp_attr *attr)
{
	attr->sample_type &= ~(uint64_t)PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user = 0;
}

/* xp_sample_encode(), with the record's `misc`. */
bool xp_append_sample(struct xp_buf *out, const struct xp_sample_plan *plan,
		      const struct xp_sample *sample, uint16_t misc);
