// Each function's figures in a selection, its callers and callees, and its lines.
/** @import { Selected } from "./selection.js" */
/** @import { Doubts } from "./intervals.js" */
import { widened } from "./intervals.js";

/**
 * @typedef {object} Figures
 * @property {number} func
 * @property {number} samples
 * @property {number} self
 * @property {number} selfWaiting
 * @property {number} total
 * @property {number} waiting The part of the total.
 * @property {number} low The 95% interval of the self share, from 0 to 1.
 * @property {number} high
 * @property {number} calls
 * @property {number} cycle
 * @property {number} [longestWait]
 * @property {CallLengths} [lengths]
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
export function countedCalls(data, { isWhole, isOwn }) {
	return isWhole ? data.counted?.[+isOwn] : undefined;
}

/**
 * Sums the nodes' own costs by a key. A wait's cost is that of the function that waited.
 * @param {PageData} data
 * @param {{stacks: Selected["stacks"], samples: Float64Array}} selected
 * @param {number} keys
 * @param {(node: number) => number} keyOf Below zero for a node that has none.
 */
function sumSelfBy({ functions }, { stacks, samples }, keys, keyOf) {
	const sums = { self: new Float64Array(keys), selfWaiting: new Float64Array(keys), samples: new Float64Array(keys) };
	for (let node = 1; node < samples.length; node++) {
		if (!stacks.self[node] && !samples[node])
			continue;
		const key = keyOf(functions[stacks.func[node]].isWait ? stacks.parent[node] : node);
		if (key >= 0) {
			sums.self[key] += stacks.self[node];
			sums.selfWaiting[key] += stacks.selfWaiting[node];
			sums.samples[key] += samples[node];
		}
	}
	return sums;
}

/**
 * Of the functions that hold anything.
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
	const all = data.functions.map((_, func) => {
		const { low, high } = doubts.selfInterval(func, self[func]);
		return {
			func, samples: samples[func], self: self[func], selfWaiting: selfWaiting[func],
			total: total[func], waiting: waiting[func], low, high, calls: 0, cycle: 0,
		};
	});
	const counted = countedCalls(data, selected)?.functions ?? [];
	// Calls are counted only to functions that were not inlined, so their interval may be of more than a row's own time.
	for (const { self: own, low = 0, high = 0, ...known } of counted)
		Object.assign(all[known.func], known, own === self[known.func] && widened(data, { low, high }));
	const listed = new Set(counted.map(({ func }) => func));
	return all.filter((each) => (each.total || each.samples || listed.has(each.func)) && !data.functions[each.func].isWait);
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
	if (counted?.isEstimated) {
		/** @param {0 | 1} end Which end of an arc the chosen function is. */
		const listed = (end) => sorted(counted.arcs.filter((arc) => arc[end] === chosen)
			.map((arc) => ({ func: arc[end ? 0 : 1], calls: arc[2], weight: arc[3] })));
		return { callers: listed(1), callees: listed(0) };
	}
	/** @type {(end: 0 | 1, keyOf: (node: number) => number) => Arc[]} */
	const measured = (end, keyOf) => {
		const calls = new Map(counted?.arcs.filter((arc) => arc[end] === chosen).map((arc) => [arc[end ? 0 : 1] ?? 0, arc[2]]));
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
	const lines = selected.unfolded?.() ?? selected, { stacks } = lines, { frame, host } = selected;
	/** @param {number} node */
	const keyOf = (node) => (stacks.func[host?.[node] ?? node] === chosen ? frame[node] : -1);
	return { self: sumSelfBy(data, lines, frames, keyOf).self, total: stacks.sumBy(frames, keyOf).total };
}
