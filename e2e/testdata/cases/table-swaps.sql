-- about: Online schema changes fill a table of another name and rename it into place, so the followed name never sees the ALTER.
-- tables: people=id pets=id
-- expect: same
-- setup
CREATE TABLE people (id INT PRIMARY KEY, age INT);
INSERT INTO people SELECT i, 20 + i FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 12) SELECT i FROM c) c;
CREATE TABLE pets LIKE people;
INSERT INTO pets SELECT * FROM people;
-- live
CREATE /* gh-ost */ TABLE _people_ghc (hint VARCHAR(9) PRIMARY KEY);
CREATE /* gh-ost */ TABLE _people_gho LIKE people;
ALTER /* gh-ost */ TABLE _people_gho ADD city VARCHAR(9) NOT NULL DEFAULT 'Oslo' AFTER id;
UPDATE people SET age = 0 WHERE id < 3;
INSERT INTO _people_gho (id, age) SELECT * FROM people;
INSERT INTO _people_ghc VALUES ('done');
RENAME /* gh-ost */ TABLE people TO _people_del, _people_gho TO people;
INSERT INTO people VALUES (30, 'Lima', 5);
DROP TABLE _people_ghc, _people_del;
UPDATE people SET city = 'Pune' WHERE id MOD 5 = 0;
CREATE TABLE _pets_new (id INT PRIMARY KEY, age INT);
ALTER TABLE _pets_new ADD legs INT DEFAULT 4;
CREATE TRIGGER pt_osc_pets_del AFTER DELETE ON pets FOR EACH ROW DELETE IGNORE FROM _pets_new WHERE id = OLD.id;
INSERT IGNORE INTO _pets_new (id, age) SELECT * FROM pets;
DELETE FROM pets WHERE id = 4;
RENAME TABLE pets TO _pets_old, _pets_new TO pets;
DROP TABLE IF EXISTS _pets_old;
UPDATE pets SET legs = 2 WHERE id < 4;
