package io.deltaj.flink.sync.alter;

import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.flink.sink.commit.TxnSearch;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.SetTransaction;

import java.security.SecureRandom;
import java.util.OptionalLong;

/**
 * Numbers one writer's alterations of one table, and finds out which of them are committed.
 *
 * <p>A commit has the number of its last alteration in a {@code txn} action. All jobs share that
 * action's id, so that a table keeps only one. A writer knows its own numbers, because they start
 * at random.
 */
@Internal
public final class AlterationReceipts {
    private static final String APP_ID = "deltaj.sync.v1.altered";

    private long issued = new SecureRandom().nextLong(1L << 62);
    private long committed = issued;

    /** Returns the action that shows that the alterations up to this one are committed. */
    public static SetTransaction of(long number) {
        return SetTransaction.of(APP_ID, number);
    }

    /** Returns the number of the next alteration. */
    public long issue() {
        return ++issued;
    }

    public boolean isCommitted(long number) {
        return number <= committed;
    }

    /** Takes note of the commits between two snapshots. */
    public void follow(DeltaLog log, Snapshot before, Snapshot now) {
        OptionalLong latest = now.txnVersion(APP_ID);
        if (committed == issued
                || (latest.isPresent() && latest.equals(before.txnVersion(APP_ID)))) {
            return;
        } else if (latest.isPresent() && isPending(latest.getAsLong())) {
            committed = latest.getAsLong();
            return;
        }
        // Another job may have replaced the receipt, or it may have expired.
        TxnSearch search =
                TxnSearch.run(
                        log,
                        now,
                        before.getVersion(),
                        txn -> txn.appId().equals(APP_ID) && isPending(txn.version()));
        if (!search.complete() && latest.isPresent()) {
            throw TableError.of(
                            log.root(),
                            "no longer shows whether this job has altered it, because another job has too, and its log was cleaned up")
                    .remedy(
                            "Restart the job from its last checkpoint, and keep the log for longer with 'delta.logRetentionDuration'");
        }
        committed = search.found().orElse(committed);
    }

    private boolean isPending(long number) {
        return number > committed && number <= issued;
    }
}
