-- about: A write logged as a statement has no rows, so it would vanish. The rows that its transaction did log must not arrive alone.
-- tables: stock=id
-- expect: stop
-- names: binlog_format, stock
-- setup
CREATE TABLE stock (id INT PRIMARY KEY, amount INT, remark TEXT);
INSERT INTO stock SELECT i, i, 'counted' FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 12) SELECT i FROM c) c;
-- live
UPDATE stock SET amount = -1 WHERE id < 5;
-- fault
SET binlog_format = 'MIXED';
BEGIN;
INSERT INTO stock VALUES (50, 1, UUID());
DELETE FROM stock WHERE id > 8;
COMMIT;
SET binlog_format = 'ROW';
INSERT INTO stock (id) VALUES (101);
