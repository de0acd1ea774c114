package io.deltaj.log.action;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.storage.Location;
import io.deltaj.storage.PercentEncoding;

import org.apache.hadoop.fs.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.util.Map;
import java.util.stream.IntStream;

class PathSpellingTest {
    private static final Location ROOT = Location.parse("s3://lake/t");

    /** Spark spells both its log entries and VACUUM's listing with Hadoop's path. */
    @Test
    void everyCharacterIsSpelledAsHadoopSpellsIt() {
        IntStream differing =
                IntStream.concat(IntStream.range(0, 0x10000), IntStream.of(0x1F600, 0x10FFFF))
                        .filter(c -> Character.getType(c) != Character.SURROGATE)
                        .filter(
                                c -> {
                                    String name = "p=a/q=a" + Character.toString(c) + "20/f";
                                    String path = PercentEncoding.encodePath(name);
                                    return !path.equals(new Path(name).toUri().toString())
                                            || !PercentEncoding.decode(path).equals(name)
                                            || isLost(path);
                                });

        assertThat(differing).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "city=Z%C3%BCrich/f",
                "city%3DOslo/f",
                "p=a%2Bb/f",
                "p=a%c2%a0b/f",
                "p=a%3Ab/f",
                "p=a/q=a%3Ab/f",
                "p=a b/f",
                "p=100%/f",
                "p=a#b/f",
                "p=a?b/f",
                "s3://lake/t/city=Z%C3%BCrich/f",
                "s3a://lake/t/city=Z%C3%BCrich/f"
            })
    void otherSpellingsAreLost(String path) {
        assertThat(isLost(path)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "f",
                "./p=1//f",
                "city=Zürich/f",
                "city=Z%25C3%25BCrich/f",
                "p=a%20b+c%C2%A0/f",
                "s3://lake/t/city=Zürich/f",
                "s3://lake/other/city=Z%C3%BCrich/f"
            })
    void sparksSpellingAndFilesOutsideTheTableAreSafe(String path) {
        assertThat(isLost(path)).isFalse();
    }

    private static boolean isLost(String path) {
        return PathSpelling.isLostToSparkVacuum(ROOT, AddFile.of(path, Map.of(), 1, 1));
    }
}
