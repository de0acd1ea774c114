package io.deltaj.flink.table.merge;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.read.PinsLatestVersion;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.RuleOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.DeltaSink;
import io.deltaj.flink.sink.rowlevel.ClausePlan;
import io.deltaj.flink.sink.rowlevel.MergeMode;
import io.deltaj.flink.source.DeltaSource;
import io.deltaj.flink.table.merge.MergeStatement.Relation;
import io.deltaj.flink.table.schema.SqlSession;
import io.deltaj.flink.table.schema.TableConverter;
import io.deltaj.flink.table.schema.WithClause;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.schema.FieldWalker;

import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.client.JobExecutionException;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.transformations.SourceTransformation;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.ExceptionUtils;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Runs a MERGE as one batch job, which makes one commit. */
@Internal
public final class MergeJob {
    private final StreamExecutionEnvironment environment;
    private final MergeStatement statement;
    private final MergeCatalog catalog;
    private final TableRef table;
    private final DeltaLog log;
    private final Snapshot read;
    private final CatalogTable definition;
    private final TableOptions options;
    private final MergeSession session;

    private MergeJob(
            StreamExecutionEnvironment environment,
            MergeCatalog catalog,
            MergeStatement statement) {
        this.environment = environment;
        this.statement = statement;
        this.catalog = catalog;
        this.table = catalog.target(statement.target().name());
        this.log = table.open();
        this.read = log.update().requireTable();
        this.definition = TableConverter.toFlink(table.location(), read.getMetadata());
        Map<String, String> stored = new HashMap<>(definition.getOptions());
        // A MERGE says itself which rows win, and fails on a bad row.
        stored.keySet().removeAll(RuleOptions.KEYS);
        this.options = WithClause.parse(table, stored);
        this.session = new MergeSession(environment, catalog, options);
    }

    /** Runs a statement to its end. The environment is changed, and must have no operators. */
    public static MergeMode.Outcome run(
            StreamExecutionEnvironment environment, MergeCatalog catalog, String statement)
            throws Exception {
        MergeJob job = new MergeJob(environment, catalog, MergeParser.parse(statement));
        return job.execute(job.build());
    }

    private MergeMode build() {
        boolean evolves =
                statement.evolves()
                        || options.get(DeltaOptions.SINK_SCHEMA_EVOLUTION)
                                == DeltaOptions.SchemaEvolution.MERGE;
        SourceText text =
                new SourceText(catalog, table.location(), session.hintFor(read.getVersion()));
        JoinSide target = target();
        JoinSide source = source(text, target);
        MergeColumns columns =
                new MergeColumns(options, read.getMetadata(), target, source, evolves);
        MergeQuery query =
                new MergeQuery(
                        statement, new MergeExpressions(options, target, source, text), columns);
        Table joined = validate(query);
        ClausePlan plan = query.plan(MergeSession.typeOf(joined), evolves);
        DataStream<RowData> rows = session.rowsOf(joined, query.probes());
        ZoneId zone = SqlSession.zone(environment.getConfiguration());
        MergeMode mode = MergeMode.of(options, read, columns.schema(), plan, filterOf(rows), zone);
        rows.filter(row -> row.getInt(ClausePlan.CLAUSE) != MergeQuery.IGNORED)
                .name("Changes")
                .union(count(source, plan.inputType().getFieldCount(), rows.getType()))
                .sinkTo(
                        DeltaSink.builder(table, columns.sinkType())
                                .options(options.asMap())
                                .schemaEvolution(
                                        columns.schema().equals(read.getSchema())
                                                ? DeltaOptions.SchemaEvolution.NONE
                                                : DeltaOptions.SchemaEvolution.MERGE)
                                .autoCompact(false)
                                .timeZone(zone)
                                .writeMode(mode)
                                .build())
                .name("MERGE");
        return mode;
    }

    private JoinSide target() {
        List<String> name = nameOf(statement.target());
        String alias = name.get(name.size() - 1);
        String from =
                session.declareTarget(definition, read.getVersion()) + " AS " + Token.quote(alias);
        String list =
                definition.getUnresolvedSchema().getColumns().stream()
                        .map(column -> Token.quote(column.getName()))
                        .collect(Collectors.joining(", "));
        return new JoinSide(
                alias,
                name,
                MergeSession.typeOf(
                        session.query("SELECT " + list + " FROM " + from, "the target")),
                from);
    }

