#include "effects.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

/* Of close_range, which older headers lack. */
#define RANGE_UNSHARE 2
#define RANGE_CLOEXEC 4

static bool is_descriptor(const struct xp_traced_call *call, size_t index)
{
	const enum xp_argument_kind kind = call->signature->parameters[index].kind;

	if (call->signature->effect == XP_EFFECT_MMAP && call->arguments[3] & MAP_ANONYMOUS)
		return false;
	return kind == XP_ARGUMENT_FD || kind == XP_ARGUMENT_DIRECTORY;
}

static void name_descriptor(const struct xp_call_context *context, size_t index, int32_t fd)
{
	struct xp_slot *slot = xp_process_slot(context->process, fd);
	const bool closes = context->held->entry.call.signature->effect == XP_EFFECT_CLOSE;
	const bool looks = context->may_look && !closes;

	if (!slot && looks)
		slot = xp_process_open(context->process, fd, xp_name_create(), context->time);
	if (!slot)
		return;
	if (looks)
		xp_slot_look_up(slot, context->held->entry.tid, fd);
	xp_held_entry_set_name(context->held, index, xp_name_share(slot->name));
}

void xp_effects_complete_text(const struct xp_call_context *context, size_t index)
{
	struct xp_held_entry *held = context->held;

	if (!context->may_look || (held->names[index] && !held->names[index]->given_is_cut))
		return;
	struct xp_name *name = xp_name_share(held->names[index]) ?: xp_name_create();

	xp_process_read_string(context->process, held->entry.tid, held->entry.call.arguments[index],
			       context->time, name);
	xp_held_entry_set_name(held, index, name);
}

static void close_one(const struct xp_call_context *context, uint64_t fd)
{
	xp_process_close(context->process, (uint32_t)fd, (uint32_t)fd, context->time);
}

static void set_survival(struct xp_traced_process *process, uint32_t first, uint32_t last,
			 bool survives)
{
	for (size_t fd = first; fd <= last && fd < process->slots.count; fd++)
		process->slots.items[fd].survives_exec = survives;
}

static void close_many(const struct xp_call_context *context, const uint64_t *arguments)
{
	struct xp_traced_process *process = context->process;
	const uint32_t first = (uint32_t)arguments[0], last = (uint32_t)arguments[1];

	process->changes_unseen |= arguments[2] & RANGE_UNSHARE && process->threads > 1;
	if (arguments[2] & RANGE_CLOEXEC)
		set_survival(process, first, last, false);
	else
		xp_process_close(process, first, last, context->time);
}

/* A name ends at the entry of the call: the change itself comes at some unknown time after. */
static void end_names(const struct xp_call_context *context)
{
	const struct xp_traced_call *call = &context->held->entry.call;
	const uint64_t *arguments = call->arguments;
	const uint32_t fd = (uint32_t)arguments[0], command = (uint32_t)arguments[1];
	struct xp_traced_process *process = context->process;

	switch (call->signature->effect) {
	case XP_EFFECT_CLOSE:
		close_one(context, fd);
		break;
	case XP_EFFECT_DUP2:
	case XP_EFFECT_DUP3:
		if ((uint32_t)arguments[1] != fd)
			close_one(context, arguments[1]);
		break;
	case XP_EFFECT_CLOSE_RANGE:
		close_many(context, arguments);
		break;
	case XP_EFFECT_FCNTL:
		if (command == F_SETFD)
			set_survival(process, fd, fd, !(arguments[2] & FD_CLOEXEC));
		break;
	case XP_EFFECT_IOCTL:
		if (command == FIOCLEX || command == FIONCLEX)
			set_survival(process, fd, fd, command == FIONCLEX);
		break;
	case XP_EFFECT_IO_URING:
		process->changes_unseen = true;
		break;
	case XP_EFFECT_UNSHARE:
		process->changes_unseen |= arguments[0] & CLONE_FILES && process->threads > 1;
		break;
	case XP_EFFECT_MMAP:
		if (arguments[3] & MAP_FIXED)
			xp_process_remap(process, arguments[0], arguments[1], context->time);
		break;
	case XP_EFFECT_REMAP:
		xp_process_remap(process, arguments[0], arguments[1], context->time);
		break;
	default:
		break;
	}
}

void xp_effects_begin(const struct xp_call_context *context, bool kernel_gives_texts)
{
	const struct xp_traced_call *call = &context->held->entry.call;

	for (size_t i = 0; i < call->signature->count; i++) {
		if (is_descriptor(call, i))
			name_descriptor(context, i, (int32_t)call->arguments[i]);
		else if (call->signature->parameters[i].kind == XP_ARGUMENT_TEXT &&
			 (!kernel_gives_texts || context->held->names[i]))
			xp_effects_complete_text(context, i);
	}
	end_names(context);
	context->held->doubtful |= context->process->changes_unseen;
}

