package io.deltaj.log.checkpoint;

import io.deltaj.parquet.Field;
import io.deltaj.parquet.read.NotedGroup;
import io.deltaj.parquet.read.ParquetFooter;
import io.deltaj.storage.Location;

import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Where a new checkpoint's adds and removes go: to its own file, or to sidecars. */
interface FileActionOutput {
    /** Returns the columns of the files that it writes. */
    List<Field> columns();

    void writeAdd(Map<String, Object> fields) throws IOException;

    /** Ends the adds, which come before all tombstones. */
    void endAdds() throws IOException;

    /** Returns the writer of the open group of tombstones, or of a new one. */
    ActionColumnWriter tombstones() throws IOException;

    void endTombstones(TombstoneNote note) throws IOException;

    /** Takes over a group of the previous checkpoint as it is. No group may be open. */
    void keep(Location file, ParquetFooter footer, NotedGroup group) throws IOException;
}
