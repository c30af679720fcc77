-- about: An exchange replaces the followed table's rows, in a statement about another table.
-- tables: stock=id
-- expect: stop
-- names: EXCHANGE PARTITION
-- setup
CREATE TABLE stock (id INT PRIMARY KEY, amount INT, remark TEXT);
INSERT INTO stock SELECT i, i, 'counted' FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 12) SELECT i FROM c) c;
CREATE TABLE archive LIKE stock;
ALTER TABLE archive PARTITION BY RANGE (id) (PARTITION whole VALUES LESS THAN MAXVALUE);
-- live
UPDATE stock SET amount = -1 WHERE id < 5;
-- fault
ALTER TABLE archive EXCHANGE PARTITION whole WITH TABLE stock;
INSERT INTO stock (id) VALUES (101);
