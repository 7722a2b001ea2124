// A lane for each thread, in which to choose threads, processes and a span of time.
/** @import { Chooser } from "./choice.js" */
/** @import { Lane } from "./lanes.js" */
/** @import { Rows, Selected } from "./selection.js" */
import { button, byId, html, searchField, svg } from "./dom.js";
import { LANE_STATES, lanesOf } from "./lanes.js";
import { chosenSteps, chosenThreads, secondsAt, stepAt } from "./selection.js";
import { sentencesIn, sentenceWords } from "./sentences.js";
import { breakable, clipped, countText, matcher, percentText } from "./text.js";

const FIRST_LANES = 6;
const MORE_LANES = 100;
const MOST_TICKS = 8;
const LEAST_DRAG_PX = 4;
const LONGEST_LANE_COMMAND = 40;
/** How many sentences tell of the moment that is pointed at. */
const POINTED_SENTENCES = 3;

/**
 * The states of a lane, piled up over time. Without timestamps it is a bar of their totals.
 * @param {Lane} lane
 * @param {number} full The weight that fills the lane's height, or the bar's length.
 */
function drawLane({ steps, totals }, full) {
	const count = steps[0].length;
	const piled = new Float64Array(count);
	let length = 0;
	const paths = LANE_STATES.map((state, i) => {
		steps[i].forEach((weight, step) => (piled[step] += weight / full));
		length += totals[i] / full;
		const outline = [...piled].map((height) => `V${(1 - Math.min(height, 1)).toFixed(2)}h1`).join("");
		return svg("path", { class: state, d: count ? `M0 1${outline}V1z` : `M0 0H${length}V1H0z` });
	});
	return svg("svg", { viewBox: `0 0 ${count || 1} 1`, preserveAspectRatio: "none", "aria-hidden": "true" }, ...paths.reverse());
}

/** @param {PageData} data */
function drawAxis(data) {
	const start = secondsAt(data, 0), seconds = secondsAt(data, data.steps) - start;
	const power = 10 ** Math.floor(Math.log10(seconds / MOST_TICKS));
	const gap = power * ([1, 2, 5].find((times) => times * power * MOST_TICKS >= seconds) ?? 10);
	const ticks = Array.from({ length: MOST_TICKS + 1 }, (_, i) => +((Math.ceil(start / gap) + i) * gap).toPrecision(12));
	return html("div", { class: "axis" }, ...ticks.filter((at) => at - start < 0.93 * seconds)
		.map((at) => html("span", { style: `left:${(100 * (at - start)) / seconds}%` }, `${at} s`)));
}

/** @param {PageData} data */
function laneLegend({ contexts, legends }) {
	const states = LANE_STATES.filter((state) => contexts.some(({ wait }) => (wait ?? "running") === state));
	return states.length < 2 ? "" : html("ul", { class: "legend" },
		...states.map((state) => html("li", {}, html("i", { class: state }), legends[state] ?? state)));
}

export class Timeline {
	/**
	 * @param {Rows} rows
	 * @param {Chooser} chooser
	 */
	constructor(rows, chooser) {
		const { data } = rows;
		this.data = data;
		this.rows = rows;
		this.chooser = chooser;
		this.lanes = lanesOf(rows).flatMap((lane) => [lane, ...lane.members]);
		this.members = new Set(this.lanes.flatMap(({ members }) => members));
		this.full = this.fullWeight();
		/** It is not worth a click to see one or two more. */
		this.firstLanes = this.lanes.length > FIRST_LANES + 2 ? FIRST_LANES : this.lanes.length;
		this.limit = this.firstLanes;
		this.byThread = new Float64Array(data.threads.length);
		/** @type {{lane: Lane, element: HTMLElement, tick: HTMLInputElement, share: HTMLElement}[]} */
		this.shown = [];

		this.list = html("div", { class: "lane-list" });
		this.window = html("div", { class: "window" });
		this.track = html("div", { class: "track" }, this.window);
		this.pointed = html("div", { class: "pointed", role: "status", hidden: true });
		this.filter = searchField("Find threads", "Find threads", () => this.listLanes());
		this.takeFound = button("Choose these", () => this.chooseThreads(this.foundLanes().flatMap(({ threads }) => threads)));
		this.more = button("", () => {
			this.limit = this.limit < this.foundLanes().length ? this.limit + MORE_LANES : this.firstLanes;
			this.listLanes();
		});
		this.bounds = ["From", "Until"].map((label) => html("input", {
			type: "number", min: secondsAt(data, 0), max: secondsAt(data, data.steps), step: data.stepNs / 1e9, "aria-label": `${label}, in seconds`,
		}));
		this.build();
		this.listLanes();
	}

