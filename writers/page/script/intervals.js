// The 95% intervals of shares, as analysis/doubt.c gives them: sampling error around what is sure
// and what is possible.
/** @import { Selected } from "./selection.js" */
import { sampledNode } from "./selection.js";

const Z_95 = 1.959963984540054;

/** An event that was counted exactly stands for so many samples in a ratio. */
const EXACT_SAMPLES = 1e12;

/**
 * @typedef {object} Interval
 * @property {number} low
 * @property {number} high
 */

/**
 * What a function has of an event.
 * @typedef {object} Amount
 * @property {number} weight
 * @property {number} sure The weight that is the function's beyond doubt.
 * @property {number} possible The most that could be.
 * @property {Doubts} of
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

/** @param {Amount} amount */
export function amountInterval({ sure, possible, of }) {
	const kept = 1 - of.leftOut;
	return {
		low: kept * shareInterval(of.share(sure), of.samples).low,
		high: kept * shareInterval(of.share(possible), of.samples).high + of.leftOut,
	};
}

/**
 * Of the first weight over the second, as ratio_interval gives it; null if there is none.
 * @param {Amount[]} amounts
 * @returns {Interval | null}
 */
export function ratioInterval(amounts) {
	const { leftOut } = amounts[0].of;
	const samples = amounts.map(({ of }) => Math.min(of.samples, EXACT_SAMPLES));
	const scale = amounts[0].of.whole / samples[0] / (amounts[1].of.whole / samples[1]);
	const cases = [
		amounts.map(({ of, sure }) => of.share(sure)),
		amounts.map(({ of, weight }) => of.share(weight)),
		amounts.map(({ of, possible }) => of.share(possible) + leftOut / Math.max(1 - leftOut, 1e-9)),
	].filter(([over, under]) => over + under > 0).map((shares) => {
		const sum = shares[0] * samples[0] + shares[1] * samples[1];
		const [over, under] = shares.map((share, i) => shareInterval((share * samples[i]) / sum, sum));
		return { low: (scale * over.low) / under.high, high: shares[1] > 0 ? (scale * over.high) / under.low : Infinity };
	});
	return samples.includes(0) || !amounts.some(({ weight }) => weight)
		? null
		: { low: Math.min(...cases.map(({ low }) => low)), high: Math.max(...cases.map(({ high }) => high)) };
}

/** What is in doubt in a selection. Which weight has which doubt is for profkit to say: see contexts.c. */
export class Doubts {
	/**
	 * @param {PageData} data
	 * @param {Selected} selected
	 */
	constructor(data, selected) {
		const { stacks, doubted, sampleCount, squares, event, isWhole } = selected;
		const { hasSamples, isExact } = data.events[event];
		/** @param {Float64Array} [weights] By node. */
		const byFunction = (weights) => {
			const sums = new Float64Array(data.functions.length);
			weights?.forEach((weight, node) => weight && (sums[stacks.func[sampledNode(data, stacks, node)]] += weight));
			return sums;
		};
		this.data = data;
		this.selected = selected;
		this.whole = stacks.total[0];
		this.leftOut = data.leftOut[+!isWhole];
		const effective = squares ? Math.min(this.whole ** 2 / squares, sampleCount) : sampleCount;
		/** How many samples of equal weight would tell as much; zero if that is unknown. */
		this.samples = !this.whole ? 0 : isExact ? Infinity : hasSamples ? effective : 0;
		this.ambiguous = byFunction(doubted.ambiguous);
		this.unplaced = byFunction(doubted.unplaced);
		this.allUnplaced = this.unplaced.reduce((a, b) => a + b);
	}

	/** @param {number} weight */
	share(weight) {
		return Math.min(weight / (this.whole || 1), 1);
	}

	/**
	 * @param {number} func
	 * @param {number} weight
	 * @returns {Amount}
	 */
	self(func, weight) {
		return { weight, sure: weight - this.ambiguous[func], possible: weight + this.allUnplaced - this.unplaced[func], of: this };
	}

	/**
	 * @param {{func: number, self: number, total: number}} figures
	 * @returns {Amount}
	 */
	total({ func: chosen, self, total }) {
		const { stacks: { parent, func }, doubted } = this.selected;
		const { isAmbiguous, neverJumps } = this.data.functions[chosen];
		const lacking = [doubted.lacksCallers, neverJumps ? undefined : doubted.lacksJumpers].filter((weights) => weights !== undefined);
		const isUnder = new Uint8Array(func.length);
		let possible = total;
		for (let node = 1; node < func.length; node++)
			isUnder[node] = isUnder[parent[node]] | +(func[node] === chosen);
		for (const weights of lacking)
			possible += weights.reduce((sum, weight, node) => sum + (isUnder[node] ? 0 : weight), 0);
		return {
			weight: total,
			sure: (isAmbiguous ? self : total) - this.ambiguous[chosen],
			possible: Math.max(possible, this.self(chosen, self).possible),
			of: this,
		};
	}
}
