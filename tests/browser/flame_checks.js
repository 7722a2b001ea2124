// Checks of the flame graph, in a page or as a picture of its own.
import { deepEqual, equal, match, ok } from "node:assert/strict";
import { readFileSync } from "node:fs";

const SEARCH = '[aria-label="Search the flame graph"]';

/** The widths of the boxes with that name, in whole percent of the graph's. */
function widths(browser, name) {
	return browser.run((wanted) => {
		const width = (box) => box.querySelector("rect").getBoundingClientRect().width;
		const whole = document.getElementById("flame").width.baseVal.value;
		return [...document.querySelectorAll(".box")]
			.filter((box) => box.querySelector("text")?.textContent === wanted)
			.map((box) => Math.round((100 * width(box)) / whole))
			.sort((a, b) => a - b);
	}, name);
}

/** By the names of the boxes. */
function colours(browser) {
	return browser.run(() => Object.fromEntries([...document.querySelectorAll(".box")].map((box) =>
		[box.querySelector("title").textContent.split("\n")[0], getComputedStyle(box.querySelector("rect")).fill])));
}

async function search(browser, text) {
	await browser.type(SEARCH, text);
	return browser.text(".found");
}

export async function zoom(browser) {
	deepEqual(await widths(browser, "parse"), [20, 60]);
	await browser.click(".box", "draw");
	deepEqual(await widths(browser, "draw"), [100]);
	deepEqual(await widths(browser, "parse"), [67]);
	deepEqual(await widths(browser, "load"), []);
	await browser.back();
	deepEqual(await widths(browser, "load"), [70]);
	await browser.click(".box", "load");
	await browser.click("button", "Zoom out");
	deepEqual(await widths(browser, "draw"), [30]);
}

export async function search_for_text(browser) {
	equal(await search(browser, "PARSE"), "Matches hold 80.00%, 800 samples.");
	deepEqual(await browser.texts(".match text"), ["parse", "parse"]);
	// As a pattern, it would match every name.
	equal(await search(browser, "[kernel]"), "Matches hold 10.00%, 100 samples.");
	// A match below another is counted once.
	equal(await search(browser, "/^(load|parse)$/"), "Matches hold 90.00%, 900 samples.");
	equal(await search(browser, "nothing"), "No frame matches.");
	equal(await search(browser, " draw "), "Matches hold 30.00%, 300 samples.");
	match(await search(browser, "/operator[/"), /^That is no pattern: unterminated character class\.$/);
}

export async function escape_in_the_search(browser) {
	await browser.click(".box", "draw");
	await search(browser, "parse");
	await browser.press("Escape");
	equal(await browser.text(".found"), "");
	deepEqual(await widths(browser, "draw"), [100]);
}

export async function search_in_a_zoomed_view(browser) {
	await browser.click(".box", "draw");
	equal(await search(browser, "parse"), "Matches hold 80.00%, 800 samples; 66.67% of this view.");
	equal(await search(browser, "kernel"), "Matches hold 10.00%, 100 samples; none is in this view.");
}

export async function keyboard(browser) {
	const focused = () => browser.run(() => document.activeElement?.closest(".box")?.querySelector("text").textContent);
	for (let stops = 0; stops < 40 && !(await focused()); stops++)
		await browser.press("Tab");
	equal(await focused(), "all");
	await browser.press("ArrowDown", "ArrowDown", "ArrowRight");
	equal(await focused(), "draw");
	equal(await browser.text(".figures"), "draw 30.00%, 300 samples");
	await browser.press("Enter");
	deepEqual(await widths(browser, "draw"), [100]);
	equal(await focused(), "draw");
	await browser.press("Escape");
	deepEqual(await widths(browser, "draw"), [30]);
}

export async function inverting(browser) {
	await browser.click("button", "Inverted");
	deepEqual(await widths(browser, "parse"), [80]);
	deepEqual(await widths(browser, "load"), [10, 60]);
	await browser.click(".box", "parse");
	deepEqual(await widths(browser, "draw"), [25]);
	await browser.click("button", "Top down");
	deepEqual(await widths(browser, "parse"), [20, 60]);
}

export async function starts_inverted(browser) {
	deepEqual(await widths(browser, "parse"), [80]);
	deepEqual(await widths(browser, "load"), [10, 60]);
}

export async function tap(browser, file) {
	await browser.open(file, { width: 390, height: 700 });
	await browser.click(".box", "load", "touch");
	equal(await browser.text(".figures"), "load 60.00%, 6.00 s, of which 5.00 s waiting");
	const { top, bottom, right } = await browser.run(() => document.querySelector(".figures span").getBoundingClientRect().toJSON());
	ok(top >= 0 && bottom <= 700 && right <= 390, "the figures are out of sight");
}

