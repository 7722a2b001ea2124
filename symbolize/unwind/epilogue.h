// The size of a frame in x86-64 code that has neither CFI nor a symbol, as most
// of musl has not. Its start is unknown, so it is followed to its return.
#pragma once

#include "symbolize/object/object.h"

enum epilogue_kind {
	EPILOGUE_UNSOUGHT,
	EPILOGUE_UNKNOWN,
	EPILOGUE_FOUND,
	// Every path ends in a loop, or in a call that does not come back.
	EPILOGUE_NONE,
};

struct epilogue {
	enum epilogue_kind kind;
	// From the stack pointer to the return address, in bytes.
	uint64_t depth;
};

// An instruction starts at the address. `follows_call` if a call ends there.
struct epilogue epilogue_from(struct object *obj, uint64_t link_addr,
			      bool follows_call);
