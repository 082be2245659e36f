#include "output/message.h"

#include <stdio.h>

#include "output/escape.h"
#include "output/notices.h"

static bool silenced;

/* Messages quote names from files and profiles, so they are escaped like any other. */
void xp_print_error(const struct xp_error *error)
{
	xp_print_escaped(stderr, "xperf: %s", error->message);
	if (error->input) {
		XP_AUTO_FREE char *before = xp_strndup(error->input, error->input_offset);

		xp_print_escaped(stderr, "    %s", error->input);
		fprintf(stderr, "    %*s^\n", (int)xp_escaped_width(before), "");
	}
	if (error->remedy)
		xp_print_escaped(stderr, "  hint: %s", error->remedy);
}

void xp_silence_notices(void)
{
	silenced = true;
}

void xp_print_notices(struct xp_notices *notices)
{
	XP_AUTO_STRINGS struct xp_strings lines = { 0 };

	if (!silenced)
		xp_notices_merge(notices, notices->shown, &lines);
	notices->shown = notices->texts.count;
	XP_VEC_FOREACH(line, &lines)
		xp_print_escaped(stderr, "xperf: note: %s", *line);
}

void xp_print_notices_unless(bool quiet, struct xp_notices *notices)
{
	if (quiet)
		notices->shown = notices->texts.count;
	xp_print_notices(notices);
}
