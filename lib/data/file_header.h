/* Reads what stands before the records of a file or pipe, and the features after those of a file.
 */
#pragma once

#include "data_file.h"
#include "xperf/data/recording.h"

/*
 * Fills in the recording and leaves the file at its first record. *unfinished is set if the header
 * does not say where the records end.
 */
XP_MUST_USE struct xp_error *xp_file_header_read(struct xp_data_file *file,
						 struct xp_recording *recording, bool *unfinished);
