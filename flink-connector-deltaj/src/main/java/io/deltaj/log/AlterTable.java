package io.deltaj.log;

import io.deltaj.common.Internal;
import io.deltaj.common.Supported;
import io.deltaj.common.TableError;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.ColumnPaths;
import io.deltaj.log.feature.MetadataRules;
import io.deltaj.log.feature.UserProperties;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.SchemaChanges;
import io.deltaj.log.schema.SchemaChanges.Position;
import io.deltaj.log.schema.SchemaComparison;
import io.deltaj.log.schema.SchemaJson;
import io.deltaj.log.schema.SchemaValidator;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * Collects changes of schema and properties that rewrite no data file, and commits them as one
 * version. Everything else about the table stays as it is. A change that would misread the table's
 * files is refused, at the latest by {@link #commit()}.
 *
 * <p>A column is named in any letter case, and a nested field as in {@code address.zip}. It is not
 * thread-safe, and commits only once.
 */
@Supported
public final class AlterTable {
    private final String table;
    private final Transaction transaction;
    private final List<Operation> steps = new ArrayList<>();
    private Metadata metadata;

    /**
     * The first drop or rename in a table without column mapping, whose files know a column by its
     * name. Later steps could hide it by using the name again, for the old column's values.
     */
    private Optional<String> unmappedDrop = Optional.empty();

    @Internal
    public AlterTable(DeltaLog log) {
        this.table = log.label();
        this.transaction = Transaction.start(log, log.update().requireTable());
        this.metadata = transaction.metadata();
    }

    /** Returns the metadata with the changes so far. */
    @Internal
    public Metadata metadata() {
        return metadata;
    }

    /**
     * Returns the snapshot being altered, and makes the commit conflict with any concurrent change
     * to its rows.
     */
    @Internal
    public Snapshot readRows() {
        transaction.readWholeTable();
        return transaction.snapshot();
    }

    /** Adds a nullable column, or nested field, after the others. */
    public AlterTable addColumn(String column, DataType type) {
        List<String> path = path(column);
        int last = path.size() - 1;
        return addColumn(
                path.subList(0, last), new StructField(path.get(last), type, true), Position.LAST);
    }

    /** Adds a field to the struct at {@code parent}, which is empty for a column. */
    @Internal
    public AlterTable addColumn(List<String> parent, StructField field, Position position) {
        SchemaValidator.checkDepth(table, StructType.of(field));
        StructField fresh = ColumnMapping.strip(StructType.of(field)).get(0);
        setSchema(schema().add(parent, fresh, position));
        return step(ColumnEdits.adding(List.of(fresh)));
    }

    /** Renames a column, which needs column mapping. A nested field's new name has no prefix. */
    public AlterTable renameColumn(String column, String name) {
        List<String> renamed = ColumnPaths.parse(table, StructType.of(), name);
        if (renamed.size() > 1) {
            throw TableError.in(table, "the new name '%s' has a dot", name)
                    .as(IllegalArgumentException::new)
                    .remedy(
                            "Give only the field's own name, in backticks if the dot is part of it");
        }
        return renameColumn(path(column), renamed.get(0));
    }

    @Internal
    public AlterTable renameColumn(List<String> path, String name) {
        metadata = ColumnEdits.rename(table, metadata, path, name);
        return step(ColumnEdits.renaming(path, name));
    }

    /** Drops a column, which needs column mapping. Its values stay in the existing files. */
    public AlterTable dropColumn(String column) {
        return dropColumn(path(column));
    }

    @Internal
    public AlterTable dropColumn(List<String> path) {
        metadata = ColumnEdits.drop(table, metadata, path);
        return step(ColumnEdits.dropping(path));
    }

    /** Widens a type, or adds, drops and reorders the fields inside it. */
    public AlterTable changeType(String column, DataType type) {
        return changeType(path(column), type);
    }

    @Internal
    public AlterTable changeType(List<String> path, DataType type) {
        return changeColumn(path, schema().retype(path, type));
    }

    /** A column can become NOT NULL only if statistics show that it has no null. */
    public AlterTable setNullable(String column, boolean nullable) {
        return setNullable(path(column), nullable);
    }

    @Internal
    public AlterTable setNullable(List<String> path, boolean nullable) {
        for (int length = 1; !nullable && length < path.size(); length++) {
            List<String> outer = path.subList(0, length);
            if (metadata.schema().find(outer).filter(StructField::nullable).isPresent()) {
                throw TableError.in(
                                table,
                                "%s becomes NOT NULL, which for Spark forbids a null %s too",
                                FieldWalker.display(path),
                                FieldWalker.display(outer))
                        .remedy("Make that NOT NULL first");
            }
        }
        return changeColumn(path, schema().update(path, field -> field.withNullable(nullable)));
    }

    /** Sets a column's comment, or removes it. */
    public AlterTable setComment(String column, @Nullable String comment) {
        return setComment(path(column), comment);
    }

    @Internal
    public AlterTable setComment(List<String> path, @Nullable String comment) {
        return changeColumn(path, schema().comment(path, comment));
    }

    @Internal
    public AlterTable moveColumn(List<String> path, Position position) {
        return changeColumn(path, schema().move(path, position));
    }

    public AlterTable setDescription(@Nullable String text) {
        metadata = metadata.withDescription(text);
        return propertiesStep(Map.of("comment", text == null ? "" : text));
    }

    /** Sets properties, and adds the table features that they need to the protocol. */
    public AlterTable setProperties(Map<String, String> properties) {
        Map<String, String> normal = UserProperties.normalize(table, properties);
        normal.keySet().forEach(this::checkNotManaged);
        Map<String, String> all = new LinkedHashMap<>(metadata.configuration());
        all.putAll(normal);
        metadata = metadata.withConfiguration(all);
        return propertiesStep(normal);
    }

    /** Removes properties. The table features that they added stay in the protocol. */
    public AlterTable unsetProperties(Collection<String> keys) {
        Map<String, String> all = new LinkedHashMap<>(metadata.configuration());
        for (String key : keys) {
            checkNotManaged(key);
            if (all.remove(key) == null && all.remove(UserProperties.canonicalKey(key)) == null) {
                UserProperties.checkRemovable(table, key);
            }
        }
        metadata = metadata.withConfiguration(all);
        return step(Operation.of("UNSET TBLPROPERTIES").withParameter("properties", keys));
    }

    /**
     * Commits the changes. Returns empty, without a commit, if they change nothing.
     *
     * @throws io.deltaj.log.conflict.ConflictException if a concurrent commit conflicts with them
     */
    public Optional<CommitResult> commit() {
        return commit(UnaryOperator.identity());
    }

    /**
     * Like {@link #commit()}, with a last edit of the metadata after new columns have got their
     * physical names.
     */
    @Internal
    public Optional<CommitResult> commit(UnaryOperator<Metadata> finish) {
        Metadata before = transaction.metadata();
        transaction.log().catalogRules().checkKept(before, metadata);
        transaction.updateMetadata(finish.apply(MetadataRules.complete(table, before, metadata)));
        Metadata after = transaction.metadata();
        if (unmappedDrop.isEmpty()
                && after.equals(before)
                && transaction.protocol().equals(transaction.snapshot().getProtocol())) {
            return Optional.empty();
        }
        // This applies to an empty table too: its history, its change feed and running writers
        // still have files.
        Optional<String> problem =
                MetadataCompatibility.layoutProblem(before, after).or(() -> unmappedDrop);
        if (problem.isPresent()) {
            throw ColumnEdits.refusal(table, problem.get());
        }
        ColumnEdits.checkClustering(table, transaction.snapshot(), after);
        new ColumnDependencies(table, before, after).check();
        return Optional.of(transaction.commit(List.of(), ColumnEdits.summary(steps)));
    }

    private List<String> path(String column) {
        return ColumnPaths.parse(table, metadata.schema(), column);
    }

    private SchemaChanges schema() {
        return new SchemaChanges(table, metadata.schema());
    }

    private void setSchema(StructType changed) {
        SchemaValidator.checkDepth(table, changed);
        metadata = metadata.withSchema(changed);
    }

    private AlterTable changeColumn(List<String> path, StructType changed) {
        setSchema(changed);
        Object column = changed.find(path).<Object>map(SchemaJson::plain).orElse(path);
        return step(Operation.of("CHANGE COLUMN").withParameter("column", column));
    }

    private AlterTable propertiesStep(Map<String, String> properties) {
        return step(Operation.of("SET TBLPROPERTIES").withParameter("properties", properties));
    }

    private AlterTable step(Operation operation) {
        steps.add(operation);
        Metadata before = transaction.snapshot().getMetadata();
        if (unmappedDrop.isEmpty() && !before.columns().isMapped()) {
            unmappedDrop =
                    MetadataCompatibility.compare(before, metadata).dropped().stream()
                            .findFirst()
                            .map(SchemaComparison::needsMapping);
        }
        return this;
    }

    private void checkNotManaged(String key) {
        if (UserProperties.isManaged(key)) {
            throw TableError.in(table, "the property '%s' is kept by its writers", key)
                    .as(IllegalArgumentException::new)
                    .remedy("Leave it as it is");
        }
    }
}
