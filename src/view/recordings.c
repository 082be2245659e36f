#include "view/recordings.h"

#include "cli/input_set.h"
#include "output/escape.h"
#include "output/header.h"

void xp_input_print_header(FILE *stream, const struct xp_input *input, bool detailed)
{
	if (!input->set) {
		xp_print_header(stream, input->recording, detailed);
		return;
	}
	XP_VEC_FOREACH(member, &input->set->members) {
		XP_AUTO_INPUT struct xp_input own = { 0 };
		XP_AUTO_ERROR struct xp_error *error =
			member->problem ? NULL : xp_input_open_member(&own, input, member);
		const struct xp_error *problem = member->problem ?: error;

		xp_print_escaped(stream, "# file : %s", member->path);
		if (problem)
			xp_print_escaped(stream, "# skipped : %s", problem->message);
		else
			xp_print_header(stream, own.recording, detailed);
	}
}

void xp_recordings_text(const struct xp_input *input, FILE *stream)
{
	const struct xp_input_set *set = input->set;

	if (!set)
		return;
	fprintf(stream, "# Recordings: %zu", xp_input_set_usable(set));
	if (xp_input_set_hosts(set) > 1)
		fprintf(stream, ", of %zu hosts", xp_input_set_hosts(set));
	if (set->skipped)
		fprintf(stream, "; %zu more skipped", set->skipped);
	fputc('\n', stream);
}

void xp_recordings_json(const struct xp_input *input, struct xp_json *json)
{
	if (!input->set)
		return;
	xp_json_begin_array(json, "recordings");
	XP_VEC_FOREACH(member, &input->set->members) {
		xp_json_begin_object(json, NULL);
		xp_json_string(json, "file", member->path);
		xp_json_string(json, "skipped", member->problem ? member->problem->message : NULL);
		xp_json_end_object(json);
	}
	xp_json_end_array(json);
}
