-- about: Rows that change primary key, shard key or unique value leave a stale copy or collide when their changes are merged.
-- tables: parts=bin seats=hall logins=realm
-- expect: same
-- setup
CREATE TABLE parts (id INT PRIMARY KEY, bin INT NOT NULL, story VARCHAR(30));
INSERT INTO parts SELECT i, i DIV 3, 'new' FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 90) SELECT i FROM c) c;
CREATE TABLE seats (id INT PRIMARY KEY, hall INT NOT NULL, seat INT, UNIQUE (hall, seat));
INSERT INTO seats SELECT i, i DIV 3, i MOD 3 FROM (WITH RECURSIVE c(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM c WHERE i < 23) SELECT i FROM c) c;
CREATE TABLE logins (
  id INT PRIMARY KEY, realm INT NOT NULL, name VARCHAR(20) COLLATE utf8mb4_unicode_ci, code VARCHAR(4) COLLATE utf8mb4_0900_bin,
  UNIQUE (realm, name(5)), UNIQUE (realm, code));
INSERT INTO logins SELECT 900 + i, i, 'zoe', 'k' FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 8) SELECT i FROM c) c;
-- live
UPDATE parts SET id = id + 1 WHERE id > 60 ORDER BY id DESC;
UPDATE parts SET id = -id, story = 'negated' WHERE id <= 10;
INSERT INTO parts VALUES (1, 0, 'same bin'), (2, 7, 'other bin');
UPDATE parts SET bin = bin + 1 WHERE id BETWEEN 20 AND 40;
UPDATE parts SET bin = bin - 1, story = 'returned' WHERE id BETWEEN 30 AND 40;
BEGIN;
UPDATE parts SET id = id + 1000, bin = bin + 2 WHERE id BETWEEN 41 AND 50;
UPDATE parts SET id = id - 1000, bin = bin + 1 WHERE id > 1045;
DELETE FROM parts WHERE id = 1041;
INSERT INTO parts VALUES (41, 2, 'reborn');
COMMIT;
BEGIN;
UPDATE seats SET seat = seat + 10;
UPDATE seats SET seat = (seat + 1) MOD 3;
COMMIT;
UPDATE seats SET seat = NULL WHERE seat = 0;
UPDATE seats SET seat = 0 WHERE seat = 1;
UPDATE seats SET seat = 1 WHERE seat IS NULL;
REPLACE INTO seats VALUES (0, 1, 2);
REPLACE INTO logins SELECT 700 + i, i, 'ZOË ', 'K' FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 8) SELECT i FROM c) c;
REPLACE INTO logins SELECT 800 + i, i, 'Zoe  Adams', 'ķ' FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 6) SELECT i FROM c) c;
REPLACE INTO logins SELECT 100 + i, i, 'zoé  Baker', 'k ' FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 4) SELECT i FROM c) c;
INSERT INTO logins SELECT 200 + i, i, 'yan', 'k' FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 8) SELECT i FROM c) c;
