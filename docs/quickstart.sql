-- A catalog over a folder. Each table in it is a plain Delta table.
CREATE CATALOG lake WITH ('type' = 'deltaj', 'warehouse' = 'target/quickstart');
USE CATALOG lake;
DROP TABLE IF EXISTS calls;

CREATE TABLE calls (id INT, city STRING, seconds INT) PARTITIONED BY (city);

-- Stream 1,000 rows in. Each checkpoint becomes one Delta commit.
SET 'execution.checkpointing.interval' = '500 ms';
CREATE TEMPORARY TABLE ticks (id INT) WITH (
  'connector' = 'datagen', 'rows-per-second' = '500', 'number-of-rows' = '1000',
  'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '1000');
INSERT INTO calls
SELECT id, ARRAY['Berlin', 'Lisbon', 'Oslo'][MOD(id, 3) + 1], MOD(id * 37, 600) FROM ticks;

-- Read them.
SET 'execution.runtime-mode' = 'batch';
RESET 'execution.checkpointing.interval';
SELECT city, COUNT(*) AS calls, AVG(seconds) AS mean_seconds FROM calls GROUP BY city ORDER BY city;

-- A writer that has one more column than the table.
CREATE TEMPORARY TABLE wider (district STRING) LIKE calls;

-- Expect an error: the table's schema is enforced.
INSERT INTO wider VALUES (1001, 'Oslo', 42, 'Frogner');

-- With merge, one commit adds the column and the row.
INSERT INTO wider /*+ OPTIONS('sink.schema-evolution' = 'merge') */
VALUES (1001, 'Oslo', 42, 'Frogner');
SELECT * FROM calls WHERE id > 998 ORDER BY id;

-- An overwrite follows the same rule.
CREATE TEMPORARY TABLE widest (long_call BOOLEAN) LIKE calls;

-- Expect an error: the table has no column long_call.
INSERT OVERWRITE widest SELECT *, seconds > 300 FROM calls;

INSERT OVERWRITE widest /*+ OPTIONS('sink.schema-evolution' = 'merge') */
SELECT *, seconds > 300 FROM calls;
SELECT * FROM calls WHERE id = 1;

-- Version 1, the first checkpoint's commit, is still there as it was.
SELECT * FROM `calls@v1` WHERE id = 1;

-- Deleting one record changes one file.
DELETE FROM calls WHERE id = 500;
SELECT operation, operationMetrics['numDeletedRows'] AS deleted_rows,
  operationMetrics['numRemovedFiles'] AS files_replaced
FROM `calls$history` WHERE operation = 'DELETE';
