// What ran and what waited, in the words of analysis/places.c, for any part of the time.
/** @import { Chooser } from "./choice.js" */
/** @import { Child } from "./dom.js" */
/** @import { Selected } from "./selection.js" */
import { byId, html } from "./dom.js";
import { functionLink } from "./table.js";
import { amountNode, percentText } from "./text.js";

const SENTENCES_OF_A_KIND = 5;
const BACKGROUND_SENTENCES = 1;
/** A sentence is shown if it holds this share of the first one's time. */
const LEAST_SENTENCE = 0.01;

/**
 * A sentence with its time, and that of its parts.
 * @typedef {object} Said
 * @property {Sentence} sentence
 * @property {number} weight
 * @property {{part: SentencePart, weight: number}[]} parts
 */

/**
 * The longest first.
 * @param {PageData} data
 * @param {Float64Array} byPart
 */
export function sentencesIn({ sentences, parts }, byPart) {
	/** @type {Said[]} */
	const all = [];
	parts.forEach((part, i) => {
		const weight = byPart[i + 1];
		if (!weight)
			return;
		const said = (all[part[0]] ??= { sentence: sentences[part[0]], weight: 0, parts: [] });
		said.weight += weight;
		said.parts.push({ part, weight });
	});
	return all.filter(Boolean).sort((a, b) => b.weight - a.weight);
}

/**
 * The values at one place of the parts, each with its time, the longest first.
 * @param {Said["parts"]} parts
 * @param {1 | 2 | 3} place
 */
function rankValues(parts, place) {
	/** @type {Map<string, number>} */
	const sums = new Map();
	for (const { part: { [place]: value }, weight } of parts)
		if (value)
			sums.set(value, (sums.get(value) ?? 0) + weight);
	return [...sums].sort((a, b) => b[1] - a[1]);
}

/**
 * What follows the function's name.
 * @param {PageData} data
 * @param {Said} said
 */
export function sentenceWords({ heldIn }, { sentence: { words, wait, isIdle }, weight, parts }) {
	const objects = rankValues(parts, 1), [holder] = rankValues(parts, 2);
	const [inside] = rankValues(parts.filter(({ part }) => part[2] === holder?.[0]), 3);
	/** @type {(ladder: Ladder, value: [string, number] | undefined, whole: number) => string} */
	const clause = (ladder, value, whole) => {
		const lead = value && ladder.find(([least]) => value[1] / whole >= least);
		return lead ? lead[1] + value[0] : "";
	};
	const several = objects.length > 1 ? `${objects.length} ${wait?.plural} such as ` : "";
	const held = clause(wait?.held ?? [], holder, weight);
	return (wait && objects.length ? `waiting for ${several}${objects[0][0]}${wait.ending}` : words) +
		held + (held && clause(heldIn, inside, holder[1])) + (isIdle ? " (idle)" : "");
}

/**
 * @param {PageData} data
 * @param {Chooser} chooser
 * @param {Selected} selected
 */
export function showSentences(data, chooser, { byPart, stacks }) {
	if (!data.hasSummary)
		return;
	const sorted = sentencesIn(data, byPart).filter(({ sentence }) => !sentence.isRunnable);
	const hasWaits = data.contexts.some(({ wait }) => wait);
	/** @type {(sentences: Said[], most: number) => Said[]} */
	const first = (sentences, most) => sentences.slice(0, most).filter(({ weight }) => weight >= LEAST_SENTENCE * sentences[0].weight);
	/** @param {Said} said */
	const isBackground = ({ sentence }) => sentence.isIdle || sentence.isRepeat;
	/** @param {Said} said */
	const item = (said) => html("li", { class: isBackground(said) && "background" },
		html("b", {}, hasWaits ? amountNode(data.scale, said.weight) : percentText(said.weight, stacks.total[0])), " ",
		html("span", {}, typeof said.sentence.who === "string" ? said.sentence.who : functionLink(data, chooser, said.sentence.who),
			` ${sentenceWords(data, said)}`));
	/** @type {(title: string, sentences: Said[]) => Child} */
	const list = (title, sentences) => (sentences.length ? html("div", {}, html("h2", {}, title), html("ul", {}, ...sentences.map(item))) : "");
	const waits = sorted.filter(({ sentence }) => sentence.wait);
	byId("summary").replaceChildren(
		list(hasWaits ? "What ran" : "What ran, by your own functions", first(sorted.filter(({ sentence }) => !sentence.wait), SENTENCES_OF_A_KIND)),
		list("What waited", [
			...first(waits.filter((said) => !isBackground(said)), SENTENCES_OF_A_KIND),
			...first(waits.filter(isBackground), BACKGROUND_SENTENCES),
		]),
		sorted.length ? "" : html("p", { class: "hint" }, "In what is chosen, nothing ran and nothing was blocked."));
}
