// Checks of the page's parts other than the flame graph.
import { deepEqual, equal, match, ok } from "node:assert/strict";

const NAMES = "#functions .name";

/** The rows of a function's callers or callees, each as its cells joined by bars. */
function arcs(browser, side) {
	return browser.run((s) => [...document.querySelectorAll(s)].map(({ cells }) => [...cells].map((cell) => cell.textContent).join("|")),
		`#details .${side} tr`);
}

async function row(browser, name) {
	return (await browser.rows("#functions table")).find((each) => each.Function === name);
}

export async function table(browser) {
	deepEqual(await browser.texts(NAMES), ["parse", "draw", "[kernel]", "main", "load"]);
	// Wilson's interval for 800 of 1,000, in words and as drawn.
	equal((await row(browser, "parse"))["95% interval"], "77.41–82.36");
	deepEqual(await browser.run(() => {
		const [share, whisker] = [...document.querySelector(".plot").children].map((each) => each.getBoundingClientRect());
		return [whisker.left, whisker.right].map((x) => Math.round((80 * (x - share.left)) / share.width));
	}), [77, 82]);

	await browser.click("th button", "Total");
	deepEqual(await browser.texts(NAMES), ["main", "parse", "load", "draw", "[kernel]"]);
	await browser.click("th button", "Function");
	await browser.click("th button", "Function");
	deepEqual(await browser.texts(NAMES), ["parse", "main", "load", "draw", "[kernel]"]);
	await browser.type("#functions input", "r");
	deepEqual(await browser.texts(NAMES), ["parse", "draw", "[kernel]"]);
	await browser.type("#functions input", "draw ");
	deepEqual(await browser.texts(NAMES), ["draw"]);
	await browser.type("#functions input", "/(dr/");
	match(await browser.text("#functions [role=status]"), /^That is no pattern: /);
}

export async function sentences(browser) {
	const lists = await browser.texts("#summary li");
	for (const sentence of ["2.00 s rebuild_cache running", "2.00 s update_cache waiting for cache_lock, held by rebuilder in rebuild_cache"])
		ok(lists.some((text) => text.startsWith(sentence)), lists.join("\n"));
	ok(!lists.join().includes("futex_abstimed"));
	ok(await browser.run(() => document.querySelector("#summary").getBoundingClientRect().bottom < 600), "it is not on the first screen");
}

export async function choose_threads(browser) {
	deepEqual(await browser.texts(".lane-name"), ["shop:10, 2 threads", "rebuilder:11", "worker:10", "mailer:20"]);
	await browser.click(".lane-name button", "worker:10");
	equal(await browser.text("#chosen"), "thread worker:10");
	match(await browser.text("#chosen-total"), /^Chosen: 4\.00 s in 400 samples, 33\.33% /);
	ok((await browser.texts("#bar li")).includes("50.0% waiting, blocked 2.00 s"));
	equal((await row(browser, "update_cache")).Total, "50.00%");
	equal(await row(browser, "rebuild_cache"), undefined);
	equal(await browser.text(".figures"), "all 100.00%, 4.00 s, of which 2.00 s waiting");

	await browser.click('[aria-label="Include mailer:20"]');
	equal(await browser.text("#chosen"), "threads worker:10, mailer:20");
	await browser.click(".lane-name button", "shop:10");
	equal(await browser.text("#chosen"), "process shop:10");
	await browser.click(".chip");
	equal(await browser.text("#chosen"), "");
}

export async function choose_state_and_code(browser) {
	await browser.click("#controls button", "Waiting");
	equal((await browser.texts(NAMES))[0], "__futex_abstimed_wait_common");
	deepEqual(await browser.texts("#summary h2"), ["What waited"]);
	await browser.click("#controls button", "Own code");
	equal(await browser.text("#chosen"), "waiting time · own code");
	equal((await row(browser, "update_cache"))["Self time"], "2.000 s");
	ok(!(await browser.texts(".box text")).includes("__futex_abstimed_wait_common"));
	await browser.click("#controls button", "Running");
	equal(await row(browser, "update_cache"), undefined);
	await browser.click("#controls button", "All code");
	deepEqual((await browser.texts(NAMES)).slice(-3), ["serve", "compact", "start_thread"]);
}

