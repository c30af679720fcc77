-- about: Statements about other objects, and other tables' badly logged writes, must pass even when they mention the followed table.
-- tables: goods=id
-- expect: same
-- setup
CREATE TABLE goods (id INT PRIMARY KEY, amount INT);
INSERT INTO goods SELECT i, 0 FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 12) SELECT i FROM c) c;
-- live
CREATE TABLE goods_map (goods POINT NOT NULL SRID 0, doc JSON, KEY ((CAST(doc AS SIGNED ARRAY)))) COMMENT 'DROP TABLE goods';
CREATE TABLE goods_then (PRIMARY KEY (id)) AS SELECT * FROM goods;
UPDATE goods SET amount = 1 WHERE id < 9;
CREATE VIEW few_goods AS SELECT * FROM goods WHERE amount < 1;
CREATE PROCEDURE wipe() BEGIN DELETE FROM goods; DROP TABLE goods; END;
CREATE FUNCTION more(n INT) RETURNS INT DETERMINISTIC RETURN n + 1;
CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY DISABLE DO TRUNCATE goods;
UPDATE goods SET amount = more(amount) WHERE id < 5;
CREATE TABLE spare LIKE goods;
ALTER TABLE spare ADD goods INT, DROP amount;
SET binlog_row_image = 'MINIMAL';
UPDATE goods_then SET amount = 5;
CREATE DATABASE next_door;
CREATE TABLE next_door.goods LIKE goods;
SET binlog_row_image = 'FULL', binlog_format = 'STATEMENT';
INSERT INTO next_door.goods SELECT id + 50, amount FROM goods;
SET binlog_format = 'ROW';
DELETE FROM next_door.goods WHERE id > 55;
DROP DATABASE next_door;
TRUNCATE spare;
RENAME TABLE spare TO `goods `` spare`;
CREATE TEMPORARY TABLE goods (x INT);
DROP TEMPORARY TABLE goods;
CREATE ROLE goods;
GRANT SELECT ON goods TO goods;
DROP ROLE goods;
ANALYZE TABLE goods;
FLUSH TABLES goods;
FLUSH BINARY LOGS;
DROP TABLE goods_then, goods_map;
DROP VIEW few_goods;
DELETE FROM goods WHERE id = 12;
