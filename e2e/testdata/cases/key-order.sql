-- about: An index orders these keys otherwise than their bytes do, so a copy that compares them itself skips rows or never ends.
-- tables: terms=term batches=owner crates=dock notes=id
-- expect: same
-- setup
SET cte_max_recursion_depth = 10000;
CREATE TABLE terms (term VARCHAR(16) COLLATE utf8mb4_0900_ai_ci PRIMARY KEY, i INT, uses INT DEFAULT 0);
INSERT INTO terms (term, i) SELECT CONCAT(ELT(1 + i MOD 6, 'Zebra', 'ant', 'Öl', 'oak', '[x', 'ßee'), i), i FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 2500) SELECT i FROM c) c;
CREATE TABLE batches (
  tier ENUM('z', 'm', 'a'), bits BIT(10), serial DECIMAL(40,3), owner INT, uses INT DEFAULT 0, PRIMARY KEY (tier, bits DESC, serial));
INSERT INTO batches SELECT 1 + i MOD 3, i MOD 4 * 255, 5000000000000000000000000000000 + i / 1000, i MOD 50, 0 FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 2500) SELECT i FROM c) c;
CREATE TABLE crates (nickname INT, dock INT NOT NULL, slot INT NOT NULL, uses INT DEFAULT 0, UNIQUE (nickname), UNIQUE (slot, dock));
INSERT INTO crates SELECT NULL, i MOD 7, i DIV 7, 0 FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 40) SELECT i FROM c) c;
CREATE TABLE notes (id INT, title TEXT, weight FLOAT, PRIMARY KEY (title(4), weight));
INSERT INTO notes SELECT i, CONCAT('no', i MOD 9, ' ', 99 - i), i / 7 FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 40) SELECT i FROM c) c;
-- live
UPDATE terms SET term = UPPER(term) WHERE i <= 30;
UPDATE terms SET term = REPLACE(term, 'Ö', 'o'), uses = 1 WHERE i BETWEEN 20 AND 90;
DELETE FROM terms WHERE i BETWEEN 100 AND 110;
INSERT INTO terms VALUES ('zebra102', 102, 2), ('ANT103', 103, 2);
INSERT INTO batches SELECT tier, bits, -serial, owner, 1 FROM batches WHERE owner = 1;
UPDATE batches SET uses = 2 WHERE owner = 2;
DELETE FROM batches WHERE owner = 3;
UPDATE crates SET slot = slot + 50, nickname = dock WHERE slot = 2;
DELETE FROM crates WHERE slot = 3;
INSERT INTO crates VALUES (NULL, 1, 2, 1), (NULL, 2, 3, 1);
UPDATE notes SET title = CONCAT(title, ' longer') WHERE id MOD 3 = 0;
DELETE FROM notes WHERE id MOD 3 = 1;