export async function hostile_names(browser, file) {
	const names = readFileSync("names", "utf8").split("\n").filter(Boolean).sort();
	const without = (texts) => texts.filter((name) => !["all", "main"].includes(name)).sort();
	// One of them is not own code, with which a difference opens.
	await browser.go("#code=all");
	const wholeNames = (await browser.tooltips()).map((title) => title.split("\n")[0]);
	deepEqual(without(wholeNames), names);
	for (const name of names) {
		await browser.click(".box", name);
		if (file === "out.html") {
			await browser.click("button", "Callers, callees");
			ok((await browser.texts("#details h2, #details .whole")).includes(name), name);
			await browser.click("button", "Close");
		}
		await browser.click("button", "Zoom out");
	}
	equal(await browser.run(() => document.querySelectorAll("img, iframe, script").length), 1);
}

export async function kinds_of_time(browser) {
	const fills = await colours(browser);
	const kinds = ["grind", "recv", "copy_page", "[unknown] (libmill.so)", "[blocked in recvfrom]", "[runnable]"];
	equal(new Set(kinds.map((name) => fills[name]).filter(Boolean)).size, kinds.length);
	ok((await browser.tooltips()).includes("main\n100.00%, 10.00 s, of which 6.00 s waiting"));
}

export async function many_stacks(browser) {
	const count = await browser.run(() => document.querySelectorAll("*").length);
	ok(count < 10000, `${count} elements`);
	// One stack in 100,000 is found, and can be reached.
	equal(await search(browser, "needle"), "Matches hold <0.01%, 1 sample.");
	for (let clicks = 0; !(await browser.texts(".box text")).includes("needle"); clicks++) {
		ok(clicks < 6, "zooming in does not reach it");
		await browser.click(".box.match");
	}
}

export async function deep_stack(browser) {
	ok((await browser.texts(".box")).length < 500);
	await browser.run(() => scrollTo(0, 1e6));
	await browser.settle();
	deepEqual(await widths(browser, "level10000"), [100]);
}

export async function without_scripts(browser) {
	await browser.send("Emulation.setScriptExecutionDisabled", { value: true });
	await browser.navigate("about:blank");
	await browser.navigate(browser.url);
	deepEqual(await browser.texts(".tools"), []);
	deepEqual(await widths(browser, "parse"), [20, 60]);
	await browser.send("Emulation.setScriptExecutionDisabled", { value: false });
}

export async function loads(browser) {
	equal(await browser.run(() => document.documentElement.classList.contains("ready")), true);
	equal((await browser.texts("h1, .title")).length, 1);
}

export async function difference(browser, file) {
	deepEqual(await browser.texts(".box.up text"), ["all", "main", "grew"]);
	deepEqual(await browser.texts(".box.down text"), ["gone"]);
	ok((await browser.texts(".box.same text")).includes("steady"));
	const fills = await colours(browser);
	equal(new Set([fills.grew, fills.gone, fills.steady]).size, 3);
	await browser.click(".box", "steady");
	match(await browser.text(".figures"), /^steady 3\.00 s → 3\.03 s: within noise/);
	if (file.endsWith(".html")) {
		deepEqual(await browser.texts(".view .name"), ["grew", "gone", "steady"]);
		deepEqual(await browser.texts(".view td.words"), ["up\n", "gone\n", "within noise\n"]);
	}
}

/** Runs in the page: each text on show whose contrast with what is behind it is under 4.5, as WCAG defines it. */
function faintTexts() {
	const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
	const luminance = (layers) => {
		for (canvas.fillStyle of ["white", ...layers])
			canvas.fillRect(0, 0, 1, 1);
		const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) => ((byte / 255 + 0.055) / 1.055) ** 2.4);
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	const behind = (element) => (element ? [...behind(element.parentElement), getComputedStyle(element).backgroundColor] : []);
	const isFaint = (element) => {
		const isDrawn = element instanceof SVGElement;
		const ink = getComputedStyle(element)[isDrawn ? "fill" : "color"];
		const grounds = isDrawn
			? [...element.parentNode.querySelectorAll(":scope > rect")].map((rect) => [getComputedStyle(rect).fill])
			: [behind(element)];
		return grounds.some((layers) => Math.abs(Math.log(luminance([...layers, ink]) / luminance(layers))) < Math.log(4.5));
	};
	return [...document.querySelectorAll("*")]
		.filter((element) => element.getClientRects().length && [...element.childNodes].some((node) => node.data?.trim()))
		.filter(isFaint).map((element) => element.textContent);
}

export async function contrast(browser, file) {
	for (const theme of ["light", "dark"]) {
		await browser.setTheme(theme);
		for (const address of ["", "#search=main&function=main&threads=0"]) {
			await browser.open(file, { address });
			equal((await browser.texts(".box.dim text, .box.up.chosen")).length > 0, address !== "");
			deepEqual(await browser.run(faintTexts), [], `${theme} ${address}`);
		}
	}
}
