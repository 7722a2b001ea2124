// A flame graph whose tree profkit has made: an svg file, or that of a difference.
import { BoxTree } from "./boxes.js";
import { Chooser } from "./choice.js";
import { parentsOf } from "./data.js";
import { svg } from "./dom.js";
import { Flame } from "./flame.js";
import { differencePainter, profilePainter } from "./painter.js";
import { Stacks } from "./stacks.js";
import { startViews } from "./views.js";

// As in flame.css.
const BAR_PX = 64;

/**
 * A file of its own fills the window, and its tools stay in sight.
 * @param {Flame} flame
 */
function fillWindow(flame) {
	const root = document.documentElement;
	const top = flame.element.y.baseVal.value;
	const holder = svg("foreignObject", { y: top, width: "100%", height: BAR_PX }, flame.bar);
	root.setAttribute("width", "100%");
	root.append(holder);
	flame.element.setAttribute("y", `${top + BAR_PX}`);
	flame.resized = (px) => root.setAttribute("height", `${top + BAR_PX + px}`);
	addEventListener("scroll", () => holder.setAttribute("y", `${Math.max(top, scrollY)}`));
}

/** @param {Tree<PictureData | DifferenceData>} tree */
function graphOf({ data, columns: { up, func, self, waiting, before } }) {
	const tree = new BoxTree(new Stacks(parentsOf(up), func, self, waiting), false);
	const painter = "verdicts" in data
		? differencePainter(data, before, self.map((both, node) => both - before[node]), tree)
		: profilePainter(data);
	return { functions: data.functions, painter, tree };
}

/** @param {Tree<PictureData | DifferenceData>[]} trees The page of a difference may have a second, of own code. */
export function startPicture(...trees) {
	const chooser = new Chooser(), graphs = trees.map(graphOf);
	const flame = new Flame(graphs[0].functions, chooser, graphs[0].painter, graphs[0].tree);
	let isOwn = () => false;
	if (document.documentElement instanceof SVGElement) {
		fillWindow(flame);
	} else {
		flame.element.before(flame.bar);
		isOwn = startViews(chooser);
	}
	chooser.watch(["code", "zoom", "crowd", "search", "function"], () => Object.assign(flame, graphs[+isOwn()]).show());
	addEventListener("keydown", ({ key }) => key === "Escape" && flame.reset.click());
}
