// Drives headless Chromium over its debugging pipe, with nothing but Node.
"use strict";
const { spawn } = require("child_process");
const fs = require("fs");
const os = require("os");
const path = require("path");
const { pathToFileURL } = require("url");

const FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
	"--disable-background-networking", "--disable-component-update", "--disable-sync",
	"--disable-dev-shm-usage", "--remote-debugging-pipe"];

class Browser {
	constructor() {
		this.folder = fs.mkdtempSync(path.join(os.tmpdir(), "profkit-browser-"));
		const flags = [...FLAGS, `--user-data-dir=${this.folder}`];
		// Chromium does not start as root with its sandbox on.
		if (process.getuid() === 0)
			flags.push("--no-sandbox");
		this.child = spawn("chromium", flags, { stdio: ["ignore", "ignore", "pipe", "pipe", "pipe"] });
		this.calls = [];
		// Script errors, dialogs, and requests for anything but the file.
		this.problems = [];
		let log = "", unread = "";
		this.child.stderr.on("data", (text) => (log += text));
		this.child.stdio[4].setEncoding("utf8").on("data", (text) => {
			const messages = (unread + text).split("\0");
			unread = messages.pop();
			messages.forEach((message) => this.receive(JSON.parse(message)));
		});
		this.ended = new Promise((resolve) => this.child.on("exit", resolve));
		this.ended.then(() => this.calls.forEach((call) => call.reject(new Error(`Chromium ended: ${log}`))));
	}

	receive({ id, result, error, method, params }) {
		if (error)
			this.calls[id].reject(new Error(error.message));
		else if (result)
			this.calls[id].resolve(result);
		else if (method === "Page.loadEventFired")
			this.loaded?.();
		else if (/exceptionThrown|entryAdded|javascriptDialogOpening/.test(method) ||
			(method === "Network.requestWillBeSent" && params.request.url !== this.url))
			this.problems.push(JSON.stringify(params));
		if (method === "Page.javascriptDialogOpening")
			this.send("Page.handleJavaScriptDialog", { accept: false });
	}

	send(method, params = {}) {
		return new Promise((resolve, reject) => {
			const id = this.calls.push({ resolve, reject }) - 1;
			this.child.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.sessionId })}\0`);
		});
	}

	async start() {
		const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });
		this.sessionId = (await this.send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
		for (const domain of ["Page", "Runtime", "Log", "Network"])
			await this.send(`${domain}.enable`);
	}

	async open(file, width = 1200, height = 900) {
		await this.send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: false });
		this.url = pathToFileURL(file).href;
		const loaded = new Promise((resolve) => (this.loaded = resolve));
		await this.send("Page.navigate", { url: this.url });
		await loaded;
	}

	// Runs a function in the page, and returns what it returns.
	async run(action, ...values) {
		const expression = `(${action})(...${JSON.stringify(values)})`;
		const { result, exceptionDetails } =
			await this.send("Runtime.evaluate", { expression, returnByValue: true, awaitPromise: true });
		if (exceptionDetails)
			throw new Error(exceptionDetails.exception.description);
		return result.value;
	}

	// Until what scrolling has set off is drawn.
	settle() {
		return this.run(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
	}

	texts(selector) {
		return this.run((s) => [...document.querySelectorAll(s)].map((e) => e.textContent), selector);
	}

	// With the mouse, on the first such element whose text starts as given.
	async click(selector, text = "") {
		const place = (s, start) => {
			const found = [...document.querySelectorAll(s)].find((e) => e.textContent.startsWith(start));
			const element = found.querySelector("rect") ?? found;
			element.scrollIntoView({ block: "nearest" });
			const { x, y, width, height } = element.getBoundingClientRect();
			return { x: x + width / 2, y: y + height / 2 };
		};
		await this.run(place, selector, text);
		await this.settle();
		const at = await this.run(place, selector, text);
		for (const type of ["mousePressed", "mouseReleased"])
			await this.send("Input.dispatchMouseEvent", { type, ...at, button: "left", clickCount: 1 });
		await this.settle();
	}

	// Replaces what the field holds.
	async type(selector, text) {
		await this.click(selector);
		await this.run((s) => document.querySelector(s).select(), selector);
		await this.send("Input.insertText", { text });
	}

	async close() {
		this.sessionId = undefined;
		this.send("Browser.close").catch(() => {});
		await this.ended;
		fs.rmSync(this.folder, { recursive: true, force: true, maxRetries: 10 });
	}
}

// Fails if the action does, or if the page did anything that it should not.
async function withBrowser(action) {
	const browser = new Browser();
	try {
		await browser.start();
		await action(browser);
		if (browser.problems.length)
			throw new Error(browser.problems.join("\n"));
	} finally {
		await browser.close();
	}
}

module.exports = { withBrowser };
