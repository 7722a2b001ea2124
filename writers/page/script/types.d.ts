// What profkit writes into a picture or a page for the script.

/** How amounts are worded. */
interface Scale {
	isClock: boolean;
	/** What a weight counts, where it is not time. */
	noun: string;
	/** Amounts are billionths of a profile. */
	isShare?: boolean;
	/** The audit found the seconds wrong, and what they must be multiplied by; zero if that is unknown. */
	isWrong?: boolean;
	correction?: number;
}

/** A function, or what stands in a stack for a wait. The first is the root of all stacks. */
interface Func {
	/** Short, and different from every other's. */
	name: string;
	/** Where it says more than the name. */
	whole?: string;
	module?: string;
	/** Its class in flame.css. */
	kind: string;
	isWait?: boolean;
	neverJumps?: boolean;
	isInlined?: boolean;
	/** It is a function only where own code is chosen. */
	isFolded?: boolean;
	/** For code that is not the user's own: the function that stands for it in a stack with none. */
	notMine?: number;
}

interface PictureData {
	scale: Scale;
	functions: Func[];
	/** Callers are below their callees. */
	isInverted?: boolean;
	/** The name and length of each packed column, and whether it needs over 32 bits. */
	columns: [string, number, boolean][];
}

type Column = Uint32Array | Float64Array;
type Columns = Record<string, Column>;

interface Thread {
	name: string;
	process: string;
	/** It does next to nothing but wait for work. */
	isIdle?: boolean;
}

/** What is known of a row beside its stack and its time. */
interface RowContext {
	thread: number;
	/** For a wait: "runnable" or "blocked". */
	wait?: string;
	/** Its stack was cut, or guessed. */
	isCut?: boolean;
	/** All that it may lack is functions that end in a jump. */
	doubtsJumps?: boolean;
}

interface Sentence {
	/** A function, or words for a thread that has none of the user's in its stack. */
	who: number | string;
	/** What follows that. */
	words: string;
	isWait?: boolean;
	isIdle?: boolean;
	/** A wait for a thread or a child to end, which only repeats that one's time. */
	isRepeat?: boolean;
}

/** A function's lines in one file. */
interface Listing {
	func: number;
	file: string;
	remark?: string;
	/** The number, the text, and the frame that is at this line or zero. */
	lines: [number, string, number][];
}

/** Of single calls, in nanoseconds. */
interface CallLengths {
	least: number;
	median: number;
	p99: number;
	most: number;
	slowestAt: number;
}

/** What profkit worked out, and the rows cannot tell. Beside stacks there are no costs. */
interface CountedCalls {
	isEstimated: boolean;
	functions: {
		func: number; calls: number; longestWait?: number; lengths?: CallLengths;
		self?: number; total?: number; cycle?: number; low?: number; high?: number;
	}[];
	/** The caller or null, the callee, the calls, and the weight or null. */
	arcs: [number | null, number, number, number | null][];
}

interface PageData extends PictureData {
	title: string;
	hasStacks: boolean;
	hasSamples: boolean;
	/** The share of the run that the audit found to be in no row. */
	leftOut: number;
	/** The timeline's step in nanoseconds, and how many there are; zero without timestamps. */
	stepNs: number;
	steps: number;
	/** How many steps of the run lie before the first. */
	firstStep: number;
	threads: Thread[];
	contexts: RowContext[];
	sentences: Sentence[];
	listings: Listing[];
	/** The legend of each kind of time, in the bar's order. */
	legends: Record<string, string>;
	/** The weight, by kind, that the whole run had and no row holds. */
	unseen: Record<string, number>;
	/** For all code, and for own code. */
	counted?: [CountedCalls, CountedCalls];
	/** A caller, the function that it really called, and the one that stands in its place. */
	tailCalls: [number, string, number][];
}

interface DifferenceData extends PictureData {
	/** What the columns' amounts must be multiplied by. */
	unit: number;
	/** By node, for those that were tested: the class of its colour, and the verdict in words. */
	verdicts: Record<number, [string, string]>;
}
