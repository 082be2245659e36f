#include "roles.h"

#include "xperf/base/text.h"

bool xp_trace_name_fits(const char *name, const char *wanted)
{
	const char *rest = wanted ? xp_skip_prefix(name, wanted) : NULL;

	return rest && (!*rest || (strchr(":/@", *rest) && rest[1] != ':'));
}

static bool is_called(const struct xp_recorded_event *event, const char *name)
{
	return xp_trace_name_fits(event->name, name);
}

/* Since Linux 6.19 a field __NAME_val holds the string that the argument NAME points to. */
static void find_texts(struct xp_role *role)
{
	const struct xp_payload_fields *fields = xp_payload_fields(role->format);

	for (size_t i = 1; i < fields->count && i <= XP_CALL_ARGUMENTS; i++) {
		XP_AUTO_FREE char *name = xp_format("__%s_val", fields->items[i].name);
		const struct xp_payload_field *text = xp_payload_field(role->format, name);

		if (text)
			role->texts[role->text_count++] =
				(struct xp_text_field){ i - 1, &fields->items[i], text };
	}
}

static struct xp_error *assign_own(const struct xp_recorded_event *event, struct xp_role *role)
{
	if (is_called(event, XP_CALL_PROGRAM_EVENT)) {
		role->value = xp_payload_field(role->format, "filename");
		role->role = role->value ? XP_ROLE_PROGRAM : XP_ROLE_SHOWN;
	} else if (xp_skip_prefix(event->name, "syscalls:sys_enter_")) {
		find_texts(role);
		role->number = xp_payload_field(role->format, "__syscall_nr");
		role->role = role->number && role->text_count ? XP_ROLE_TEXTS : XP_ROLE_SHOWN;
	} else if (is_called(event, XP_CALL_ENTRY_EVENT) || is_called(event, XP_CALL_EXIT_EVENT)) {
		role->role = is_called(event, XP_CALL_ENTRY_EVENT) ? XP_ROLE_ENTRY : XP_ROLE_EXIT;
		role->number = xp_payload_field(role->format, "id");
		role->value = xp_payload_field(role->format,
					       role->role == XP_ROLE_ENTRY ? "args" : "ret");
		if (!role->number || !role->value)
			return xp_error_new("the format of '%s' lacks a field", event->name);
	}
	return NULL;
}

static struct xp_error *check_switch(const struct xp_recording *recording, const char *name)
{
	XP_VEC_FOREACH(event, &recording->events)
		if (is_called(*event, name))
			return NULL;
	return name ? xp_error_remedy(xp_error_new("'%s' is not among the events", name),
				      "an event that switches the trace must be given to -e too")
		    : NULL;
}

struct xp_error *xp_roles_assign(const struct xp_trace_options *options,
				 const struct xp_recording *recording, struct xp_payloads *payloads,
				 struct xp_role *roles)
{
	bool has_calls = false;

	XP_TRY(check_switch(recording, options->switch_on));
	XP_TRY(check_switch(recording, options->switch_off));
	XP_VEC_FOREACH(event, &recording->events)
		has_calls |= is_called(*event, XP_CALL_ENTRY_EVENT);
	for (size_t i = 0; i < recording->events.count; i++) {
		const struct xp_recorded_event *event = recording->events.items[i];
		struct xp_role *role = &roles[i];

		if (event->attr.type == PERF_TYPE_TRACEPOINT)
			XP_TRY(xp_payloads_format(payloads, event, &role->format));
		if (role->format && has_calls && i >= options->first_own_event)
			XP_TRY(assign_own(event, role));
		role->switches_on = is_called(event, options->switch_on);
		role->switches_off = is_called(event, options->switch_off);
	}
	return NULL;
}
