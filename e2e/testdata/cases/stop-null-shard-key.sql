-- about: A row whose shard key is NULL belongs to no shard, and no part of its transaction may arrive.
-- tables: stock=amount
-- expect: stop
-- names: NULL, id=7
-- setup
CREATE TABLE stock (id INT PRIMARY KEY, amount INT, remark TEXT);
INSERT INTO stock SELECT i, i, 'counted' FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 12) SELECT i FROM c) c;
-- live
UPDATE stock SET amount = -1 WHERE id < 5;
-- fault
BEGIN;
UPDATE stock SET remark = 'moved';
UPDATE stock SET amount = NULL WHERE id = 7;
COMMIT;
INSERT INTO stock (id, amount) VALUES (101, 1);
