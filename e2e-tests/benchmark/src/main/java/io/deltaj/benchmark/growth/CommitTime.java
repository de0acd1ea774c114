package io.deltaj.benchmark.growth;

import io.delta.kernel.Snapshot;
import io.delta.kernel.TableManager;
import io.delta.kernel.Transaction;
import io.delta.kernel.TransactionCommitResult;
import io.delta.kernel.data.Row;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.hook.PostCommitHook;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.utils.CloseableIterable;
import io.delta.kernel.utils.DataFileStatus;
import io.deltaj.benchmark.Figures;
import io.deltaj.benchmark.TrialArguments;
import io.deltaj.benchmark.WorkFolders;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;

import org.apache.hadoop.conf.Configuration;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/**
 * The median time of a one-file commit, from finding the latest version to the commit's return.
 * Checksums and checkpoints are written between commits, off the clock.
 */
public final class CommitTime {
    private static final int COMMITS = 50;
    private static final int WARM_UP_COMMITS = 200;

    private interface Committer {
        /** Returns the version. */
        long commit();

        void maintain() throws IOException;
    }

    private enum Contender {
        DELTAJ("deltaj"),
        KERNEL("Kernel, loading the latest snapshot"),
        KERNEL_CHAINED("Kernel, on its last commit's snapshot");

        private final String title;

        Contender(String title) {
            this.title = title;
        }

        Committer open(Path table) {
            return this == DELTAJ
                    ? new Ours(DeltaLog.forTable(table.toString()))
                    : new Kernel(table.toString(), this == KERNEL_CHAINED);
        }
    }

    private CommitTime() {}

    public static void main(String[] args) throws IOException {
        TrialArguments arguments = TrialArguments.parse(args);
        long[] sizes = arguments.sizes(1000);
        Path folder = arguments.folder();
        Path tiny = SyntheticLog.write(folder.resolve("tiny"), 10, 1);
        Path small = SyntheticLog.write(folder.resolve("small"), sizes[0], 1);
        Path large = SyntheticLog.write(folder.resolve("large"), sizes[1], 1);
        for (Contender contender : Contender.values()) {
            measure(contender, tiny, 10, WARM_UP_COMMITS);
            double[] millis = {
                measure(contender, small, sizes[0], COMMITS),
                measure(contender, large, sizes[1], COMMITS)
            };
            Figures.printGrowth(
                    "One-file commit: " + contender.title, sizes[0], "commits", "ms", millis);
        }
    }

    private static double measure(Contender contender, Path original, long version, int commits)
            throws IOException {
        Path table = Path.of(original + "-" + contender);
        WorkFolders.copy(original, table);
        Committer committer = contender.open(table);
        double[] millis = new double[commits];
        for (int i = 0; i < commits; i++) {
            long start = System.nanoTime();
            long committed = committer.commit();
            millis[i] = (System.nanoTime() - start) / 1e6;
            committer.maintain();
            if (committed != version + i + 1) {
                throw new IllegalStateException(contender + " committed version " + committed);
            }
        }
        return Figures.median(millis);
    }

    private record Ours(DeltaLog log) implements Committer {
        @Override
        public long commit() {
            return log.startTransaction()
                    .commit(List.of(SyntheticLog.file(0)), Operation.of("WRITE"))
                    .getVersion();
        }

        @Override
        public void maintain() {
            log.awaitMaintenance();
        }
    }

    private static final class Kernel implements Committer {
        private final Engine engine = DefaultEngine.create(new Configuration());
        private final String table;
        private final boolean chained;
        private Optional<TransactionCommitResult> last = Optional.empty();

        Kernel(String table, boolean chained) {
            this.table = table;
            this.chained = chained;
        }

        @Override
        public long commit() {
            Snapshot snapshot =
                    last.filter(result -> chained)
                            .flatMap(TransactionCommitResult::getPostCommitSnapshot)
                            .orElseGet(() -> TableManager.loadSnapshot(table).build(engine));
            Transaction transaction =
                    snapshot.buildUpdateTableTransaction(
                                    "benchmark", io.delta.kernel.Operation.WRITE)
                            .build(engine);
            Row state = transaction.getTransactionState(engine);
            DataFileStatus file =
                    new DataFileStatus(
                            "file:" + table + "/part-" + UUID.randomUUID() + ".parquet",
                            1 << 20,
                            0,
                            Optional.empty());
            CloseableIterable<Row> actions =
                    CloseableIterable.inMemoryIterable(
                            Transaction.generateAppendActions(
                                    engine,
                                    state,
                                    Utils.singletonCloseableIterator(file),
                                    Transaction.getWriteContext(engine, state, Map.of())));
            last = Optional.of(transaction.commit(engine, actions));
            return last.get().getVersion();
        }

        @Override
        public void maintain() throws IOException {
            for (PostCommitHook hook : last.orElseThrow().getPostCommitHooks()) {
                hook.threadSafeInvoke(engine);
            }
        }
    }
}
