package io.deltaj.flink.sink.reject;

import io.deltaj.common.TableError;
import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.data.file.BlockFile;
import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.SetTransaction;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;

/**
 * A side file that lists the files of rejected rows for a job's only commit. That commit names the
 * list by a {@code txn} action, and the rejects are committed after it.
 *
 * <p>A failover between the two commits may run the writers again, and they may then reject other
 * rows. The list says which rows the table's commit really left out.
 */
@Internal
public final class StagedRejects {
    private static final Logger LOG = LoggerFactory.getLogger(StagedRejects.class);
    private static final String DIRECTORY = "_deltaj/staged-rejects/";
    private static final int FORMAT = 1;

    private final DeltaLog table;
    private final SetTransaction pointer;

    private StagedRejects(DeltaLog table, Committable committable, long id) {
        this.table = table;
        this.pointer = SetTransaction.of(appIdOf(committable), id);
    }

    private static String appIdOf(Committable committable) {
        return committable.appId() + "-rejects-" + Long.toHexString(committable.version());
    }

    /** Writes a new list, which must not be empty. */
    public static StagedRejects write(DeltaLog table, Committable committable, List<AddFile> files)
            throws IOException {
        long id = UUID.randomUUID().getLeastSignificantBits() & Long.MAX_VALUE;
        StagedRejects staged = new StagedRejects(table, committable, id);
        try (BlockFile.Writer out =
                new BlockFile.Writer(table.storage(), staged.location(), FORMAT)) {
            for (AddFile file : files) {
                StateCodec.writeAction(out.entry(), file);
            }
            out.finish();
        }
        return staged;
    }

    /** Returns the list that the table's commit of this committable names, if it names one. */
    public static Optional<StagedRejects> find(
            DeltaLog table, Snapshot snapshot, Committable committable) {
        OptionalLong id = snapshot.txnVersion(appIdOf(committable));
        return id.isEmpty()
                ? Optional.empty()
                : Optional.of(new StagedRejects(table, committable, id.getAsLong()));
    }

    /** Returns the action by which the table's commit names this list. */
    public SetTransaction pointer() {
        return pointer;
    }

    public List<AddFile> read() throws IOException {
        List<AddFile> files = new ArrayList<>();
        try {
            BlockFile.read(
                    table.storage(),
                    location(),
                    FORMAT,
                    header -> {},
                    in -> files.add(StateCodec.readAction(in, AddFile.class)));
        } catch (NoSuchFileException | BlockFile.DamageException e) {
            throw TableError.of(
                            table.root(),
                            "has this job's rows, but its rejected rows cannot be committed, because their list %s is missing or damaged",
                            location())
                    .remedy("Bring the file back, or go without those rejected rows");
        }
        return files;
    }

    /** If this fails, vacuum removes the file. */
    public void delete() {
        try {
            table.storage().delete(List.of(location()));
        } catch (IOException e) {
            LOG.warn("Could not delete {}, which is no longer needed.", location(), e);
        }
    }

    private Location location() {
        return table.root()
                .child(DIRECTORY + HexFormat.of().toHexDigits(pointer.version()) + ".bin");
    }
}
