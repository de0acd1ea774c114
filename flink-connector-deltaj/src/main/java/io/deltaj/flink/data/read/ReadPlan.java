package io.deltaj.flink.data.read;

import io.deltaj.flink.data.MetadataColumn;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.Expression;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.RowType.RowField;
import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;

/**
 * What to read from each file of a table. Columns match the table's by name, in any order and
 * letter case, and may be a subset or have wider types. Creating a plan throws a {@link
 * io.deltaj.common.DeltaException} if they do not match.
 */
@Internal
public final class ReadPlan implements Serializable {
    private static final long serialVersionUID = 1L;

    private final Location root;
    private final Metadata metadata;
    private final List<ReadColumn> columns;
    private final @Nullable Expression filter;
    private transient volatile @Nullable ReadLayout layout;

    private ReadPlan(
            Location root,
            Metadata metadata,
            List<ReadColumn> columns,
            @Nullable Expression filter) {
        this.root = root;
        this.metadata = metadata;
        this.columns = List.copyOf(columns);
        this.filter = filter;
        this.layout = new ReadLayout(root, metadata, this.columns, filter);
    }

    /** Reads all of the table's columns. */
    public static ReadPlan of(Location root, Metadata metadata) {
        return of(root, metadata, TypeMapping.toFlink(metadata.schema()));
    }

    public static ReadPlan of(Location root, Metadata metadata, RowType produced) {
        List<ReadColumn> columns = new ArrayList<>();
        for (RowField field : produced.getFields()) {
            columns.add(ReadColumn.of(field.getName(), List.of(field.getName()), field.getType()));
        }
        return of(root, metadata, columns);
    }

    public static ReadPlan of(Location root, Metadata metadata, List<ReadColumn> columns) {
        return new ReadPlan(root, metadata, columns, null);
    }

    /** Appends metadata columns under their default names. */
    public ReadPlan withMetadataColumns(List<MetadataColumn> extra) {
        List<ReadColumn> all = new ArrayList<>(columns);
        extra.forEach(column -> all.add(ReadColumn.of(column.key(), column)));
        return new ReadPlan(root, metadata, all, filter);
    }

    /** Skips row groups that cannot match. The remaining rows are not filtered. */
    public ReadPlan withFilter(@Nullable Expression condition) {
        return new ReadPlan(root, metadata, columns, condition);
    }

    public Location root() {
        return root;
    }

    public Metadata metadata() {
        return metadata;
    }

    public List<ReadColumn> columns() {
        return columns;
    }

    public @Nullable Expression filter() {
        return filter;
    }

    public RowType producedType() {
        return new RowType(
                false,
                columns.stream()
                        .map(column -> new RowField(column.name(), column.type()))
                        .toList());
    }

    ReadLayout layout() {
        ReadLayout known = layout;
        if (known == null) {
            known = new ReadLayout(root, metadata, columns, filter);
            layout = known;
        }
        return known;
    }
}
