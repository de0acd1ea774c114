package io.deltaj.log.checkpoint;

import io.deltaj.log.files.LogDirectory;
import io.deltaj.log.files.LogPaths;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.read.NotedGroup;
import io.deltaj.parquet.read.ParquetFooter;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Predicate;

/**
 * Puts the file actions into sidecars. Each group of tombstones has a sidecar to itself, which
 * later checkpoints name again. Log cleanup, Spark's too, keeps a sidecar while any checkpoint
 * names it.
 */
final class SidecarOutput implements FileActionOutput, Closeable {
    private static final long ADDS_PER_SIDECAR = 250_000;

    private final LogDirectory log;
    private final List<Field> columns;
    private final Predicate<Location> reusable;
    private final Map<Sidecar, FileStatus> sidecars = new LinkedHashMap<>();
    private @Nullable ActionColumnWriter open;
    private long adds;

    /**
     * @param reusable whether a file of tombstones may be named again, rather than copied
     */
    SidecarOutput(LogDirectory log, List<Field> columns, Predicate<Location> reusable) {
        this.log = log;
        this.columns = columns;
        this.reusable = reusable;
    }

    /** Returns the finished sidecars, those with adds first. */
    Map<Sidecar, FileStatus> sidecars() {
        return sidecars;
    }

    @Override
    public List<Field> columns() {
        return columns;
    }

    @Override
    public void writeAdd(Map<String, Object> fields) throws IOException {
        writer().write(CheckpointSchema.ADD.name(), fields);
        if (++adds % ADDS_PER_SIDECAR == 0) {
            finish(false);
        }
    }

    @Override
    public void endAdds() throws IOException {
        finish(false);
    }

    @Override
    public ActionColumnWriter tombstones() throws IOException {
        return writer();
    }

    @Override
    public void endTombstones(TombstoneNote note) throws IOException {
        writer().endRowGroup(note.toBytes());
        finish(true);
    }

    @Override
    public void keep(Location file, ParquetFooter footer, NotedGroup group) throws IOException {
        if (footer.rowCount() == group.rowCount() && reusable.test(file)) {
            sidecars.put(
                    new Sidecar(file, true),
                    log.storage()
                            .status(file)
                            .orElseThrow(() -> new NoSuchFileException(file.toString())));
        } else {
            writer().copyRowGroup(log, file, group);
            finish(true);
        }
    }

    private ActionColumnWriter writer() throws IOException {
        if (open == null) {
            Location location = LogPaths.sidecars(log.root()).child(UUID.randomUUID() + ".parquet");
            open = new ActionColumnWriter(log.storage().create(location), columns);
        }
        return open;
    }

    private void finish(boolean tombstonesOnly) throws IOException {
        if (open != null) {
            FileStatus status = open.finish();
            sidecars.put(new Sidecar(status.location(), tombstonesOnly), status);
            close();
        }
    }

    @Override
    public void close() throws IOException {
        ActionColumnWriter closing = open;
        open = null;
        if (closing != null) {
            closing.close();
        }
    }
}
