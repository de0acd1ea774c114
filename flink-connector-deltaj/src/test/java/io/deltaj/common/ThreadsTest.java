package io.deltaj.common;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;

@Timeout(60)
class ThreadsTest {
    private final ExecutorService pool = Executors.newSingleThreadExecutor(Threads.named("test"));

    @Test
    void queuedTasksFinishWithinTheGracePeriod() throws Exception {
        pool.execute(Thread::yield);
        Future<Boolean> interrupted = pool.submit(Thread::interrupted);

        Threads.stop(pool, Threads.FOREVER, Threads.FOREVER);

        assertThat(interrupted.get()).isFalse();
    }

    @Test
    void interruptedCallerStillWaitsForATaskThatSwallowsAnInterrupt() throws Exception {
        CountDownLatch started = new CountDownLatch(1);
        pool.execute(
                () -> {
                    started.countDown();
                    awaitInterrupt();
                    awaitInterrupt();
                });
        started.await();
        Thread.currentThread().interrupt();

        Threads.stop(pool, Threads.FOREVER, Threads.FOREVER);

        assertThat(Thread.interrupted()).isTrue();
        assertThat(pool.isTerminated()).isTrue();
    }

    @Test
    void waitForAThreadThatIgnoresInterruptsIsBounded() {
        Semaphore release = new Semaphore(0);
        Thread stuck = Threads.named("stuck").newThread(release::acquireUninterruptibly);
        stuck.start();

        Threads.stop(stuck, Duration.ZERO, Duration.ofMillis(10));

        assertThat(stuck.isAlive()).isTrue();
        release.release();
    }

    private static void awaitInterrupt() {
        try {
            new CountDownLatch(1).await();
        } catch (InterruptedException swallowed) {
            // As some storage clients do.
        }
    }
}
