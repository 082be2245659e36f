#include "xperf/base/error.h"

enum {
	MOST_NOTICES = 5000
};

struct xp_error *xp_error_new(const char *format, ...)
{
	struct xp_error *error = XP_NEW(struct xp_error);

	error->message = XP_FORMAT_ARGUMENTS(format);
	return error;
}

struct xp_error *xp_error_os(int code, const char *format, ...)
{
	XP_AUTO_FREE char *action = XP_FORMAT_ARGUMENTS(format);

	return xp_error_code(xp_error_new("%s: %s", action, strerror(code)), code);
}

struct xp_error *xp_error_code(struct xp_error *error, int code)
{
	error->code = code;
	return error;
}

void xp_error_destroy(struct xp_error *error)
{
	if (!error)
		return;
	free(error->message);
	free(error->remedy);
	free(error->input);
	free(error);
}

void xp_error_release(struct xp_error **error)
{
	xp_error_destroy(XP_TAKE(*error));
}

struct xp_error *xp_error_remedy(struct xp_error *error, const char *format, ...)
{
	if (error)
		xp_replace_string(&error->remedy, XP_FORMAT_ARGUMENTS(format));
	return error;
}

struct xp_error *xp_error_context(struct xp_error *error, const char *format, ...)
{
	if (!error)
		return NULL;
	XP_AUTO_FREE char *context = XP_FORMAT_ARGUMENTS(format);

	xp_replace_string(&error->message, xp_format("%s: %s", context, error->message));
	return error;
}

struct xp_error *xp_error_at(struct xp_error *error, const char *input, size_t offset)
{
	if (error) {
		error->input_offset = XP_MIN(offset, strlen(input));
		xp_replace_string(&error->input, xp_strdup(input));
	}
	return error;
}

bool xp_succeeded(struct xp_error *error)
{
	const bool succeeded = !error;

	xp_error_destroy(error);
	return succeeded;
}

void xp_notice(struct xp_notices *notices, const char *format, ...)
{
	if (!notices || notices->texts.count > MOST_NOTICES)
		return;
	XP_AUTO_FREE char *text = XP_FORMAT_ARGUMENTS(format);

	if (xp_strings_contain(&notices->texts, text))
		return;
	if (notices->texts.count == MOST_NOTICES)
		xp_replace_string(
			&text, xp_format("notices after the first %d are left out", MOST_NOTICES));
	xp_vec_push(&notices->texts, XP_TAKE(text));
}

void xp_notices_add_all(struct xp_notices *notices, const struct xp_notices *more)
{
	XP_VEC_FOREACH(text, &more->texts)
		xp_notice(notices, "%s", *text);
}

void xp_notice_error(struct xp_notices *notices, struct xp_error *error)
{
	if (error && error->remedy)
		xp_notice(notices, "%s; %s", error->message, error->remedy);
	else if (error)
		xp_notice(notices, "%s", error->message);
	xp_error_destroy(error);
}

void xp_notices_deinit(struct xp_notices *notices)
{
	xp_strings_deinit(&notices->texts);
	notices->shown = 0;
}
