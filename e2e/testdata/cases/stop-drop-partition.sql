-- about: Dropping a partition removes rows and logs none.
-- tables: stock=id
-- expect: stop
-- names: DROP PARTITION, syncer ddl
-- setup
CREATE TABLE stock (id INT PRIMARY KEY, amount INT, remark TEXT)
  PARTITION BY LIST (id MOD 2) (PARTITION even VALUES IN (0), PARTITION odd VALUES IN (1));
INSERT INTO stock SELECT i, i, 'counted' FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 12) SELECT i FROM c) c;
-- live
UPDATE stock SET amount = -1 WHERE id < 5;
-- fault
ALTER TABLE stock DROP PARTITION even;
INSERT INTO stock (id) VALUES (101);
