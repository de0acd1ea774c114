package io.deltaj.flink.sink.rowlevel;

import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.data.write.WritePlan;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.Snapshot;
import io.deltaj.log.feature.Constraints;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.SchemaMerger;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.RowType.RowField;

import java.util.ArrayList;
import java.util.List;

/**
 * Builds an updated row from the stored row and its new values. Columns that are not set come from
 * the file, so they are preserved even if the Flink DDL omits them or declares a lower precision.
 */
final class UpdatePlan implements WrittenRows {
    private final TableOptions options;
    private final FileSettings table;
    private final RowType updatedType;
    private final boolean[] isAssigned;
    private final RowData.FieldGetter[] getters;

    UpdatePlan(TableOptions options, Snapshot table, RowType assigned) {
        this(options, FileSettings.of(options, table), assigned);
    }

    UpdatePlan(TableOptions options, FileSettings table, RowType assigned) {
        StructType schema = table.metadata().schema();
        this.options = options;
        this.table = table;
        RowType storedType = TypeMapping.toFlink(schema);
        this.isAssigned = new boolean[schema.size()];
        this.getters = new RowData.FieldGetter[schema.size()];
        StructType given = TypeMapping.toDelta(options.table().location(), assigned);
        checkColumns(schema, given);
        List<RowField> fields = new ArrayList<>();
        for (int i = 0; i < schema.size(); i++) {
            int position = given.indexOf(schema.get(i).name());
            isAssigned[i] = position >= 0;
            int index = isAssigned[i] ? position : i;
            RowField field = (isAssigned[i] ? assigned : storedType).getFields().get(index);
            getters[i] = RowData.createFieldGetter(field.getType().copy(true), index);
            fields.add(field);
        }
        this.updatedType = new RowType(false, fields);
    }

    private void checkColumns(StructType schema, StructType given) {
        StructType omissible =
                new StructType(schema.fields().stream().map(f -> f.withNullable(true)).toList());
        SchemaMerger.enforce(options.table().location().toString(), omissible, given);
        for (StructField column : schema.fields()) {
            if (column.metadata().containsKey(FieldKeys.IDENTITY_START)
                    && given.indexOf(column.name()) >= 0) {
                throw options.invalid("UPDATE cannot set `%s`, an identity column", column.name())
                        .remedy("Leave it out");
            }
        }
    }

    @Override
    public WritePlan writePlan() {
        return WritePlan.ofUpdatedRows(table, updatedType, outdatedColumns());
    }

    @Override
    public RowData updated(RowData stored, RowData newValues) {
        GenericRowData row = new GenericRowData(getters.length);
        for (int i = 0; i < getters.length; i++) {
            row.setField(i, getters[i].getFieldOrNull(isAssigned[i] ? newValues : stored));
        }
        return row;
    }

    /** Returns the generated columns to compute again: those not set, but with a source that is. */
    private List<String> outdatedColumns() {
        StructType schema = table.metadata().schema();
        Constraints rules = Constraints.of(options.table().location(), table.metadata());
        List<String> outdated = new ArrayList<>();
        for (int i = 0; i < schema.size(); i++) {
            boolean sourceIsSet =
                    rules.generator(i).stream()
                            .flatMap(rule -> rule.columns().stream())
                            .anyMatch(source -> isAssigned[schema.indexOf(source.path().get(0))]);
            if (sourceIsSet && !isAssigned[i]) {
                outdated.add(schema.get(i).name());
            }
        }
        return outdated;
    }
}
