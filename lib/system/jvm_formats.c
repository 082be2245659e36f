/* What a JVM writes: its counters, and its replies. The process may be anyone's. */
#include "xperf/base/cursor.h"
#include "xperf/base/text.h"
#include "xperf/system/jvm.h"

#define MAJOR_VERSION 2
#define LONGEST_QUOTE 200
#define LONGEST_WHOLE_TEXT 1023 /* the JVM cuts longer ones */

/* After the magic, numbers are in the machine's byte order. */
struct prologue {
	uint8_t magic[4], byte_order, major, minor, accessible;
	uint32_t used, overflow;
	uint64_t modified;
	uint32_t first_entry, entries;
};

/* Offsets count from the entry's start. */
struct entry {
	uint32_t size, name_offset, elements;
	uint8_t type, flags, unit, variability;
	uint32_t value_offset;
};

bool xp_is_jvm_library(const char *path)
{
	return xp_has_suffix(path, "/libjvm.so") || xp_has_suffix(path, "/libjvm.so (deleted)");
}

static bool may_preserve_frame_pointers(const char *options)
{
	return strlen(options) > LONGEST_WHOLE_TEXT || strstr(options, "+PreserveFramePointer");
}

static void take_counter(const struct entry *entry, struct xp_cursor bytes,
			 struct xp_jvm_counters *counters)
{
	struct xp_cursor label = xp_cursor_from(bytes, entry->name_offset);
	struct xp_cursor value = xp_cursor_from(bytes, entry->value_offset);
	const char *name = xp_cursor_string(&label);
	const char *text = entry->type == 'B' ? xp_cursor_string(&value) : "";
	const uint64_t number = entry->type == 'J' ? xp_cursor_u64(&value) : 0;

	if (label.overrun || value.overrun)
		return;
	if (!strcmp(name, "sun.rt.vmInitDoneTime"))
		counters->started = number;
	else if (!strcmp(name, "sun.rt.jvmCapabilities"))
		counters->accepts_attaching = *text == '1';
	else if (!strcmp(name, "java.property.java.vm.specification.version"))
		counters->version = strtoull(text, NULL, 10);
	else if (!strcmp(name, "sun.ci.totalCompiles"))
		counters->compilations = number;
	else if (!strcmp(name, "java.rt.vmFlags") || !strcmp(name, "java.rt.vmArgs"))
		counters->omits_frame_pointers &= !may_preserve_frame_pointers(text);
}

struct xp_jvm_counters xp_jvm_counters_parse(const void *bytes, size_t size)
{
	struct xp_cursor rest = xp_cursor_over(bytes, size), head = rest;
	struct xp_jvm_counters counters = { 0 };
	struct prologue prologue;

	xp_cursor_read(&head, &prologue, sizeof(prologue));
	if (head.overrun ||
	    memcmp(prologue.magic, "\xca\xfe\xc0\xc0", sizeof(prologue.magic)) != 0 ||
	    prologue.major != MAJOR_VERSION || !prologue.accessible)
		return counters;
	counters.omits_frame_pointers = true;
	rest = xp_cursor_from(rest, prologue.first_entry);
	for (uint32_t i = 0; i < prologue.entries; i++) {
		struct entry entry;

		head = rest;
		xp_cursor_read(&head, &entry, sizeof(entry));
		if (head.overrun || entry.size < sizeof(entry) || entry.size > rest.left)
			break;
		take_counter(&entry, xp_cursor_part(&rest, entry.size), &counters);
	}
	return counters;
}

/* A status on a line of its own, and then what the command printed. */
struct xp_error *xp_jvm_reply_parse(const char *bytes, size_t size)
{
	XP_AUTO_FREE char *text = xp_strndup(bytes, XP_MIN(size, LONGEST_QUOTE));

	if (xp_skip_prefix(text, "0\n"))
		return NULL;

	char *message = xp_trim(strchrnul(text, '\n'));

	*strchrnul(message, '\n') = '\0';
	return xp_error_new("it answered '%s'", *message ? message : xp_trim(text));
}
