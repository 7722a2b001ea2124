// Each function's figures in a selection, its callers and callees, and its lines.
/** @import { Selected } from "./selection.js" */
/** @import { Doubts } from "./intervals.js" */
import { amountInterval } from "./intervals.js";
import { sampledNode } from "./selection.js";

/**
 * @typedef {object} Figures
 * @property {number} func
 * @property {number} samples
 * @property {number} self
 * @property {number} selfWaiting
 * @property {number} total
 * @property {number} waiting The part of the total.
 * @property {number} putBack The part of the total in which its frame was inferred.
 * @property {number} low The 95% interval of the self share, from 0 to 1.
 * @property {number} high
 * @property {number} calls
 * @property {number} cycle
 * @property {ReturnType<typeof joinLengths>} [lengths]
 */

/**
 * @typedef {object} Arc
 * @property {number | null} func The caller or callee; null if there is none.
 * @property {number | null} weight Null where it cannot be estimated.
 * @property {number} [calls]
 */

/**
 * Counted calls belong to no thread and no time, so they hold only for the whole profile.
 * @param {PageData} data
 * @param {Selected} selected
 */
export function countedCalls(data, { isWhole, isOwn, event }) {
	return isWhole && !event ? data.counted?.[+isOwn] : undefined;
}

/**
 * Sums the nodes' own costs by a key.
 * @param {PageData} data
 * @param {{stacks: Selected["stacks"], samples: Float64Array}} selected
 * @param {number} keys
 * @param {(node: number) => number} keyOf Below zero for a node that has none.
 */
function sumSelfBy(data, { stacks, samples }, keys, keyOf) {
	const sums = { self: new Float64Array(keys), selfWaiting: new Float64Array(keys), samples: new Float64Array(keys) };
	for (let node = 1; node < samples.length; node++) {
		if (!stacks.self[node] && !samples[node])
			continue;
		const key = keyOf(sampledNode(data, stacks, node));
		if (key >= 0) {
			sums.self[key] += stacks.self[node];
			sums.selfWaiting[key] += stacks.selfWaiting[node];
			sums.samples[key] += samples[node];
		}
	}
	return sums;
}

/**
 * As call_lengths_add and call_lengths_quantile do.
 * @param {CallLengths[]} parts
 */
function joinLengths(parts) {
	const least = Math.min(...parts.map((each) => each.least));
	const [{ most, slowestAt }] = parts.toSorted((a, b) => b.most - a.most || a.slowestAt - b.slowestAt);
	const bins = parts.flatMap((each) => each.bins).sort((a, b) => a[0] - b[0]);
	const calls = bins.reduce((sum, [, count]) => sum + count, 0);
	const [median, p99] = [0.5, 0.99].map((share) => {
		const rank = Math.ceil(share * calls - 1e-9);
		let passed = 0;
		const ns = bins.find(([, count]) => (passed += count) >= rank)?.[0] ?? most;
		return rank >= calls ? most : rank <= 1 ? least : Math.min(Math.max(ns, least), most);
	});
	return { least, median, p99, most, slowestAt };
}

/**
 * In a function or its callees; zero if none is known.
 * @param {Selected} selected
 * @param {number} chosen
 */
export function longestWait({ stacks: { parent, func }, longest }, chosen) {
	return longest.reduce((most, ns, node) => {
		let at = ns > most ? node : 0;
		while (at && func[at] !== chosen)
			at = parent[at];
		return at ? ns : most;
	}, 0);
}

/**
 * Of every function, even one that holds nothing.
 * @param {PageData} data
 * @param {Selected} selected
 * @param {Doubts} doubts
 * @returns {Figures[]}
 */
export function functionFigures(data, selected, doubts) {
	const { stacks } = selected;
	const count = data.functions.length;
	/** @param {number} node */
	const keyOf = (node) => stacks.func[node];
	const { self, selfWaiting, samples } = sumSelfBy(data, selected, count, keyOf);
	const { total, waiting } = stacks.sumBy(count, keyOf);
	const putBack = stacks.sumBy(count, (node) => (stacks.putBack?.[node] ? stacks.func[node] : -1)).total;
	/** @type {Figures[]} */
	const all = data.functions.map((_, func) => {
		const { low, high } = amountInterval(doubts.self(func, self[func]));
		return {
			func, samples: samples[func], self: self[func], selfWaiting: selfWaiting[func],
			total: total[func], waiting: waiting[func], putBack: putBack[func], low, high, calls: 0, cycle: 0,
		};
	});
	const counted = countedCalls(data, selected)?.functions ?? [];
	for (const known of counted)
		Object.assign(all[known.func], known);
	/** @type {CallLengths[][]} */
	const timed = [];
	for (const [, callee, calls, , lengths] of selected.calls) {
		all[callee].calls += calls;
		if (lengths)
			(timed[callee] ??= []).push(lengths);
	}
	timed.forEach((parts, func) => (all[func].lengths = joinLengths(parts)));
	return all.filter(({ func }) => !data.functions[func].isWait);
}

/**
 * Heaviest first.
 * @param {PageData} data
 * @param {Selected} selected
 * @param {number} chosen
 * @returns {{callers: Arc[], callees: Arc[]}}
 */
export function arcsOf(data, selected, chosen) {
	const { stacks } = selected;
	const { parent, func } = stacks;
	const counted = countedCalls(data, selected);
	/** @param {Arc[]} arcs */
	const sorted = (arcs) => arcs.sort((a, b) => (b.weight ?? 0) - (a.weight ?? 0) || (b.calls ?? 0) - (a.calls ?? 0));
	if (counted?.hasArcs) {
		/** @param {0 | 1} end Which end of an arc the chosen function is. */
		const listed = (end) => sorted(counted.arcs.filter((arc) => arc[end] === chosen)
			.map((arc) => ({ func: arc[end ? 0 : 1], calls: arc[2], weight: arc[3] })));
		return { callers: listed(1), callees: listed(0) };
	}
	/** @type {(end: 0 | 1, keyOf: (node: number) => number) => Arc[]} */
	const measured = (end, keyOf) => {
		/** @type {Map<number, number>} */
		const calls = new Map();
		for (const row of selected.calls.filter((each) => each[end] === chosen))
			calls.set(row[end ? 0 : 1], (calls.get(row[end ? 0 : 1]) ?? 0) + row[2]);
		return sorted(Array.from(stacks.sumBy(data.functions.length, keyOf).total,
			(weight, other) => ({ func: other || null, weight, calls: calls.get(other) })).filter((arc) => arc.weight || arc.calls));
	};
	return {
		callers: measured(1, (node) => (func[node] === chosen ? func[parent[node]] : -1)),
		callees: measured(0, (node) => (func[parent[node]] === chosen ? func[node] : -1)),
	};
}

/**
 * The costs of a function's frames, each of which is a line, with those of the code that was folded into it.
 * @param {PageData} data
 * @param {Selected} selected
 * @param {number} chosen
 * @param {number} frames One more than the greatest of them.
 */
export function lineFigures(data, selected, chosen, frames) {
	const lines = selected.unfolded?.() ?? selected, { stacks } = lines, { frame, host, isOwn } = selected;
	/** @param {number} node */
	const keyOf = (node) => (stacks.func[isOwn ? node : host[node]] === chosen ? frame[node] : -1);
	return { self: sumSelfBy(data, lines, frames, keyOf).self, total: stacks.sumBy(frames, keyOf).total };
}
