#include "open_files.h"

#include <sys/resource.h>

#include "types/typing.h"

enum {
	MOST_OPEN = 128,
	LEAST_OPEN = 2,
	/* Each sort may take one part in so many of the descriptors. */
	DESCRIPTOR_SHARE = 8,
	/* Opening a large binary again takes long, so it stays one more turn for each MiB. */
	BYTES_PER_TURN = 1 << 20,
	MOST_TURNS = 1024,
};

void xp_open_files_init(struct xp_open_files *files)
{
	struct rlimit descriptors;

	files->limit = MOST_OPEN;
	if (!getrlimit(RLIMIT_NOFILE, &descriptors) &&
	    descriptors.rlim_cur / DESCRIPTOR_SHARE < MOST_OPEN)
		files->limit = XP_MAX(descriptors.rlim_cur / DESCRIPTOR_SHARE, (rlim_t)LEAST_OPEN);
	pthread_mutex_init(&files->lock, NULL);
}

void xp_open_files_deinit(struct xp_open_files *files)
{
	xp_vec_deinit(&files->closable);
	pthread_mutex_destroy(&files->lock);
}

static void close_binary(struct xp_binary *binary)
{
	xp_typing_close(binary->typing);
	dwarf_cfi_end(XP_TAKE(binary->eh_frame));
	binary->frames_opened = false;
	binary->had_dwarf |= binary->dwarf && binary->dwarf->dwarf;
	xp_dwarf_destroy(XP_TAKE(binary->dwarf));
	xp_image_destroy(XP_TAKE(binary->debug));
	xp_image_close(binary->image);
}

static void drop(struct xp_open_files *files, size_t index)
{
	files->closable.items[index] = files->closable.items[--files->closable.count];
}

/* The clock algorithm. It passes over what other threads are using, and gives up if that is all. */
static void make_room(struct xp_open_files *files)
{
	for (size_t busy = 0; files->closable.count >= files->limit && busy < files->closable.count;
	     files->hand++) {
		const size_t index = files->hand % files->closable.count;
		struct xp_binary *binary = files->closable.items[index];

		if (pthread_mutex_trylock(&binary->lock)) {
			busy++;
			continue;
		}
		busy = 0;
		if (!binary->turns_left--) {
			close_binary(binary);
			drop(files, index);
		}
		pthread_mutex_unlock(&binary->lock);
	}
}

static void note_use(struct xp_binary *binary, uint64_t file_size)
{
	binary->turns_left = (uint16_t)XP_MIN(1 + file_size / BYTES_PER_TURN, (uint64_t)MOST_TURNS);
}

void xp_open_files_add(struct xp_open_files *files, struct xp_binary *binary, uint64_t file_size)
{
	pthread_mutex_lock(&files->lock);
	if (!binary->closable && files->lasting < files->limit) {
		binary->stays_open = true;
		files->lasting++;
	} else {
		binary->closable = true;
		note_use(binary, file_size);
		make_room(files);
		xp_vec_push(&files->closable, binary);
	}
	pthread_mutex_unlock(&files->lock);
}

void xp_open_files_remove(struct xp_open_files *files, struct xp_binary *binary)
{
	pthread_mutex_lock(&files->lock);
	files->lasting -= binary->stays_open;
	for (size_t i = 0; binary->closable && i < files->closable.count; i++)
		if (files->closable.items[i] == binary)
			drop(files, i);
	pthread_mutex_unlock(&files->lock);
}

static uint64_t size_of(const struct xp_image *image)
{
	return image ? (uint64_t)image->status.st_size : 0;
}

void xp_binary_open(struct xp_binary *binary)
{
	if (XP_LIKELY(!binary->closable) || binary->lost)
		return;
	if (!binary->image->elf && xp_reopen_file(binary))
		xp_open_files_add(&binary->symbolizer->open_files, binary, 0);
	note_use(binary, size_of(binary->image) + size_of(binary->debug) +
				 size_of(binary->dwarf ? binary->dwarf->image : NULL));
}

void xp_binary_lock_open(struct xp_binary *binary)
{
	pthread_mutex_lock(&binary->lock);
	xp_binary_open(binary);
}

const char *xp_binary_keep(struct xp_binary *binary, const char *text)
{
	return text && binary->closable ? xp_strpool_copy(&xp_binary_answers(binary)->texts, text)
					: text;
}
