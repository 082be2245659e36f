#include "output/message.h"

#include <stdio.h>

#include "output/escape.h"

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
	if (silenced)
		notices->shown = notices->texts.count;
	while (notices->shown < notices->texts.count)
		xp_print_escaped(stderr, "xperf: note: %s", notices->texts.items[notices->shown++]);
}

void xp_print_notices_unless(bool quiet, struct xp_notices *notices)
{
	if (quiet)
		notices->shown = notices->texts.count;
	xp_print_notices(notices);
}
