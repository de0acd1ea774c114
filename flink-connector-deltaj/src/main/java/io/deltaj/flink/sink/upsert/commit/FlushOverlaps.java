package io.deltaj.flink.sink.upsert.commit;

import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.upsert.hint.Findings;

import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiPredicate;

/**
 * Which flushes of one commit may share keys, and whether their writers knew that.
 *
 * @param hinted what each flush's writer found. Findings that prove useless are replaced in it
 */
record FlushOverlaps(List<WriteResult.Upserted> flushes, List<Findings> hinted) {
    boolean any() {
        return any((earlier, later) -> true);
    }

    /**
     * Whether each writer searched the table, and knew every earlier flush that may share its keys.
     */
    boolean hintsAreComplete() {
        return hinted.stream().allMatch(findings -> findings.version() != Findings.NOT_SEARCHED)
                && !any(
                        (earlier, later) ->
                                !hinted.get(later).pendingFlushes().contains(idOf(earlier)));
    }

    /** Returns the flushes that may share keys with new rows that no hint accounts for. */
    BitSet unrelated(BitSet unhinted) {
        BitSet unrelated = (BitSet) unhinted.clone();
        for (int later = 0; later < flushes.size(); later++) {
            Set<String> searched = hinted.get(later).pendingFiles();
            for (int earlier = 0; earlier < later; earlier++) {
                if (overlap(earlier, later)
                        && !flushes.get(earlier).files().stream()
                                .allMatch(file -> searched.contains(file.key().path()))) {
                    unrelated.set(earlier);
                    unrelated.set(later);
                }
            }
        }
        return unrelated;
    }

    private long idOf(int flush) {
        return Objects.requireNonNull(flushes.get(flush).hint()).flushId();
    }

    private boolean overlap(int flush, int other) {
        return hinted.get(flush).range().overlaps(hinted.get(other).range());
    }

    private boolean any(BiPredicate<Integer, Integer> test) {
        for (int later = 0; later < flushes.size(); later++) {
            for (int earlier = 0; earlier < later; earlier++) {
                if (overlap(earlier, later) && test.test(earlier, later)) {
                    return true;
                }
            }
        }
        return false;
    }
}