export async function choose_a_span(browser) {
	await browser.drag(".track", 0.25, 0.4, 0.5);
	equal(await browser.text("#chosen"), "1 s to 2 s");
	equal((await row(browser, "update_cache")).Total, "33.33%");
	await browser.type('[aria-label="Until, in seconds"]', "3.5");
	await browser.press("Enter");
	equal(await browser.text("#chosen"), "1 s to 3.5 s");
	await browser.click(".track");
	equal(await browser.text("#chosen"), "");
}

export async function back_and_links(browser, file) {
	const view = () => browser.texts("h1, #summary li, #bar li, #functions td, .box, #details");
	const views = [];
	for (const [selector, text] of [[".lane-name button", "worker:10"], ["#controls button", "Own code"], ["button", "Inverted"],
		[".box", "update_cache"], [NAMES, "serve"]]) {
		views.push(await view());
		await browser.click(selector, text);
	}
	const last = await view(), address = await browser.run(() => location.hash);
	while (views.length) {
		await browser.back();
		deepEqual(await view(), views.pop());
	}
	await browser.open(file, { address });
	deepEqual(await view(), last);

	await browser.open(file, { address: "#threads=99&from=x&until=-3&zoom=7777.1&crowd=9.2&function=none&sort=%&state=odd" });
	equal(await browser.text("#chosen"), "");
	equal(await browser.text(".figures b"), "all");
}

export async function details(browser) {
	await browser.click("#summary .name", "update_cache");
	equal(await browser.text("#details h2"), "update_cache");
	deepEqual(await arcs(browser, "callers"), ["serve|16.67%|2.00 s"]);
	deepEqual(await arcs(browser, "callees"), ["__futex_abstimed_wait_common|16.67%|2.00 s"]);
	await browser.click("#details .name", "serve");
	deepEqual(await arcs(browser, "callers"), ["main|33.33%|4.00 s"]);
	await browser.press("Escape");
	deepEqual(await browser.texts("#details"), []);
}

export async function counted_calls(browser) {
	deepEqual(await browser.texts("#flame"), []);
	await browser.type("#functions input", "main");
	await browser.click(NAMES, "main");
	deepEqual(await arcs(browser, "callees"), ["ask_left|3 calls|~92.88%|~12.40 s", "descend|8 calls|~7.12%|~0.95 s"]);
	await browser.click("#details .name", "descend");
	deepEqual(await arcs(browser, "callers"), ["main|8 calls|~7.12%|~0.95 s", "descend|1,354,001 calls|-|-"]);
}

export async function single_calls(browser) {
	await browser.click(NAMES, "lookup");
	match(await browser.text("#details .costs"),
		/Longest wait 0.12 s Calls 100 Fastest call 900 µs Median 1 ms 99th percentile 2 ms Slowest 0.12 s at 0.250 s $/);
	deepEqual(await arcs(browser, "callers"), ["handle|100 calls|75.00%|0.30 s"]);
	ok((await browser.texts("#functions th")).includes("Slowest call"));
}

export async function source(browser) {
	await browser.click(NAMES);
	match(await browser.text(".listing .hottest .text"), /\S/);
	ok((await browser.texts(".listing .text")).some((text) => text.endsWith("x = x * 5 + 1; /* <img src=x> */")));
}

export async function no_source(browser) {
	await browser.click(NAMES);
	match(await browser.text(".source"), /--source-path/);
}

export async function tail_call(browser) {
	await browser.click(NAMES, "target");
	match((await arcs(browser, "callers"))[0], /^main\|/);
	match(await browser.text(".callers .remark"), /^main really calls relay, .* tail call/);
}

export async function long_names(browser) {
	const names = await browser.texts(NAMES);
	equal(new Set(names).size, 7);
	ok(await browser.run((s) => [...document.querySelectorAll(s)].every((cell) => cell.scrollWidth <= cell.clientWidth),
		"#functions .scroll, #functions .function"), "a name is cut");
	const tooltips = await browser.run((s) => [...document.querySelectorAll(s)].map(({ title }) => title), NAMES);
	match(tooltips[0], /…$/);
	match((await browser.tooltips()).find((text) => text.length > 300), /…\n/);
	await browser.click(NAMES);
	match(await browser.text("#details .whole"), /^void store::.{500,}::insert\(int\)$/);
}

