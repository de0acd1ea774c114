package io.deltaj.flink.data.rewrite;

import io.deltaj.log.Snapshot;
import io.deltaj.log.feature.TableFeature;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.SchemaComparison;

import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/** How a table's metadata has changed between the start of a rewrite and its commit. */
record MetadataDrift(Snapshot base, Snapshot now) {

    /**
     * Returns why the new files cannot replace the old ones, if there is a reason. A new constraint
     * is none, because whoever added it has checked the same rows.
     */
    Optional<String> problem() {
        if (!now.getMetadata().id().equals(base.getMetadata().id())) {
            return Optional.of("it was created anew");
        }
        if (tracksRows(now) && !(tracksRows(base) && rowIdColumn(now).equals(rowIdColumn(base)))) {
            return Optional.of("it has begun to track rows");
        }
        if (mayRegainColumn()) {
            return Optional.of("a dropped column may have been restored");
        }
        // A change of partitioning or mapping replaces every file, so no input would be live.
        return new SchemaComparison(
                        base.getMetadata().columns(),
                        now.getMetadata().columns(),
                        TableProperty.TYPE_WIDENING.get(now.getMetadata()))
                .misread();
    }

    /**
     * A dropped column stays in the old files and is absent from the new ones. If RESTORE brings
     * the column back, only its reused id distinguishes it from a new column.
     */
    private boolean mayRegainColumn() {
        if (!base.getMetadata().columns().isMapped()) {
            return false;
        }
        long highestUsed = TableProperty.MAX_COLUMN_ID.get(base.getMetadata());
        Set<Integer> gained = columnIds(now);
        gained.removeAll(columnIds(base));
        return !now.getMetadata().columns().isMapped()
                || gained.stream().anyMatch(id -> id <= highestUsed);
    }

    private static Set<Integer> columnIds(Snapshot snapshot) {
        Set<Integer> ids = new HashSet<>();
        FieldWalker.forEach(
                snapshot.getSchema(),
                (path, field) -> ColumnMapping.fieldId(field).ifPresent(ids::add));
        return ids;
    }

    private static boolean tracksRows(Snapshot snapshot) {
        return TableFeature.ROW_TRACKING.isActive(snapshot.getProtocol(), snapshot.getMetadata());
    }

    private static Optional<String> rowIdColumn(Snapshot snapshot) {
        return TableProperty.ROW_ID_COLUMN.get(snapshot.getMetadata());
    }
}
