package io.deltaj;

import static com.tngtech.archunit.core.domain.JavaAccess.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaAccess.Predicates.targetOwner;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.type;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.ArchConfiguration;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.properties.CanBeAnnotated;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;

import io.deltaj.common.Supported;
import io.deltaj.flink.options.TableRef;
import io.deltaj.log.DeltaLog;
import io.deltaj.testing.DocExamples;

import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

class ArchitectureTest {
    /** From the bottom up. Packages on one line do not know each other. */
    private static final List<List<String>> LAYERS =
            List.of(
                    List.of("io.deltaj.common.."),
                    List.of("io.deltaj.aws.."),
                    List.of("io.deltaj.storage.."),
                    List.of("io.deltaj.parquet.."),
                    List.of("io.deltaj.log.."),
                    List.of("io.deltaj.catalog.."),
                    List.of("io.deltaj.flink.options.."),
                    List.of("io.deltaj.flink.data.."),
                    List.of(
                            "io.deltaj.flink.directory..",
                            "io.deltaj.flink.offset..",
                            "io.deltaj.flink.typed.."),
                    List.of("io.deltaj.flink.source..", "io.deltaj.flink.sink.."),
                    List.of("io.deltaj.flink.maintenance.."),
                    List.of("io.deltaj.flink.sync.."),
                    List.of("io.deltaj.flink.table.."));

    private static JavaClasses main;

    @BeforeAll
    static void importClasses() {
        ArchConfiguration.get().setResolveMissingDependenciesFromClassPath(false);
        main =
                new ClassFileImporter()
                        .withImportOption(new ImportOption.DoNotIncludeTests())
                        .importPackages("io.deltaj");
    }

    @Test
    void importsPointDownward() {
        List<String> all = LAYERS.stream().flatMap(List::stream).toList();
        classes().should().resideInAnyPackage(all.toArray(String[]::new)).check(main);
        List<String> notBelow = new ArrayList<>(all);
        for (List<String> layer : LAYERS) {
            for (String own : layer) {
                String[] forbidden =
                        notBelow.stream()
                                .filter(other -> !other.equals(own))
                                .toArray(String[]::new);
                noClasses()
                        .that()
                        .resideInAPackage(own)
                        .should()
                        .dependOnClassesThat()
                        .resideInAnyPackage(forbidden)
                        .check(main);
            }
            notBelow.removeAll(layer);
        }
    }

