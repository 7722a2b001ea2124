// The rows that a choice keeps, summed by stack. It does what profkit's --thread, --state, --from,
// --until and --mine do, and the tests hold it to their figures.
/** @import { Choice } from "./choice.js" */
import { parentsOf } from "./data.js";
import { Stacks } from "./stacks.js";

/** The parts of the choice on which figures depend. */
export const SELECTING = /** @type {const} */ (["threads", "state", "code", "from", "until"]);

/** The unit of the column `uneven`: see page_rows.c. */
const UNEVEN_UNIT = 1e6;

/**
 * The tree of stacks as one choice of code leaves it.
 * @typedef {object} Shaped
 * @property {Column} parent
 * @property {Column} func
 * @property {Column} frame Each node's frame, which is zero unless the page has its line.
 * @property {Column} host The node that each one's own costs count for.
 */

/**
 * @typedef {object} Sums
 * @property {Float64Array} self By node, as are the next three.
 * @property {Float64Array} samples
 * @property {number[]} longest The longest wait, where there is one.
 * @property {Partial<Record<Doubt, Float64Array>>} doubted The part of `self` that has each doubt.
 * @property {Float64Array} byContext Weights, as is the next.
 * @property {Float64Array} byPart Of the sentences, from 1.
 * @property {number} sampleCount
 * @property {number} squares The sum of the squares of the samples' weights.
 */

/**
 * @typedef {object} Summary
 * @property {number} event
 * @property {Stacks} stacks
 * @property {boolean} isWhole No row is left out.
 * @property {boolean} isOwn
 * @property {CallRow[]} calls Those beside stacks. They belong to no state and no time.
 * @property {() => {stacks: Stacks, samples: Float64Array}} [unfolded] With inlined code in its own nodes.
 */

/** @typedef {Shaped & Sums & Summary} Selected */

/**
 * When a step of the timeline starts.
 * @param {PageData} data
 * @param {number} step
 */
export function secondsAt({ stepNs, firstStep }, step) {
	return ((firstStep + step) * stepNs) / 1e9;
}

/**
 * The step whose start is nearest.
 * @param {PageData} data
 * @param {number} seconds
 */
export function stepAt({ stepNs, firstStep, steps }, seconds) {
	return Math.min(Math.max(Math.round((seconds * 1e9) / stepNs) - firstStep, 0), steps);
}

/**
 * The steps of the timeline from the first that is chosen to one past the last; null for all.
 * @param {PageData} data
 * @param {Choice} choice
 */
export function chosenSteps(data, { from, until }) {
	const { steps } = data;
	const first = stepAt(data, from), end = until ? stepAt(data, until) : steps;
	return steps && first < end && end - first < steps ? { first, end } : null;
}

/**
 * Those of the chosen threads that there are.
 * @param {PageData} data
 * @param {Choice} choice
 */
export function chosenThreads(data, { threads }) {
	return new Set(threads.filter((thread) => thread < data.threads.length));
}

/**
 * A wait's cost is that of the function that waited.
 * @param {PageData} data
 * @param {Stacks} stacks
 * @param {number} node
 */
export function sampledNode({ functions }, { parent, func }, node) {
	return functions[func[node]].isWait ? parent[node] : node;
}

/**
 * The code that is not the user's own is out of the stacks, and its costs are its callers'.
 * @param {Func[]} functions
 * @param {Shaped} all
 * @returns {Shaped}
 */
function keepOwnCode(functions, all) {
	const [parent, func, frame, host] = [all.parent, all.func, all.frame, all.host].map((column) => column.slice());
	// The innermost node of own code in each stack, or zero.
	const own = new Uint32Array(parent.length);
	for (let node = 1; node < parent.length; node++) {
		const { isWait, notMine, notMineIfBare } = functions[func[node]];
		const above = own[parent[node]];
		parent[node] = isWait ? above || parent[node] : above;
		own[node] = notMine ? above : node;
		if (notMine) {
			func[node] = (!all.parent[node] && notMineIfBare) || notMine;
			frame[node] = 0;
			host[node] = above || node;
		}
	}
	return { parent, func, frame, host };
}

/**
 * Inlined code counts for the function around it, as it does in profkit without --inline or --mine.
 * @param {Column} folded
 * @param {Shaped} all
 * @returns {Shaped}
 */
function foldInlined(folded, all) {
	const parent = all.parent.slice(), host = all.host.slice();
	for (let node = 1; node < parent.length; node++) {
		parent[node] = host[parent[node]];
		host[node] = folded[node] ? parent[node] : node;
	}
	return { ...all, parent, host };
}

/**
 * The profile's rows: `node`, `context`, `part` and `step` (both from 1; zero for none) and their costs.
 * One that reaches into a later step starts `lead` grains into its first, and is `span` grains long.
 */
