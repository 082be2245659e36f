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
	page->width = 0;
}

static void add_line(struct xp_page *page, enum xp_style style, const char *text, size_t length)
{
	XP_AUTO_FREE char *raw = xp_strndup(text, length);

	xp_vec_push(&page->lines, xp_escaped(raw));
	xp_vec_push(&page->styles, style);
	page->width = XP_MAX(page->width, xp_text_width(xp_vec_last(&page->lines)));
}

void xp_page_add(struct xp_page *page, enum xp_style style, const char *format, ...)
{
	XP_AUTO_FREE char *whole = XP_FORMAT_ARGUMENTS(format);
	const char *text = whole;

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

void xp_page_go_to(struct xp_page *page, size_t line)
{
	page->scroll.selected = line;
	if (line < page->scroll.top || line >= page->scroll.top + page_height())
		page->scroll.top = line - XP_MIN(line, page_height() / 2);
}

int xp_page_key(struct xp_page *page, const char *title, const char *status)
{
	struct xp_scroll *scroll = &page->scroll;

	xp_scroll_settle(scroll, page->lines.count, page_height());
	xp_draw_bar(0, title);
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
	xp_draw_bar(page_height() + 1, status);
	const int key = xp_screen_key();

	xp_scroll_key(scroll, key, page->lines.count, page_height(), page->width);
	return key;
}

size_t xp_page_show(struct xp_page *page, const char *title, bool is_menu)
{
	for (;;) {
		const int key = xp_page_key(page, title,
					    is_menu ? "Enter chooses, q goes back" : "q goes back");

		if (key == XP_KEY_ENTER && is_menu && page->lines.count)
			return page->scroll.selected;
		if (xp_key_goes_back(key))
			return SIZE_MAX;
	}
}

void xp_show_text(const char *title, const char *text)
{
	XP_AUTO_PAGE struct xp_page page = { 0 };

	xp_page_add(&page, XP_STYLE_PLAIN, "%s", text);
	xp_page_show(&page, title, false);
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
