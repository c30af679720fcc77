-- about: Dates that no calendar has, negative times and instants shift or are refused when a time zone or a strict session touches them.
-- tables: calendar=id instants=id
-- expect: same
-- setup
SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+00:00';
CREATE TABLE calendar (
  id INT, day DATE, moment DATETIME(5), t0 TIME, t1 TIME(1), t4 TIME(4), t6 TIME(6), turn INT DEFAULT 0,
  PRIMARY KEY (day, t1, id));
INSERT INTO calendar VALUES
  (1, '0000-00-00', '0000-00-00 00:00:00', '-838:59:59', '-00:00:00.1', '-00:00:00.0001', '-00:00:00.999999', 0),
  (2, '1999-00-31', '2021-02-31 00:00:00.00001', '838:59:59', '-00:00:59.9', '-100:00:00.5', '-837:59:59.000001', 0),
  (3, '2022-11-31', '9999-12-31 23:59:59.99999', '100:00:00', '00:00:00', '00:00:00.9999', '24:00:00', 0),
  (4, '0000-03-01', '1582-10-05 12:00:00', '-00:00:01', '838:59:59', NULL, NULL, 0);
CREATE TABLE instants (
  id INT, seen TIMESTAMP(3) NOT NULL, whole TIMESTAMP NULL DEFAULT '2001-09-09 01:46:40', wall DATETIME,
  turn INT DEFAULT 0, PRIMARY KEY (seen, id));
INSERT INTO instants VALUES
  (1, '1970-01-01 00:00:01', '2038-01-19 03:14:07', '1969-12-31 23:59:59', 0),
  (2, '0000-00-00 00:00:00', '0000-00-00 00:00:00', '2024-03-10 02:30:00', 0),
  (3, '2024-11-03 04:00:00.001', '2024-11-03 05:00:00', '2024-11-03 01:30:00', 0),
  (4, '2024-11-03 05:00:00.001', NULL, NULL, 0);
-- live
SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+00:00';
INSERT INTO calendar SELECT id + 5, day, moment, t0, t1, t4, t6, 1 FROM calendar;
UPDATE calendar SET turn = 2 WHERE id < 4;
DELETE FROM calendar WHERE id IN (6, 2);
INSERT INTO instants SELECT id + 5, seen, whole, wall, 1 FROM instants;
DELETE FROM instants WHERE id IN (2, 8);
SET time_zone = '+13:45';
INSERT INTO instants (id, seen, wall) VALUES (20, '2024-01-01 03:00:00.5', '2024-01-01 03:00:00');
SET time_zone = '-11:00';
UPDATE instants SET whole = '2024-02-29 23:00:00', turn = 2 WHERE id IN (1, 4);
