package io.deltaj.parquet.read;

import io.deltaj.parquet.LittleEndian;
import io.deltaj.parquet.read.file.UnreadableFile;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The object keys in a variant's metadata, parsed when needed and kept while rows share them. */
final class VariantKeys {
    private byte[] metadata = {};
    private boolean parsed;
    private final List<byte[]> keys = new ArrayList<>();
    private final List<String> names = new ArrayList<>();
    private final Map<String, Integer> ids = new HashMap<>();

    void setMetadata(byte[] data, int start, int length) {
        if (!Arrays.equals(metadata, 0, metadata.length, data, start, start + length)) {
            metadata = Arrays.copyOfRange(data, start, start + length);
            parsed = false;
        }
    }

    int idOf(String key) {
        parse();
        Integer id = ids.get(key);
        if (id == null) {
            throw UnreadableFile.corrupt(
                    "a variant's metadata lacks the shredded key `" + key + "`");
        }
        return id;
    }

    String nameOf(int id) {
        parse();
        return names.get(id);
    }

    /** Orders two keys as an object must list them. */
    int compare(int id, int otherId) {
        parse();
        return Arrays.compareUnsigned(keys.get(id), keys.get(otherId));
    }

    private void parse() {
        if (parsed) {
            return;
        }
        keys.clear();
        names.clear();
        ids.clear();
        int width = ((metadata[0] >> 6) & 3) + 1;
        long count = LittleEndian.get(metadata, 1, width);
        long base = 1 + (count + 2) * width;
        UnreadableFile.check(base <= metadata.length, "a variant's metadata ends early");
        for (int id = 0; id < count; id++) {
            long from = base + LittleEndian.get(metadata, 1 + (id + 1) * width, width);
            long to = base + LittleEndian.get(metadata, 1 + (id + 2) * width, width);
            UnreadableFile.check(
                    from <= to && to <= metadata.length, "a variant's metadata ends early");
            keys.add(Arrays.copyOfRange(metadata, (int) from, (int) to));
            names.add(new String(keys.get(id), StandardCharsets.UTF_8));
            ids.putIfAbsent(names.get(id), id);
        }
        parsed = true;
    }
}
