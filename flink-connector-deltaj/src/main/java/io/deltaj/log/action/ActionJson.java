package io.deltaj.log.action;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;

import io.deltaj.common.Internal;
import io.deltaj.log.json.Json;
import io.deltaj.log.json.JsonFields;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;

/**
 * Converts an action to and from a line of the log. Malformed text throws {@link
 * IllegalArgumentException}.
 */
@Internal
public final class ActionJson {
    private ActionJson() {}

    /** Returns one line, without its line break. */
    public static String toJson(Action action) {
        return Json.write(Map.of(ActionKind.of(action).field(), ActionFields.of(action)));
    }

    /**
     * Returns the bytes of {@link #toJson}. Refuses a line that exceeds the parser's limits, since
     * it could not be read back.
     */
    public static byte[] toLine(Action action) {
        byte[] line = toJson(action).getBytes(StandardCharsets.UTF_8);
        Json.checkLineLength(line.length);
        // A file action has a fixed shape, so a short one is within every limit of the parser.
        if (!(action instanceof FileAction) || line.length > Json.MAX_NAME_LENGTH) {
            parse(line, 0, line.length);
        }
        return line;
    }

    public static Action parse(String line) {
        try (JsonParser in = Json.factory().createParser(line)) {
            Action action = read(in);
            if (action == null) {
                throw new IllegalArgumentException("the JSON text holds no known action");
            }
            return action;
        } catch (IOException e) {
            throw Json.malformed(e);
        }
    }

    /** Returns null for a kind of action that is unknown, which the protocol says to ignore. */
    public static @Nullable Action parse(byte[] line, int offset, int length) {
        try (JsonParser in = Json.factory().createParser(line, offset, length)) {
            return read(in);
        } catch (IOException e) {
            throw Json.malformed(e);
        }
    }

    private static @Nullable Action read(JsonParser in) throws IOException {
        if (in.nextToken() != JsonToken.START_OBJECT) {
            throw new IllegalArgumentException("expected a JSON object");
        }
        Action action = null;
        for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
            ActionKind kind = ActionKind.named(name);
            JsonToken start = in.nextToken();
            if (kind == null || start == JsonToken.VALUE_NULL) {
                in.skipChildren();
            } else if (action != null) {
                throw new IllegalArgumentException("one line holds two actions");
            } else if (start == JsonToken.START_OBJECT) {
                action = readBody(kind, in);
            } else if (kind == ActionKind.COMMIT_INFO) {
                in.skipChildren();
            } else {
                throw JsonFields.wrongType(name);
            }
        }
        Json.expectEnd(in);
        return action;
    }

    private static Action readBody(ActionKind kind, JsonParser in) throws IOException {
        return switch (kind) {
            case ADD -> new FileActionParser(in).add();
            case REMOVE -> new FileActionParser(in).remove();
            case CDC -> new FileActionParser(in).cdc();
            case COMMIT_INFO -> new CommitInfo(Json.readObject(in));
            case METADATA -> ActionFields.metadata(new JsonFields(Json.readObject(in)));
            case PROTOCOL -> ActionFields.protocol(new JsonFields(Json.readObject(in)));
            case TRANSACTION -> ActionFields.transaction(new JsonFields(Json.readObject(in)));
            case DOMAIN -> ActionFields.domain(new JsonFields(Json.readObject(in)));
        };
    }
}
