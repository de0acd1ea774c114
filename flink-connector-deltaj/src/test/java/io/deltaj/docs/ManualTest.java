package io.deltaj.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.DocExamples;

import org.junit.jupiter.api.Test;
import org.junit.platform.commons.support.ReflectionSupport;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Checks the README and the pages of docs/ as a whole. */
class ManualTest {
    private static final Path DOCS = Path.of("../docs").toAbsolutePath().normalize();
    private static final Path README = DOCS.resolveSibling("README.md");
    private static final Pattern LINK = Pattern.compile("]\\(([^)\\s]+)\\)");
    private static final Pattern CODE_BLOCK = Pattern.compile("(?ms)^```.*?^```");

    @Test
    void everyRelativeLinkAndAnchorResolves() throws IOException {
        List<String> broken = new ArrayList<>();
        for (Path page : pages()) {
            for (String link : relativeLinks(page)) {
                String[] parts = link.split("#", 2);
                Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
                if (!Files.exists(target)
                        || (parts.length == 2 && !anchors(target).contains(parts[1]))) {
                    broken.add(DOCS.relativize(page) + ": " + link);
                }
            }
        }
        assertThat(broken).isEmpty();
    }

    @Test
    void theReadmeLinksToEveryPage() throws IOException {
        List<Path> linked = relativeLinks(README).stream().map(README::resolveSibling).toList();

        assertThat(pages()).filteredOn(page -> !linked.contains(page)).containsExactly(README);
    }

    @Test
    void everyPageWithExamplesHasATest() throws IOException {
        List<Path> tested =
                ReflectionSupport.findAllClassesInPackage(
                                getClass().getPackageName(),
                                type -> type.getSuperclass() == PageWithExamples.class,
                                name -> true)
                        .stream()
                        .map(
                                type ->
                                        DOCS.resolve(type.getAnnotation(Page.class).value())
                                                .normalize())
                        .toList();

        assertThat(pages())
                .filteredOn(ManualTest::hasExamples)
                .containsExactlyInAnyOrderElementsOf(tested);
    }

    private static boolean hasExamples(Path page) {
        String text = DocExamples.page(DOCS.relativize(page).toString()).text();
        return PageWithExamples.LANGUAGES.stream()
                .anyMatch(language -> text.contains("```" + language));
    }

    private static List<Path> pages() throws IOException {
        try (Stream<Path> files = Files.walk(DOCS)) {
            return Stream.concat(
                            Stream.of(README),
                            files.filter(file -> file.toString().endsWith(".md")))
                    .toList();
        }
    }

    private static String prose(Path page) throws IOException {
        return CODE_BLOCK.matcher(Files.readString(page)).replaceAll("");
    }

    private static List<String> relativeLinks(Path page) throws IOException {
        return LINK.matcher(prose(page))
                .results()
                .map(link -> link.group(1))
                .filter(link -> !link.contains("://"))
                .toList();
    }

    /** Returns the anchors that GitHub derives from a page's headings. */
    private static List<String> anchors(Path page) throws IOException {
        return prose(page)
                .lines()
                .filter(line -> line.matches("#+ .*"))
                .map(line -> line.replaceFirst("#+ ", "").toLowerCase(Locale.ROOT))
                .map(heading -> heading.replaceAll("[^\\w -]", "").replace(' ', '-'))
                .toList();
    }
}
