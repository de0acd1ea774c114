package io.deltaj.flink.sink.upsert.hint;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.StateFormat;
import io.deltaj.flink.data.file.BlockFile;
import io.deltaj.flink.sink.committable.Hint;
import io.deltaj.flink.sink.upsert.keys.DeletedKeys;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddCdcFile;

import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * Packs {@link Findings} into a flush's {@link Hint}: a version, the findings and a checksum. Large
 * ones go to a side file, so that checkpoints stay small.
 */
@Internal
public final class HintCodec {
    private static final Logger LOG = LoggerFactory.getLogger(HintCodec.class);

    /** What the hints of all writers may add to a checkpoint. */
    private static final int INLINE_BYTES = 1 << 20;

    private static final StateFormat<Findings> FORMAT =
            new StateFormat<>(
                    "hint of a deltaj upsert", Findings::write, List.of(Findings::readV1));

    private HintCodec() {}

    public static Hint pack(DeltaLog log, long flushId, Findings findings, int writers)
            throws IOException {
        byte[] content = SimpleVersionedSerialization.writeVersionAndSerialize(FORMAT, findings);
        byte[] bytes =
                ByteBuffer.allocate(Integer.BYTES + content.length)
                        .putInt(BlockFile.checksum(content))
                        .put(content)
                        .array();
        List<String> changeFiles =
                findings.pieces().stream()
                        .flatMap(piece -> piece.files().stream())
                        .map(AddCdcFile::path)
                        .toList();
        if (bytes.length <= INLINE_BYTES / writers) {
            return new Hint(flushId, changeFiles, ByteBuffer.wrap(bytes), null);
        }
        String name = DeletedKeys.DIRECTORY + "hint-" + UUID.randomUUID() + ".bin";
        log.storage().put(log.root().child(name), bytes);
        return new Hint(flushId, changeFiles, ByteBuffer.allocate(0), name);
    }

    /** Returns nothing if the findings are gone or damaged: the keys can replace them. */
    public static Optional<Findings> unpack(DeltaLog log, Hint hint) {
        try {
            byte[] bytes = bytesOf(log, hint);
            byte[] content =
                    Arrays.copyOfRange(bytes, Math.min(Integer.BYTES, bytes.length), bytes.length);
            if (content.length == 0
                    || ByteBuffer.wrap(bytes).getInt() != BlockFile.checksum(content)) {
                throw new IOException("Its checksum is wrong.");
            }
            return Optional.of(
                    SimpleVersionedSerialization.readVersionAndDeSerialize(FORMAT, content));
        } catch (IOException e) {
            LOG.warn(
                    "A writer's hint for table {} is unreadable, so its keys are searched again.",
                    log.root(),
                    e);
            return Optional.empty();
        }
    }

    private static byte[] bytesOf(DeltaLog log, Hint hint) throws IOException {
        String file = hint.file();
        return file == null
                ? hint.inline().array()
                : log.storage().readAll(log.root().resolveUri(file));
    }
}
