// What the C code and the assembly agree on.
#pragma once

#define LOCAL_EPOCH 0
#define LOCAL_INDEX 8
#define INDEX_MASK 0
#define INDEX_SLOTS 16
#define ARC_AT 0
#define ARC_FROM 8
#define ARC_CALLS 16
// The slot of an arc is (from + 8 * at) * HASH_FACTOR >> HASH_SHIFT.
#define HASH_FACTOR 0x61c88647
#define HASH_SHIFT 24

// The functions of shared libraries that a process can have wrapped, and the
// places from which their calls can be timed.
#define IMPORTS 4096
#define SITES 8192
