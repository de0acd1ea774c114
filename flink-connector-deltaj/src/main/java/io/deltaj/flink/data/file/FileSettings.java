package io.deltaj.flink.data.file;

import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.Clustering;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.parquet.Compression;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;

import java.io.Serializable;
import java.util.List;

/**
 * The table that new files are for, and how they are written.
 *
 * @param clustering physical paths of columns that must have statistics
 */
@Internal
public record FileSettings(
        Location root,
        Metadata metadata,
        Protocol protocol,
        Compression compression,
        long targetFileSize,
        List<List<String>> clustering)
        implements Serializable {

    /** For files that are committed under the snapshot's metadata and protocol. */
    public static FileSettings of(TableOptions options, Snapshot table) {
        return of(options, table, table.getMetadata(), table.getProtocol());
    }

    /**
     * For files whose commit may create the table, or change its metadata or protocol.
     *
     * @param table the table before that commit, which need not exist
     */
    public static FileSettings of(
            TableOptions options, Snapshot table, Metadata metadata, Protocol protocol) {
        return of(options.table().location(), metadata, protocol)
                .withOptions(options)
                .withClustering(table);
    }

    /** Takes the table's codec and the default size. */
    public static FileSettings of(Location root, Metadata metadata, Protocol protocol) {
        String codec =
                TableProperty.COMPRESSION_CODEC.get(metadata.configuration()).orElse("snappy");
        // Parquet has deprecated plain LZ4, whose framing readers disagree on, for LZ4_RAW.
        Compression compression =
                codec.equalsIgnoreCase("lz4") ? Compression.LZ4_RAW : Compression.parse(codec);
        long size = DeltaOptions.SINK_TARGET_FILE_SIZE.defaultValue().getBytes();
        return new FileSettings(root, metadata, protocol, compression, size, List.of());
    }

    public FileSettings withOptions(TableOptions options) {
        Compression codec;
        try {
            codec =
                    options.find(DeltaOptions.PARQUET_COMPRESSION)
                            .map(Compression::parse)
                            .orElse(compression);
        } catch (IllegalArgumentException e) {
            throw options.invalid("'parquet.compression' is not valid. " + e.getMessage());
        }
        long size = options.get(DeltaOptions.SINK_TARGET_FILE_SIZE).getBytes();
        return new FileSettings(root, metadata, protocol, codec, size, clustering);
    }

    public FileSettings withTargetFileSize(long bytes) {
        return new FileSettings(root, metadata, protocol, compression, bytes, clustering);
    }

    public FileSettings withClustering(Snapshot table) {
        return new FileSettings(
                root,
                metadata,
                protocol,
                compression,
                targetFileSize,
                table.exists() ? Clustering.physicalColumns(table) : List.of());
    }
}
