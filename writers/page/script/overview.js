// The top of the page: the heading's figures, the sentences, and the bar of where the time went.
/** @import { Choice, Chooser } from "./choice.js" */
/** @import { Child } from "./dom.js" */
/** @import { Selected } from "./selection.js" */
import { byId, html } from "./dom.js";
import { chosenSteps, chosenThreads, secondsAt } from "./selection.js";
import { functionLink } from "./table.js";
import { amountNode, countText, percentText } from "./text.js";

const NAMED_THREADS = 3;
const SENTENCES_OF_A_KIND = 5;
const BACKGROUND_SENTENCES = 1;
/** A sentence is shown if it holds this share of the first one's time. */
const LEAST_SENTENCE = 0.01;

/**
 * @param {PageData} data
 * @param {Set<number>} chosen
 */
function threadWords({ threads }, chosen) {
	const names = [...chosen].map((thread) => threads[thread].name);
	const { process } = threads[[...chosen][0]];
	if (process && chosen.size > 1 && threads.every((each, i) => (each.process === process) === chosen.has(i)))
		return `process ${process}`;
	if (chosen.size > NAMED_THREADS && threads.every(({ isIdle }, i) => !isIdle === chosen.has(i)))
		return `${countText(chosen.size)} busy threads`;
	return chosen.size > NAMED_THREADS
		? `${countText(chosen.size)} of ${countText(threads.length)} threads`
		: `thread${chosen.size > 1 ? "s" : ""} ${names.join(", ")}`;
}

/**
 * Each part of the choice in words, with the change that takes it back.
 * @param {PageData} data
 * @param {Choice} choice
 */
export function choiceWords(data, choice) {
	const threads = chosenThreads(data, choice), range = chosenSteps(data, choice);
	/** @type {[string, Partial<Choice>][]} */
	const parts = [];
	if (threads.size)
		parts.push([threadWords(data, threads), { threads: [] }]);
	if (range)
		parts.push([`${secondsAt(data, range.first)} s to ${secondsAt(data, range.end)} s`, { from: 0, until: 0 }]);
	if (choice.state === "running" || choice.state === "waiting")
		parts.push([`${choice.state} time`, { state: "" }]);
	if (choice.code === "own")
		parts.push(["own code", { code: "" }]);
	return parts;
}

/**
 * @param {PageData} data
 * @param {Choice} choice
 * @param {Selected} selected
 * @param {number} whole The weight of all rows.
 */
export function showHeading(data, choice, { stacks, sampleCount, isWhole }, whole) {
	const words = choiceWords(data, choice).map(([text]) => text).join(" · ");
	const weight = stacks.total[0];
	const counts = data.hasSamples && sampleCount !== weight ? ` in ${sampleCount} samples` : "";
	document.title = `${data.title}${words && `: ${words}`} - profkit`;
	byId("chosen").textContent = words;
	byId("chosen-total").replaceChildren(...(isWhole
		? []
		: ["Chosen: ", html("b", {}, amountNode(data.scale, weight)), `${counts}, ${percentText(weight, whole)} of the above. The verdict is on the whole.`]));
}

/**
 * @param {PageData} data
 * @param {Chooser} chooser
 * @param {Sentence} sentence
 */
function sentenceNode(data, chooser, { who, words, isIdle }) {
	return html("span", {}, typeof who === "string" ? who : functionLink(data, chooser, who), ` ${words}${isIdle ? " (idle)" : ""}`);
}

/**
 * @param {PageData} data
 * @param {Chooser} chooser
 * @param {Selected} selected
 */
export function showSentences(data, chooser, { bySentence, byKind, stacks }) {
	const sorted = data.sentences.map((sentence, i) => ({ sentence, weight: bySentence[i + 1] }))
		.filter(({ weight }) => weight).sort((a, b) => b.weight - a.weight);
	const hasWaits = data.contexts.some(({ wait }) => wait);
	/** @type {(sentences: typeof sorted, most: number) => typeof sorted} */
	const first = (sentences, most) => sentences.slice(0, most).filter(({ weight }) => weight >= LEAST_SENTENCE * sentences[0].weight);
	/** @param {{sentence: Sentence}} each */
	const isBackground = ({ sentence }) => sentence.isIdle || sentence.isRepeat;
	const waits = sorted.filter(({ sentence }) => sentence.isWait);
	const background = first(waits.filter(isBackground), BACKGROUND_SENTENCES);
	/** @type {(title: string, sentences: typeof sorted) => Child} */
	const list = (title, sentences) => (!sentences.length ? "" : html("div", {}, html("h2", {}, title),
		html("ul", {}, ...sentences.map(({ sentence, weight }) => html("li", { class: isBackground({ sentence }) && "background" },
			html("b", {}, hasWaits ? amountNode(data.scale, weight) : percentText(weight, stacks.total[0])), " ",
			sentenceNode(data, chooser, sentence))))));
	// Where all time is in own code, the table says the same. Where none is, there is nobody to name.
	const tellsMore = hasWaits || (byKind.own !== stacks.total[0] && sorted.some(({ sentence }) => typeof sentence.who === "number"));
	byId("summary").replaceChildren(...(!tellsMore ? [] : [
		list(hasWaits ? "What ran" : "What ran, by your own functions", first(sorted.filter(({ sentence }) => !sentence.isWait), SENTENCES_OF_A_KIND)),
		list("What waited", [...first(waits.filter((each) => !isBackground(each)), SENTENCES_OF_A_KIND), ...background]),
	]));
}

/**
 * @param {PageData} data
 * @param {Selected} selected
 */
export function showBar({ legends, unseen, scale }, { byKind, isWhole }) {
	const weights = { ...byKind, ...(isWhole ? unseen : {}) };
	const kinds = Object.keys(legends).filter((kind) => weights[kind]);
	const whole = kinds.reduce((sum, kind) => sum + weights[kind], 0);
	/** @param {string} kind */
	const percent = (kind) => (100 * weights[kind]) / whole;
	byId("bar").replaceChildren(...(!whole ? [] : [
		html("div", { class: "bar" },
			...kinds.map((kind) => html("span", { class: kind, style: `flex:${percent(kind)}`, title: legends[kind] }))),
		html("ul", { class: "legend" }, ...kinds.map((kind) => html("li", {},
			html("i", { class: kind }),
			html("b", {}, percent(kind) < 0.05 ? "<0.1%" : `${percent(kind).toFixed(1)}%`),
			` ${legends[kind]} `,
			html("small", {}, amountNode(kind in unseen ? { ...scale, isWrong: false } : scale, weights[kind]))))),
	]));
}
