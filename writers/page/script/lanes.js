// What each thread and process did in each step of time.
/** @import { Rows } from "./selection.js" */

/** From the bottom of a lane up. Each is a class in flame.css. */
export const LANE_STATES = ["running", "runnable", "blocked"];

/**
 * @typedef {object} Lane
 * @property {string} name
 * @property {string} [command]
 * @property {number[]} threads
 * @property {Lane[]} members For a process of several threads, their lanes.
 * @property {number[]} totals By state.
 * @property {Float64Array[]} steps By state, the weight in each step.
 */

/**
 * @param {PageData} data
 * @param {string} name
 * @param {number[]} threads
 * @returns {Lane}
 */
function newLane(data, name, threads) {
	return { name, command: data.threads[threads[0]].command, threads, members: [], totals: LANE_STATES.map(() => 0), steps: LANE_STATES.map(() => new Float64Array(data.steps)) };
}

/**
 * @param {PageData} data
 * @param {string} name
 * @param {Lane[]} members
 */
function joinLanes(data, name, members) {
	const lane = { ...newLane(data, name, members.flatMap(({ threads }) => threads)), members };
	for (const member of members)
		LANE_STATES.forEach((_, state) => {
			lane.totals[state] += member.totals[state];
			member.steps[state].forEach((weight, step) => (lane.steps[state][step] += weight));
		});
	return lane;
}

/**
 * Those that ran most are first. With several processes, one of several threads has a lane that holds theirs.
 * @param {Rows} rows
 */
export function lanesOf({ data, columns: { context, step, lead, span, weight } }) {
	const lanes = data.threads.map(({ name }, thread) => newLane(data, name, [thread]));
	const states = data.contexts.map(({ wait }) => LANE_STATES.indexOf(wait ?? "running"));
	for (let row = 0; row < context.length; row++) {
		const { thread, event } = data.contexts[context[row]];
		const lane = lanes[thread], state = states[context[row]];
		const length = span[row] || 1, amount = event ? 0 : weight[row] * data.weightUnit;
		lane.totals[state] += amount;
		for (let at = step[row] - 1, room = data.grains - lead[row], left = length; at >= 0 && left > 0; at++, left -= room, room = data.grains)
			lane.steps[state][at] += (amount * Math.min(room, left)) / length;
	}

	/** @type {(a: Lane, b: Lane) => number} */
	const byRunning = (a, b) => b.totals[0] - a.totals[0] || a.threads[0] - b.threads[0];
	/** @type {Map<string, Lane[]>} */
	const processes = new Map();
	for (const lane of lanes.sort(byRunning)) {
		const { process } = data.threads[lane.threads[0]];
		processes.set(process, processes.get(process) ?? []).get(process)?.push(lane);
	}
	return processes.size < 2 ? lanes : [...processes]
		.flatMap(([name, members]) => (name && members.length > 1 ? [joinLanes(data, name, members)] : members))
		.sort(byRunning);
}
