/*
 * The terminal, through ncurses. Keys come from /dev/tty, so a recording can arrive on standard
 * input. However the program ends, the terminal is left as it was found.
 */
#pragma once

#include "xperf/base/error.h"

enum xp_style {
	XP_STYLE_PLAIN,
	XP_STYLE_BAR, /* the top and bottom lines */
	XP_STYLE_HEADER,
	XP_STYLE_SELECTED,
	XP_STYLE_HOT,
	XP_STYLE_WARM,
};

/* Other keys are their bytes. */
enum xp_key {
	XP_KEY_NONE = 0,
	XP_KEY_INTERRUPT = 3,
	XP_KEY_TAB = '\t',
	XP_KEY_ENTER = '\n',
	XP_KEY_ESCAPE = 27,
	XP_KEY_UP = 256,
	XP_KEY_DOWN,
	XP_KEY_LEFT,
	XP_KEY_RIGHT,
	XP_KEY_PAGE_UP,
	XP_KEY_PAGE_DOWN,
	XP_KEY_HOME,
	XP_KEY_END,
	XP_KEY_BACK_TAB,
	XP_KEY_BACKSPACE,
	XP_KEY_HELP,
	XP_KEY_REDRAW, /* the size changed, or a key without a meaning */
};

struct xp_screen_size {
	size_t lines, columns;
};

/* Fails where standard output is no terminal that can place the cursor. */
XP_MUST_USE struct xp_error *xp_screen_open(void);
void xp_screen_close(void);

struct xp_screen_size xp_screen_size(void);
/* One whole line, from the text's `skipped`th column. The text is escaped already. */
void xp_screen_line(size_t line, enum xp_style style, const char *text, size_t skipped);
/* Shows what was drawn, and waits for a key. A terminal that is gone gives XP_KEY_INTERRUPT. */
int xp_screen_key(void);

/* Does other work until `fd` is readable or a short time has passed. False to end the program. */
typedef bool xp_key_waiter(void *context, int fd);
/* xp_screen_key() then calls it to wait, and may return XP_KEY_NONE. NULL removes it. */
void xp_screen_set_waiter(xp_key_waiter *waiter, void *context);

/* How perf colours a share. */
static inline enum xp_style xp_style_of_share(double percent)
{
	return percent >= 5 ? XP_STYLE_HOT : percent > 0.5 ? XP_STYLE_WARM : XP_STYLE_PLAIN;
}
