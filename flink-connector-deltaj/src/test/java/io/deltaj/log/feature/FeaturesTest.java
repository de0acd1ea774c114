package io.deltaj.log.feature;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.deltaj.common.DeltaException;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.schema.ArrayType;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.testing.DocExamples;
import io.deltaj.testing.Schemas;

import org.junit.jupiter.api.Test;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

class FeaturesTest {
    private static final Metadata PLAIN = Metadata.of(Schemas.of("id INT"));

    @Test
    void documentedSupportIsWhatTheChecksDo() {
        Map<String, String> documented = new HashMap<>();
        String page = DocExamples.page("reference/table-features.md").text();
        for (String line : page.substring(0, page.indexOf("\n## ")).split("\n")) {
            if (line.startsWith("| `")) {
                String[] cells = line.split(" ?\\| ?");
                for (String name : cells[1].replace("`", "").split(", ")) {
                    documented.put(name, cells[2] + " / " + cells[3]);
                }
            }
        }

        Map<String, String> actual = new HashMap<>();
        for (TableFeature feature : TableFeature.values()) {
            actual.put(feature.toString(), observedSupport(feature));
        }
        assertThat(documented).isEqualTo(actual);
    }

    private static String observedSupport(TableFeature feature) {
        Set<String> name = Set.of(feature.toString());
        Protocol protocol = new Protocol(3, 7, feature.readerVersion() > 1 ? name : Set.of(), name);
        Metadata used =
                feature == TableFeature.IDENTITY_COLUMNS
                        ? withKey(FieldKeys.IDENTITY_START, 1L)
                        : PLAIN.withProperty(
                                "delta.enable" + feature.toString().replace("ice", "Ice"), "true");
        String write = "yes";
        if (refuses(feature, () -> FeatureChecks.checkWritable("/t", protocol, PLAIN))) {
            write = "no";
        } else if (refuses(feature, () -> FeatureChecks.checkCommittable("/t", protocol, used))) {
            write = "not while used";
        } else if (refuses(feature, () -> FeatureChecks.checkWritable("/t", protocol, used))) {
            write = "no new rows while used";
        }
        boolean unreadable =
                refuses(feature, () -> FeatureChecks.checkReadable("/t", protocol, used));
        return (unreadable ? "no" : "yes") + " / " + write;
    }

    private static boolean refuses(TableFeature feature, Runnable check) {
        Throwable refusal = catchThrowable(check::run);
        if (refusal != null) {
            assertThat(refusal)
                    .isInstanceOf(DeltaException.class)
                    .hasMessageContainingAll("/t", feature.toString());
        }
        return refusal != null;
    }

    @Test
    void unknownFeaturesAndVersionsAreRefusedByName() {
        Protocol writers = new Protocol(1, 7, Set.of(), Set.of("hover", "appendOnly"));
        Protocol readers = new Protocol(3, 7, Set.of("warp"), Set.of("warp"));

        FeatureChecks.checkReadable("/t", writers, PLAIN);
        assertThatThrownBy(() -> FeatureChecks.checkCommittable("/t", writers, PLAIN))
                .hasMessageContaining("feature hover.");
        assertThatThrownBy(() -> FeatureChecks.checkReadable("/t", readers, PLAIN))
                .hasMessageContaining("feature warp.");
        assertThatThrownBy(() -> FeatureChecks.checkReadable("/t", Protocol.of(4, 7), PLAIN))
                .hasMessageContaining("reader version 4");
        assertThatThrownBy(() -> FeatureChecks.checkCommittable("/t", Protocol.of(1, 8), PLAIN))
                .hasMessageContaining("writer version 8");
    }

    @Test
    void typeChangeThatReadersCannotApplyIsRefused() {
        Metadata metadata =
                withKey(
                        FieldKeys.TYPE_CHANGES,
                        List.of(Map.of("fromType", "string", "toType", "long")));

        assertThatThrownBy(() -> FeatureChecks.checkReadable("/t", Protocol.of(1, 2), metadata))
                .hasMessageContaining("`id` was changed from string to long");
    }

    @Test
    void voidWhereAFileNeedsAValueStopsOnlyRows() {
        Metadata metadata =
                PLAIN.withSchema(PLAIN.schema().add("l", new ArrayType(PrimitiveType.VOID, true)));

        FeatureChecks.checkCommittable("/t", Protocol.of(1, 2), metadata);
        assertThatThrownBy(() -> FeatureChecks.checkWritable("/t", Protocol.of(1, 2), metadata))
                .hasMessageContaining("`l` is empty or void");
    }

    private static Metadata withKey(String key, Object value) {
        return Metadata.of(
                StructType.of(new StructField("id", PrimitiveType.LONG, true, Map.of(key, value))));
    }
}