export async function narrow_window(browser, file) {
	for (const address of ["", "#function=main&threads=0"]) {
		await browser.open(file, { address, width: 390, height: 700 });
		ok(await browser.run(() => [document.documentElement, document.querySelector("#functions .scroll")]
			.every((each) => each.scrollWidth <= each.clientWidth)), "the page is too wide");
	}
}

export async function narrow_waiting(browser, file) {
	await browser.open(file, { width: 390, height: 700 });
	deepEqual(await browser.texts("#functions th"), ["Function", "Self", "Total", "Waiting"]);
	equal((await row(browser, "grind")).Waiting, "1.00 s");
	match(await browser.run(() => getComputedStyle(document.querySelector("[data-interval]"), "::after").content), /^"[\d.]+–[\d.]+"$/);
}

export async function whole_run(browser) {
	deepEqual(await browser.texts("#bar li"),
		["25.0% own code 13.35 s", "25.0% unsampled CPU time 13.35 s", "50.0% waiting, not sampled 26.70 s"]);
}

export async function one_thread(browser) {
	match(await browser.text("h1"), /thread loader:11/);
	ok((await browser.texts("#bar li")).includes("90.9% waiting, blocked 5.00 s"));
}

export async function inflated(browser) {
	// The report has 79 s, and the fix's rate is ten times its own.
	match(await browser.text("#top p"), /about 7\.90 s if it had one thread/);
	match(await browser.text(".verdict"), /^Shares can be trusted\. .* 10\.7 times what the run had time for\.$/);
	equal((await browser.texts("#bar li")).length, 2);
	match(await browser.text("#bar li"), /% libraries .*≈3\.00 s/);
	await browser.click("#audit > details:not(.finding) > summary");
	const skipped = await browser.texts(".finding.skipped summary");
	ok(skipped.length > 2 && new Set(skipped).size === skipped.length, skipped.join("\n"));
	await browser.click(NAMES, "trace_beam");
	match(await browser.text("#details"), /Calls 90,000.*does not say who called whom/);
	ok((await browser.texts("#top s.wrong")).length);
	match((await browser.rows("#functions table"))[0]["Self time"], /^[\d.]+ s ≈[\d.]+ s$/);
	ok((await browser.texts("#functions s.wrong")).length);
}

export async function hottest_of_a_gmon(browser) {
	const [first] = await browser.rows("#functions table");
	deepEqual([first.Function, first.Calls], ["parse", "3"]);
	const [low, high] = first["95% interval"].split("–").map(Number);
	ok(low < parseFloat(first.Self) && parseFloat(first.Self) <= high, JSON.stringify(first));
	await browser.click(NAMES, "parse");
	match((await arcs(browser, "callers"))[0], /^main\|3 calls\|/);
	match(await browser.text(".listing .hottest .text"), /while \(n--\)/);
	match((await browser.rows(".listing")).find((line) => line[""].includes("parse(void)"))["With inlined"], /^\d\d/);
}

export async function later_holder(browser) {
	const sentence = async () => (await browser.texts("#summary li")).find((text) => text.includes("cache_lock"));
	equal(await sentence(), "3.00 s serve waiting for cache_lock, mostly held by early in rebuild");
	await browser.drag(".track", 0.7, 0.8, 0.99);
	match(await sentence(), /serve waiting for cache_lock, held by late in compact$/);
}

export async function pointing(browser) {
	const { x, y, width, height } = await browser.find(".lane:last-child svg");
	for (const [share, holder] of [[0.3, "early in rebuild"], [0.9, "late in compact"]]) {
		await browser.hover({ x: x + share * width, y: y + height / 2 });
		equal(await browser.text(".pointed p"), `serve waiting for cache_lock, held by ${holder}`);
	}
	await browser.hover({ x: 1, y: 1 });
	equal(await browser.text(".pointed"), "");
}

