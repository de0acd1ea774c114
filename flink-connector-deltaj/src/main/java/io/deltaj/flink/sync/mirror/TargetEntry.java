package io.deltaj.flink.sync.mirror;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.catalog.DatabaseEntry;
import io.deltaj.catalog.TableName;
import io.deltaj.common.BadRowException;
import io.deltaj.common.BadRowException.Reason;
import io.deltaj.common.TableError;
import io.deltaj.flink.directory.NotDeltaException;
import io.deltaj.flink.directory.TableCreation;
import io.deltaj.flink.directory.TableDirectory;
import io.deltaj.flink.options.TableRef;
import io.deltaj.log.action.Metadata;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** Finds or creates the table of a name that came from an event, and so may be any text. */
record TargetEntry(TableDirectory directory, TableName name) {
    /** File systems allow 255 bytes, and a folder may get a suffix such as {@code .db}. */
    private static final int MAX_NAME_BYTES = 250;

    /** A catalog that refuses such a name has a reason that is not the event's fault. */
    private static final Pattern PLAIN_NAME = Pattern.compile("\\w{1,128}");

    /** Throws a {@link BadRowException} if no Delta table can have the name. */
    Optional<TableRef> find() {
        checkName();
        try {
            return asking(() -> directory.find(name.database(), name.table()));
        } catch (NotDeltaException e) {
            throw BadInput.quoting(name, Reason.TABLE, e);
        }
    }

    /** Finds a table that was just created. */
    TableRef require() {
        return find().orElseThrow(
                        () ->
                                TableError.of(name, "was dropped while this job created it")
                                        .remedy("Let the job restart"));
    }

    /**
     * Creates the table and its database. Returns false if another writer was faster.
     *
     * @param definition is called before anything but the database is created
     */
    boolean create(Function<TableRef, Metadata> definition) {
        if (!directory.hasDatabase(name.database())) {
            DatabaseEntry database = new DatabaseEntry(name.database(), null, Map.of());
            asking(() -> directory.metastore().createDatabase(database));
        }
        TableRef table = asking(() -> directory.locate(name.database(), name.table(), null));
        return TableCreation.create(table, () -> definition.apply(table));
    }

    private <T> T asking(Supplier<T> catalog) {
        return isPlain(name.database()) && isPlain(name.table())
                ? catalog.get()
                : BadInput.check(name, Reason.TABLE, catalog);
    }

    private static boolean isPlain(String part) {
        return PLAIN_NAME.matcher(part).matches();
    }

    private void checkName() {
        boolean folders = directory.metastore().namesAreFolders();
        String database = folders ? name.database() : TableName.fold(name.database());
        if (TableDirectory.isReserved(database)) {
            throw refusal("the database `" + database + "` is reserved");
        }
        if (TableCreation.SUFFIXED.matcher(name.table()).matches()) {
            throw refusal("its name stands for a version or a system table of another table");
        }
        for (String part : List.of(name.database(), name.table())) {
            byte[] bytes = part.getBytes(UTF_8);
            if (bytes.length > MAX_NAME_BYTES) {
                throw refusal("its name is longer than " + MAX_NAME_BYTES + " bytes");
            }
            if (!TableDirectory.isFolderName(part)
                    || part.startsWith("_deltaj_")
                    || !part.equals(new String(bytes, UTF_8))) {
                throw refusal("`" + part + "` cannot be the name of a folder of its own");
            }
        }
    }

    private BadRowException refusal(String cause) {
        return BadInput.of(name, Reason.TABLE, "cannot exist, because %s", cause)
                .remedy(
                        "Give it another name with 'sync.table-name', or leave it out with 'sync.exclude'");
    }
}
