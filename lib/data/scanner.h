/*
 * Cuts the files of a recording into batches: it checks the size of each record, decompresses, and
 * keeps the recording's description up to date.
 */
#pragma once

#include <zstd.h>

#include "batch_pool.h"
#include "data_file.h"
#include "tool_records.h"

struct xp_scanner {
	struct xp_recording *recording;
	struct xp_data_file *file, *files_end; /* those that are yet to end */
	bool unfinished;		       /* the records end at xperf's end mark, if any */
	uint64_t bytes_read;
	struct xp_tool_records tool_records;

	/* One zstd stream runs through all compressed records of a file. */
	struct {
		ZSTD_DStream *stream;
		ZSTD_inBuffer input;
		bool busy;	    /* the input may yield more */
		struct xp_buf tail; /* the start of a record that the next input goes on with */
		uint64_t bytes_in, bytes_kept; /* over all files; samples are not kept */
	} inflater;
};

/* Each file is at its first record. `unfinished` is what xp_file_header_read() found. */
void xp_scanner_init(struct xp_scanner *scanner, struct xp_recording *recording,
		     struct xp_data_files *files, bool unfinished);
void xp_scanner_deinit(struct xp_scanner *scanner);

/* Fills an empty batch. It stays empty at the end of the last file. */
XP_MUST_USE struct xp_error *xp_scanner_fill(struct xp_scanner *scanner,
					     struct xp_pooled_batch *pooled);