	build() {
		const { data, bounds } = this;
		const hints = [data.threads.length > 1 && "Click a name to see it alone.", data.steps && "Point at a lane for what it did, or drag to choose a span."];
		const tools = html("div", { class: "tools" });
		if (this.lanes.length > this.firstLanes)
			tools.append(this.more, this.filter, this.takeFound);
		const busy = [...data.threads.keys()].filter((thread) => !data.threads[thread].isIdle);
		if (busy.length && busy.length < data.threads.length)
			tools.append(button(`Leave out ${countText(data.threads.length - busy.length)} idle`, () => this.chooseThreads(busy),
				{ title: "Threads that do next to nothing but wait for work" }));
		if (data.steps) {
			tools.append(html("span", { class: "bounds" }, "From ", bounds[0], " to ", bounds[1], " s"));
			bounds.forEach((input, i) => (input.onchange = () => {
				const [first, end] = bounds.map(({ value }, k) => (value ? stepAt(data, +value) : k * data.steps));
				// The end that was typed stands. If it has passed the other, that one gives way.
				this.chooseSteps(first < end || !i ? first : 0, first < end || i ? end : data.steps);
			}));
			for (const type of /** @type {const} */ (["pointermove", "pointerdown"]))
				this.track.addEventListener(type, (event) => this.point(event));
			this.track.onpointerleave = ({ pointerType }) => (this.pointed.hidden = pointerType === "mouse");
			this.track.onpointerdown = (event) => this.drag(event);
		}
		tools.append(laneLegend(data), html("span", { class: "hint" }, hints.filter(Boolean).join(" ")));
		byId("timeline").append(
			html("h2", {}, data.steps ? "Timeline" : "Threads"),
			html("div", { class: "lanes" }, ...(data.steps ? [drawAxis(data), this.track] : []), this.list, this.pointed),
			tools);
	}

	/** A thread's lane is full when it had a whole CPU, unless one had more. */
	fullWeight() {
		const { steps, stepNs, scale, threads } = this.data;
		/** @param {Lane} lane */
		const most = ({ steps: [running], totals }) => (steps ? Math.max(...running) : totals.reduce((a, b) => a + b));
		if (steps && scale.isClock && threads[0].name)
			return stepNs;
		return this.lanes.reduce((full, lane) => Math.max(full, steps && lane.members.length ? 0 : most(lane)), 1);
	}

	foundLanes() {
		const { test } = matcher(this.filter.value);
		return this.lanes.filter(({ name, command }) => test(name) || test(command ?? name));
	}

	listLanes() {
		const found = this.foundLanes();
		this.shown = found.slice(0, this.limit).map((lane) => this.rowOf(lane));
		this.list.replaceChildren(...this.shown.map(({ element }) => element),
			found.length ? "" : html("p", { class: "hint" }, matcher(this.filter.value).problem || "No thread matches."));
		this.more.hidden = found.length <= this.firstLanes;
		this.more.textContent = found.length > this.limit ? `Show more of ${countText(found.length)}` : "Show fewer";
		this.takeFound.hidden = !this.filter.value || !found.length;
		this.showChoice();
	}

	/** @param {Lane} lane */
	rowOf(lane) {
		const name = lane.name || "all samples";
		const canChoose = this.data.threads.length > 1;
		const tick = html("input", { type: "checkbox", "aria-label": `Include ${name}`, hidden: !canChoose });
		const share = html("span", { class: "share" });
		const kind = lane.members.length ? " process" : this.members.has(lane) ? " member" : "";
		const label = lane.members.length ? `${name}, ${lane.members.length} threads` : name;
		// A file or two tell the processes of a build apart, and their folders do not.
		const files = (this.members.has(lane) ? "" : lane.command ?? "").split(" ").slice(1).filter((word) => !/^(-|\.\.\.$)/.test(word));
		const rest = files.length > 2 ? "" : files.map((path) => ` ${path.replace(/.*\/(?=.)/, "")}`).join("");
		const full = this.full * (this.data.steps && this.data.contexts.some(({ wait }) => wait) ? lane.threads.length : 1);
		tick.onchange = () => {
			const threads = this.included();
			lane.threads.forEach((thread) => (tick.checked ? threads.add(thread) : threads.delete(thread)));
			this.chooseThreads([...threads]);
		};
		const element = html("div", { class: `lane${kind}` },
			html("span", { class: "lane-name", title: lane.command ?? label }, tick,
				canChoose ? button(breakable(label + clipped(rest, LONGEST_LANE_COMMAND)), () => this.chooseThreads(lane.threads), { class: "link" }) : label),
			drawLane(lane, full), share);
		return { lane, element, tick, share };
	}

	included() {
		const chosen = chosenThreads(this.data, this.chooser.choice);
		return chosen.size ? chosen : new Set(this.data.threads.keys());
	}

