-- about: Text is garbled when taken for UTF-8, padding differs between a query and the binlog, and an ENUM's label is not its position.
-- tables: phrases=id digests=digest choices=id
-- expect: same
-- setup
SET sql_mode = '';
CREATE TABLE phrases (
  id INT PRIMARY KEY, l1 CHAR(12) CHARACTER SET latin1, sj VARCHAR(12) CHARACTER SET sjis, gb TEXT CHARACTER SET gbk,
  u16 CHAR(12) CHARACTER SET utf16, u32 VARCHAR(70) CHARACTER SET utf32, mb3 TINYTEXT CHARACTER SET utf8mb3,
  mb4 CHAR(200), turn INT DEFAULT 0);
INSERT INTO phrases VALUES
  (1, 'Smørrebrød', '表示ソ', '乗客', 'a𐍈 ', '🧭 north', 'ñandú', '🧭  ', 0),
  (2, _latin1 x'818F90C3A4', _sjis x'955C27', _gbk x'D55C5C', _utf16 x'FFFE00270000', _utf32 x'0000005C', 'a\0b', '\\\'\Z\n', 0),
  (3, '', '', '', '', ' ', 'NULL', '\\N', 0),
  (4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0);
CREATE TABLE digests (digest BINARY(6) PRIMARY KEY, i INT, loose VARBINARY(6), wide BINARY(255));
INSERT INTO digests SELECT LEFT(UNHEX(HEX(CRC32(i))), 2 + i MOD 3), i, x'010000', x'20' FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 30) SELECT i FROM c) c;
INSERT INTO digests VALUES ('', 0, '', ''), (x'000000002020', 31, x'00', NULL);
CREATE TABLE choices (
  id INT, rank_ ENUM('3', '0', '1', '') NOT NULL, word ENUM('o''clock', 'a,b', 'NULL', 'größer', 'x\\y') CHARACTER SET latin1,
  turn INT DEFAULT 0, PRIMARY KEY (id, rank_));
INSERT INTO choices SELECT i DIV 5, i MOD 5, i MOD 6, 0 FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 30) SELECT i FROM c) c;
-- live
SET sql_mode = '';
INSERT INTO phrases SELECT id + 5, l1, sj, gb, u16, u32, mb3, mb4, 1 FROM phrases;
UPDATE phrases SET turn = 2 WHERE id < 4;
INSERT INTO digests SELECT LEFT(UNHEX(HEX(CRC32(i))), 2 + i MOD 3), i, x'0000', x'0001' FROM (WITH RECURSIVE c(i) AS (SELECT 40 UNION ALL SELECT i + 1 FROM c WHERE i < 60) SELECT i FROM c) c;
UPDATE digests SET loose = CONCAT(loose, x'00') WHERE i MOD 2 = 0;
DELETE FROM digests WHERE i MOD 5 = 1;
INSERT INTO choices SELECT id + 10, rank_ + 0, word + 0, 1 FROM choices;
UPDATE choices SET turn = 2, word = 'no such word' WHERE rank_ = '1';
DELETE FROM choices WHERE rank_ + 0 IN (0, 1) AND id MOD 2 = 1;
UPDATE choices SET rank_ = 0 WHERE rank_ = '0' AND id MOD 2 = 1;
