// Computes for 0.3 s of CPU time and sleeps for 0.4 s.
function crunch() {
	const start = process.cpuUsage();
	let x = 0;
	while (process.cpuUsage(start).user < 300000)
		for (let i = 0; i < 1e6; i++) x = (x + i) % 9973;
	return x;
}

function read() {
	Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400);
}

function handle() {
	crunch();
	read();
}

handle();
console.log(process.pid, process.title);
