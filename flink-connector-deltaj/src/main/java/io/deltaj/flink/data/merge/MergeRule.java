package io.deltaj.flink.data.merge;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.data.key.OrderEncoder;
import io.deltaj.flink.options.DeltaOptions.Merge;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.json.Json;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.List;
import java.util.Objects;

/**
 * How a flush's changes meet the stored rows. It travels with the flush, so that a job which is
 * restored with other options commits the flush as it was meant. Columns have their physical names.
 *
 * @param omitted the columns that the input lacks, and that get their default or generated value
 * @param ignoresTable whether the changes are merged only with each other, as in an overwrite
 * @param keeps whether events may keep stored values, and so have an {@link EventNote}
 */
@Internal
public record MergeRule(
        Merge merge,
        List<String> orderBy,
        List<String> omitted,
        boolean ignoresTable,
        boolean keeps) {
    // The bits of the stored form's last byte.
    private static final int IGNORES_TABLE = 1;
    private static final int KEEPS = 2;

    public MergeRule {
        orderBy = List.copyOf(orderBy);
        omitted = List.copyOf(omitted);
    }

    public boolean isOrdered() {
        return !orderBy.isEmpty();
    }

    public boolean isPartial() {
        return merge == Merge.PARTIAL;
    }

    /** Whether a new row may have values of the row that it replaces. */
    public boolean buildsOnStoredRows() {
        return keeps || isPartial();
    }

    public MergeRule keeping() {
        return new MergeRule(merge, orderBy, omitted, ignoresTable, true);
    }

    /**
     * Whether a row with the first order value takes the place of an earlier one with the second.
     */
    public boolean prefers(byte[] later, byte[] earlier) {
        int order = OrderEncoder.compare(later, earlier);
        return merge == Merge.FIRST ? order < 0 : order >= 0;
    }

    /**
     * Returns the rule for a definition in which the same logical names have other physical ones.
     */
    public MergeRule translate(Metadata from, Metadata to) {
        return new MergeRule(
                merge,
                physicalNames(to, logicalNames(from, orderBy)),
                physicalNames(to, logicalNames(from, omitted)),
                ignoresTable,
                keeps);
    }

    /** Returns the scope of the remembered deletes that this rule heeds under a key's columns. */
    public String markScope(List<String> key) {
        return Json.write(List.of(key, orderBy));
    }

    /** Does for a {@link #markScope} what {@link #translate} does for its rule. */
    String translateScope(String scope, Metadata from, Metadata to) {
        List<?> parts = (List<?>) Objects.requireNonNull(Json.parse(scope));
        List<String> key = ((List<?>) parts.get(0)).stream().map(String.class::cast).toList();
        return translate(from, to).markScope(physicalNames(to, logicalNames(from, key)));
    }

    /** Leaves out the columns that the table lacks, as {@link #logicalNames} does. */
    public static List<String> physicalNames(Metadata table, List<String> logical) {
        return logical.stream()
                .flatMap(name -> table.columns().find(name).stream())
                .map(table.columns()::physicalName)
                .toList();
    }

    public static List<String> logicalNames(Metadata table, List<String> physical) {
        return physical.stream()
                .flatMap(name -> table.columns().logicalPath(List.of(name)).stream())
                .map(path -> path.get(0))
                .toList();
    }

    static void write(DataOutput out, MergeRule rule) throws IOException {
        StateCodec.writeEnum(out, rule.merge);
        StateCodec.writeList(out, rule.orderBy, StateCodec::writeString);
        StateCodec.writeList(out, rule.omitted, StateCodec::writeString);
        out.writeByte((rule.ignoresTable ? IGNORES_TABLE : 0) | (rule.keeps ? KEEPS : 0));
    }

    static MergeRule read(DataInput in) throws IOException {
        Merge merge = StateCodec.readEnum(in, Merge.class);
        List<String> orderBy = StateCodec.readList(in, StateCodec::readString);
        List<String> omitted = StateCodec.readList(in, StateCodec::readString);
        int flags = in.readUnsignedByte();
        if (flags > (IGNORES_TABLE | KEEPS)) {
            throw new IOException("a merge rule has unknown flags");
        }
        return new MergeRule(
                merge, orderBy, omitted, (flags & IGNORES_TABLE) != 0, (flags & KEEPS) != 0);
    }
}