	/** @param {number[]} threads None is taken for all. */
	chooseThreads(threads) {
		const distinct = [...new Set(threads)].sort((a, b) => a - b);
		this.chooser.choose({ threads: distinct.length < this.data.threads.length ? distinct : [] });
		this.showChoice();
	}

	/**
	 * @param {number} first
	 * @param {number} end
	 */
	chooseSteps(first, end) {
		const until = first < end && end < this.data.steps ? secondsAt(this.data, end) : 0;
		this.chooser.choose({ from: first && first < end ? secondsAt(this.data, first) : 0, until });
		this.showChoice();
	}

	/**
	 * Says what the lane under the pointer did at that moment.
	 * @param {PointerEvent} event
	 */
	point({ clientX, clientY }) {
		const { data, pointed } = this;
		const { left, width } = this.track.getBoundingClientRect();
		const step = Math.floor(((clientX - left) / width) * data.steps);
		const index = this.shown.findLastIndex(({ element }) => element.getBoundingClientRect().top <= clientY);
		pointed.hidden = index < 0 || step < 0 || step >= data.steps;
		if (pointed.hidden)
			return;
		const { lane, element } = this.shown[index], threads = new Set(lane.threads), place = `${lane.name} at ${secondsAt(data, step)} s`;
		if (pointed.firstChild?.textContent !== place) {
			const keeps = data.contexts.map(({ thread, event }) => !event && threads.has(thread));
			const said = sentencesIn(data, this.rows.sum(keeps, { first: step, end: step + 1 }).byPart);
			pointed.replaceChildren(html("b", {}, place), ...said.slice(0, POINTED_SENTENCES).map((each) => {
				const { who } = each.sentence;
				return html("p", {}, `${typeof who === "string" ? who : data.functions[who].name} ${sentenceWords(data, each)}`);
			}), said.length || !data.hasStacks ? "" : html("p", {}, "No samples."));
		}
		const room = this.list.getBoundingClientRect();
		pointed.style.top = `${element.offsetTop + element.offsetHeight}px`;
		pointed.style.left = `${Math.max(Math.min(clientX - room.left, room.width - pointed.offsetWidth), 0)}px`;
	}

	/**
	 * A click without a drag takes the span back. A tap only points.
	 * @param {PointerEvent} down
	 */
	drag(down) {
		const { track } = this;
		const { left, width } = track.getBoundingClientRect();
		/** @param {PointerEvent} event */
		const rangeTo = ({ clientX }) => {
			const [a, b] = [down.clientX, clientX].sort((x, y) => x - y).map((x) => ((x - left) / width) * this.data.steps);
			const first = Math.min(Math.max(Math.round(a), 0), this.data.steps - 1);
			const end = Math.min(Math.max(Math.round(b), first + 1), this.data.steps);
			return Math.abs(clientX - down.clientX) < LEAST_DRAG_PX ? null : { first, end };
		};
		if (down.button)
			return;
		track.setPointerCapture(down.pointerId);
		track.onpointermove = (event) => this.showRange(rangeTo(event));
		track.onpointerup = track.onpointercancel = (event) => {
			const kept = chosenSteps(this.data, this.chooser.choice);
			const range = event.type === "pointerup" ? rangeTo(event) ?? (event.pointerType === "mouse" ? null : kept) : kept;
			track.onpointermove = track.onpointerup = track.onpointercancel = null;
			this.chooseSteps(range?.first ?? 0, range?.end ?? 0);
		};
	}

	/** @param {{first: number, end: number} | null} range */
	showRange(range) {
		const { steps } = this.data;
		const { first, end } = range ?? { first: 0, end: steps };
		this.window.hidden = !range;
		this.window.style.cssText = `left:${(100 * first) / steps}%;width:${(100 * (end - first)) / steps}%`;
		[first, end].forEach((step, i) => (this.bounds[i].value = `${secondsAt(this.data, step)}`));
	}

	showChoice() {
		const included = this.included();
		const whole = this.byThread.reduce((a, b) => a + b, 0);
		for (const { lane, element, tick, share } of this.shown) {
			const count = lane.threads.filter((thread) => included.has(thread)).length;
			tick.checked = count === lane.threads.length;
			tick.indeterminate = count > 0 && !tick.checked;
			element.classList.toggle("left-out", !count);
			share.textContent = count ? percentText(lane.threads.reduce((sum, thread) => sum + this.byThread[thread], 0), whole) : "";
		}
		this.list.dataset.state = this.chooser.choice.state;
		this.showRange(chosenSteps(this.data, this.chooser.choice));
	}

	/** @param {Selected} selected */
	show({ byContext }) {
		this.byThread.fill(0);
		this.data.contexts.forEach(({ thread }, context) => (this.byThread[thread] += byContext[context]));
		this.showChoice();
	}
}
