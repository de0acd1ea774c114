package io.deltaj.flink.sync.alter;

import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.log.ColumnEdits;
import io.deltaj.log.Operation;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.log.schema.SchemaJson;
import io.deltaj.log.schema.StructField;

import java.util.ArrayList;
import java.util.List;

/** Describes an alteration in the table's history as Spark describes the like statement. */
final class AlterationNames {
    private AlterationNames() {}

    static Operation of(Alteration alteration, Metadata before, Metadata after) {
        if (alteration instanceof Alteration.Extend) {
            return ofExtension(before, after);
        } else if (alteration instanceof Alteration.Rename rename) {
            return ColumnEdits.renaming(List.of(rename.column()), rename.newName());
        } else if (alteration instanceof Alteration.Remove remove) {
            return ColumnEdits.dropping(List.of(remove.column()));
        } else if (alteration instanceof Alteration.SetKey key) {
            return Operation.of("ADD CONSTRAINT").withParameter("primaryKey", key.columns());
        } else if (alteration instanceof Alteration.SetProperties set) {
            return Operation.of("SET TBLPROPERTIES").withParameter("properties", set.properties());
        } else if (alteration instanceof Alteration.Recreate) {
            return Operation.of("REPLACE TABLE")
                    .withParameter("partitionBy", after.partitionColumns())
                    .withParameter("properties", after.configuration());
        }
        Operation truncate = Operation.of("TRUNCATE");
        return alteration instanceof Alteration.Drop
                ? truncate.withParameter("sourceDropped", true)
                : truncate;
    }

    private static Operation ofExtension(Metadata before, Metadata after) {
        List<StructField> added = new ArrayList<>();
        List<Operation> steps = new ArrayList<>();
        for (StructField column : ColumnMapping.strip(after.schema()).fields()) {
            StructField old = before.schema().find(column.name()).orElse(null);
            if (old == null) {
                added.add(column);
            } else if (!old.type().toString().equals(column.type().toString())) {
                steps.add(
                        Operation.of("CHANGE COLUMN")
                                .withParameter("column", SchemaJson.plain(column)));
            }
        }
        if (!added.isEmpty() || steps.isEmpty()) {
            steps.add(ColumnEdits.adding(added));
        }
        return ColumnEdits.summary(steps);
    }
}
