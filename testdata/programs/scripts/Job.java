// Computes for 0.3 s of CPU time and sleeps for 0.4 s.
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

public class Job {
	static long sum;

	static void crunch(ThreadMXBean clock) {
		long end = clock.getCurrentThreadCpuTime() + 300_000_000;
		while (clock.getCurrentThreadCpuTime() < end)
			for (int i = 0; i < 1_000_000; i++)
				sum = (sum + i) % 9973;
	}

	static void read() throws InterruptedException {
		Thread.sleep(400);
	}

	static void handle(ThreadMXBean clock) throws InterruptedException {
		crunch(clock);
		read();
	}

	public static void main(String[] arguments) throws InterruptedException {
		handle(ManagementFactory.getThreadMXBean());
		System.out.println(System.getProperty("mine"));
	}
}
