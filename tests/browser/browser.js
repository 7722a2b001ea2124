// What a reader does in a browser. A subclass gives the means: start, stop, resize, navigate, evaluate,
// point and key.
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

export class Browser {
	folder = mkdtempSync(join(tmpdir(), "profkit-browser-"));
	/** Script errors, dialogs, and requests for anything but the file. */
	problems = [];
	log = "";
	calls = [];

	launch(program, flags, pipes = []) {
		this.child = spawn(program, flags, { stdio: ["ignore", "ignore", "pipe", ...pipes] });
		this.child.stderr.on("data", (text) => (this.log += text));
		this.ended = new Promise((resolve) => this.child.on("exit", resolve));
		this.ended.then(() => this.calls.forEach((call) => call.reject(new Error(`${program} ended: ${this.log}`))));
	}

	/** Gives `write` the call's number, under which the answer must be settled. */
	call(write) {
		return new Promise((resolve, reject) => write(this.calls.push({ resolve, reject }) - 1));
	}

	async close() {
		this.stop().catch(() => {});
		await this.ended;
		rmSync(this.folder, { recursive: true, force: true, maxRetries: 10 });
	}

	/** Returns once the file's script has started. */
	async open(file, { address = "", width = 1280, height = 900 } = {}) {
		await this.resize(width, height);
		this.url = pathToFileURL(file).href;
		await this.navigate("about:blank");
		await this.navigate(this.url + address);
		await this.run(async () => {
			const { classList } = document.documentElement;
			while (!classList.contains("ready") && !classList.contains("failed"))
				await new Promise((done) => setTimeout(done, 5));
		});
	}

	/** Goes to another address in the same file. */
	go(address) {
		return this.run((hash) => {
			history.pushState(null, "", hash);
			dispatchEvent(new PopStateEvent("popstate"));
		}, address);
	}

	/** Runs a function in the page, and returns what it returns. */
	run(action, ...values) {
		return this.evaluate(`(${action})(...${JSON.stringify(values)})`);
	}

	/** Until what has been set off is drawn. */
	settle() {
		return this.run(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done()))));
	}

	/** Of the elements that can be seen. */
	texts(selector) {
		return this.run((s) => [...document.querySelectorAll(s)]
			.filter((element) => element.getClientRects().length).map((element) => element.textContent), selector);
	}

	/** Of the flame graph's boxes. */
	tooltips() {
		return this.run(() => [...document.querySelectorAll(".box title")].map((title) => title.textContent));
	}

	async text(selector) {
		return (await this.texts(selector)).join();
	}

	/** Each row's cells, by the titles of their columns. */
	rows(table) {
		return this.run((s) => {
			const [head, ...rows] = document.querySelector(s).rows;
			return rows.map((row) => Object.fromEntries([...row.cells].map((cell, i) => [head.cells[i].textContent, cell.textContent])));
		}, table);
	}

	/** Brings into view the first such element whose text starts as given, and returns its bounds. */
	async find(selector, text = "") {
		const place = (s, start) => {
			const found = [...document.querySelectorAll(s)].find((each) => each.textContent.startsWith(start));
			if (!found)
				throw new Error(`no ${s} starts with '${start}'`);
			const element = found.matches(".box") ? found.querySelector("rect") : found;
			const { x, y, width, height } = element.getBoundingClientRect();
			if (!found.contains(document.elementFromPoint(x + width / 2, y + height / 2)))
				element.scrollIntoView({ block: "center" });
			return element.getBoundingClientRect().toJSON();
		};
		await this.run(place, selector, text);
		await this.settle();
		return this.run(place, selector, text);
	}

	async click(selector, text = "", device = "mouse") {
		const { x, y, width, height } = await this.find(selector, text);
		await this.point(device, [{ x: Math.round(x + width / 2), y: Math.round(y + height / 2) }]);
		await this.settle();
	}

	/** From one share of the element's width to another. */
	async drag(selector, ...shares) {
		const { x, y, width, height } = await this.find(selector);
		await this.point("mouse", shares.map((share) => ({ x: Math.round(x + share * width), y: Math.round(y + height / 2) })));
		await this.settle();
	}

	async press(...keys) {
		for (const key of keys)
			await this.key(key);
		await this.settle();
	}

	/** Replaces what the field holds. */
	async type(selector, text) {
		await this.click(selector);
		await this.run((s) => document.querySelector(s).select(), selector);
		await this.press(...(text ? text : ["Backspace"]));
	}

	async back() {
		await this.run(() => new Promise((done) => {
			addEventListener("popstate", () => done(), { once: true });
			history.back();
		}));
		await this.settle();
	}
}
