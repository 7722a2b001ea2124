// Drives headless Firefox over Marionette, on a loopback port that it chooses.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Browser } from "./browser.js";

const PREFERENCES = { "marionette.port": 0, "network.dns.disabled": true, "browser.shell.checkDefaultBrowser": false };
/** As WebDriver numbers them. */
const KEYS = {
	Backspace: "\uE003", Tab: "\uE004", Enter: "\uE006", Escape: "\uE00C",
	ArrowLeft: "\uE012", ArrowUp: "\uE013", ArrowRight: "\uE014", ArrowDown: "\uE015",
};

export class Firefox extends Browser {
	async start() {
		writeFileSync(join(this.folder, "user.js"),
			Object.entries(PREFERENCES).map(([name, value]) => `user_pref("${name}", ${value});\n`).join(""));
		this.launch("firefox-esr", ["--headless", "--marionette", "--no-remote", "--profile", this.folder]);
		const portFile = join(this.folder, "MarionetteActivePort");
		while (!existsSync(portFile) || !readFileSync(portFile).length) {
			if (this.child.exitCode !== null)
				throw new Error(`Firefox ended: ${this.log}`);
			await sleep(100);
		}
		this.socket = connect(+readFileSync(portFile, "utf8"), "127.0.0.1");
		this.listen();
		await this.send("WebDriver:NewSession");
	}

	stop() {
		return this.send("Marionette:Quit", { flags: ["eForceQuit"] });
	}

	/** A message is its length in bytes, a colon, and JSON. */
	send(method, params = {}) {
		return this.call((id) => {
			const text = JSON.stringify([0, id, method, params]);
			this.socket.write(`${Buffer.byteLength(text)}:${text}`);
		});
	}

	listen() {
		let unread = Buffer.alloc(0);
		this.socket.on("data", (bytes) => {
			unread = Buffer.concat([unread, bytes]);
			for (let colon; (colon = unread.indexOf(":")) > 0; ) {
				const end = colon + 1 + +unread.subarray(0, colon);
				if (end > unread.length)
					break;
				this.receive(JSON.parse(unread.subarray(colon + 1, end)));
				unread = unread.subarray(end);
			}
		});
	}

	/** The greeting is no answer, and is the only one that is not a list. */
	receive(message) {
		const [, id, error, result] = Array.isArray(message) ? message : [];
		if (error)
			this.calls[id].reject(new Error(error.message));
		else
			this.calls[id]?.resolve(result);
	}

	resize(width, height) {
		return this.send("WebDriver:SetWindowRect", { width, height });
	}

	navigate(url) {
		return this.send("WebDriver:Navigate", { url });
	}

	async evaluate(expression) {
		return (await this.send("WebDriver:ExecuteScript", { script: `return ${expression}`, args: [] })).value;
	}

	point(pointerType, [first, ...others]) {
		const move = (at) => ({ type: "pointerMove", ...at });
		const actions = [move(first), { type: "pointerDown", button: 0 }, ...others.map(move), { type: "pointerUp", button: 0 }];
		return this.send("WebDriver:PerformActions", { actions: [{ type: "pointer", id: pointerType, parameters: { pointerType }, actions }] });
	}

	key(key) {
		const actions = ["keyDown", "keyUp"].map((type) => ({ type, value: KEYS[key] ?? key }));
		return this.send("WebDriver:PerformActions", { actions: [{ type: "key", id: "keys", actions }] });
	}
}
