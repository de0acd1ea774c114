package io.deltaj.storage.hadoop;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.common.Iterators;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.InputFile;
import io.deltaj.storage.Location;
import io.deltaj.storage.OutputFile;
import io.deltaj.storage.Storage;
import io.deltaj.storage.s3.S3Settings;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/** One Hadoop file system. It uses only calls that Hadoop 2 has, too. */
final class HadoopStorage implements Storage {
    private static final String OPTION_PREFIX = "hadoop.";

    /** Hadoop's own cache ignores the settings, and would lend one table another's credentials. */
    private static final Map<List<Object>, FileSystem> FILE_SYSTEMS = new ConcurrentHashMap<>();

    private final FileSystem files;
    private final LogStoreCommits commits;

    private HadoopStorage(FileSystem files, LogStoreCommits commits) {
        this.files = files;
        this.commits = commits;
    }

    static Storage connect(Location location, Map<String, String> options) {
        Map<String, String> settings = new TreeMap<>();
        options.forEach(
                (key, value) -> {
                    if (key.startsWith(OPTION_PREFIX)) {
                        settings.put(key.substring(OPTION_PREFIX.length()), value);
                    }
                });
        if (location.scheme().startsWith("s3")) {
            // Without these, S3A would take a table on another endpoint for one on AWS.
            settings.putAll(S3Settings.forHadoop(options));
        }
        FileSystem files =
                FILE_SYSTEMS.computeIfAbsent(
                        List.of(location.scheme(), location.authority(), settings),
                        key -> fileSystem(location, settings));
        return new HadoopStorage(files, new LogStoreCommits(location, options, files));
    }

    private static FileSystem fileSystem(Location location, Map<String, String> settings) {
        Configuration configuration = new Configuration();
        // The file system outlives the job, whose class loader it must not hold on to.
        configuration.setClassLoader(HadoopStorage.class.getClassLoader());
        String folder = System.getenv("HADOOP_CONF_DIR");
        if (folder != null) {
            for (String name : List.of("core-site.xml", "hdfs-site.xml")) {
                configuration.addResource(new Path(new File(folder, name).toURI()));
            }
        }
        settings.forEach(configuration::set);
        try {
            return FileSystem.newInstance(pathOf(location).toUri(), configuration);
        } catch (IOException | RuntimeException | LinkageError e) {
            throw new DeltaException(
                    "Cannot reach %s through Hadoop: %s. Check the path, and that the Hadoop connector for '%s' is in Flink's lib/."
                            .formatted(location, e.getMessage(), location.scheme()),
                    e);
        }
    }

    static Path pathOf(Location location) {
        return new Path(
                location.scheme(),
                location.authority().isEmpty() ? null : location.authority(),
                location.path());
    }

    static FileStatus statusOf(Location location, org.apache.hadoop.fs.FileStatus file) {
        FileStatus.Kind kind =
                file.isSymlink()
                        ? FileStatus.Kind.LINK
                        : file.isDirectory() ? FileStatus.Kind.DIRECTORY : FileStatus.Kind.FILE;
        return new FileStatus(location, kind, file.getLen(), file.getModificationTime());
    }

    @Override
    public Optional<FileStatus> status(Location location) throws IOException {
        try {
            return Optional.of(statusOf(location, files.getFileStatus(pathOf(location))));
        } catch (FileNotFoundException e) {
            return commits.recover(location)
                    ? Optional.of(statusOf(location, files.getFileStatus(pathOf(location))))
                    : Optional.empty();
        } catch (IOException e) {
            // HDFS reports a file that stands in the place of a folder as a lack of permission.
            if (String.valueOf(e.getMessage()).contains("is not a directory")) {
                return Optional.empty();
            }
            throw e;
        }
    }

    @Override
    public CloseableIterator<FileStatus> list(Location directory, String startAfter)
            throws IOException {
        commits.recover(directory.child(startAfter.isEmpty() ? "0" : startAfter));
        try {
            Path path = pathOf(directory);
            return Iterators.of(
                    Arrays.stream(files.listStatus(path))
                            // Asked about a file, Hadoop lists that file.
                            .filter(file -> file.getPath().depth() > path.depth())
                            .map(file -> statusOf(directory.child(file.getPath().getName()), file))
                            .filter(file -> file.name().compareTo(startAfter) > 0)
                            .sorted(Comparator.comparing(FileStatus::name))
                            .toList());
        } catch (FileNotFoundException e) {
            return Iterators.of(List.of());
        }
    }

    @Override
    public InputStream read(Location location) throws IOException {
        return stream(location);
    }

    private FSDataInputStream stream(Location location) throws IOException {
        try {
            return files.open(pathOf(location));
        } catch (FileNotFoundException e) {
            if (commits.recover(location)) {
                return files.open(pathOf(location));
            }
            throw (IOException) new NoSuchFileException(location.toString()).initCause(e);
        }
    }

    @Override
    public InputFile open(Location location) throws IOException {
        long length =
                status(location)
                        .orElseThrow(() -> new NoSuchFileException(location.toString()))
                        .size();
        FSDataInputStream in = stream(location);
        return new InputFile() {
            @Override
            public Location location() {
                return location;
            }

            @Override
            public long length() {
                return length;
            }

            @Override
            public void readFully(long position, byte[] buffer, int offset, int count)
                    throws IOException {
                in.readFully(position, buffer, offset, count);
            }

            @Override
            public void close() throws IOException {
                in.close();
            }
        };
    }

    @Override
    public OutputFile create(Location location) throws IOException {
        return HadoopOutputFile.inPlace(files, location);
    }

    @Override
    public OutputFile replace(Location location) throws IOException {
        return HadoopOutputFile.replacing(files, location);
    }

    @Override
    public void putIfAbsent(Location location, byte[] content) throws IOException {
        commits.requireStore();
        createDirectory(location.parent());
        commits.write(location, content);
    }

    @Override
    public void delete(Collection<Location> locations) throws IOException {
        for (Location location : locations) {
            if (!files.delete(pathOf(location), false) && files.exists(pathOf(location))) {
                throw new IOException("Cannot delete " + location);
            }
        }
    }

    @Override
    public void deleteDirectory(Location directory) throws IOException {
        try {
            files.delete(pathOf(directory), false);
        } catch (IOException e) {
            if (list(directory, "").toList().isEmpty()) {
                throw e;
            }
        }
    }

    @Override
    public void createDirectory(Location directory) throws IOException {
        if (!files.mkdirs(pathOf(directory))) {
            throw new IOException("Cannot create the folder " + directory);
        }
    }
}
