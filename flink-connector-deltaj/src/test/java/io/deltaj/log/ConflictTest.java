package io.deltaj.log;

import static io.deltaj.log.LogOnlyTable.commit;
import static io.deltaj.log.LogOnlyTable.definition;
import static io.deltaj.log.LogOnlyTable.file;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.log.action.DomainMetadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.action.SetTransaction;
import io.deltaj.log.conflict.ConcurrentAppendException;
import io.deltaj.log.conflict.ConcurrentDeleteDeleteException;
import io.deltaj.log.conflict.ConcurrentDeleteReadException;
import io.deltaj.log.conflict.ConcurrentTransactionException;
import io.deltaj.log.conflict.ConcurrentWriteException;
import io.deltaj.log.conflict.MetadataChangedException;
import io.deltaj.log.conflict.ProtocolChangedException;
import io.deltaj.log.expr.Expressions;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

import java.util.Map;
import java.util.Set;

class ConflictTest extends TransactionTestBase {
    private static final AddFile OSLO = file("oslo", "Oslo");
    private static final AddFile ROME = file("rome", "Rome");

    private LogOnlyTable table;

    @BeforeEach
    void createTable() {
        table =
                create(
                        Map.of(
                                "delta.enableDeletionVectors", "true",
                                "delta.feature.domainMetadata", "supported"));
        table.commit(OSLO, ROME);
    }

    @Test
    void blindAppendMovesPastAnyChangeOfFiles() {
        Transaction append = table.begin();
        table.commit(OSLO.remove(1, true));
        commit(reading("Rome"), file("a", "Rome"));

        assertThat(commit(append, file("b", "Rome"))).isEqualTo(4);
        assertThat(table.paths()).containsExactly("a", "b", "rome");
    }

    @Test
    void changesInOtherPartitionsDoNotConflict() {
        Transaction delete = reading("Oslo");
        commit(reading("Rome"), ROME.remove(1, true), file("a", "Rome"));

        commit(delete, OSLO.remove(1, true));

        assertThat(table.paths()).containsExactly("a");
    }

    @Test
    void fileAddedToWhatWasReadConflictsUnlessAppendedBlindly() {
        Transaction first = reading("Oslo");
        table.commit(file("a", "Oslo"));
        commit(first, OSLO.remove(1, true));

        Transaction second = reading("Oslo");
        commit(reading("Rome"), file("b", "Oslo"));
        assertConflict(ConcurrentAppendException.class, second, file("c", "Oslo"));
    }

    @Test
    void underSerializableABlindAppendConflictsToo() {
        table.set("delta.isolationLevel", "Serializable");
        Transaction delete = reading("Oslo");
        table.commit(file("a", "Oslo"));

        assertConflict(ConcurrentAppendException.class, delete, OSLO.remove(1, true));
    }

    @Test
    void compactionIgnoresAppendsButNotDeletedRows() {
        table.set("delta.isolationLevel", "Serializable");
        AddFile packed = file("packed", "Oslo").withDataChange(false);
        Transaction first = reading("Oslo");
        commit(reading("Oslo"), file("a", "Oslo"));
        commit(first, OSLO.remove(1, false), packed);

        Transaction second = table.begin();
        table.commit(packed.remove(1, true), withVector(packed));
        assertConflict(ConcurrentDeleteDeleteException.class, second, packed.remove(1, false));
    }

    @Test
    void removalOfWhatWasReadConflicts() {
        Transaction byPredicate = reading("Oslo");
        Transaction wholeTable = table.begin();
        wholeTable.readWholeTable();
        table.commit(OSLO.remove(1, false), file("packed", "Oslo").withDataChange(false));

        assertConflict(ConcurrentDeleteReadException.class, byPredicate, file("a", "Rome"));
        assertConflict(ConcurrentDeleteReadException.class, wholeTable, file("a", "Rome"));
    }

    @Test
    void fileAddedAgainDoesNotComeBackAfterItsRemoval() {
        Transaction newStatistics = table.begin();
        table.commit(OSLO.remove(1, true));

        assertConflict(
                ConcurrentDeleteDeleteException.class, newStatistics, OSLO.withDataChange(false));
    }

    @Test
    void applicationsAndDomainsConflictOnlyWithThemselves() {
        Transaction reader = table.begin();
        assertThat(reader.txnVersion("app")).isEqualTo(-1);
        Transaction sameApp = table.begin();
        Transaction sameDomain = table.begin();
        Transaction other = table.begin();
        table.commit(SetTransaction.of("app", 1), DomainMetadata.of("d", "1"));

        assertConflict(ConcurrentTransactionException.class, reader, file("a", "Oslo"));
        assertConflict(ConcurrentTransactionException.class, sameApp, SetTransaction.of("app", 2));
        assertConflict(
                ConcurrentTransactionException.class, sameDomain, DomainMetadata.of("d", "2"));
        commit(other, SetTransaction.of("other", 5), DomainMetadata.of("e", "1"));
        assertThat(table.begin().txnVersion("other")).isEqualTo(5);
    }

    @Test
    void changeOfMetadataConflictsWithEverything() {
        Transaction append = table.begin();
        table.set("owner", "ana");

        assertConflict(MetadataChangedException.class, append, file("a", "Oslo"));
    }

    @Test
    void changeOfProtocolConflictsOnlyWithAnother() {
        Transaction append = table.begin();
        Transaction upgrade = table.begin();
        table.commit(new Protocol(1, 7, Set.of(), Set.of("rowTracking")));

        assertConflict(ProtocolChangedException.class, upgrade, Protocol.of(1, 4));
        commit(append, file("a", "Oslo"));
        assertThat(table.latest().getAllFiles())
                .filteredOn(file -> file.path().equals("a"))
                .extracting(AddFile::baseRowId)
                .containsExactly(0L);
    }

    @Test
    void secondCreatorLoses() {
        LogOnlyTable fresh = open(folder.resolve("fresh"));
        Transaction loser = fresh.begin();
        fresh.commit(definition(Map.of()));

        assertThatThrownBy(() -> commit(loser, definition(Map.of())))
                .isInstanceOf(ProtocolChangedException.class)
                .hasMessageContaining("created the table");
    }

    @Test
    void constraintIsNotAddedOverRowsThatArrivedMeanwhile() {
        table.commit(OSLO.remove(1, true), ROME.remove(1, true));
        Transaction alter = table.begin();
        table.commit(file("a", "Oslo"));

        assertConflict(
                ConcurrentAppendException.class,
                alter,
                alter.metadata().withProperty("delta.constraints.positive", "id > 0"));
    }

    @Test
    void transactionThatMayNotRebaseLosesAnyRace() {
        Transaction append = table.begin().forbidRebase();
        table.commit(file("a", "Oslo"));

        assertConflict(ConcurrentWriteException.class, append, file("b", "Rome"));
    }

    private Transaction reading(String city) {
        Transaction transaction = table.begin();
        transaction
                .markFilesAsRead(
                        Expressions.equal(Expressions.column("city"), Expressions.literal(city)))
                .close();
        return transaction;
    }

    private static AddFile withVector(AddFile file) {
        return file.withDataChange(true)
                .withDeletionVector(
                        new DeletionVectorDescriptor("u", "^-aqEH.-t@S}K{vb[*k^", 1, 34, 1));
    }

    private void assertConflict(Class<?> kind, Transaction transaction, Action... actions) {
        long version = table.latest().getVersion();
        assertThatThrownBy(() -> commit(transaction, actions))
                .isInstanceOf(kind)
                .hasMessageContainingAll(folder.toString(), "version " + version);
        assertThat(table.latest().getVersion()).isEqualTo(version);
    }
}