    private JoinSide source(SourceText text, JoinSide target) {
        Relation source = statement.source();
        List<String> name = nameOf(source);
        if (FieldWalker.foldPath(name).equals(FieldWalker.foldPath(target.name()))) {
            throw options.invalid(
                            "the target and the source of MERGE are both called `%s`",
                            target.alias())
                    .remedy("Give them different aliases");
        }
        String last = name.get(name.size() - 1);
        String alias = last.equals(target.alias()) ? last + "$source" : last;
        String columns =
                source.columns().isEmpty()
                        ? ""
                        : source.columns().stream()
                                .map(Token::quote)
                                .collect(Collectors.joining(", ", " (", ")"));
        Function<String, RowType> typeOf =
                sql -> MergeSession.typeOf(session.query(sql, MergeSession.SOURCE));
        String from =
                UnionNulls.typed(text.of(source.tokens()), typeOf)
                        + " AS "
                        + Token.quote(alias)
                        + columns;
        return new JoinSide(alias, name, typeOf.apply("SELECT * FROM " + from), from);
    }

    private List<String> nameOf(Relation relation) {
        ObjectPath path = relation.name().isEmpty() ? null : catalog.require(relation.name());
        if (relation.alias() != null) {
            return List.of(relation.alias());
        }
        return path == null
                ? List.of("source")
                : List.of(catalog.name(), path.getDatabaseName(), path.getObjectName());
    }

    private Table validate(MergeQuery query) {
        Consumer<MergeQuery.Probe> check = probe -> session.query(probe.sql(), probe.subject());
        query.probes().stream().filter(MergeQuery.Probe::needed).forEach(check);
        try {
            return session.query(query.sql(), "a clause");
        } catch (IllegalArgumentException refused) {
            query.probes().forEach(check);
            throw refused;
        }
    }

    /**
     * Counts the source's rows for the history. The join repeats some of them, and drops others.
     */
    private DataStream<RowData> count(JoinSide source, int fields, TypeInformation<RowData> type) {
        return session.rowsOf(
                        session.query("SELECT COUNT(*) FROM " + source.from(), MergeSession.SOURCE),
                        List.of())
                .map(
                        count -> {
                            GenericRowData row = new GenericRowData(fields);
                            row.setField(ClausePlan.CLAUSE, ClausePlan.SOURCE_COUNT);
                            row.setField(ClausePlan.ROW_INDEX, count.getLong(0));
                            return row;
                        },
                        type)
                .name("Source rows")
                .setParallelism(1);
    }

    /** Returns a condition that holds for every row of the table that the job reads. */
    private Expression filterOf(DataStream<RowData> rows) {
        List<Expression> filters = new ArrayList<>();
        for (Transformation<?> step : rows.getTransformation().getTransitivePredecessors()) {
            Object scan =
                    step instanceof SourceTransformation<?, ?, ?> source
                            ? source.getSource()
                            : null;
            if (scan instanceof PinsLatestVersion latest
                    && latest.versionTakenForLatest(table.location()).orElse(read.getVersion())
                            != read.getVersion()) {
                throw TableError.conflict(
                                table,
                                "another writer committed while MERGE was planned, so its source would read another version than %s",
                                read.getVersion())
                        .remedy("Nothing was changed. Run the statement again");
            } else if (scan instanceof DeltaSource source) {
                source.filterOn(table.location()).ifPresent(filters::add);
            } else if (scan instanceof PinsLatestVersion) {
                // A count from the log does not say which table it is of.
                filters.add(Expressions.alwaysTrue());
            }
        }
        return filters.isEmpty() ? Expressions.literal(false) : Expressions.or(filters);
    }

    /** The log decides the outcome, because a job can fail after its commit. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private MergeMode.Outcome execute(MergeMode mode) throws Exception {
        JobClient job = environment.executeAsync("MERGE INTO " + table.location());
        try {
            job.getJobExecutionResult().get();
        } catch (InterruptedException e) {
            job.cancel();
            throw e;
        } catch (ExecutionException e) {
            return mode.findCommit(log).orElseThrow(() -> explain(e));
        }
        return mode.findCommit(log).orElse(new MergeMode.Outcome(0, 0, 0, read.getVersion()));
    }

    /** Reports the real cause, since Flink's message says only that the job failed. */
    private DeltaException explain(ExecutionException failure) {
        Throwable root =
                ExceptionUtils.findThrowable(failure, cause -> cause.getCause() == null)
                        .orElse(failure);
        // Without the job's own verdict, the client has only lost its connection.
        String remedy =
                ExceptionUtils.findThrowable(failure, JobExecutionException.class).isPresent()
                        ? "The table has no commit of this statement"
                        : "Its job may still commit. Look at the job and the table's history before you run it again";
        return ExceptionUtils.findThrowableSerializedAware(
                        failure, DeltaException.class, MergeJob.class.getClassLoader())
                .orElseGet(
                        () ->
                                TableError.cannot("merge into", table, "%s", root)
                                        .causedBy(failure)
                                        .remedy("%s", remedy));
    }
}
