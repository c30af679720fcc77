-- about: Columns left out of a minimal row image look like NULL.
-- tables: stock=id
-- expect: stop
-- names: binlog_row_image, stock
-- setup
CREATE TABLE stock (id INT PRIMARY KEY, amount INT, remark TEXT);
INSERT INTO stock SELECT i, i, 'counted' FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 12) SELECT i FROM c) c;
-- live
UPDATE stock SET amount = -1 WHERE id < 5;
-- fault
SET binlog_row_image = 'MINIMAL';
UPDATE stock SET amount = 0;
SET binlog_row_image = 'FULL';
INSERT INTO stock (id) VALUES (101);
