-- about: The rows of an XA transaction prepared before the pipeline began are in neither its copy nor its stream.
-- tables: claims=id
-- expect: same
-- setup
CREATE TABLE claims (id INT PRIMARY KEY, verdict VARCHAR(9));
INSERT INTO claims SELECT i, 'waiting' FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 12) SELECT i FROM c) c;
XA START 'granted';
DELETE FROM claims WHERE id <= 2;
UPDATE claims SET verdict = 'granted' WHERE id IN (4, 5);
INSERT INTO claims VALUES (50, 'granted');
XA END 'granted';
XA PREPARE 'granted';
XA START 'denied';
UPDATE claims SET verdict = 'never' WHERE id = 9;
XA END 'denied';
XA PREPARE 'denied';
-- live
XA ROLLBACK 'denied';
INSERT INTO claims VALUES (60, 'before');
XA COMMIT 'granted';
UPDATE claims SET verdict = 'after' WHERE id IN (5, 6);
