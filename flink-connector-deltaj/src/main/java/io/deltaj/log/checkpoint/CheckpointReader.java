package io.deltaj.log.checkpoint;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Internal;
import io.deltaj.common.Iterators;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionFields;
import io.deltaj.log.action.ActionKind;
import io.deltaj.log.files.JsonLogReader;
import io.deltaj.log.files.LogDirectory;
import io.deltaj.log.files.LogFile;
import io.deltaj.log.json.JsonFields;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.storage.Location;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * An opened checkpoint. Its sidecars are known, so its file actions can be streamed any number of
 * times.
 */
@Internal
public record CheckpointReader(LogDirectory log, Checkpoint checkpoint, List<Sidecar> sidecars) {
    private static final List<Field> TABLE_COLUMNS =
            List.of(
                    CheckpointSchema.PROTOCOL,
                    CheckpointSchema.METADATA,
                    CheckpointSchema.TRANSACTION,
                    CheckpointSchema.DOMAIN,
                    CheckpointSchema.SIDECAR);

    /** Reads protocol, metadata, transactions and domains, and hands them to the consumer. */
    public static CheckpointReader open(
            LogDirectory log, Checkpoint checkpoint, Consumer<Action> tableActions) {
        List<Sidecar> sidecars = new ArrayList<>();
        for (LogFile file : checkpoint.files()) {
            if (isJson(file)) {
                JsonLogReader.actions(log, file, ActionKind.TABLE_STATE)
                        .forEachRemaining(tableActions);
                JsonLogReader.entries(
                                log,
                                file,
                                CheckpointSchema.SIDECAR.name(),
                                body -> Sidecar.parse(log, body))
                        .forEachRemaining(sidecars::add);
            } else {
                readParquet(log, file, tableActions, sidecars);
            }
        }
        return new CheckpointReader(log, checkpoint, List.copyOf(sidecars));
    }

    private static void readParquet(
            LogDirectory log, LogFile file, Consumer<Action> actions, List<Sidecar> sidecars) {
        ActionColumnReader reader = new ActionColumnReader(log, log.locate(file), 0, TABLE_COLUMNS);
        try (reader) {
            for (ColumnBatch batch = reader.next(); batch != null; batch = reader.next()) {
                forEach(
                        batch,
                        CheckpointSchema.PROTOCOL,
                        body -> actions.accept(ActionFields.protocol(body)));
                forEach(
                        batch,
                        CheckpointSchema.METADATA,
                        body -> actions.accept(ActionFields.metadata(body)));
                forEach(
                        batch,
                        CheckpointSchema.TRANSACTION,
                        body -> actions.accept(ActionFields.transaction(body)));
                forEach(
                        batch,
                        CheckpointSchema.DOMAIN,
                        body -> actions.accept(ActionFields.domain(body)));
                forEach(
                        batch,
                        CheckpointSchema.SIDECAR,
                        body -> sidecars.add(Sidecar.parse(log, body)));
            }
        } catch (IllegalArgumentException e) {
            throw reader.damaged(e);
        }
    }

    private static void forEach(ColumnBatch batch, Field field, Consumer<JsonFields> consumer) {
        ColumnVector column = batch.column(TABLE_COLUMNS.indexOf(field));
        for (int row = 0; row < batch.size(); row++) {
            if (!column.isNull(row)) {
                consumer.accept(new JsonFields(PlainVectors.getStruct(column, field.type(), row)));
            }
        }
    }

    private static boolean isJson(LogFile file) {
        return file.name().endsWith(".json");
    }

    public long version() {
        return checkpoint.version();
    }

    /** Streams adds and removes. */
    public CloseableIterator<Action> fileActions(FileQuery query) {
        if (!hasJsonFileActions()) {
            return Iterators.flatMap(
                    Iterators.of(parquetFiles(query)),
                    file -> new ParquetFileActions(log, file, null, query));
        }
        Set<ActionKind> kinds = EnumSet.noneOf(ActionKind.class);
        if (query.adds()) {
            kinds.add(ActionKind.ADD);
        }
        if (query.removes()) {
            kinds.add(ActionKind.REMOVE);
        }
        return Iterators.flatMap(
                Iterators.of(checkpoint.files()), file -> JsonLogReader.actions(log, file, kinds));
    }

    /** Only a checkpoint of one file can be JSON, and sidecars never are. */
    boolean hasJsonFileActions() {
        return sidecars.isEmpty() && isJson(checkpoint.files().get(0));
    }

    /** Returns the files that may hold what a query asks for, unless they are JSON. */
    List<Location> parquetFiles(FileQuery query) {
        return sidecars.isEmpty()
                ? checkpoint.files().stream().map(log::locate).toList()
                : sidecars.stream()
                        .filter(sidecar -> query.removes() || !sidecar.tombstonesOnly())
                        .map(Sidecar::location)
                        .toList();
    }
}
