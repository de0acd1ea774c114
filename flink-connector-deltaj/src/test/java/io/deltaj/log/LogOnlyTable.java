package io.deltaj.log;

import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.testing.Schemas;

import java.util.List;
import java.util.Map;

/** A table {@code (id, city)}, partitioned by city, whose data files exist only in the log. */
record LogOnlyTable(DeltaLog log) {
    static final Operation WRITE = Operation.of("WRITE");

    static LogOnlyTable open(Object path) {
        return new LogOnlyTable(DeltaLog.forTable(path.toString()));
    }

    static Metadata definition(Map<String, String> properties) {
        return Metadata.of(Schemas.of("id INT, city STRING"), List.of("city"), properties);
    }

    /** Returns a file of ten rows. */
    static AddFile file(String name, String city) {
        return AddFile.of(name, Map.of("city", city), 100, 1).withStats("{\"numRecords\":10}");
    }

    Transaction begin() {
        return Transaction.start(log);
    }

    long commit(Action... actions) {
        return commit(begin(), actions);
    }

    static long commit(Transaction transaction, Action... actions) {
        return transaction.commit(List.of(actions), WRITE).getVersion();
    }

    long set(String key, String value) {
        return commit(latest().getMetadata().withProperty(key, value));
    }

    Snapshot latest() {
        return log.update();
    }

    List<String> paths() {
        return latest().getAllFiles().stream().map(AddFile::path).sorted().toList();
    }
}
