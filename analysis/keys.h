// What a table can be grouped by, and each key's value for a sample.
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

enum key {
	// These are a frame's.
	KEY_FUNCTION,
	KEY_SYMBOL,
	KEY_LINE,
	KEY_FILE,
	KEY_MODULE,
	KEY_OBJECT,
	KEY_GROUP,
	KEY_REASON,
	// These are a context's.
	KEY_THREAD,
	KEY_STATE,
	KEY_SYSCALL,
	KEY_EVENT,
	KEY_RUN,
	KEY_UNWIND,
	KEY_COUNT,
};

#define KEY_BIT(key) (UINT32_C(1) << (key))
#define FRAME_KEYS (KEY_BIT(KEY_THREAD) - 1)

extern const char *const key_names[KEY_COUNT];

struct keying {
	// A KEY_BIT for each key.
	uint32_t keys;
	// For KEY_GROUP: each frame's group, by its name. Borrowed.
	const str_id *group_of_frame;
};

static inline bool keying_has(const struct keying *by, enum key key)
{
	return by->keys & KEY_BIT(key);
}

// Frames, or contexts, are in one row of a table if these are equal.
struct key_values {
	uint32_t value[KEY_THREAD];
};

struct key_values key_values_of_frame(const struct profile *prof,
				      const struct keying *by, uint32_t frame);
struct key_values key_values_of_context(const struct profile *prof,
					const struct keying *by,
					uint32_t context);

// Null where it is unknown. The text may lie in `scratch`, which is
// overwritten.
const char *key_text(const struct profile *prof, const struct keying *by,
		     enum key key, uint32_t frame, uint32_t context,
		     struct buffer *scratch);
// Orders two frames, each in its context, by the text of their keys.
int keys_compare(const struct profile *prof, const struct keying *by,
		 const uint32_t frames[2], const uint32_t contexts[2]);
