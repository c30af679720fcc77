-- about: Another primary key changes what identifies a row.
-- tables: stock=id
-- expect: stop
-- names: PRIMARY KEY, syncer ddl
-- setup
CREATE TABLE stock (id INT PRIMARY KEY, amount INT, remark TEXT);
INSERT INTO stock SELECT i, i, 'counted' FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 12) SELECT i FROM c) c;
-- live
UPDATE stock SET amount = -1 WHERE id < 5;
-- fault
ALTER TABLE stock DROP PRIMARY KEY, ADD PRIMARY KEY (id, amount);
INSERT INTO stock (id, amount) VALUES (1, 101);