export class Rows {
	/**
	 * @param {PageData} data
	 * @param {Columns} columns
	 */
	constructor(data, columns) {
		const { up, func, frame, folded, rows, context, weight } = columns;
		this.data = data;
		this.columns = columns;
		this.node = new Uint32Array(context.length);
		for (let node = 0, row = 0; node < rows.length; row += rows[node++])
			this.node.fill(node, row, row + rows[node]);
		/** Of the first event. */
		this.weight = 0;
		for (let row = 0; row < context.length; row++)
			this.weight += data.contexts[context[row]].event ? 0 : weight[row] * data.weightUnit;
		/** @type {Shaped} */
		this.unshaped = { parent: parentsOf(up), func, frame, host: up.map((_, node) => node) };
		/** For all code, and for own code once that is chosen. */
		this.shapes = [folded.includes(1) ? foldInlined(folded, this.unshaped) : this.unshaped];
	}

	/**
	 * A row with a span counts for its part in the chosen time.
	 * @param {boolean[]} keeps By context.
	 * @param {{first: number, end: number} | null} range
	 * @returns {Sums}
	 */
	sum(keeps, range, { host } = this.unshaped, isOwn = false) {
		const { context, part, step, lead, span, samples, weight, uneven, longest } = this.columns;
		const { node, data } = this;
		const [self, counts, byContext, byPart] = [host.length, host.length, keeps.length, data.parts.length + 1]
			.map((length) => new Float64Array(length));
		/** @type {Sums["doubted"]} */
		const doubted = {};
		/** @type {number[]} */
		const waits = [];
		// By context, the sums that its weights go to; null if it is left out.
		const targets = data.contexts.map(({ doubts }, i) =>
			(keeps[i] ? [self, ...(doubts?.[+isOwn] ?? []).map((doubt) => (doubted[doubt] ??= new Float64Array(host.length)))] : null));
		const { grains } = data;
		const first = range ? (range.first + 1) * grains : 0, end = range ? (range.end + 1) * grains : Infinity;
		let squares = 0, sampleCount = 0;
		for (let row = 0; row < context.length; row++) {
			const start = step[row] * grains + lead[row], length = span[row] || 1, sums = targets[context[row]];
			if (!sums || start >= end || start + length <= first)
				continue;
			const whole = weight[row] * data.weightUnit, at = host[node[row]];
			let count = samples[row], amount = whole;
			if (start < first || start + length > end) {
				const from = Math.max(first - start, 0), until = Math.min(end - start, length);
				count = Math.round((count * until) / length) - Math.round((count * from) / length);
				amount = Math.round((amount * until) / length) - Math.round((amount * from) / length);
			}
			for (let i = 0; i < sums.length; i++)
				sums[i][at] += amount;
			counts[at] += count;
			sampleCount += count;
			byContext[context[row]] += amount;
			byPart[part[row]] += amount;
			if (longest[row])
				waits[at] = Math.max(waits[at] ?? 0, longest[row]);
			if (count)
				squares += count * (whole / samples[row]) ** 2 * (uneven[row] || UNEVEN_UNIT);
		}
		return { self, samples: counts, longest: waits, doubted, byContext, byPart, sampleCount, squares: squares / UNEVEN_UNIT };
	}

	/**
	 * @param {Shaped} shape
	 * @param {Sums} sums
	 */
	stacksOf({ parent, func }, { self }) {
		const isWait = Uint8Array.from(this.data.functions, (each) => +!!each.isWait);
		return new Stacks(parent, func, self, self.map((weight, node) => weight * isWait[func[node]]), this.columns.putBack);
	}

	/**
	 * @param {Choice} choice
	 * @param {number} event
	 * @returns {Selected}
	 */
	select(choice, event) {
		const { data, unshaped } = this;
		const threads = chosenThreads(data, choice), range = chosenSteps(data, choice);
		const keeps = data.contexts.map((each) => each.event === event &&
			(!threads.size || threads.has(each.thread)) && choice.state !== (each.wait ? "running" : "waiting"));
		const isOwn = choice.code === "own";
		const shape = (this.shapes[+isOwn] ??= keepOwnCode(data.functions, unshaped));
		const sums = this.sum(keeps, range, shape, isOwn);
		const isWhole = !range && data.contexts.every((each, i) => keeps[i] || each.event !== event);
		const hasState = choice.state === "running" || choice.state === "waiting";
		const calls = range || hasState ? [] : data.calls?.[+isOwn].filter(([, , , context]) => keeps[context]) ?? [];
		const unfolded = isOwn || shape === unshaped ? undefined : () => {
			const apart = this.sum(keeps, range);
			return { stacks: this.stacksOf(unshaped, apart), samples: apart.samples };
		};
		return { ...shape, ...sums, event, stacks: this.stacksOf(shape, sums), isWhole, isOwn, calls, unfolded };
	}
}
