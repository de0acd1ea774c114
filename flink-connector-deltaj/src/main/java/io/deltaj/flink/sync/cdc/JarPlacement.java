package io.deltaj.flink.sync.cdc;

import org.apache.flink.cdc.common.factories.DataSinkFactory;
import org.apache.flink.configuration.ConfigConstants;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.ReadableConfig;

import java.io.File;
import java.security.CodeSource;

/**
 * Refuses a set-up in which the cluster could not load this sink.
 *
 * <p>Flink CDC sends its own jars and the sink's jar with the job. By default the job's copy of
 * deltaj wins over one in Flink's lib/, and sees Flink CDC. The copy in lib/ does not.
 */
final class JarPlacement {
    private JarPlacement() {}

    static void check(ReadableConfig flink) {
        String lib = System.getenv(ConfigConstants.ENV_FLINK_LIB_DIR);
        if (lib != null
                && prefersLib(flink)
                && !flink.getOptional(DeploymentOptions.TARGET).orElse("").equals("local")
                && holds(lib, JarPlacement.class)
                && !holds(lib, DataSinkFactory.class)) {
            throw PipelineError.of(
                            "the cluster would load it from %s, as its 'classloader' settings ask, and Flink CDC's classes are not there",
                            lib)
                    .remedy(
                            "Use 'classloader.resolve-order' = 'child-first' with no parent-first pattern for deltaj, or move deltaj's jar to Flink CDC's lib/");
        }
    }

    private static boolean prefersLib(ReadableConfig flink) {
        return flink.get(CoreOptions.CLASSLOADER_RESOLVE_ORDER).equalsIgnoreCase("parent-first")
                || flink.get(CoreOptions.ALWAYS_PARENT_FIRST_LOADER_PATTERNS_ADDITIONAL).stream()
                        .anyMatch(JarPlacement.class.getName()::startsWith);
    }

    private static boolean holds(String folder, Class<?> type) {
        CodeSource source = type.getProtectionDomain().getCodeSource();
        return source != null
                && new File(folder, new File(source.getLocation().getPath()).getName()).isFile();
    }
}
