package io.deltaj.parquet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;
import io.deltaj.parquet.read.ReadOptions;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;

class WithoutHadoopTest {

    /** Defines deltaj and parquet-java anew, so that what they link to must pass through here. */
    private static final class HadoopFreeLoader extends ClassLoader {
        HadoopFreeLoader() {
            super(WithoutHadoopTest.class.getClassLoader());
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.startsWith("org.apache.hadoop.")) {
                throw new ClassNotFoundException(name);
            } else if (!name.matches(
                    "(io\\.deltaj|org\\.apache\\.parquet|shaded\\.parquet|io\\.airlift)\\..*")) {
                return super.loadClass(name, resolve);
            }
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) {
                return loaded;
            }
            try (InputStream in = getResourceAsStream(name.replace('.', '/') + ".class")) {
                byte[] bytes = in.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    /** Uses every codec, page indexes, shortened bounds and row group statistics. */
    public record RoundTrips(Path folder) implements Callable<List<Boolean>> {
        @Override
        public List<Boolean> call() throws IOException {
            StructType schema = OurFiles.column(PrimitiveType.STRING);
            List<?> rows = Collections.nCopies(5000, List.of("long text ".repeat(30)));
            List<Boolean> equal = new ArrayList<>();
            for (Compression codec : Compression.values()) {
                Path file = folder.resolve(codec.toString());
                OurFiles.write(file, schema, rows, codec, Integer.MAX_VALUE);
                ReadOptions options =
                        ReadOptions.DEFAULT.withRowGroupFilter(
                                group -> group.column(List.of("c")).orElseThrow().max() != null);
                equal.add(OurFiles.read(OurFiles.open(file), schema, options).equals(rows));
            }
            return equal;
        }
    }

    @Test
    void everyCodecWritesAndReads(@TempDir Path folder) throws Exception {
        ClassLoader loader = new HadoopFreeLoader();
        Thread thread = Thread.currentThread();
        ClassLoader usual = thread.getContextClassLoader();
        thread.setContextClassLoader(loader);
        try {
            Callable<?> roundTrips =
                    (Callable<?>)
                            loader.loadClass(RoundTrips.class.getName())
                                    .getConstructor(Path.class)
                                    .newInstance(folder);
            assertThat(roundTrips.call()).isEqualTo(List.of(true, true, true, true, true));
        } finally {
            thread.setContextClassLoader(usual);
        }
        assertThatThrownBy(() -> loader.loadClass("org.apache.parquet.hadoop.ParquetInputFormat"))
                .isInstanceOf(NoClassDefFoundError.class);
    }
}
