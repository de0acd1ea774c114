package io.deltaj.benchmark;

import java.io.IOException;
import java.util.List;

/**
 * The same write under {@code fail} and under {@code reject}, in turns in one JVM. The cost to be
 * found is far smaller than the difference between two runs, so it takes many pairs.
 */
final class RejectTrial {
    static final int PAIRS_PER_ROUND = 10;

    private static final String FAIL = "/*+ OPTIONS('sink.on-bad-row' = 'fail') */";
    private static final String REJECT = "/*+ OPTIONS('sink.on-bad-row' = 'reject') */";

    /** Breaks the constraint of {@link Rule#CHECKED}, under a key that no event has. */
    private static final String BAD_ROW =
            "VALUES (-1, 0, 'NO', 'view', 'url', -1, 0, TRUE, TIMESTAMP '2025-01-01 00:00:00')";

    private final Trial trial;
    private final List<String> checksums;

    RejectTrial(Trial trial, List<String> checksums) {
        this.trial = trial;
        this.checksums = checksums;
    }

    void play(int pairs, Scenario.Work work, RejectCosts costs) throws IOException {
        for (int pair = 0; pair < pairs; pair++) {
            // Each goes first in half of the pairs, so that a drift in speed favours neither.
            if (pair % 2 == 0) {
                Run fail = write(FAIL);
                costs.add(work, fail, write(REJECT));
            } else {
                Run reject = write(REJECT);
                costs.add(work, write(FAIL), reject);
            }
        }
        // Were the hint or the constraint ignored, `reject` would seem to cost nothing.
        trial.insert(REJECT, BAD_ROW);
        trial.check(checksums);
        trial.deleteTable();
    }

    private Run write(String hint) throws IOException {
        trial.reset();
        Run run = trial.write(hint);
        trial.check(checksums);
        return run;
    }
}
