-- about: A table dropped in a list with others, and made again, is not the table that was copied.
-- tables: stock=id
-- expect: stop
-- names: DROP TABLE, syncer ddl
-- setup
CREATE TABLE stock (id INT PRIMARY KEY, amount INT, remark TEXT);
INSERT INTO stock SELECT i, i, 'counted' FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 12) SELECT i FROM c) c;
-- live
UPDATE stock SET amount = -1 WHERE id < 5;
-- fault
DROP TABLE IF EXISTS absent, stock;
CREATE TABLE stock (id INT PRIMARY KEY, amount INT, remark TEXT);
INSERT INTO stock (id) VALUES (101);
