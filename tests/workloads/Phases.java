/**
 * Phases [MS]: runs early() until the file `next` exists, and then late() until `stop` does. With
 * an argument, each also ends after that CPU time. A file with its name says that it has run a while.
 * With -DawaitMap=true it stays until its perf map has been written once more.
 */
import java.io.File;
import java.lang.management.ManagementFactory;

public class Phases {
	static long sink;

	/* It has so many values that one takes the frame pointer's register. */
	static long early(long x) {
		long a = x + 0, b = x + 1, c = x + 2, d = x + 3, e = x + 4, f = x + 5, g = x + 6, h = x + 7, j = x + 8, k = x + 9, l = x + 10, m = x + 11, n = x + 12, o = x + 13;

		for (int i = 0; i < 20000; i++) {
			a += o ^ i; b += a ^ i; c += b ^ i; d += c ^ i; e += d ^ i; f += e ^ i; g += f ^ i;
			h += g ^ i; j += h ^ i; k += j ^ i; l += k ^ i; m += l ^ i; n += m ^ i; o += n ^ i;
		}
		return a ^ b ^ c ^ d ^ e ^ f ^ g ^ h ^ j ^ k ^ l ^ m ^ n ^ o;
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
		if (Boolean.getBoolean("awaitMap")) {
			final File map = new File("/tmp/perf-" + ProcessHandle.current().pid() + ".map");
			final long written = map.lastModified();

			for (int i = 0; i < 1200 && map.lastModified() == written; i++)
				Thread.sleep(50);
			/* For the rest of the map. */
			Thread.sleep(200);
		}
	}
}
