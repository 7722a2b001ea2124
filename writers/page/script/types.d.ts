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
	/** What that rests on, such as " if it had one thread". */
	condition?: string;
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
	/** Its code may be that of another function, which the linker merged with it. */
	isAmbiguous?: boolean;
	/** For code that is not the user's own: the function that stands for it in a stack with none. */
	notMine?: number;
	/** The same, where it has no caller. */
	notMineIfBare?: number;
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

/** A file holds one or more. */
interface Tree<Data> {
	data: Data;
	columns: Columns;
}

interface PageEvent {
	name: string;
	/** It says how many samples it has. */
	hasSamples?: boolean;
	/** Every occurrence was counted. */
	isExact?: boolean;
}

interface Thread {
	name: string;
	process: string;
	/** In short, where there are several processes. */
	command?: string;
	/** It does next to nothing but wait for work. */
	isIdle?: boolean;
}

interface Process {
	/** Below zero if it has none. */
	parent: number;
	/** In short, and a number that only processes with the same whole command line share. */
	command: string;
	line: number;
}

/** A sample's own function may be a twin of the one named, or any at all; its stack may lack any function, or one that ends in a jump. */
type Doubt = "ambiguous" | "unplaced" | "lacksCallers" | "lacksJumpers";

/** What is known of a row beside its stack and its time. */
interface RowContext {
	event: number;
	thread: number;
	process: number;
	/** For a wait: "runnable" or "blocked". */
	wait?: string;
	waitsForChildren?: boolean;
	/** With all code, and with own code. */
	doubts?: [Doubt[], Doubt[]];
}

/** The words for a share are those of the first step that it reaches. */
type Ladder = [number, string][];

interface Sentence {
	/** A function, or words for a thread that has none of the user's in its stack. */
	who: number | string;
	/** What follows that, unless it is known what was waited for. */
	words: string;
	/** What several such things are called, what follows one, and what leads to its holder. */
	wait?: { plural: string; ending: string; held: Ladder };
	/** A function waits for a CPU wherever it runs, so that makes no headline. */
	isRunnable?: boolean;
	isIdle?: boolean;
	/** A wait for a thread or a child to end, which only repeats that one's time. */
	isRepeat?: boolean;
}

/** A sentence, and for a part of its time what was waited for, the holder and the holder's function. */
type SentencePart = [number, string?, string?, string?];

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
	most: number;
	slowestAt: number;
	/** A length, and how many calls took about that long. */
	bins: [number, number][];
}

/** The caller or zero, the callee, how many calls, and their context. */
type CallRow = [number, number, number, number, CallLengths?];

/** What profkit worked out for a profile without stacks, which the rows cannot tell. */
interface CountedCalls {
	hasTotals: boolean;
	hasArcs: boolean;
	/** Both follow from the counts of calls, and were not measured. */
	isEstimated: boolean;
	functions: { func: number; total: number; calls: number; cycle: number; low: number; high: number }[];
	/** The caller or null, the callee, the calls, and the weight or null. */
	arcs: [number | null, number, number, number | null][];
}

interface PageData extends PictureData {
	title: string;
	hasStacks: boolean;
	/** Every figure is of the first, unless it names another. */
	events: PageEvent[];
	/** Which event is divided by which, and what that is called. */
	ratio?: { over: number; under: number; words?: string };
	/** What the column `weight` must be multiplied by. */
	weightUnit: number;
	/** The share of the run that the audit found to be in no row: for the whole, and for a part. */
	leftOut: [number, number];
	/** The timeline's step in nanoseconds, and how many there are; zero without timestamps. */
	stepNs: number;
	steps: number;
	/** A step has so many of the units in which rows have their spans. */
	grains: number;
	/** How many steps of the run lie before the first. */
	firstStep: number;
	threads: Thread[];
	contexts: RowContext[];
	/** Empty unless one of them started another. The last stands for rows that have none. */
	processes: Process[];
	sentences: Sentence[];
	parts: SentencePart[];
	/** What leads to a holder's function. */
	heldIn: Ladder;
	/** The sentences tell more than the table. */
	hasSummary: boolean;
	listings: Listing[];
	/** The legend of each kind of time, in the bar's order. */
	legends: Record<string, string>;
	/** The weight, by kind, that the whole run had and no row holds. */
	unseen: Record<string, number>;
	/** For all code, and for own code. The second is beside stacks. */
	counted?: [CountedCalls, CountedCalls];
	calls?: [CallRow[], CallRow[]];
	/** A caller, the function that it really called, and the one that stands in its place. */
	tailCalls: [number, string, number][];
}

interface DifferenceData extends PictureData {
	/** What the columns' amounts must be multiplied by. */
	unit: number;
	/** By node, for those that were tested: the class of its colour, and the verdict in words. */
	verdicts: Record<number, [string, string]>;
}
