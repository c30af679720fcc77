-- about: Generated columns cannot be written, defaults must not run again, and invisible columns and keys are missing from SELECT *.
-- tables: quotes=id hits=page readings=sensor
-- expect: same
-- setup
SET timestamp = 900000000;
CREATE TABLE quotes (
  id INT PRIMARY KEY, price INT NOT NULL CHECK (price >= 0), doubled INT AS (price * 2), label VARCHAR(20) AS (CONCAT('#', id)) STORED,
  secret INT INVISIBLE DEFAULT 5, token BINARY(16) DEFAULT (UUID_TO_BIN(UUID())), tags JSON DEFAULT ('[1]'),
  made TIMESTAMP DEFAULT NOW(), changed DATETIME(3) DEFAULT NOW(3) ON UPDATE NOW(3), `select` INT, `a``b` INT,
  INDEX ((price + id)), INDEX ((CAST(tags AS UNSIGNED ARRAY))), INDEX (doubled), FULLTEXT (label));
INSERT INTO quotes (id, price, secret) SELECT i, i * 3, -i FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 12) SELECT i FROM c) c;
CREATE TABLE readings (sensor INT, at INT, level INT, PRIMARY KEY (sensor, at))
  PARTITION BY RANGE (at) (PARTITION past VALUES LESS THAN (10), PARTITION rest VALUES LESS THAN MAXVALUE);
INSERT INTO readings SELECT i MOD 5, i, 0 FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 20) SELECT i FROM c) c;
SET sql_generate_invisible_primary_key = ON;
CREATE TABLE hits (page INT NOT NULL, agent VARCHAR(9));
INSERT INTO hits SELECT i MOD 4, 'twin' FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 12) SELECT i FROM c) c;
-- live
SET timestamp = 950000000.5;
INSERT INTO quotes (id, price) SELECT id + 20, price FROM quotes;
UPDATE quotes SET price = price + 1, changed = changed WHERE id MOD 3 = 0;
UPDATE quotes SET secret = NULL, `a``b` = 1 WHERE id MOD 3 = 1;
DELETE FROM quotes WHERE id IN (2, 25);
UPDATE readings SET at = at + 100, level = 1 WHERE at < 5;
DELETE FROM readings WHERE at IN (7, 17);
INSERT INTO hits SELECT * FROM hits;
DELETE FROM hits WHERE page = 1 LIMIT 2;
UPDATE hits SET agent = 'single' WHERE page = 2 LIMIT 1;
