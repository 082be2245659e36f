#include "packet.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

bool xp_packet_send(int socket, enum xp_packet_kind kind, uint64_t number, const void *bytes,
		    size_t size)
{
	const struct xp_packet packet = { kind, (uint32_t)size, number };
	XP_AUTO_BUF struct xp_buf whole = { 0 };

	xp_buf_append(&whole, &packet, sizeof(packet));
	xp_buf_append(&whole, bytes, size);
	for (size_t done = 0; done < whole.size;) {
		const ssize_t sent = TEMP_FAILURE_RETRY(
			send(socket, whole.data + done, whole.size - done, MSG_NOSIGNAL));

		if (sent < 0)
			return false;
		done += (size_t)sent;
	}
	return true;
}

static bool receive_all(int socket, void *out, size_t size)
{
	for (size_t done = 0; done < size;) {
		const ssize_t got =
			TEMP_FAILURE_RETRY(read(socket, (char *)out + done, size - done));

		if (!got)
			errno = EPIPE;
		if (got <= 0)
			return false;
		done += (size_t)got;
	}
	return true;
}

bool xp_packet_receive(int socket, size_t limit, struct xp_packet *packet, struct xp_buf *bytes)
{
	xp_buf_resize(bytes, 0);
	if (!receive_all(socket, packet, sizeof(*packet)))
		return false;
	if (packet->size > limit) {
		errno = EMSGSIZE;
		return false;
	}
	if (!receive_all(socket, xp_buf_reserve(bytes, packet->size), packet->size))
		return false;
	xp_buf_resize(bytes, packet->size);
	return true;
}
