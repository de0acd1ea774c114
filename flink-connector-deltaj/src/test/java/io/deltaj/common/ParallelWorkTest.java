package io.deltaj.common;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Phaser;
import java.util.concurrent.locks.LockSupport;

class ParallelWorkTest {
    private final List<Integer> stopped = new CopyOnWriteArrayList<>();

    @Test
    void theFirstFailureStopsTheRunningItemsAndDropsTheRest() {
        Phaser together = new Phaser(3);

        assertThatThrownBy(
                        () ->
                                ParallelWork.forEach(
                                        List.of(1, 2, 3, 4, 5),
                                        3,
                                        "test",
                                        item -> {
                                            together.arriveAndAwaitAdvance();
                                            if (item == 3) {
                                                throw new IOException("The disk is full");
                                            }
                                            hang(item);
                                        }))
                .hasMessage("The disk is full");

        assertThat(stopped).containsExactlyInAnyOrder(1, 2);
    }

    @Test
    void cancellingTheCallerStopsItsThreads() {
        Thread caller = Thread.currentThread();
        Phaser together = new Phaser(2);

        assertThatThrownBy(
                        () ->
                                ParallelWork.forEach(
                                        List.of(1, 2, 3),
                                        2,
                                        "test",
                                        item -> {
                                            together.arriveAndAwaitAdvance();
                                            if (item == 1) {
                                                caller.interrupt();
                                            }
                                            hang(item);
                                        }))
                .isInstanceOf(InterruptedIOException.class);

        assertThat(Thread.interrupted()).isTrue();
        assertThat(stopped).containsExactlyInAnyOrder(1, 2);
    }

    private void hang(int item) {
        while (!Thread.currentThread().isInterrupted()) {
            LockSupport.park();
        }
        stopped.add(item);
    }
}
