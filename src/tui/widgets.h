/* Scrolling, bars, pages and prompts. A screen's first and last lines are bars. */
#pragma once

#include "tui/screen.h"
#include "xperf/base/buf.h"

/* Which of many lines is selected, and which part of them is in view. */
struct xp_scroll {
	size_t selected, top;
	size_t left; /* columns */
};

/* Moves by a key; false if the key is for something else. */
bool xp_scroll_key(struct xp_scroll *scroll, int key, size_t count, size_t height, size_t width);
/* Keeps the selection inside the lines, and in view. */
void xp_scroll_settle(struct xp_scroll *scroll, size_t count, size_t height);

/* Escapes the text. */
void xp_draw_bar(size_t line, const char *text);

/* Lines of escaped text, each with a style. A zeroed page is empty. */
struct xp_page {
	struct xp_strings lines;
	XP_VEC(enum xp_style) styles;
	size_t width; /* of the widest line */
	struct xp_scroll scroll;
};

void xp_page_deinit(struct xp_page *page);
#define XP_AUTO_PAGE XP_AUTO(xp_page_deinit)
/* Adds each line of raw text. */
XP_PRINTF(3) void xp_page_add(struct xp_page *page, enum xp_style style, const char *format, ...);
/* Likewise, broken at blanks to the screen's width. */
void xp_page_add_wrapped(struct xp_page *page, const char *text);

/* Selects the line, and centres it if it is out of view. */
void xp_page_go_to(struct xp_page *page, size_t line);
/* Draws the page between two bars, and returns the next key, by which it has scrolled. */
int xp_page_key(struct xp_page *page, const char *title, const char *status);
/* Shows the page until the user leaves it. Returns the line chosen with Enter, or SIZE_MAX. */
size_t xp_page_show(struct xp_page *page, const char *title, bool is_menu);
/* Likewise for a page of plain text. */
void xp_show_text(const char *title, const char *text);

static inline bool xp_key_goes_back(int key)
{
	return key == 'q' || key == XP_KEY_ESCAPE || key == XP_KEY_INTERRUPT;
}

/* Asks on the bottom line. Returns the answer, to be freed, or NULL if the user backs out. */
XP_MUST_USE char *xp_prompt(const char *question);
