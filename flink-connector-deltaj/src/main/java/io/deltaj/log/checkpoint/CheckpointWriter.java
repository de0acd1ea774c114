package io.deltaj.log.checkpoint;

import io.deltaj.common.Internal;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionFields;
import io.deltaj.log.action.ActionKind;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.feature.TableFeature;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.files.LogDirectory;
import io.deltaj.log.files.LogFile;
import io.deltaj.log.files.LogPaths;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.FieldType;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * Writes one checkpoint. Under the V2 policy, the file actions go to sidecars. The checkpoint has
 * the classic file name in both cases, so that a client without V2 support still finds the protocol
 * and fails with a clear error.
 */
@Internal
public final class CheckpointWriter {
    private static final long SIDECAR_ACTIONS = 250_000;

    private final LogDirectory log;
    private final long version;
    private final Protocol protocol;
    private final Metadata metadata;
    private final @Nullable TypedColumns typed;
    private final List<Field> fileColumns;
    private long actions;
    private long addFiles;

    public CheckpointWriter(LogDirectory log, long version, Protocol protocol, Metadata metadata) {
        this.log = log;
        this.version = version;
        this.protocol = protocol;
        this.metadata = metadata;
        this.typed = hasTypedColumns(metadata) ? new TypedColumns(metadata) : null;
        Field add = CheckpointSchema.ADD;
        if (TableProperty.CHECKPOINT_STATS_AS_JSON.get(metadata)) {
            add =
                    CheckpointSchema.extend(
                            add, Field.optional(CheckpointSchema.STATS, FieldType.Simple.STRING));
        }
        this.fileColumns =
                List.of(typed == null ? add : typed.extend(add), CheckpointSchema.REMOVE);
    }

    /**
     * Spark writes typed statistics by default, so a table that only turns JSON statistics off
     * relies on them.
     */
    private static boolean hasTypedColumns(Metadata metadata) {
        return metadata.configuration().containsKey(TableProperty.CHECKPOINT_STATS_AS_STRUCT.key())
                ? TableProperty.CHECKPOINT_STATS_AS_STRUCT.get(metadata)
                : !TableProperty.CHECKPOINT_STATS_AS_JSON.get(metadata);
    }

    /**
     * Writes the checkpoint and points {@code _last_checkpoint} at it.
     *
     * @param entries the transactions and domains
     * @param files the live adds and the unexpired tombstones
     * @param lastCheck runs just before the checkpoint becomes visible, and may throw to prevent
     *     that
     */
    public CheckpointReader write(List<Action> entries, Iterator<Action> files, Runnable lastCheck)
            throws IOException {
        boolean v2 = TableFeature.V2_CHECKPOINT.isActive(protocol, metadata);
        List<FileStatus> sidecars = new ArrayList<>();
        while (v2 && files.hasNext()) {
            sidecars.add(writeSidecar(files));
        }
        Location location = LogPaths.classicCheckpoint(log.root(), version);
        long bytes = sidecars.stream().mapToLong(FileStatus::size).sum();
        try (ActionColumnWriter out =
                new ActionColumnWriter(log.storage().replace(location), columns(v2))) {
            write(out, protocol);
            write(out, metadata);
            for (Action entry : entries) {
                write(out, entry);
            }
            if (v2) {
                writeV2Actions(out, sidecars);
            }
            // The table-level actions get their own row group, so that loading them reads no file
            // actions.
            out.endRowGroup();
            while (files.hasNext()) {
                write(out, files.next());
            }
            lastCheck.run();
            bytes += out.finish().size();
        }
        LastCheckpoint.advance(log, version, actions, addFiles, bytes);
        LogFile file = log.find(location).orElseThrow(() -> new IOException(location + " is gone"));
        return new CheckpointReader(
                log,
                new Checkpoint(version, List.of(file)),
                sidecars.stream().map(FileStatus::location).toList());
    }

    private List<Field> columns(boolean v2) {
        List<Field> columns = new ArrayList<>(fileColumns);
        columns.addAll(
                List.of(
                        CheckpointSchema.METADATA,
                        CheckpointSchema.PROTOCOL,
                        CheckpointSchema.TRANSACTION,
                        CheckpointSchema.DOMAIN));
        if (v2) {
            columns.addAll(List.of(CheckpointSchema.CHECKPOINT_METADATA, CheckpointSchema.SIDECAR));
        }
        return columns;
    }

    private FileStatus writeSidecar(Iterator<Action> files) throws IOException {
        Location location = LogPaths.sidecars(log.root()).child(UUID.randomUUID() + ".parquet");
        try (ActionColumnWriter out =
                new ActionColumnWriter(log.storage().create(location), fileColumns)) {
            for (long i = 0; i < SIDECAR_ACTIONS && files.hasNext(); i++) {
                write(out, files.next());
            }
            return out.finish();
        }
    }

    private void writeV2Actions(ActionColumnWriter out, List<FileStatus> sidecars)
            throws IOException {
        out.write(CheckpointSchema.CHECKPOINT_METADATA.name(), Map.of("version", version));
        for (FileStatus sidecar : sidecars) {
            out.write(
                    CheckpointSchema.SIDECAR.name(),
                    Map.of(
                            "path",
                            sidecar.name(),
                            "sizeInBytes",
                            sidecar.size(),
                            "modificationTime",
                            sidecar.modificationTime()));
        }
        actions += 1 + sidecars.size();
    }

    private void write(ActionColumnWriter out, Action action) throws IOException {
        Map<String, Object> fields = ActionFields.of(action);
        if (action instanceof AddFile add) {
            addFiles++;
            if (typed != null) {
                typed.addTo(fields, add);
            }
        }
        actions++;
        out.write(ActionKind.of(action).field(), fields);
    }
}
