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
 * @param {Selected} selected
 */
export function showSentences(data, chooser, { byContext, byKind, stacks }) {
	const sums = data.sentences.map((sentence) => ({ ...sentence, weight: 0 }));
	data.contexts.forEach(({ sentence }, context) => {
		if (sentence !== undefined)
			sums[sentence].weight += byContext[context];
	});
	const sorted = sums.filter(({ weight }) => weight).sort((a, b) => b.weight - a.weight);
	const hasWaits = data.contexts.some(({ wait }) => wait);
	/** @type {(sentences: typeof sums, most: number) => typeof sums} */
	const first = (sentences, most) => sentences.slice(0, most).filter(({ weight }) => weight >= LEAST_SENTENCE * sentences[0].weight);
	/** @param {Sentence} sentence */
	const isBackground = ({ isIdle, isRepeat }) => isIdle || isRepeat;
	const waits = sorted.filter(({ isWait }) => isWait);
	const background = first(waits.filter(isBackground), BACKGROUND_SENTENCES);
	/** @type {(title: string, sentences: typeof sums) => Child} */
	const list = (title, sentences) => (!sentences.length ? "" : html("div", {}, html("h2", {}, title),
		html("ul", {}, ...sentences.map((each) => html("li", { class: isBackground(each) && "background" },
			html("b", {}, hasWaits ? amountNode(data.scale, each.weight) : percentText(each.weight, stacks.total[0])), " ",
			html("span", {}, typeof each.who === "string" ? each.who : functionLink(data, chooser, each.who),
				` ${each.words}${each.isIdle ? " (idle)" : ""}`))))));
	// Where all time is in own code, the table says the same. Where none is, there is nobody to name.
	const tellsMore = hasWaits || (byKind.own !== stacks.total[0] && sorted.some(({ who }) => typeof who === "number"));
	byId("summary").replaceChildren(...(!tellsMore ? [] : [
		list(hasWaits ? "What ran" : "What ran, by your own functions", first(sorted.filter(({ isWait }) => !isWait), SENTENCES_OF_A_KIND)),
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
