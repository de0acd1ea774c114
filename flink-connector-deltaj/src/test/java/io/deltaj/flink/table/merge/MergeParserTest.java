package io.deltaj.flink.table.merge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MergeParserTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '^',
            textBlock =
                    """
            ^^ | expected MERGE, but found the end
            MERGE t USING s | expected INTO, but found "t USING s"
            MERGE INTO t /*+ OPTIONS('a' = 'b') */ USING s | takes no hints
            MERGE INTO t USING SELECT 1 | parentheses around the query
            MERGE INTO t USING (SELECT 1 ON TRUE | a pair of brackets
            MERGE INTO t USING s WHEN MATCHED THEN DELETE | expected ON
            MERGE INTO t USING s ON a = 'b WHEN MATCHED THEN DELETE | the ' at position 29 is never closed
            MERGE INTO t USING s ON a) OR (b WHEN MATCHED THEN DELETE | an opening bracket
            MERGE INTO t USING s ON a | expected WHEN
            ~ MATCHED AND THEN DELETE | expected an expression
            ~ MATCHED THEN INSERT * | expected UPDATE or DELETE
            ~ MATCHED THEN UPDATE SET a = 1 WHERE b | expected WHEN or the end
            ~ MATCHED THEN DELETE WHEN MATCHED AND b THEN DELETE | only the last WHEN MATCHED clause
            ~ NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY TARGET THEN INSERT * | only the last WHEN NOT MATCHED clause
            ~ NOT MATCHED BY SOURCE THEN DELETE WHEN NOT MATCHED BY SOURCE THEN DELETE | only the last WHEN NOT MATCHED BY SOURCE
            ~ NOT MATCHED THEN DELETE | expected INSERT
            ~ NOT MATCHED BY SOURCE THEN UPDATE SET * | expected a column
            ~ MATCHED THEN DELETE; DROP TABLE t | one statement
            """)
    void aMalformedStatementIsRefusedWhereItGoesWrong(String statement, String message) {
        assertThatThrownBy(
                        () ->
                                MergeParser.parse(
                                        statement.replace("~", "MERGE INTO t USING s ON a WHEN")))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(message);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
            a = 1 AND (b AND (c OR d)) | a = 1; b; c OR d
            a AND b OR c | a AND b OR c
            a OR .5 > b AND c | a OR .5 > b AND c
            a = 1.or b AND c | a = 1.or b AND c
            a AND .5e1 > t.1st | a; .5e1 > t.1st
            a NOT BETWEEN 1 AND 2 AND b | a NOT BETWEEN 1 AND 2; b
            CASE WHEN a AND t.end THEN b OR c END AND (d) = (e) | CASE WHEN a AND t.end THEN b OR c END; (d) = (e)
            NOT (a AND b) AND (SELECT c AND d) | NOT (a AND b); (SELECT c AND d)
            """)
    void aConditionIsSplitOnlyWhereEveryPartMustHold(String condition, String parts) {
        assertThat(MergeExpressions.conjuncts(Token.split(condition)))
                .map(Token::print)
                .containsExactly(parts.split("; "));
    }
}
