#include "support/formats.h"

#include <stdio.h>

#include "xperf/base/io.h"

enum {
	LARGEST_FILE = 1 << 20
};

void put_tracing_data(struct xp_buf *data, const struct xp_strings *paths)
{
	static const char start[] = "\027\010Dtracing0.6\0\0\x08\0\x10\0\0",
			  strings[] = "0x1 : \"constant\"\n";
	XP_AUTO_BUF struct xp_buf file = { 0 };

	xp_buf_append(data, start, sizeof(start) - 1);
	xp_buf_append(data, "header_page", sizeof("header_page"));
	xp_buf_u64(data, 0);
	xp_buf_append(data, "header_event", sizeof("header_event"));
	xp_buf_u64(data, 0);
	xp_buf_u32(data, 0); /* ftrace's own formats */
	xp_buf_u32(data, 1);
	xp_buf_append(data, "test", sizeof("test"));
	xp_buf_u32(data, (uint32_t)paths->count);
	XP_VEC_FOREACH(path, paths) {
		const struct xp_error *error = xp_read_file(*path, LARGEST_FILE, &file);

		if (error) {
			fprintf(stderr, "%s\n", error->message);
			exit(EXIT_FAILURE);
		}
		xp_buf_u64(data, file.size);
		xp_buf_append(data, file.data, file.size);
	}
	xp_buf_u32(data, 0); /* kallsyms */
	xp_buf_u32(data, sizeof(strings) - 1);
	xp_buf_puts(data, strings);
	xp_buf_u64(data, 0); /* saved command lines */
}
