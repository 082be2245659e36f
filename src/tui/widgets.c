#include "tui/widgets.h"

#include "output/escape.h"

enum {
	SIDE_STEP = 8
};

bool xp_scroll_key(struct xp_scroll *scroll, int key, size_t count, size_t height, size_t width)
{
	const size_t columns = xp_screen_size().columns;

	switch (key) {
	case XP_KEY_UP:
		scroll->selected -= scroll->selected > 0;
		break;
	case XP_KEY_DOWN:
		scroll->selected++;
		break;
	case XP_KEY_PAGE_UP:
		scroll->selected -= XP_MIN(scroll->selected, height);
		scroll->top -= XP_MIN(scroll->top, height);
		break;
	case XP_KEY_PAGE_DOWN:
	case ' ':
		scroll->selected += height;
		scroll->top += height;
		break;
	case XP_KEY_HOME:
		scroll->selected = scroll->left = 0;
		break;
	case XP_KEY_END:
		scroll->selected = count;
		break;
	case XP_KEY_LEFT:
		scroll->left -= XP_MIN(scroll->left, SIDE_STEP);
		break;
	case XP_KEY_RIGHT:
		scroll->left += scroll->left + columns < width ? SIDE_STEP : 0;
		break;
	default:
		return false;
	}
	xp_scroll_settle(scroll, count, height);
	return true;
}

void xp_scroll_settle(struct xp_scroll *scroll, size_t count, size_t height)
{
	height = XP_MAX(height, 1);
	scroll->selected = count ? XP_MIN(scroll->selected, count - 1) : 0;
	scroll->top = XP_MIN(scroll->top, count > height ? count - height : 0);
	scroll->top = XP_MIN(scroll->top, scroll->selected);
	if (scroll->selected >= scroll->top + height)
		scroll->top = scroll->selected - height + 1;
}

void xp_draw_bar(size_t line, const char *text)
{
	XP_AUTO_FREE char *escaped = xp_escaped(text);

	xp_screen_line(line, XP_STYLE_BAR, escaped, 0);
}

void xp_page_deinit(struct xp_page *page)
{
	xp_strings_deinit(&page->lines);
	xp_vec_deinit(&page->styles);
}

static void add_line(struct xp_page *page, enum xp_style style, const char *text, size_t length)
{
	XP_AUTO_FREE char *raw = xp_strndup(text, length);

	xp_vec_push(&page->lines, xp_escaped(raw));
	xp_vec_push(&page->styles, style);
}

void xp_page_add(struct xp_page *page, enum xp_style style, const char *text)
{
	do {
		const size_t length = strcspn(text, "\n");

		add_line(page, style, text, length);
		text += length + (text[length] != '\0');
	} while (*text);
}

void xp_page_add_wrapped(struct xp_page *page, const char *text)
{
	const size_t columns = XP_MAX(xp_screen_size().columns, 2);

	while (*text) {
		size_t length = xp_text_fit(text, columns);
		const char *blank = text[length] ? memrchr(text + 1, ' ', length) : NULL;

		length = blank ? (size_t)(blank - text) : length;
		add_line(page, XP_STYLE_PLAIN, text, length);
		text += length + strspn(text + length, " ");
	}
}

static size_t page_height(void)
{
	return XP_MAX(xp_screen_size().lines, 3) - 2;
}

static void draw_page(const struct xp_page *page, const struct xp_scroll *scroll)
{
	for (size_t line = 0; line < page_height(); line++) {
		const size_t index = scroll->top + line;

		if (index >= page->lines.count)
			xp_screen_line(line + 1, XP_STYLE_PLAIN, "", 0);
		else
			xp_screen_line(line + 1,
				       index == scroll->selected ? XP_STYLE_SELECTED
								 : page->styles.items[index],
				       page->lines.items[index], scroll->left);
	}
}

size_t xp_page_show(const struct xp_page *page, const char *title, bool is_menu)
{
	struct xp_scroll scroll = { .selected = page->selected };
	size_t width = 0;

	scroll.top = scroll.selected - XP_MIN(scroll.selected, page_height() / 2);
	XP_VEC_FOREACH(line, &page->lines)
		width = XP_MAX(width, xp_text_width(*line));
	for (;;) {
		xp_scroll_settle(&scroll, page->lines.count, page_height());
		xp_draw_bar(0, title);
		draw_page(page, &scroll);
		xp_draw_bar(page_height() + 1,
			    is_menu ? "Enter chooses, q goes back" : "q goes back");
		const int key = xp_screen_key();

		if (key == XP_KEY_ENTER && is_menu && page->lines.count)
			return scroll.selected;
		if (key == 'q' || key == XP_KEY_ESCAPE || key == XP_KEY_INTERRUPT)
			return SIZE_MAX;
		xp_scroll_key(&scroll, key, page->lines.count, page_height(), width);
	}
}

static void drop_last_character(struct xp_buf *text)
{
	size_t size = text->size;

	while (size && (text->data[--size] & 0xc0) == 0x80)
		continue;
	xp_buf_resize(text, size);
}

char *xp_prompt(const char *question)
{
	XP_AUTO_BUF struct xp_buf answer = { 0 };

	for (;;) {
		XP_AUTO_FREE char *line = xp_format("%s%s_", question, xp_buf_text(&answer));

		xp_draw_bar(xp_screen_size().lines - 1, line);
		const int key = xp_screen_key();

		if (key == XP_KEY_ENTER)
			return xp_buf_take(&answer);
		if (key == XP_KEY_ESCAPE || key == XP_KEY_INTERRUPT)
			return NULL;
		if (key == XP_KEY_BACKSPACE)
			drop_last_character(&answer);
		else if (key >= ' ' && key <= UINT8_MAX)
			xp_buf_repeat(&answer, (char)key, 1);
	}
}
