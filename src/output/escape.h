/* Keeps names from a profile from acting as control codes or syntax. These append to `out`. */
#pragma once

#include <stdio.h>

#include "xperf/base/buf.h"

/* Control characters, direction overrides and invalid UTF-8 become \xNN. */
void xp_escape_terminal(struct xp_buf *out, const char *text);
/* As for a terminal but keeping newlines and tabs, and quoted by RFC 4180 where it must be. */
void xp_escape_csv(struct xp_buf *out, const char *text, const char *separator);
/* As for a terminal, and with a backslash before what Markdown would take for markup. */
void xp_escape_markdown(struct xp_buf *out, const char *text);
/* With the quotes. Each byte of invalid UTF-8 becomes the four characters \xNN. */
void xp_escape_json(struct xp_buf *out, const char *text);
/* The value of a Prometheus label, with the quotes: as for a terminal, but keeping line ends. */
void xp_escape_label(struct xp_buf *out, const char *text);

/* A copy that is escaped for a terminal, to be freed. NULL counts as empty, here and below. */
XP_ALLOCATES char *xp_escaped(const char *text);
/* The terminal columns that such a copy takes. */
size_t xp_escaped_width(const char *text);
/* Prints one line, all of it escaped for a terminal, and adds the line end. */
XP_PRINTF(2) void xp_print_escaped(FILE *stream, const char *format, ...);

/* Terminal columns taken by text that xp_escape_terminal() wrote. */
size_t xp_text_width(const char *text);
/* How many of its bytes fit in so many columns. */
size_t xp_text_fit(const char *text, size_t columns);
/* Drops the blanks that padding has left at the end of a line. */
void xp_trim_padding(struct xp_buf *line);
