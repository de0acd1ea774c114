package io.deltaj.flink.sync.writer;

import java.util.concurrent.atomic.LongAdder;

/** What all tables of a subtask add up to. Any thread may change and read it. */
final class WriterTotals {
    final LongAdder rejected = new LongAdder();
    final LongAdder skipped = new LongAdder();
    final LongAdder cachedBytes = new LongAdder();
}