    @Test
    void onlyTheFlinkPackagesKnowFlinkAndNoneItsPlanner() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.deltaj.flink..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.apache.flink..")
                .check(main);
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "org.apache.flink.table.planner..", "org.apache.calcite..", "scala..")
                .check(main);
    }

    @Test
    void parquetJavaStaysBehindTheOneReaderAndWriter() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.deltaj.parquet..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.apache.parquet..")
                .check(main);
    }

    /** From Flink's lib/, a job's Avro is out of sight. */
    @Test
    void nothingLinksToAvro() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.apache.avro..", "org.apache.flink.formats.avro..")
                .check(main);
    }

    /** Only a pipeline has Flink CDC's classes. */
    @Test
    void onlyThePipelineSinkLinksToFlinkCdc() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.deltaj.flink.sync.cdc")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.apache.flink.cdc..", "io.deltaj.flink.sync.cdc")
                .check(main);
    }

    @Test
    void noPackagesImportEachOther() {
        slices().matching("io.deltaj.(**)").should().beFreeOfCycles().check(main);
    }

    @Test
    void onlyTableRefOpensALog() {
        noClasses()
                .that()
                .resideInAPackage("io.deltaj.flink..")
                .and()
                .doNotHaveFullyQualifiedName(TableRef.class.getName())
                .should()
                .accessTargetWhere(
                        targetOwner(type(DeltaLog.class))
                                .and(target(nameMatching("open|forTable"))))
                .check(main);
    }

    @Test
    void onlyStorageKnowsTheStores() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.deltaj.storage.*..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.deltaj.storage.*..")
                .check(main);
    }

    @Test
    void onlyS3AndGlueKnowAws() {
        noClasses()
                .that()
                .resideOutsideOfPackages(
                        "io.deltaj.aws", "io.deltaj.storage.s3", "io.deltaj.catalog.glue")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.deltaj.aws", "software.amazon..")
                .check(main);
    }

    @Test
    void theSinksWorkOnOneTableIsFreeOfFlinksOperators() {
        noClasses()
                .that()
                .resideInAPackage("io.deltaj.flink.sink.*..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "org.apache.flink.api.common.state..",
                        "org.apache.flink.api.connector.sink2..",
                        "org.apache.flink.metrics..",
                        "org.apache.flink.runtime.state..",
                        "org.apache.flink.streaming.api.connector.sink2..",
                        "org.apache.flink.streaming.api.operators..")
                .check(main);
    }

    @Test
    void onlyTheStatementAdapterInspectsTheStackOrKeepsThreadLocals() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.deltaj.flink.table.statement")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(StackWalker.class, StackTraceElement.class, ThreadLocal.class)
                .check(main);
    }

    @Test
    void theCoreDoesNotKnowTheCompatibilityLayer() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.deltaj.flink.table.compat")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.deltaj.flink.table.compat")
                .check(main);
    }

    @Test
    void noTwoClassesShareANameEvenAsSingularAndPlural() {
        Map<String, List<String>> byStem =
                main.stream()
                        .filter(
                                type ->
                                        type.isTopLevelClass()
                                                && !type.getSimpleName().equals("package-info"))
                        .map(JavaClass::getSimpleName)
                        .sorted()
                        .collect(
                                Collectors.groupingBy(
                                        name -> name.replaceAll("(ies|es|[eys])$", "")));

        // The docs show both of these names.
        assertThat(byStem.values().stream().filter(names -> names.size() > 1))
                .containsExactly(List.of("Expression", "Expressions"));
    }

    @Test
    void everyPublicTypeSaysWhetherItIsSupported() {
        assertThat(main.stream().filter(type -> type.isTopLevelClass() && isVisible(type)))
                .allMatch(
                        type -> isSupported(type) != isInternal(type),
                        "is either supported or internal");
    }

    @Test
    void supportedTypesShowNothingInternalOrRelocated() {
        List<String> leaks = new ArrayList<>();
        for (JavaClass type : main) {
            if (isSupported(type) && isVisible(type)) {
                for (JavaMember member : type.getMembers()) {
                    if (member.getModifiers().contains(JavaModifier.PUBLIC)
                            && !isMarkedInternal(member)
                            && !member.getModifiers().contains(JavaModifier.SYNTHETIC)) {
                        member.getAllInvolvedRawTypes().stream()
                                .filter(used -> isInternal(used) || isRelocated(used))
                                .forEach(
                                        used ->
                                                leaks.add(
                                                        member.getFullName()
                                                                + " shows "
                                                                + used.getName()));
                    }
                }
            }
        }
        assertThat(leaks).isEmpty();
    }

    @Test
    void everyPackageIsDescribedAndNullMarked() {
        assertThat(main.stream().map(JavaClass::getPackage).distinct())
                .allMatch(folder -> folder.isAnnotatedWith(NullMarked.class));
    }

    @Test
    void theArchitecturePageNamesOnlyClassesThatExist() {
        List<String> named =
                Pattern.compile("`([A-Z][a-z]\\w+)`")
                        .matcher(DocExamples.page("architecture.md").text())
                        .results()
                        .map(name -> name.group(1))
                        .toList();

        assertThat(named)
                .filteredOn(
                        name -> main.stream().noneMatch(type -> type.getSimpleName().equals(name)))
                .containsExactly("ArchitectureTest", "RowData");
    }

    private static boolean isVisible(JavaClass type) {
        return type.getModifiers().contains(JavaModifier.PUBLIC)
                && type.getEnclosingClass().map(ArchitectureTest::isVisible).orElse(true);
    }

    private static boolean isSupported(JavaClass type) {
        return type.isAnnotatedWith(Supported.class)
                || type.isAnnotatedWith(PublicEvolving.class)
                || (!isMarkedInternal(type)
                        && type.getEnclosingClass()
                                .map(ArchitectureTest::isSupported)
                                .orElse(false));
    }

    private static boolean isInternal(JavaClass type) {
        return isMarkedInternal(type)
                || type.getEnclosingClass().map(ArchitectureTest::isInternal).orElse(false);
    }

    private static boolean isMarkedInternal(CanBeAnnotated element) {
        return element.isAnnotatedWith(Internal.class)
                || element.isAnnotatedWith(io.deltaj.common.Internal.class);
    }

    private static boolean isRelocated(JavaClass type) {
        return Stream.of(
                        "com.fasterxml.",
                        "org.apache.parquet.",
                        "org.roaringbitmap.",
                        "software.amazon.")
                .anyMatch(type.getName()::startsWith);
    }
}
