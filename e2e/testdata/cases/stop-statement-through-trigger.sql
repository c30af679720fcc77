-- about: A write logged as a statement can reach the followed table without naming it.
-- tables: stock=id
-- expect: stop
-- names: binlog_format
-- setup
CREATE TABLE stock (id INT PRIMARY KEY, amount INT, remark TEXT);
INSERT INTO stock SELECT i, i, 'counted' FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 12) SELECT i FROM c) c;
CREATE TABLE sales (item INT);
CREATE TRIGGER sell AFTER INSERT ON sales FOR EACH ROW UPDATE stock SET amount = amount - 1 WHERE id = NEW.item;
-- live
UPDATE stock SET amount = -1 WHERE id < 5;
-- fault
SET binlog_format = 'STATEMENT';
INSERT INTO sales VALUES (7);
SET binlog_format = 'ROW';
INSERT INTO stock (id) VALUES (101);
