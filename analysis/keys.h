// What a table can be grouped by, and each key's value for a sample.
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

#define MOST_LABEL_KEYS 6

enum key {
	// These are a frame's.
	KEY_FUNCTION,
	KEY_SYMBOL,
	KEY_NAME,
	KEY_ADDRESS,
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
	KEY_PROCESS,
	KEY_PROGRAM,
	KEY_COMMAND,
	KEY_WAITS_ON,
	KEY_HOLDER,
	KEY_HOLDER_FUNCTION,
	KEY_TIME,
	// The first of the labels that a request names.
	KEY_LABEL,
	KEY_COUNT = KEY_LABEL + MOST_LABEL_KEYS,
};

#define KEY_BIT(key) (UINT32_C(1) << (key))
#define FRAME_KEYS (KEY_BIT(KEY_THREAD) - 1)
// Those by which a row is a function.
#define FUNCTION_KEYS \
	(KEY_BIT(KEY_FUNCTION) | KEY_BIT(KEY_SYMBOL) | KEY_BIT(KEY_NAME))

// What stands before a label's name, to make it a key.
#define LABEL_KEY_PREFIX "label:"

// What must be loaded for a key to have its values.
enum key_need {
	KEY_NEEDS_STACKS = 1 << 0,
	KEY_NEEDS_THREADS = 1 << 1,
	KEY_NEEDS_LINES = 1 << 2,
	KEY_NEEDS_OBJECTS = 1 << 3,
	// Code without a symbol, split into functions.
	KEY_NEEDS_UNNAMED = 1 << 4,
};

// Which inputs know a key's values.
enum key_source {
	KEY_FROM_ANY,
	KEY_FROM_DEBUG_INFO,
	KEY_FROM_BINARY,
	KEY_FROM_THREADS,
	KEY_FROM_STACKS,
	KEY_FROM_RECORDING,
	KEY_FROM_WAITS,
	KEY_FROM_HOLDERS,
	KEY_FROM_LABEL,
};

struct key_info {
	const char *name, *meaning;
	enum key_source source;
	uint32_t needs;
};

// The last entry stands for every label.
extern const struct key_info key_table[KEY_LABEL + 1];

static inline const struct key_info *key_info(enum key key)
{
	return &key_table[MIN(key, KEY_LABEL)];
}

// KEY_LABEL for a name that is no other key's.
enum key key_named(struct span name);
// The needs of all the keys, each of which has a KEY_BIT.
uint32_t keys_needs(uint32_t keys);

struct keying {
	// A KEY_BIT for each key.
	uint32_t keys;
	// For KEY_GROUP: each frame's group, by its name. Borrowed.
	const str_id *group_of_frame;
	// The label that each key from KEY_LABEL on stands for. Borrowed.
	const char *labels[MOST_LABEL_KEYS];
	// For KEY_FUNCTION: functions without a symbol stay apart.
	bool splits_unnamed;
};

static inline bool keying_has(const struct keying *by, enum key key)
{
	return by->keys & KEY_BIT(key);
}

// For a label's key, it is that label's name. Empty if the request has none.
static inline const char *keying_name(const struct keying *by, enum key key)
{
	return key < KEY_LABEL ? key_table[key].name : by->labels[key - KEY_LABEL] ?: "";
}

// Frames that agree in these share a table row, and so do contexts that agree
// in their digests.
struct key_values {
	uint32_t value[KEY_THREAD];
	// With value[KEY_NAME], a digest of the name.
	uint32_t more_of_name[2];
};

struct key_values key_values_of_frame(const struct profile *prof,
				      const struct keying *by, uint32_t frame);
struct digest key_digest_of_context(const struct profile *prof,
				    const struct keying *by, uint32_t context);

// Null where it is unknown. The text may lie in `scratch`, which is
// overwritten.
const char *key_text(const struct profile *prof, const struct keying *by,
		     enum key key, uint32_t frame, uint32_t context,
		     struct buffer *scratch);
// Orders two frames, each in its context, by the text of their keys.
int keys_compare(const struct profile *prof, const struct keying *by,
		 const uint32_t frames[2], const uint32_t contexts[2]);
