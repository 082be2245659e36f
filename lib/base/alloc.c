#include "xperf/base/alloc.h"

#include <stdio.h>
#include <string.h>

__attribute__((weak)) _Noreturn void xp_out_of_memory(void)
{
	abort();
}

static void *checked(void *memory)
{
	if (!memory)
		xp_out_of_memory();
	return memory;
}

void *xp_alloc(size_t count, size_t size)
{
	return checked(calloc(XP_MAX(count, 1), XP_MAX(size, 1)));
}

void *xp_realloc(void *memory, size_t count, size_t size)
{
	return checked(reallocarray(memory, XP_MAX(count, 1), XP_MAX(size, 1)));
}

void *xp_memdup(const void *bytes, size_t size)
{
	void *copy = xp_realloc(NULL, size, 1);

	return size ? memcpy(copy, bytes, size) : copy;
}

char *xp_strdup(const char *text)
{
	return checked(strdup(text));
}

char *xp_strdup_or_null(const char *text)
{
	return text ? xp_strdup(text) : NULL;
}

char *xp_strndup(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *xp_vformat(const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		xp_out_of_memory();
	return text;
}

char *xp_format(const char *format, ...)
{
	return XP_FORMAT_ARGUMENTS(format);
}

void xp_replace_string(char **field, char *text)
{
	free(*field);
	*field = text;
}

void xp_free_pointer(void *pointer_to_pointer)
{
	void *pointer;

	memcpy(&pointer, pointer_to_pointer, sizeof(pointer));
	free(pointer);
}
