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
 * @typedef {object} Selected
 * @property {Stacks} stacks
 * @property {Column} frame Each node's frame, which is zero unless the page has its line.
 * @property {Column} doubt What is in doubt about each node's frame: see intervals.js.
 * @property {Float64Array} samples Each node's own.
 * @property {Float64Array} cut Each node's own weight in stacks that were cut or guessed.
 * @property {Float64Array} jumped The part of that which can lack only functions that end in a jump.
 * @property {number} sampleCount
 * @property {number} effectiveSamples How many of equal weight would tell as much.
 * @property {Float64Array} byContext Weights, as are the next two.
 * @property {Float64Array} bySentence From 1.
 * @property {Record<string, number>} byKind
 * @property {boolean} isWhole No row is left out.
 * @property {boolean} isOwn
 * @property {Uint32Array} [host] If inlined code was folded: the node that each counts for.
 * @property {() => {stacks: Stacks, samples: Float64Array}} [unfolded] The nodes before that.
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

/** The profile's rows: `node`, `context`, `sentence` and `step` (both from 1; zero for none), `span` (in steps) and their costs. */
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
		const { rows, weight } = columns;
		let total = 0;
		for (let node = 0, row = 0; node < rows.length; node++)
			for (const end = row + rows[node]; row < end; row++) {
				this.node[row] = node;
				total += weight[row];
			}
		this.weight = total;
		/** @type {{key: string, sums: ReturnType<Rows["sum"]>} | null} Own code or all makes no difference to these. */
		this.last = null;
	}

	/**
	 * Sums by node, by context and by sentence. A row with a span counts for its part in the chosen time.
	 * @param {boolean[]} keeps By context.
	 * @param {{first: number, end: number} | null} range
	 */
	sum(keeps, range) {
		const { context, sentence, step, span, samples, weight, uneven } = this.columns;
		const { node, data } = this;
		const [self, counts, cut, jumped, byContext, bySentence] = [...Array(4).fill(this.parent), keeps, [0, ...data.sentences]]
			.map(({ length }) => new Float64Array(length));
		const isKept = Uint8Array.from(keeps, Number), isCut = Uint8Array.from(data.contexts, (each) => +!!each.isCut);
		const doubtsJumps = Uint8Array.from(data.contexts, (each) => +!!each.doubtsJumps);
		// As the column counts them.
		const first = range ? range.first + 1 : 0, end = range ? range.end + 1 : data.steps + 2;
		let squares = 0;
		for (let row = 0; row < context.length; row++) {
			const start = step[row], length = span[row] || 1;
			if (!isKept[context[row]] || start >= end || start + length <= first)
				continue;
			let count = samples[row], amount = weight[row];
			if (start < first || start + length > end) {
				const from = Math.max(first - start, 0) / length, until = Math.min(end - start, length) / length;
				count = Math.round(count * until) - Math.round(count * from);
				amount = Math.round(amount * until) - Math.round(amount * from);
			}
			self[node[row]] += amount;
			counts[node[row]] += count;
			cut[node[row]] += amount * isCut[context[row]];
			jumped[node[row]] += amount * doubtsJumps[context[row]];
			byContext[context[row]] += amount;
			bySentence[sentence[row]] += amount;
			if (count)
				squares += count * (weight[row] / samples[row]) ** 2 * (uneven[row] || UNEVEN_UNIT);
		}
		return { self, samples: counts, cut, jumped, byContext, bySentence, squares: squares / UNEVEN_UNIT, ...this.sumKinds(self, counts) };
	}

	/**
	 * @param {Float64Array} self By node, as is the next.
	 * @param {Float64Array} samples
	 */
	sumKinds(self, samples) {
		const { functions } = this.data, { func } = this.columns;
		const isWait = Uint8Array.from(functions, (each) => +!!each.isWait);
		const waiting = new Float64Array(self.length), byFunction = new Float64Array(functions.length);
		let sampleCount = 0;
		for (let node = 1; node < self.length; node++) {
			byFunction[func[node]] += self[node];
			waiting[node] = self[node] * isWait[func[node]];
			sampleCount += samples[node];
		}
		/** @type {Record<string, number>} */
		const byKind = {};
		functions.forEach(({ kind }, i) => (byKind[kind] = (byKind[kind] ?? 0) + byFunction[i]));
		return { waiting, byKind, sampleCount };
	}

	/**
	 * Takes the code that is not the user's own out of the stacks, and moves its costs to its callers.
	 * @param {{self: Float64Array, samples: Float64Array, cut: Float64Array, jumped: Float64Array}} sums
	 */
	keepOwnCode(sums) {
		const [self, samples, cut, jumped] = [sums.self, sums.samples, sums.cut, sums.jumped].map((cost) => cost.slice());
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
			for (const cost of above ? [self, samples, cut, jumped] : []) {
				cost[above] += cost[node];
				cost[node] = 0;
			}
		}
		return { parent, func, frame, doubt, self, samples, cut, jumped };
	}

	/**
	 * Moves the costs of inlined code to the function around it, as profkit does without --inline or --mine.
	 * @param {{self: Float64Array, samples: Float64Array, cut: Float64Array, jumped: Float64Array, waiting: Float64Array}} sums
	 */
	foldInlined(sums) {
		const { func, frame, doubt, folded } = this.columns;
		if (!folded.includes(1))
			return { ...sums, parent: this.parent, func, frame, doubt };
		const costs = [sums.self, sums.samples, sums.cut, sums.jumped].map((cost) => cost.slice());
		const parent = this.parent.slice(), host = new Uint32Array(parent.length);
		for (let node = 1; node < parent.length; node++) {
			parent[node] = host[parent[node]];
			host[node] = folded[node] ? parent[node] : node;
			if (folded[node])
				for (const cost of costs) {
					cost[host[node]] += cost[node];
					cost[node] = 0;
				}
		}
		const [self, samples, cut, jumped] = costs;
		const unfolded = () => ({ stacks: new Stacks(this.parent, func, sums.self, sums.waiting), samples: sums.samples });
		return { parent, func, frame, doubt, self, samples, cut, jumped, host, unfolded };
	}

	/**
	 * @param {Choice} choice
	 * @returns {Selected}
	 */
	select(choice) {
		const threads = chosenThreads(this.data, choice), range = chosenSteps(this.data, choice);
		const keeps = this.data.contexts.map(({ thread, wait }) =>
			(!threads.size || threads.has(thread)) && choice.state !== (wait ? "running" : "waiting"));
		const key = JSON.stringify([keeps, range]);
		if (this.last?.key !== key)
			this.last = { key, sums: this.sum(keeps, range) };
		const { sums } = this.last, { sampleCount, squares } = sums;
		const isOwn = choice.code === "own";
		const nodes = isOwn ? this.keepOwnCode(sums) : this.foldInlined(sums);
		const stacks = new Stacks(nodes.parent, nodes.func, nodes.self, sums.waiting);
		const effectiveSamples = squares ? Math.min(stacks.total[0] ** 2 / squares, sampleCount) : sampleCount;
		return { ...sums, ...nodes, stacks, effectiveSamples, isWhole: !range && !keeps.includes(false), isOwn };
	}
}
