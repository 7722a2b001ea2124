// Drives headless Chromium over its debugging pipe.
import { Browser } from "./browser.js";

const FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--hide-scrollbars",
	"--disable-background-networking", "--disable-component-update", "--disable-sync",
	"--host-resolver-rules=MAP * ~NOTFOUND", "--disable-dev-shm-usage", "--remote-debugging-pipe"];
const SHIFT = 8;
const KEY_CODES = { Backspace: 8, Tab: 9, Enter: 13, Escape: 27, ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40 };

export class Chromium extends Browser {
	async start() {
		// Chromium does not start as root with its sandbox on.
		const sandbox = process.getuid() === 0 ? ["--no-sandbox"] : [];
		this.launch("chromium", [...FLAGS, ...sandbox, `--user-data-dir=${this.folder}`], ["pipe", "pipe"]);
		let unread = "";
		this.child.stdio[4].setEncoding("utf8").on("data", (text) => {
			const messages = (unread + text).split("\0");
			unread = messages.pop();
			messages.forEach((message) => this.receive(JSON.parse(message)));
		});
		const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });
		this.sessionId = (await this.send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
		for (const domain of ["Page", "Runtime", "Log", "Network"])
			await this.send(`${domain}.enable`);
	}

	stop() {
		this.sessionId = undefined;
		return this.send("Browser.close");
	}

	send(method, params = {}) {
		return this.call((id) => this.child.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.sessionId })}\0`));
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

	resize(width, height) {
		return this.send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: false });
	}

	/** "light" or "dark". */
	setTheme(value) {
		return this.send("Emulation.setEmulatedMedia", { features: [{ name: "prefers-color-scheme", value }] });
	}

	async navigate(url) {
		const loaded = new Promise((resolve) => (this.loaded = resolve));
		const { errorText } = await this.send("Page.navigate", { url });
		if (errorText)
			throw new Error(`${url}: ${errorText}`);
		await loaded;
	}

	async evaluate(expression) {
		const { result, exceptionDetails } = await this.send("Runtime.evaluate", { expression, returnByValue: true, awaitPromise: true });
		if (exceptionDetails)
			throw new Error(exceptionDetails.exception.description);
		return result.value;
	}

	/** Goes down at the first place, moves through the others, and comes up. */
	async point(device, places) {
		if (device === "touch") {
			await this.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: places });
			await this.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
			return;
		}
		const mouse = (type, at) => this.send("Input.dispatchMouseEvent", { type, ...at, button: "left", clickCount: 1 });
		await mouse("mousePressed", places[0]);
		for (const at of places.slice(1))
			await mouse("mouseMoved", at);
		await mouse("mouseReleased", places.at(-1));
	}

	hover(at) {
		return this.send("Input.dispatchMouseEvent", { type: "mouseMoved", ...at });
	}

	async key(name) {
		const key = name.replace(/^Shift\+/, ""), modifiers = key === name ? 0 : SHIFT;
		const code = KEY_CODES[key];
		const text = key === "Enter" ? "\r" : code ? undefined : key;
		await this.send("Input.dispatchKeyEvent", { type: "keyDown", key, text, modifiers, windowsVirtualKeyCode: code });
		await this.send("Input.dispatchKeyEvent", { type: "keyUp", key, modifiers, windowsVirtualKeyCode: code });
	}
}
