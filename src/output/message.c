#include "output/message.h"

#include <stdio.h>

#include "output/escape.h"

static void print_caret(const char *input, size_t offset)
{
	XP_AUTO_FREE char *before = xp_strndup(input, offset);
	XP_AUTO_BUF struct xp_buf shown = { 0 };

	xp_escape_terminal(&shown, before);
	xp_print_escaped(stderr, "    %s", input);
	fprintf(stderr, "    %*s^\n", (int)xp_text_width(xp_buf_text(&shown)), "");
}

/* Messages quote names from files and profiles, so they are escaped like any other. */
void xp_print_error(const struct xp_error *error)
{
	xp_print_escaped(stderr, "xperf: %s", error->message);
	if (error->input)
		print_caret(error->input, error->input_offset);
	if (error->remedy)
		xp_print_escaped(stderr, "  hint: %s", error->remedy);
}

void xp_print_notices(struct xp_notices *notices)
{
	while (notices->shown < notices->texts.count)
		xp_print_escaped(stderr, "xperf: note: %s", notices->texts.items[notices->shown++]);
}

void xp_print_notices_unless(bool quiet, struct xp_notices *notices)
{
	if (quiet)
		notices->shown = notices->texts.count;
	xp_print_notices(notices);
}
