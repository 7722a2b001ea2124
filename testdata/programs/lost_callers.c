// Ways from a call to a function that leave no frames, at -O2. It is not run:
// the tests write its stacks.
#if __has_attribute(noipa)
#define KEEP __attribute__((noipa))
#else
#define KEEP __attribute__((noinline))
#endif
// These have frames of their own, since they go on after a call.
#define CALLS(name, callee)       \
	KEEP void name(void)      \
	{                         \
		callee();         \
		side += __LINE__; \
	}
#define JUMPS(name, callee)       \
	KEEP void name(void)      \
	{                         \
		side += __LINE__; \
		callee();         \
	}

volatile int side;

KEEP void tip(void)
{
	side++;
}
KEEP void other(void)
{
	side--;
}
CALLS(end1, other)
CALLS(end2, other)
CALLS(end3, other)
CALLS(end4, other)
CALLS(end5, other)

// A `switch` jumps through a pointer too.
KEEP void end6(void)
{
	switch (side) {
	case 0:
		side += 3;
		break;
	case 1:
		side *= 5;
		break;
	case 2:
		side ^= 7;
		break;
	case 3:
		side |= 9;
		break;
	case 4:
		side &= 11;
		break;
	case 5:
		side <<= 2;
		break;
	case 6:
		side >>= 3;
		break;
	}
}

JUMPS(second, end1)
JUMPS(first, second)
CALLS(by_chain, first)

JUMPS(joined, end2)
JUMPS(left, joined)
JUMPS(right, joined)
KEEP void choose(void)
{
	if (side)
		left();
	else
		right();
}
CALLS(by_fork, choose)

JUMPS(detour, end3)
KEEP void maybe(void)
{
	if (side)
		detour();
	else
		end3();
}
CALLS(by_shortcut, maybe)

void pong(void);
KEEP void ping(void)
{
	if (side--)
		pong();
}
JUMPS(pong, ping)
CALLS(by_cycle, ping)

// No pointer leads to end4 itself. One leads to end5, and so does a jump.
JUMPS(pointed, end4)
JUMPS(rival, end5)
void (*volatile pointer)(void) = end6;
void (*volatile table[])(void) = { end5, rival };
CALLS(by_pointer, pointer)
JUMPS(dispatch, pointer)
CALLS(by_dispatch, dispatch)

// Frame pointers pass over `holder`, since `tip` keeps none.
JUMPS(after, tip)
CALLS(holder, after)
JUMPS(before, holder)
CALLS(by_skip, before)

int main(void)
{
	pointer = pointed;
#ifdef FORWARDS
	pointer = dispatch;
#endif
	other();
	return side;
}
