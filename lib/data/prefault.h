/*
 * A thread that tends the page tables of a large mapped file while its reader does other work. It
 * drops the pages that the reader has done with, and maps as many ahead of it. That saves 5% of the
 * benchmark's `report`, but nothing where the page cache holds the file in large folios.
 */
#pragma once

#include "data_file.h"

struct xp_prefault;

/* NULL for a pipe or a small file, or with one CPU. The other functions take that too. */
XP_MUST_USE struct xp_prefault *xp_prefault_create(const struct xp_data_file *file);
/* Before the file is closed. */
void xp_prefault_destroy(struct xp_prefault *prefault);

/* In place of xp_drop_pages(), with bytes of any mapped file. */
void xp_prefault_release(struct xp_prefault *prefault, const uint8_t *map, const uint8_t *bytes,
			 size_t size);
