package io.deltaj.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** Until it is closed, the AWS SDK's chain asks a fake store for credentials, as it would STS. */
public final class WebIdentity implements AutoCloseable {
    private final FakeS3 s3;
    private final Map<String, String> properties;

    public WebIdentity(FakeS3 s3, Path folder) throws IOException {
        this.s3 = s3;
        this.properties =
                Map.of(
                        "aws.webIdentityTokenFile",
                        Files.writeString(folder.resolve("token"), "identity").toString(),
                        "aws.roleArn",
                        "arn:aws:iam::000000000000:role/test",
                        "aws.region",
                        "us-east-1",
                        "aws.endpointUrlSts",
                        s3.endpoint());
        properties.forEach(System::setProperty);
    }

    /** Returns the store's options without its keys. */
    public Map<String, String> options() {
        Map<String, String> options = new HashMap<>(s3.options());
        options.keySet().removeIf(key -> key.endsWith("-key"));
        return options;
    }

    @Override
    public void close() {
        properties.keySet().forEach(System::clearProperty);
    }
}
