package io.deltaj.log.upkeep;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.log.json.JsonFields;
import io.deltaj.log.replay.TableState;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.NoSuchFileException;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Finds the files in which a table's consumers (named streaming readers) store their offsets. */
@Internal
public final class ConsumerFiles {
    /** The folder of the files, relative to the table's root. */
    public static final String DIRECTORY = "_deltaj/consumers";

    /** A file's name is the consumer's id and this suffix. */
    public static final String SUFFIX = ".json";

    private static final Pattern ID = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,127}");
    private static final int MAX_BYTES = 1 << 20;

    private ConsumerFiles() {}

    public static boolean isId(String id) {
        return ID.matcher(id).matches();
    }

    /** Returns each consumer's file by its id. */
    public static SortedMap<String, FileStatus> list(Storage storage, Location root)
            throws IOException {
        SortedMap<String, FileStatus> byId = new TreeMap<>();
        try (CloseableIterator<FileStatus> files = storage.list(root.child(DIRECTORY), "")) {
            while (files.hasNext()) {
                FileStatus file = files.next();
                String name = file.name();
                if (name.endsWith(SUFFIX) && !file.isDirectory()) {
                    byId.put(name.substring(0, name.length() - SUFFIX.length()), file);
                }
            }
        }
        byId.keySet().removeIf(id -> !isId(id));
        return byId;
    }

    /**
     * Returns the oldest version that a consumer must be able to load, or {@link Long#MAX_VALUE}. A
     * consumer that reads commits needs the snapshot before its next commit, for the schema.
     */
    static long oldestSnapshotNeeded(TableState table) throws IOException {
        Storage storage = table.log().storage();
        long oldest = Long.MAX_VALUE;
        for (FileStatus file : list(storage, table.log().root()).values()) {
            try (InputStream in = storage.read(file.location())) {
                JsonFields offset = JsonFields.parse(new String(in.readNBytes(MAX_BYTES), UTF_8));
                if (offset.text("tableId").equals(table.metadata().id())) {
                    boolean inSnapshot = offset.text("phase").equals("snapshot");
                    oldest = Math.min(oldest, offset.number("version") - (inSnapshot ? 0 : 1));
                }
            } catch (NoSuchFileException dropped) {
                // A consumer that was dropped since the listing needs nothing.
            } catch (IllegalArgumentException e) {
                throw TableError.in(
                                table.log().root(),
                                "its log is not cleaned up, because the consumer file %s is damaged",
                                file.location())
                        .remedy("Remove it with sys.drop_consumer");
            }
        }
        return oldest;
    }
}
