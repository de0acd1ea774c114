package io.deltaj.benchmark.cpu;

import javassist.ClassPool;
import javassist.CtClass;

import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;

/**
 * Makes every thread tell {@link ThreadTimes} of its start and its end. The JVM forgets the CPU
 * time of a thread that has ended, and sampling would miss those that live for a millisecond.
 */
public final class ThreadAgent {
    private ThreadAgent() {}

    public static void premain(String options, Instrumentation instrumentation) throws Exception {
        CtClass thread = ClassPool.getDefault().get(Thread.class.getName());
        call(thread, "start", "starting");
        call(thread, "exit", "ending");
        instrumentation.redefineClasses(new ClassDefinition(Thread.class, thread.toBytecode()));
    }

    /** Calls by reflection, since the class loader of {@link Thread} does not see the benchmark. */
    private static void call(CtClass thread, String from, String hook) throws Exception {
        thread.getDeclaredMethod(from, new CtClass[0])
                .insertBefore(
                        """
                        ClassLoader.getSystemClassLoader().loadClass("%s")
                            .getMethod("%s", new Class[] {Class.forName("java.lang.Thread")})
                            .invoke(null, new Object[] {$0});
                        """
                                .formatted(ThreadTimes.class.getName(), hook));
    }
}
