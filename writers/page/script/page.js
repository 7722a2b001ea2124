// Joins the parts of the page to the reader's choice.
/** @import { Selected } from "./selection.js" */
/** @import { Report } from "./table.js" */
import { BoxTree, pathOf } from "./boxes.js";
import { Chooser } from "./choice.js";
import { startControls } from "./controls.js";
import { Details } from "./details.js";
import { button, byId, Switch } from "./dom.js";
import { countedCalls, functionFigures } from "./figures.js";
import { Flame } from "./flame.js";
import { Doubts } from "./intervals.js";
import { showBar, showHeading } from "./overview.js";
import { profilePainter } from "./painter.js";
import { ProcessTree } from "./processes.js";
import { Rows, SELECTING } from "./selection.js";
import { showSentences } from "./sentences.js";
import { keepInSight } from "./sight.js";
import { FunctionTable } from "./table.js";
import { Timeline } from "./timeline.js";

/**
 * A function that only another event has gets a row too.
 * @param {PageData} data
 * @param {Selected[]} selections One for each event.
 * @returns {Report}
 */
function reportOf(data, selections) {
	const counted = countedCalls(data, selections[0]);
	const events = selections.map((selected) => {
		const doubts = new Doubts(data, selected), figures = functionFigures(data, selected, doubts);
		return { doubts, figures, self: new Map(figures.map(({ func, self }) => [func, self])) };
	});
	const [{ doubts }] = events, listed = new Set(counted?.functions.map(({ func }) => func));
	for (const { figures } of events)
		figures.forEach(({ func, total, samples, calls }) => (total || samples || calls) && listed.add(func));
	return {
		figures: events[0].figures.filter(({ func }) => listed.has(func)),
		doubts,
		events,
		whole: doubts.whole,
		hasTotals: data.hasStacks || counted?.hasTotals === true,
		hasArcs: data.hasStacks || counted?.hasArcs === true,
		mark: counted?.isEstimated ? "~" : "",
	};
}

/**
 * @param {PageData} data
 * @param {Chooser} chooser
 * @param {() => Selected} selected
 */
function startGraph(data, chooser, selected) {
	const isInverted = () => (chooser.choice.graph ? chooser.choice.graph === "inverted" : data.isInverted === true);
	let tree = new BoxTree(selected().stacks, isInverted());
	const flame = new Flame(data.functions, chooser, profilePainter(data), tree);
	const direction = new Switch("Direction", [["top", "Top down"], ["inverted", "Inverted"]],
		(graph) => chooser.choose({ graph, zoom: [], crowd: [] }));
	/** @param {import("./boxes.js").Box} box */
	const nameOf = ({ func }) => (func && !data.functions[func].isWait ? data.functions[func].name : "");
	const details = button("Callers, callees and source", () => chooser.choose({ function: nameOf(flame.top) }));
	// While a function's details are open, they follow the frame that is clicked.
	flame.open = (box) => chooser.choose({ zoom: pathOf(box), crowd: [], function: chooser.choice.function && (nameOf(box) || chooser.choice.function) });
	flame.tools.prepend(direction.element);
	flame.reset.after(details);
	byId("flame").before(flame.bar);

	chooser.watch([...SELECTING, "graph", "zoom", "crowd", "search", "function"], () => {
		if (tree.stacks !== selected().stacks || tree.isInverted !== isInverted())
			tree = new BoxTree(selected().stacks, isInverted());
		flame.show(tree);
		direction.show(isInverted() ? "inverted" : "top");
		details.disabled = !nameOf(flame.top);
		byId("direction").textContent = isInverted()
			? "The first row is where the time was spent, and callers are below."
			: "Callers are above their callees.";
	});
}

/** @param {Tree<PageData>} tree */
export function startPage({ data, columns }) {
	const chooser = new Chooser();
	const rows = new Rows(data, columns);
	const timeline = data.steps > 1 || data.threads.length > 1 ? new Timeline(rows, chooser) : null;
	const processes = data.processes.length ? new ProcessTree(data, chooser) : null;
	const table = new FunctionTable(data, chooser);
	const details = new Details(data, chooser);
	/** @type {Selected} */
	let selected;
	/** @type {Report} */
	let report;

	startControls(data, chooser);
	keepInSight(chooser);
	chooser.watch([...SELECTING], () => {
		const selections = data.events.map((_, event) => rows.select(chooser.choice, event));
		[selected] = selections;
		report = reportOf(data, selections);
		showHeading(data, chooser.choice, selected, rows.weight);
		showSentences(data, chooser, selected);
		showBar(data, selected);
		timeline?.show(selected);
		processes?.show(selected);
	});
	chooser.watch([...SELECTING, "filter", "sort"], () => table.show(report));
	chooser.watch([...SELECTING, "function"], () => details.show(selected, report));
	if (document.getElementById("flame"))
		startGraph(data, chooser, () => selected);
	addEventListener("keydown", ({ key, target }) => {
		if (key === "Escape" && !(target instanceof HTMLInputElement))
			chooser.choose(chooser.choice.function ? { function: "" } : { zoom: [], crowd: [] });
	});
}
