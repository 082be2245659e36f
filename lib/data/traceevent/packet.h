/* What xperf and its libtraceevent child say to each other, over a socket. */
#pragma once

#include "xperf/base/buf.h"

/* Each request gets one ANSWER. Before it, the child may make NAME requests of its own. */
enum xp_packet_kind {
	/* The size of a long, and printk_formats. Answer: 1, or 0 and why the library is missing.
	 */
	XP_PACKET_START,
	/* An id, and the system's name, a NUL and the format file. Answer: xp_traceevent_support.
	 */
	XP_PACKET_FORMAT,
	/* A format's id, and a payload. Answer: xp_traceevent_support, and the text. */
	XP_PACKET_PRINT,
	/* A kernel address. Answer: its function's start and name, which is empty if unknown. */
	XP_PACKET_NAME,
	XP_PACKET_ANSWER,
};

enum xp_traceevent_support {
	XP_TRACEEVENT_NONE,
	XP_TRACEEVENT_BY_FORMAT,
	XP_TRACEEVENT_BY_PLUGIN, /* alone, which has code for this very event */
};

struct xp_packet {
	uint32_t kind;
	uint32_t size; /* of the bytes that follow */
	uint64_t number;
};

/* Both fail with errno set: EAGAIN at the socket's time limit, EPIPE when the peer is gone. */
bool xp_packet_send(int socket, enum xp_packet_kind kind, uint64_t number, const void *bytes,
		    size_t size);
/* Replaces the buffer's contents. More than `limit` bytes fail with EMSGSIZE. */
bool xp_packet_receive(int socket, size_t limit, struct xp_packet *packet, struct xp_buf *bytes);
