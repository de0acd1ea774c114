package io.deltaj.log.checkpoint;

import io.deltaj.log.files.LogDirectory;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.read.NotedGroup;
import io.deltaj.parquet.read.ParquetFooter;
import io.deltaj.storage.Location;

import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Puts the file actions into the checkpoint's own file. */
record InlineOutput(LogDirectory log, ActionColumnWriter out) implements FileActionOutput {
    @Override
    public List<Field> columns() {
        return out.columns();
    }

    @Override
    public void writeAdd(Map<String, Object> fields) throws IOException {
        out.write(CheckpointSchema.ADD.name(), fields);
    }

    @Override
    public void endAdds() throws IOException {
        out.endRowGroup();
    }

    @Override
    public ActionColumnWriter tombstones() {
        return out;
    }

    @Override
    public void endTombstones(TombstoneNote note) throws IOException {
        out.endRowGroup(note.toBytes());
    }

    @Override
    public void keep(Location file, ParquetFooter footer, NotedGroup group) throws IOException {
        out.copyRowGroup(log, file, group);
    }
}