export async function typing_a_span(browser) {
	for (const [from, until] of [["0.2", "0.5"], ["1", "1.7"], ["0.3", "0.6"]]) {
		await browser.type('[aria-label="From, in seconds"]', from);
		await browser.press("Tab", ...until, "Enter");
		equal(await browser.text("#chosen"), `${from} s to ${until} s`);
	}
}

export async function controls_stay_put(browser, file) {
	for (const width of [1280, 390]) {
		await browser.open(file, { width, height: 700 });
		for (const [selector, text] of [[".lane-name button", "mailer:20"], ["#controls button", "Waiting"], ["#controls button", "All time"],
			[".lane-name button", "shop:10"], ["#controls button", "Own code"], ["button", "Inverted"]]) {
			const before = await browser.find(selector, text);
			await browser.click(selector, text);
			const under = await browser.run(({ x, y, width: w, height: h }) => document.elementFromPoint(x + w / 2, y + h / 2).closest("button")?.textContent, before);
			ok(under?.startsWith(text), `${under} is now where ${text} was, at a width of ${width}`);
		}
	}
}

export async function next_panel_on_a_phone(browser, file) {
	await browser.open(file, { address: "#function=serve", width: 390, height: 300 });
	await browser.run(() => document.querySelector("#details").scrollBy(0, 1000));
	await browser.click("#details .name", "render", "touch");
	equal(await browser.text("#details h2"), "render");
	equal(await browser.run(() => document.querySelector("#details").scrollTop), 0);
}

export async function focus_in_sight(browser, file) {
	const covered = () => {
		const focused = document.activeElement, { x, y, width, height } = focused.getBoundingClientRect();
		return focused === document.body || [y + 2, y + height - 2].every((at) => focused.contains(document.elementFromPoint(x + width / 2, at))) ? "" : focused.textContent;
	};
	await browser.open(file, { address: "#function=serve", height: 400 });
	await browser.run((s) => document.querySelector(s).focus(), NAMES);
	for (const key of [...Array(9).fill("Tab"), ...Array(12).fill("Shift+Tab")]) {
		await browser.press(key);
		equal(await browser.run(covered), "", `after ${key}`);
	}
}

export async function bar_follows_the_table(browser) {
	await browser.click("#controls button", "Running");
	ok((await browser.texts("#bar li")).includes("21.7% libraries 1.30 s"));
	await browser.click("#controls button", "Own code");
	deepEqual(await browser.texts("#bar li"), ["100.0% own code 6.00 s"]);
}

export async function sentences_without_scripts(browser) {
	await browser.send("Emulation.setScriptExecutionDisabled", { value: true });
	await browser.navigate("about:blank");
	await browser.navigate(browser.url);
	ok((await browser.texts("#summary li")).includes("2.00 s update_cache waiting for cache_lock, held by rebuilder in rebuild_cache"));
	await browser.send("Emulation.setScriptExecutionDisabled", { value: false });
}

export async function processes(browser) {
	ok((await browser.texts(".lane-name")).includes("cc1:32 parse.c"), "no lane names the file");
	deepEqual((await browser.rows("#processes table")).map((each) => `${each.Command}|${each.Total}`),
		["make all|3.20 s", "gcc src/parse.c|2.00 s", "cc1 src/parse.c|1.90 s", "sleep 1 ×2|1.00 s"]);
	ok(await browser.run(() => [...document.querySelectorAll("#processes .plot")].every((plot) => plot.scrollWidth <= plot.clientWidth)), "a bar is too long");
	await browser.click("#processes button", "gcc");
	equal(await browser.text("#chosen"), "threads gcc:31, cc1:32");
}

export async function inferred_frames(browser) {
	deepEqual((await browser.texts("#functions td.function")).filter((name) => name.includes("inferred")), ["relay partly inferred"]);
	deepEqual(await browser.texts(".box.inferred text"), ["relay"]);
	await browser.click(NAMES, "relay");
	match(await browser.text(".costs"), /Inferred in 60\.00%/);
}

export async function ratio_of_a_pair(browser) {
	match((await row(browser, "fast")).Ratio, /^3\.000 \(2\.\d+–3\.\d+\)$/);
	match(await browser.text("#functions > p.hint"), /instructions per cycle; for all functions it is 1\.200 /);
}