/* Until /proc says better, a file has the path that it was opened by. */
static struct xp_name *name_opened(const struct xp_call_context *context, size_t path_index,
				   uint64_t flags)
{
	struct xp_name *const *names = context->held->names;
	const struct xp_trace_text path = xp_name_text(names[path_index], context->time);
	const struct xp_trace_text directory = xp_name_text(names[0], context->time);
	struct xp_name *name = xp_name_create();

	if (!path.text || (flags & O_TMPFILE) == O_TMPFILE)
		return name;
	name->given_is_cut = path.cut;
	if (!path_index || *path.text == '/' ||
	    (int32_t)context->held->entry.call.arguments[0] == AT_FDCWD)
		name->given = xp_strdup(path.text);
	else if (directory.text && !directory.cut)
		name->given = xp_format("%s/%s", strcmp(directory.text, "/") ? directory.text : "",
					path.text);
	return name;
}

static void return_descriptor(const struct xp_call_context *context, struct xp_name *name,
			      uint64_t flags)
{
	const int32_t fd = (int32_t)context->held->entry.call.result;
	struct xp_slot *slot = xp_process_open(context->process, fd, name, context->time);

	if (!slot)
		return;
	slot->seen_open = true;
	slot->survives_exec = !(flags & O_CLOEXEC);
	name_descriptor(context, XP_CALL_ARGUMENTS, fd);
}

static void return_copy(const struct xp_call_context *context, uint64_t flags)
{
	return_descriptor(context, xp_name_share(context->held->names[0]) ?: xp_name_create(),
			  flags);
}

static void begin_names(const struct xp_call_context *context)
{
	const struct xp_traced_call *call = &context->held->entry.call;
	const uint64_t *arguments = call->arguments;
	const uint32_t command = (uint32_t)arguments[1];

	switch (call->signature->effect) {
	case XP_EFFECT_OPEN:
		return_descriptor(context, name_opened(context, 0, arguments[1]), arguments[1]);
		break;
	case XP_EFFECT_CREAT:
		return_descriptor(context, name_opened(context, 0, 0), 0);
		break;
	case XP_EFFECT_OPENAT:
		return_descriptor(context, name_opened(context, 1, arguments[2]), arguments[2]);
		break;
	case XP_EFFECT_OPENAT2: /* its flags lie in memory, and may change what the path means */
	case XP_EFFECT_NEW_FD:
		return_descriptor(context, xp_name_create(), O_CLOEXEC);
		break;
	case XP_EFFECT_DUP:
		return_copy(context, 0);
		break;
	case XP_EFFECT_DUP2:
		if ((uint32_t)arguments[0] != (uint32_t)arguments[1])
			return_copy(context, 0);
		break;
	case XP_EFFECT_DUP3:
		return_copy(context, arguments[2]);
		break;
	case XP_EFFECT_FCNTL:
		if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
			return_copy(context, command == F_DUPFD ? 0 : O_CLOEXEC);
		break;
	default:
		break;
	}
}

/* If the descriptor was not open, what /proc said is about a later one. */
static void confirm_descriptor(const struct xp_call_context *context, size_t index)
{
	const struct xp_traced_call *call = &context->held->entry.call;
	struct xp_slot *slot = xp_process_slot(context->process, (int32_t)call->arguments[index]);
	const bool may_be_unchecked = call->error == EBADF || call->error == EINVAL ||
				      call->error == EFAULT || call->error == ENOSYS;

	if (!slot || slot->name != context->held->names[index] || slot->seen_open)
		return;
	slot->seen_open = !may_be_unchecked;
	if (slot->seen_open)
		return;
	close_one(context, call->arguments[index]);
	xp_held_entry_set_name(context->held, index, NULL);
}

void xp_effects_end(const struct xp_call_context *context)
{
	const struct xp_traced_call *call = &context->held->entry.call;
	const bool returned = context->held->entry.kind == XP_TRACE_RETURNED;

	for (size_t i = 0; i < call->signature->count; i++) {
		struct xp_name *name = context->held->names[i];

		if (!name)
			continue;
		if (is_descriptor(call, i) && returned)
			confirm_descriptor(context, i);
		/* Once a call is over, its buffer may hold anything. */
		else if (!is_descriptor(call, i) && !name->constant_at)
			xp_name_void(name, context->time);
	}
	if (returned && call->has_start && !call->error)
		begin_names(context);
	context->held->doubtful |= context->process->changes_unseen;
}
