package io.deltaj.parquet;

import io.deltaj.common.Internal;

import java.util.Locale;

/** The codecs that files can be written with. */
@Internal
public enum Compression {
    NONE(""),
    SNAPPY(".snappy"),
    ZSTD(".zstd"),
    GZIP(".gz"),
    LZ4_RAW(".lz4raw");

    private final String infix;

    Compression(String infix) {
        this.infix = infix;
    }

    /** Parses a codec's name in any letter case. {@code uncompressed} means {@code none}. */
    public static Compression parse(String name) {
        return switch (name.trim().toLowerCase(Locale.ROOT)) {
            case "none", "uncompressed" -> NONE;
            case "snappy" -> SNAPPY;
            case "zstd" -> ZSTD;
            case "gzip" -> GZIP;
            case "lz4_raw" -> LZ4_RAW;
            default ->
                    throw new IllegalArgumentException(
                            "Cannot write Parquet files with the codec '"
                                    + name
                                    + "'. Use snappy, zstd, gzip, lz4_raw or none.");
        };
    }

    /** Returns how a data file's name ends by convention, such as {@code .snappy.parquet}. */
    public String fileSuffix() {
        return infix + ".parquet";
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
