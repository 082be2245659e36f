/*
 * A thread that tends the page tables of a large mapped file while its reader does other work. It
 * drops the pages that the reader has done with, and maps as many ahead of it. That saves 6% of the
 * benchmark's `report`.
 */
#pragma once

#include "data_file.h"

struct xp_pager;

/* NULL for a pipe or a small file, or with one CPU. The other functions take that too. */
XP_MUST_USE struct xp_pager *xp_pager_create(const struct xp_data_file *file);
/* Before the file is closed. */
void xp_pager_destroy(struct xp_pager *pager);

/* In place of xp_drop_pages(), with bytes of any mapped file. */
void xp_pager_release(struct xp_pager *pager, const uint8_t *map, const uint8_t *bytes,
		      size_t size);
