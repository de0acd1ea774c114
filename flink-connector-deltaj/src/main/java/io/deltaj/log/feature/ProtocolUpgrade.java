package io.deltaj.log.feature;

import io.deltaj.common.Internal;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;

import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.Collection;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Chooses the lowest protocol that a table's metadata allows. A protocol only ever grows. */
@Internal
public final class ProtocolUpgrade {
    private static final Protocol PLAIN = Protocol.of(1, 2);

    private ProtocolUpgrade() {}

    /** Returns the protocol of a new table. */
    public static Protocol lowest(Metadata metadata) {
        return upgrade(PLAIN, null, metadata);
    }

    /**
     * Adds the features that the new metadata needs and the earlier metadata did not. A feature
     * that was already needed but not listed is not added, so that an unrelated change never locks
     * other engines out.
     */
    public static Protocol upgrade(Protocol protocol, @Nullable Metadata before, Metadata after) {
        Set<TableFeature> wanted = EnumSet.noneOf(TableFeature.class);
        for (TableFeature feature : TableFeature.values()) {
            if (feature.isNeededBy(after) && (before == null || !feature.isNeededBy(before))) {
                wanted.add(feature);
            }
        }
        Map<String, String> requests = UserProperties.newRequests(before, after);
        wanted.addAll(UserProperties.requestedFeatures(requests));
        return grow(
                protocol,
                TableProperty.MIN_READER_VERSION.get(requests),
                TableProperty.MIN_WRITER_VERSION.get(requests),
                wanted);
    }

    /** Returns the lowest protocol that includes both protocols. */
    public static Protocol union(Protocol one, Protocol other) {
        Protocol known =
                grow(one, other.minReaderVersion(), other.minWriterVersion(), supported(other));
        Set<String> readers = new HashSet<>(known.readerFeatures());
        Set<String> writers = new HashSet<>(known.writerFeatures());
        // Keep unknown features, so that they are refused later instead of silently dropped.
        readers.addAll(other.readerFeatures());
        writers.addAll(other.readerFeatures());
        writers.addAll(other.writerFeatures());
        return new Protocol(known.minReaderVersion(), known.minWriterVersion(), readers, writers);
    }

    private static Protocol grow(
            Protocol protocol, int minReader, int minWriter, Collection<TableFeature> wanted) {
        Set<TableFeature> added = EnumSet.noneOf(TableFeature.class);
        added.addAll(wanted);
        wanted.forEach(feature -> added.addAll(feature.prerequisites()));
        if (minWriter < Protocol.WRITER_FEATURES_VERSION) {
            added.addAll(supported(Protocol.of(Math.min(minReader, 2), minWriter)));
        }
        added.removeIf(feature -> feature.isSupportedBy(protocol));
        int reader = Math.max(protocol.minReaderVersion(), minReader);
        int writer = Math.max(protocol.minWriterVersion(), minWriter);
        for (TableFeature feature : added) {
            reader = Math.max(reader, feature.readerVersion());
            writer = Math.max(writer, feature.writerVersion());
        }
        if (reader >= Protocol.READER_FEATURES_VERSION) {
            writer = Math.max(writer, Protocol.WRITER_FEATURES_VERSION);
        }
        if (writer < Protocol.WRITER_FEATURES_VERSION) {
            return Protocol.of(reader, writer);
        }
        if (!protocol.listsWriterFeatures()) {
            // List every feature that the legacy version implies, since the table may have used any
            // of them.
            added.addAll(supported(protocol));
        }
        Set<String> writers = new HashSet<>(protocol.writerFeatures());
        added.forEach(feature -> writers.add(feature.toString()));
        Set<String> readers = new HashSet<>(protocol.readerFeatures());
        if (reader >= Protocol.READER_FEATURES_VERSION) {
            writers.stream().filter(ProtocolUpgrade::concernsReaders).forEach(readers::add);
        }
        return new Protocol(reader, writer, readers, writers);
    }

    private static boolean concernsReaders(String name) {
        return TableFeature.named(name).filter(known -> known.readerVersion() > 1).isPresent();
    }

    private static Collection<TableFeature> supported(Protocol protocol) {
        return Arrays.stream(TableFeature.values())
                .filter(
                        feature ->
                                protocol.listsWriterFeatures()
                                        ? protocol.writerFeatures().contains(feature.toString())
                                        : feature.isSupportedBy(protocol))
                .toList();
    }
}
