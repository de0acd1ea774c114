package io.deltaj.parquet.read.file;

import static org.apache.parquet.format.FieldRepetitionType.OPTIONAL;
import static org.apache.parquet.format.FieldRepetitionType.REPEATED;

import io.deltaj.parquet.FieldType;
import io.deltaj.parquet.read.file.StoredField.Nesting;

import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.SchemaElement;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** Turns a footer's flat schema into fields, by the format's backward-compatibility rules. */
final class SchemaParser {

    private record Node(SchemaElement element, List<String> path, List<Node> children) {
        boolean isRepeated() {
            return element.repetition_type == REPEATED;
        }

        boolean wrapsRepeated() {
            return children.size() == 1 && children.get(0).isRepeated();
        }
    }

    final List<StoredField.Leaf> leaves = new ArrayList<>();
    final List<StoredField> fields;

    SchemaParser(List<SchemaElement> schema) {
        Iterator<SchemaElement> elements = schema.iterator();
        UnreadableFile.check(elements.hasNext(), "the schema is empty");
        List<Node> columns = children(elements.next(), List.of(), elements);
        UnreadableFile.check(!elements.hasNext(), "the schema has fields outside its root");
        this.fields = fields(columns, new Nesting(0, 0, 0));
    }

    /** Groups without any column below them hold nothing, and are left out. */
    private static List<Node> children(
            SchemaElement parent, List<String> path, Iterator<SchemaElement> rest) {
        List<Node> children = new ArrayList<>();
        for (int i = 0; i < parent.num_children; i++) {
            UnreadableFile.check(rest.hasNext(), "the schema ends early");
            UnreadableFile.check(
                    path.size() < FieldType.MAX_STORED_DEPTH, "the schema is too deep");
            SchemaElement element = rest.next();
            UnreadableFile.check(element.isSetRepetition_type(), "a field has no repetition");
            List<String> longer = new ArrayList<>(path);
            longer.add(element.name);
            Node child = new Node(element, longer, children(element, longer, rest));
            if (element.isSetType() || !child.children.isEmpty()) {
                children.add(child);
            }
        }
        return children;
    }

    private List<StoredField> fields(List<Node> nodes, Nesting parent) {
        List<StoredField> parsed = new ArrayList<>(nodes.size());
        for (Node node : nodes) {
            if (node.isRepeated()) {
                parsed.add(
                        new StoredField.Repeated(
                                node.element,
                                parent,
                                false,
                                List.of(value(node, parent.entries()))));
            } else {
                parsed.add(
                        value(
                                node,
                                node.element.repetition_type == OPTIONAL
                                        ? parent.optional()
                                        : parent));
            }
        }
        return parsed;
    }

    /** Parses one value of a node, whose own repetition is already part of {@code nesting}. */
    private StoredField value(Node node, Nesting nesting) {
        SchemaElement element = node.element;
        if (node.children.isEmpty()) {
            StoredField.Leaf leaf =
                    new StoredField.Leaf(element, nesting, leaves.size(), node.path);
            leaves.add(leaf);
            return leaf;
        }
        Node entry = node.children.get(0);
        if (node.wrapsRepeated() && isList(element)) {
            List<StoredField> item =
                    isElement(entry, element.name)
                            ? List.of(value(entry, nesting.entries()))
                            : fields(entry.children, nesting.entries());
            return new StoredField.Repeated(element, nesting, false, item);
        } else if (node.wrapsRepeated() && isMap(element)) {
            UnreadableFile.check(
                    entry.children.size() == 1 || entry.children.size() == 2, "a map is malformed");
            return new StoredField.Repeated(
                    element, nesting, true, fields(entry.children, nesting.entries()));
        }
        return new StoredField.Group(element, nesting, fields(node.children, nesting));
    }

    /** Whether this is a legacy two-level list, where the repeated node is itself the element. */
    private static boolean isElement(Node entry, String listName) {
        return entry.children.size() != 1
                || entry.wrapsRepeated()
                || entry.element.name.equals("array")
                || entry.element.name.equals(listName + "_tuple");
    }

    private static boolean isList(SchemaElement element) {
        return element.converted_type == ConvertedType.LIST
                || (element.isSetLogicalType() && element.logicalType.isSetLIST());
    }

    private static boolean isMap(SchemaElement element) {
        return element.converted_type == ConvertedType.MAP
                || element.converted_type == ConvertedType.MAP_KEY_VALUE
                || (element.isSetLogicalType() && element.logicalType.isSetMAP());
    }
}
