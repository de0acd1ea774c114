package io.deltaj.flink.source.enumerator;

import io.deltaj.flink.offset.Cursor;
import io.deltaj.flink.source.plan.SlicePage.Status;

import org.apache.flink.api.connector.source.SourceEvent;

/** The enumerator's part in the table's watermark, which also limits who may read what. */
sealed interface WatermarkCoordinator permits WatermarkMerger, WatermarkRounds {
    void handle(int subtask, SourceEvent event);

    /** Drops what is known of a reader that starts or has failed. */
    void forget(int subtask);

    /** Whether a reader may take the queue's next split. */
    boolean allows(int subtask, Cursor next);

    void assigned(int subtask);

    /** Sends the readers what is due, and says whether that lets more splits be assigned. */
    boolean update(Status discovery);

    /** Is called once in each poll interval. */
    default void tick() {}

    /** Whether the next split should take all that is queued, and not one reader's share. */
    default boolean wantsOneReader() {
        return false;
    }

    /** Whether the next split must not reach into another commit. */
    default boolean wantsOneVersion() {
        return false;
    }
}
