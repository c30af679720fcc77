-- about: A tagged GTID has an event type and a spelling of its own, in the stream and in the position that it starts from.
-- tables: runs=id
-- expect: same
-- needs: 8.4
-- setup
CREATE TABLE runs (id INT PRIMARY KEY, turn INT);
SET gtid_next = 'AUTOMATIC:seed';
INSERT INTO runs SELECT i, 0 FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 8) SELECT i FROM c) c;
-- live
SET gtid_next = 'AUTOMATIC:Batch_2';
UPDATE runs SET turn = 1 WHERE id > 2;
ALTER TABLE runs ADD extra INT DEFAULT 4;
SET gtid_next = 'AUTOMATIC';
DELETE FROM runs WHERE id = 3;
SET gtid_next = 'AUTOMATIC:seed';
INSERT INTO runs VALUES (9, 2, 5);
