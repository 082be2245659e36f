/** Loads a class again and again, so that the JVM frees compiled code soon after it has made it. */
import java.nio.file.Files;
import java.nio.file.Path;

public class Churn extends ClassLoader {
	public static class Work implements Runnable {
		static long sink;

		public void run() {
			for (int i = 0; i < 200000; i++)
				sink = sink * 37 + (sink >>> 9);
		}
	}

	/* It works between the files `next` and `stop`, and prints what Phases does. */
	public static void main(String[] args) throws Exception {
		final byte[] code = Files.readAllBytes(Path.of("Churn$Work.class"));

		Files.writeString(Path.of("early"), "");
		while (!Files.exists(Path.of("next")))
			Thread.sleep(10);
		for (int i = 0; i < 60; i++) {
			((Runnable)new Churn().defineClass(null, code, 0, code.length).getConstructor().newInstance()).run();
			System.gc();
		}
		Files.writeString(Path.of("late"), "");
		while (!Files.exists(Path.of("stop")))
			Thread.sleep(10);
		System.out.println("early\nlate");
	}
}
