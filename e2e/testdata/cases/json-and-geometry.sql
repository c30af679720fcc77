-- about: JSON text hides the types of its leaves, an update may be logged as a list of edits, and a geometry is more than its WKB.
-- tables: papers=id settings=id maps=id
-- expect: same
-- setup
CREATE TABLE papers (id INT PRIMARY KEY, doc JSON, leaf VARCHAR(20) AS (JSON_TYPE(doc->'$[0]')) STORED, turn INT DEFAULT 0);
INSERT INTO papers (id, doc) VALUES
  (1, '[7.0, 1e22, -0.0, 5e-324, 0.30000000000000004, "\\u0001\\\\ \\"ß\\" 🦉"]'),
  (2, '[18446744073709551615, -9223372036854775808, 32768, {"": {}, "bb": [], "c": null}]'),
  (3, JSON_ARRAY(12.500, 12.5e0, 123456789012345678901234567890.10, CAST(5 AS UNSIGNED), CAST(5 AS DECIMAL))),
  (4, JSON_ARRAY(DATE'2001-02-03', '2001-02-03', TIME'-100:00:00.25', TIMESTAMP'2001-02-03 04:05:06')),
  (5, JSON_ARRAY(x'00FF27', 'base64:type15:AP8n', JSON_OBJECT('deep', JSON_ARRAY(0.50)))),
  (6, JSON_ARRAY(FALSE, REPEAT('w', 66000), 100000)),
  (7, 'null'), (8, NULL), (9, '"just text"'), (10, CAST(1.10 AS JSON));
CREATE TABLE settings (id INT PRIMARY KEY, spare JSON, a JSON, b JSON);
INSERT INTO settings SELECT i, NULL,
  JSON_OBJECT('mode', 'manual', 'gain', 1, 'queue', JSON_ARRAY(10, 20, 30), 'odd key', 1.50, 'filler', REPEAT('f', 400)),
  JSON_ARRAY(0, 0, REPEAT('g', 400)) FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 10) SELECT i FROM c) c;
CREATE TABLE maps (id INT PRIMARY KEY, pin POINT NOT NULL SRID 4326, area GEOMETRY, SPATIAL INDEX (pin));
INSERT INTO maps VALUES
  (1, ST_GeomFromText('POINT(64.1 -21.9)', 4326), ST_GeomFromText('MULTIPOLYGON(((0 0, 4 0, 0 4, 0 0)))', 3857)),
  (2, ST_GeomFromText('POINT(-90 180)', 4326), ST_GeomFromText('GEOMETRYCOLLECTION()')),
  (3, ST_GeomFromText('POINT(1 2)', 4326), NULL);
-- live
INSERT INTO papers (id, doc) SELECT id + 11, doc FROM papers;
UPDATE papers SET turn = 1 WHERE id < 8;
SET binlog_row_value_options = 'PARTIAL_JSON';
UPDATE papers SET doc = JSON_REMOVE(doc, '$[1]') WHERE id IN (14, 15, 16);
UPDATE settings SET a = JSON_REPLACE(a, '$.gain', 2, '$.mode', 'auto') WHERE id < 4;
UPDATE settings SET a = JSON_REMOVE(a, '$.queue[1]', '$.queue[1]', '$.gain'), b = JSON_SET(b, '$[0]', 1, '$[1]', 2) WHERE id IN (3, 4, 5);
UPDATE settings SET a = JSON_SET(a, '$."odd key"', 2.25, '$.z', DATE'2020-01-01', '$.queue[7]', 40), b = '{}' WHERE id IN (6, 7);
UPDATE settings SET a = JSON_SET(a, '$.gain', 1), spare = '[]' WHERE id = 8;
UPDATE settings SET a = JSON_SET(a, '$.queue[last]', 'x'), id = 109 WHERE id = 9;
INSERT INTO maps SELECT id + 5, pin, area FROM maps;
UPDATE maps SET area = pin WHERE id = 3;
