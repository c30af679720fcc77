-- about: Signs, top bits, last digits and a key of zero are lost when a number passes through another type or through text.
-- tables: counters=id measures=id flags=id sequence=id
-- expect: same
-- setup
SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,STRICT_ALL_TABLES';
CREATE TABLE counters (
  id BIGINT UNSIGNED PRIMARY KEY, since YEAR, a TINYINT, b TINYINT UNSIGNED, c SMALLINT UNSIGNED, d MEDIUMINT,
  e MEDIUMINT UNSIGNED, f INT, g INT UNSIGNED, h BIGINT, padded INT(7) ZEROFILL, turn INT DEFAULT 0);
INSERT INTO counters VALUES
  (~0, 2155, -128, 255, 65535, -8388608, 16777215, -2147483648, 4294967295, -9223372036854775808, 12, 0),
  (1 << 63, 0, -1, 128, 32768, -1, 8388608, -1, 2147483648, -1, 0, 0),
  ((1 << 53) + 1, 1901, 127, 127, 32767, 8388607, 8388607, 2147483647, 2147483647, 9223372036854775807, NULL, 0);
CREATE TABLE measures (
  id INT PRIMARY KEY, f FLOAT, d DOUBLE, rounded FLOAT(7,4), money DECIMAL(65,30), part DECIMAL(4,4),
  padded DECIMAL(8,2) ZEROFILL, turn INT DEFAULT 0);
INSERT INTO measures VALUES
  (1, 0.1, 0.1e0 + 0.2e0, 999.9999, CONCAT(REPEAT('9', 35), '.', REPEAT('9', 30)), -0.0001, 1.5, 0),
  (2, 3.4028234e38, 1.7976931348623157e308, -999.9999, CONCAT('-0.', REPEAT('0', 29), '1'), 0.9999, 0, 0),
  (3, 1.4e-45, 4.9e-324, 0.0001, 1000000000.000000001, 0, NULL, 0),
  (4, -0e0, -0e0, 1.2345, 0, NULL, 999999.99, 0),
  (5, 1234567.9, 123456789012345678, NULL, NULL, 0.5, 7, 0);
CREATE TABLE flags (
  id INT PRIMARY KEY, b1 BIT(1), b9 BIT(9), b64 BIT(64), lookalike SET('2', '8', '1'), turn INT DEFAULT 0,
  members SET(
    'a0', 'a1', 'a2', 'a3', 'a4', 'a5', 'a6', 'a7', 'b0', 'b1', 'b2', 'b3', 'b4', 'b5', 'b6', 'b7', 'c0', 'c1', 'c2',
    'c3', 'c4', 'c5', 'c6', 'c7', 'd0', 'd1', 'd2', 'd3', 'd4', 'd5', 'd6', 'd7', 'e0', 'e1', 'e2', 'e3', 'e4', 'e5',
    'e6', 'e7', 'f0', 'f1', 'f2', 'f3', 'f4', 'f5', 'f6', 'f7', 'g0', 'g1', 'g2', 'g3', 'g4', 'g5', 'g6', 'g7', 'h0',
    'h1', 'h2', 'h3', 'h4', 'h5', 'h6', 'h7'));
INSERT INTO flags VALUES
  (1, 1, 511, ~0, '1', 0, ~0), (2, 0, 256, 1 << 63, '8', 0, 'h7'), (3, 0, ASCII('7'), 0x3132, '2,1', 0, 'a0,d7,e0'),
  (4, NULL, 0, 0, '', 0, '');
CREATE TABLE sequence (id INT AUTO_INCREMENT PRIMARY KEY, lane INT);
INSERT INTO sequence VALUES (-5, 1), (0, 1), (3, 1);
-- live
SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,STRICT_ALL_TABLES';
INSERT INTO counters SELECT id - 1, since, a, b, c, d, e, f, g, h, padded, 1 FROM counters;
UPDATE counters SET turn = turn + 1 WHERE since > 0;
DELETE FROM counters WHERE id = 1 << 63;
INSERT INTO measures SELECT id + 5, f, d, rounded, money, part, padded, 1 FROM measures;
UPDATE measures SET turn = turn + 1, part = -part WHERE id < 5;
INSERT INTO flags SELECT id + 5, b1, b9, b64, lookalike, 1, members FROM flags;
UPDATE flags SET b64 = ~b64 WHERE id IN (2, 4);
DELETE FROM sequence WHERE id = 0;
INSERT INTO sequence VALUES (NULL, 2), (0, 2), (-2147483648, 2);
UPDATE sequence SET lane = 3 WHERE id <= 0;
