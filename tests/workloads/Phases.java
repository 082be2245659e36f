/**
 * Phases [MS]: runs early() until the file `next` exists, and then late() until `stop` does. With
 * an argument, each also ends after that CPU time. A file with its name says that it has run a while.
 */
import java.io.File;
import java.lang.management.ManagementFactory;

public class Phases {
	static long sink;

	static long early(long x) {
		for (int i = 0; i < 100000; i++)
			x = x * 31 + (x >>> 7);
		return x;
	}

	static long late(long x) {
		for (int i = 0; i < 100000; i++)
			x = x * 37 + (x >>> 9);
		return x;
	}

	static long cpuMs() {
		return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() / 1000000;
	}

	static void phase(String name, String until, long ms) throws Exception {
		final long start = cpuMs();

		while (!new File(until).exists() && cpuMs() - start < ms) {
			for (int i = 0; i < 50; i++)
				sink = name.equals("early") ? early(sink + 1) : late(sink + 1);
			if (cpuMs() - start > 300)
				new File(name).createNewFile();
		}
		System.out.println(name);
	}

	public static void main(String[] args) throws Exception {
		final long ms = args.length > 0 ? Long.parseLong(args[0]) : 60000;

		phase("early", "next", ms);
		phase("late", "stop", ms);
	}
}
