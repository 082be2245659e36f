/*
 * Errors and notices are values; only the program prints them.
 *
 * A function that can fail returns struct xp_error *, NULL for success, and takes its output
 * argument last. Messages start in lower case, name the cause, and end without a full stop.
 */
#pragma once

#include "xperf/base/vec.h"

struct xp_error {
	int code; /* errno, or 0 */
	char *message;
	char *remedy; /* what the user can do about it, or NULL */
	char *input;  /* text in which the fault lies, or NULL */
	size_t input_offset;
};

XP_ALLOCATES XP_PRINTF(1) struct xp_error *xp_error_new(const char *format, ...);
/* Appends ": " and the text of the errno value. */
XP_ALLOCATES XP_PRINTF(2) struct xp_error *xp_error_os(int code, const char *format, ...);
/* Sets the code, and leaves the message as it is. */
XP_ALLOCATES struct xp_error *xp_error_code(struct xp_error *error, int code);
void xp_error_destroy(struct xp_error *error);
void xp_error_release(struct xp_error **error);
#define XP_AUTO_ERROR XP_AUTO(xp_error_release)

/* These three change the error and return it; NULL passes through. */
XP_MUST_USE XP_PRINTF(2) struct xp_error *xp_error_remedy(struct xp_error *error,
							  const char *format, ...);
/* Puts "CONTEXT: " before the message. */
XP_MUST_USE XP_PRINTF(2) struct xp_error *xp_error_context(struct xp_error *error,
							   const char *format, ...);
/* The input is shown under the message, with a caret at the byte offset. */
XP_MUST_USE struct xp_error *xp_error_at(struct xp_error *error, const char *input, size_t offset);

/* For a failure that needs no message: destroys the error and tells whether there was none. */
bool xp_succeeded(struct xp_error *error);

#define XP_TRY(call)                                   \
	do {                                           \
		struct xp_error *xp_failure_ = (call); \
		if (XP_UNLIKELY(xp_failure_))          \
			return xp_failure_;            \
	} while (0)

/* What was substituted, scaled, cut or dropped. A zeroed one is empty. Not thread-safe. */
struct xp_notices {
	struct xp_strings texts;
	size_t shown; /* how many the program has printed */
};

/* The same text is kept once. With NULL for the list, nothing is kept. */
XP_PRINTF(2) void xp_notice(struct xp_notices *notices, const char *format, ...);
/* Likewise for each of another list's. */
void xp_notices_add_all(struct xp_notices *notices, const struct xp_notices *more);
/* Turns an error that the work survives into a notice, and destroys it. NULL is ignored. */
void xp_notice_error(struct xp_notices *notices, struct xp_error *error);
void xp_notices_deinit(struct xp_notices *notices);
