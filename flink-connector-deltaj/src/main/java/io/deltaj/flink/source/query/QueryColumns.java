package io.deltaj.flink.source.query;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.MetadataColumn;
import io.deltaj.flink.data.read.ReadColumn;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.type.DeclaredTypes;
import io.deltaj.flink.data.type.Types;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.Column;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.partition.TableZone;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.stats.FileFilter;

import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** A request's columns and filters, matched with the schema of one version. */
record QueryColumns(ReadPlan plan, RowType rowType, long schemaVersion) {
    private static final List<MetadataColumn> OF_A_FEED =
            List.of(
                    MetadataColumn.CHANGE_TYPE,
                    MetadataColumn.COMMIT_VERSION,
                    MetadataColumn.COMMIT_TIMESTAMP);

    /** Takes the schema at the end of the read, or the latest if the columns fit only that. */
    static QueryColumns resolve(
            SourceSettings request, DeltaLog log, Snapshot latest, long endVersion) {
        if (endVersion >= 0 && endVersion < latest.getVersion()) {
            try {
                return of(request, log.getSnapshotForVersionAsOf(endVersion));
            } catch (DeltaException | IllegalArgumentException noSuchSnapshotOrColumn) {
                return of(request, latest);
            }
        }
        return of(request, latest);
    }

    private static QueryColumns of(SourceSettings request, Snapshot snapshot) {
        Metadata metadata = snapshot.getMetadata();
        DeclaredTypes types = new DeclaredTypes(request.options().location());
        List<ReadColumn> columns = new ArrayList<>(projected(request, types, metadata));
        metadataColumns(request).forEach(meta -> columns.add(ReadColumn.of(meta.key(), meta)));
        Set<String> names = new HashSet<>();
        for (ReadColumn column : columns) {
            if (!names.add(column.name())) {
                throw request.options()
                        .invalid("`%s` is asked for twice. Name it once.".formatted(column.name()));
            }
        }
        int produced = columns.size();
        Expression filter = request.filter();
        if (filter != null) {
            for (Column used : Expressions.columns(filter)) {
                ReadColumn whole = whole(types, metadata, used.path().get(0));
                if (!columns.contains(whole)) {
                    // The position keeps the name apart from a produced field of another type.
                    String name = whole.name() + '\0' + columns.size();
                    columns.add(ReadColumn.of(name, List.of(whole.name()), whole.type()));
                }
            }
        }
        ReadPlan plan =
                ReadPlan.of(
                        request.options().location(),
                        TableZone.seenFrom(request.zone(), metadata),
                        columns);
        RowType rowType =
                new RowType(
                        false, List.copyOf(plan.producedType().getFields().subList(0, produced)));
        return new QueryColumns(withSkipping(request, plan), rowType, snapshot.getVersion());
    }

    /**
     * Returns null for a hint that does not fit the table's types, as one on an interval that is
     * declared as BIGINT does not. Flink still tests each row.
     */
    private static @Nullable Expression usable(@Nullable Expression skipping, ReadPlan plan) {
        try {
            if (skipping != null) {
                FileFilter.of(plan.metadata(), skipping);
            }
            return skipping;
        } catch (IllegalArgumentException otherTypes) {
            return null;
        }
    }

    private static ReadPlan withSkipping(SourceSettings request, ReadPlan plan) {
        List<Expression> conditions =
                Stream.of(request.filter(), usable(request.skipping(), plan))
                        .filter(Objects::nonNull)
                        .toList();
        if (conditions.isEmpty()) {
            return plan;
        }
        Expression condition = Expressions.and(conditions);
        try {
            FileFilter.of(plan.metadata(), condition);
        } catch (IllegalArgumentException e) {
            throw request.options().invalid("the filter cannot be used. " + e.getMessage());
        }
        return plan.withFilter(condition);
    }

    private static List<ReadColumn> projected(
            SourceSettings request, DeclaredTypes types, Metadata metadata) {
        if (request.projection() instanceof RequestedFields.Declared declared) {
            return declared.columns();
        }
        List<String> names =
                request.projection() instanceof RequestedFields.Named named
                        ? named.names()
                        : metadata.schema().names();
        return names.stream().map(name -> whole(types, metadata, name)).toList();
    }

    private static ReadColumn whole(DeclaredTypes types, Metadata metadata, String name) {
        StructField field = types.find(metadata.schema(), "", name);
        return ReadColumn.of(
                field.name(), List.of(field.name()), Types.toFlink(field.type(), field.nullable()));
    }

    private static List<MetadataColumn> metadataColumns(SourceSettings request) {
        if (request.metadataColumns().isEmpty()
                && request.options().get(DeltaOptions.SCAN_CHANGES) == ChangeMode.FEED
                && !(request.projection() instanceof RequestedFields.Declared)) {
            return OF_A_FEED;
        }
        List<MetadataColumn> known = MetadataColumn.declarable();
        List<MetadataColumn> columns = new ArrayList<>();
        for (String name : request.metadataColumns()) {
            MetadataColumn column = MetadataColumn.find(name).filter(known::contains).orElse(null);
            if (column == null) {
                List<String> keys = known.stream().map(MetadataColumn::key).toList();
                throw request.options()
                        .invalid(
                                "there is no metadata column `%s`. Choose from %s."
                                        .formatted(name, keys));
            }
            columns.add(column);
        }
        return columns;
    }
}
