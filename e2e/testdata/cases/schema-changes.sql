-- about: Each event must be read with the columns it was written with, and the shards must change at the same point in the stream.
-- tables: items=id
-- expect: same
-- setup
CREATE TABLE items (id INT PRIMARY KEY, a INT, b INT, size ENUM('s', 'm') DEFAULT 's', name VARCHAR(5));
INSERT INTO items SELECT i, i + 100, i + 200, 'm', 'old' FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 12) SELECT i FROM c) c;
-- live
UPDATE items SET a = a + 1 WHERE id < 5;
ALTER TABLE items MODIFY b INT AFTER id;
INSERT INTO items (id, a, b) VALUES (21, 1, 2), (22, 3, 4);
ALTER TABLE items ADD lead_in INT NOT NULL DEFAULT 8 FIRST, ADD total INT AS (a + b);
INSERT INTO items (id, lead_in, a, b) VALUES (23, 5, 6, 7);
ALTER TABLE items MODIFY name VARCHAR(300), MODIFY size ENUM('s', 'm', 'l') DEFAULT 's';
UPDATE items SET name = REPEAT('n', 300), size = 'l' WHERE id MOD 4 = 1;
ALTER TABLE items RENAME COLUMN name TO title;
CREATE INDEX by_title ON items (title);
SET NAMES latin1, time_zone = '+02:00', sql_mode = 'ANSI_QUOTES';
/* a comment first */ alter table "items" add "año" TIMESTAMP NULL DEFAULT '2020-02-02 02:02:02';
UPDATE items SET title = 'last' WHERE id MOD 4 = 2;
DELETE FROM items WHERE id = 3;
OPTIMIZE TABLE items;
