-- about: Batches must be bounded in bytes, escaping can double a value, and a row above 16 MiB takes several packets.
-- tables: files=id
-- expect: same
-- setup
CREATE TABLE files (id INT PRIMARY KEY, body LONGBLOB, tail INT);
INSERT INTO files SELECT i, REPEAT(CHAR(0, 39, 92, i), 30000), i FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 40) SELECT i FROM c) c;
-- live
INSERT INTO files SELECT id + 40, REVERSE(body), tail FROM files;
INSERT INTO files VALUES (99, REPEAT(x'5C0027FE', 4300000), 7);
DELETE FROM files WHERE id MOD 10 = 0;
