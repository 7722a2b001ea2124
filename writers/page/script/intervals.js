// The 95% intervals of shares, as analysis/doubt.c gives them: sampling error around what is sure
// and what is possible.
/** @import { Selected } from "./selection.js" */

const Z_95 = 1.959963984540054;

/** The bits of the column `doubt`, as in page_rows.c. */
const AMBIGUOUS = 1, NO_PLACE = 2, NO_STACK = 4;

/**
 * @typedef {object} Interval From 0 to 1.
 * @property {number} low
 * @property {number} high
 */

/**
 * Wilson's.
 * @param {number} share
 * @param {number} samples
 * @returns {Interval}
 */
function shareInterval(share, samples) {
	if (samples <= 0)
		return { low: 0, high: 1 };
	const prior = (Z_95 * Z_95) / samples;
	const centre = (share + prior / 2) / (1 + prior);
	const reach = Math.sqrt(prior * share * (1 - share) + (prior * prior) / 4) / (1 + prior);
	return { low: Math.max(0, centre - reach), high: Math.min(1, centre + reach) };
}

/**
 * Allows for the part of the run that is in no row, and so could be any function's.
 * @param {PageData} data
 * @param {Interval} interval
 */
export function widened({ leftOut }, { low, high }) {
	return { low: (1 - leftOut) * low, high: (1 - leftOut) * high + leftOut };
}

/** What is in doubt in a selection. */
export class Doubts {
	/**
	 * @param {PageData} data
	 * @param {Selected} selected
	 */
	constructor(data, selected) {
		const { stacks: { parent, func, self }, doubt, cut } = selected;
		this.data = data;
		this.selected = selected;
		// By function: the self weight that may be a twin's, and that which may be any function's.
		this.ambiguous = new Float64Array(data.functions.length);
		this.unplaced = new Float64Array(data.functions.length);
		/** By node: the weight whose stack may lack callers. */
		this.incomplete = cut.slice();
		for (let node = 1; node < self.length; node++) {
			if (!self[node] || !(doubt[node] | doubt[parent[node]]))
				continue;
			const { isWait, kind } = data.functions[func[node]];
			const leaf = isWait ? parent[node] : node;
			const isUnplaced = doubt[leaf] & NO_PLACE && kind !== "blocked";
			if (doubt[leaf] & AMBIGUOUS)
				this.ambiguous[func[leaf]] += self[node];
			if (isUnplaced)
				this.unplaced[func[leaf]] += self[node];
			if (isUnplaced || doubt[leaf] & NO_STACK)
				this.incomplete[node] = self[node];
		}
		this.allUnplaced = this.unplaced.reduce((a, b) => a + b);
	}

	/**
	 * @param {number} sure
	 * @param {number} possible
	 */
	between(sure, possible) {
		const { stacks, effectiveSamples } = this.selected;
		/** @param {number} weight */
		const around = (weight) => shareInterval(Math.min(weight / (stacks.total[0] || 1), 1), effectiveSamples);
		return widened(this.data, { low: around(sure).low, high: around(possible).high });
	}

	/**
	 * @param {number} func
	 * @param {number} self
	 */
	selfInterval(func, self) {
		return this.between(self - this.ambiguous[func], self + this.allUnplaced - this.unplaced[func]);
	}

	/** @param {{func: number, self: number, total: number}} figures */
	totalInterval({ func: chosen, self, total }) {
		const { stacks: { parent, func }, doubt, jumped } = this.selected;
		const { neverJumps } = this.data.functions[chosen];
		const isUnder = new Uint8Array(func.length);
		let possible = total, isAmbiguous = false;
		for (let node = 1; node < func.length; node++) {
			isUnder[node] = isUnder[parent[node]] | +(func[node] === chosen);
			isAmbiguous ||= func[node] === chosen && (doubt[node] & AMBIGUOUS) > 0;
			possible += isUnder[node] ? 0 : this.incomplete[node] - (neverJumps ? jumped[node] : 0);
		}
		return this.between((isAmbiguous ? self : total) - this.ambiguous[chosen], possible);
	}
}
