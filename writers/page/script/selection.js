// The rows that a choice keeps, summed by stack. It does what profkit's --thread, --state, --from,
// --until and --mine do, and the tests hold it to their figures.
/** @import { Choice } from "./choice.js" */
import { parentsOf } from "./data.js";
import { Stacks } from "./stacks.js";

/** The parts of the choice on which figures depend. */
export const SELECTING = /** @type {const} */ (["threads", "state", "code", "from", "until"]);

/** The column `uneven` is in millionths. */
const UNEVEN_UNIT = 1e6;

/**
 * @typedef {object} Selected
 * @property {Stacks} stacks
 * @property {Column} frame Each node's frame, which is zero unless the page has its line.
 * @property {Column} doubt What is in doubt about each node's frame: see intervals.js.
 * @property {Float64Array} samples Each node's own.
 * @property {Float64Array} cut Each node's own weight in stacks that were cut or guessed.
 * @property {number} sampleCount
 * @property {number} effectiveSamples How many of equal weight would tell as much.
 * @property {Float64Array} byContext Weights, as is the next.
 * @property {Record<string, number>} byKind
 * @property {boolean} isWhole No row is left out.
 * @property {boolean} isOwn
 */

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

/** The profile's rows: `node`, `context`, `step` (from 1; zero if unknown), `span` (in steps) and their costs. */
export class Rows {
	/**
	 * @param {PageData} data
	 * @param {Columns} columns
	 */
	constructor(data, columns) {
		this.data = data;
		this.columns = columns;
		this.parent = parentsOf(columns.up);
		this.node = new Uint32Array(columns.context.length);
		for (let node = 0, row = 0; node < columns.rows.length; row += columns.rows[node++])
			this.node.fill(node, row, row + columns.rows[node]);
		this.weight = 0;
		for (let row = 0; row < this.node.length; row++)
			this.weight += columns.weight[row];
	}

	/**
	 * Sums by node and by context. A row with a span counts for its part in the chosen time.
	 * @param {boolean[]} keeps By context.
	 * @param {{first: number, end: number} | null} range
	 */
	sum(keeps, range) {
		const { context, step, span, samples, weight, uneven } = this.columns;
		const sums = {
			self: new Float64Array(this.parent.length),
			samples: new Float64Array(this.parent.length),
			cut: new Float64Array(this.parent.length),
			byContext: new Float64Array(keeps.length),
		};
		const isCut = this.data.contexts.map((each) => each.isCut);
		let squares = 0;
		for (let row = 0; row < context.length; row++) {
			if (!keeps[context[row]])
				continue;
			let count = samples[row], amount = weight[row];
			if (range) {
				const length = span[row] || 1;
				const start = Math.max(range.first - step[row] + 1, 0) / length;
				const end = Math.min(range.end - step[row] + 1, length) / length;
				if (!step[row] || start >= end)
					continue;
				count = Math.round(count * end) - Math.round(count * start);
				amount = Math.round(amount * end) - Math.round(amount * start);
			}
			sums.self[this.node[row]] += amount;
			sums.samples[this.node[row]] += count;
			sums.byContext[context[row]] += amount;
			if (isCut[context[row]])
				sums.cut[this.node[row]] += amount;
			if (count)
				squares += ((amount * weight[row]) / samples[row]) * (1 + uneven[row] / UNEVEN_UNIT);
		}
		return { ...sums, squares };
	}

	/**
	 * Takes the code that is not the user's own out of the stacks, and moves its costs to its callers.
	 * @param {Float64Array[]} costs
	 */
	keepOwnCode(costs) {
		const { functions } = this.data;
		const parent = this.parent.slice();
		const [func, frame, doubt] = ["func", "frame", "doubt"].map((name) => this.columns[name].slice());
		// The innermost node of own code in each stack, or zero.
		const own = new Uint32Array(parent.length);
		for (let node = 1; node < parent.length; node++) {
			const { isWait, notMine } = functions[func[node]];
			const above = own[parent[node]];
			parent[node] = isWait ? above || parent[node] : above;
			own[node] = notMine ? above : node;
			if (!notMine)
				continue;
			func[node] = notMine;
			frame[node] = doubt[node] = 0;
			if (above)
				for (const cost of costs) {
					cost[above] += cost[node];
					cost[node] = 0;
				}
		}
		return { parent, func, frame, doubt };
	}

	/**
	 * @param {Choice} choice
	 * @returns {Selected}
	 */
	select(choice) {
		const { functions, contexts } = this.data;
		const threads = chosenThreads(this.data, choice), range = chosenSteps(this.data, choice);
		const keeps = contexts.map(({ thread, wait }) =>
			(!threads.size || threads.has(thread)) && choice.state !== (wait ? "running" : "waiting"));
		const { self, samples, cut, byContext, squares } = this.sum(keeps, range);
		const waiting = new Float64Array(self.length);
		/** @type {Record<string, number>} */
		const byKind = {};
		let sampleCount = 0;
		for (let node = 1; node < self.length; node++)
			if (self[node] || samples[node]) {
				const { kind, isWait } = functions[this.columns.func[node]];
				byKind[kind] = (byKind[kind] ?? 0) + self[node];
				waiting[node] = isWait ? self[node] : 0;
				sampleCount += samples[node];
			}

		const isOwn = choice.code === "own";
		const { parent, func, frame, doubt } = isOwn
			? this.keepOwnCode([self, samples, cut])
			: /** @type {Columns} */ ({ ...this.columns, parent: this.parent });
		const stacks = new Stacks(parent, func, self, waiting);
		const effectiveSamples = squares ? Math.min(stacks.total[0] ** 2 / squares, sampleCount) : sampleCount;
		const isWhole = !range && !keeps.includes(false);
		return { stacks, frame, doubt, samples, cut, sampleCount, effectiveSamples, byContext, byKind, isWhole, isOwn };
	}
}
