/* -D: each record in hexadecimal and then field by field, in the layout of perf's dump. */
#pragma once

#include "xperf/data/pipeline.h"
#include "xperf/profile/samples.h"

struct xp_dumped_batch {
	uintptr_t start;
	uint64_t size, position;
};

/* Its stage learns where each batch lay in the file. A zeroed one may be released. */
struct xp_raw_dump {
	struct xp_stage stage;
	const struct xp_recording *recording;
	const char *path;
	struct xp_buf *out;
	XP_VEC(struct xp_dumped_batch) batches;
	uint64_t position;
};

/* Before anything is read. It must outlive the pipeline. Round markers are appended as they come.
 */
void xp_raw_dump_init(struct xp_raw_dump *dump, struct xp_pipeline *pipeline, const char *path,
		      struct xp_buf *out);
void xp_raw_dump_deinit(struct xp_raw_dump *dump);

/* Appends a record of a sequence (profile/sequence.h). */
void xp_raw_dump_record(const struct xp_raw_dump *dump, struct xp_machine *machine,
			const struct xp_resolved_record *current);
