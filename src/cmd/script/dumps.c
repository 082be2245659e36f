#include "cmd/script/dumps.h"

#include <inttypes.h>

enum {
	LONGEST_NAME = 128
};

void xp_dumps_deinit(struct xp_dumps *dumps)
{
	XP_VEC_FOREACH(dump, dumps) {
		xp_output_file_close(&dump->file);
		free(dump->path);
	}
	xp_vec_deinit(dumps);
}

/* The name comes from the recording: it must lead to no other directory or event's file. */
static char *path_for(const struct xp_dumps *dumps, const char *input,
		      const struct xp_recorded_event *event)
{
	XP_AUTO_FREE char *name = xp_strndup(event->name, LONGEST_NAME);

	for (char *at = name; *at; at++)
		if (*at == '/' || (uint8_t)*at < ' ')
			*at = '_';
	input = strcmp(input, "-") != 0 ? input : "perf.data";
	XP_AUTO_FREE char *path = xp_format("%s.%s.dump", input, name);

	XP_VEC_FOREACH(other, dumps)
		if (other->path && !strcmp(other->path, path))
			return xp_format("%s.%s.dump.%" PRIu32, input, name, event->index);
	return XP_TAKE(path);
}

struct xp_error *xp_dumps_write(struct xp_dumps *dumps, const char *input,
				const struct xp_recorded_event *event, const char *text,
				size_t size)
{
	if (event->index >= dumps->count)
		xp_vec_resize(dumps, event->index + 1);
	struct xp_dump *dump = &dumps->items[event->index];

	if (!dump->path) {
		dump->path = path_for(dumps, input, event);
		XP_TRY(xp_output_file_open(&dump->file, dump->path));
	}
	dump->samples++;
	fwrite(text, 1, size, dump->file.stream);
	return NULL;
}

struct xp_error *xp_dumps_finish(struct xp_dumps *dumps, struct xp_notices *notices)
{
	XP_VEC_FOREACH(dump, dumps) {
		if (!dump->path)
			continue;
		XP_TRY(xp_output_file_commit(&dump->file));
		xp_notice(notices, "wrote %s (%" PRIu64 " samples)", dump->path, dump->samples);
	}
	return NULL;
}
