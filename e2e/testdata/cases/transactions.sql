-- about: Savepoints, compression, triggers, foreign keys and XA put more, or less, into the binlog than one commit of one table's rows.
-- tables: tasks=id audit=task steps=id
-- expect: same
-- setup
CREATE TABLE tasks (id INT PRIMARY KEY, state TEXT);
CREATE TABLE audit (id INT AUTO_INCREMENT PRIMARY KEY, task INT NOT NULL, size INT);
CREATE TABLE graveyard (id INT, last_state TEXT);
CREATE TABLE steps (id INT PRIMARY KEY, task INT NOT NULL, FOREIGN KEY (task) REFERENCES tasks (id));
CREATE TRIGGER mark BEFORE INSERT ON tasks FOR EACH ROW SET NEW.state = CONCAT(NEW.state, '!');
CREATE TRIGGER watch AFTER UPDATE ON tasks FOR EACH ROW INSERT INTO audit VALUES (NULL, NEW.id, LENGTH(NEW.state));
CREATE TRIGGER bury AFTER DELETE ON tasks FOR EACH ROW INSERT INTO graveyard VALUES (OLD.id, OLD.state);
INSERT INTO tasks SELECT i, 'open' FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 30) SELECT i FROM c) c;
INSERT INTO steps SELECT i, 1 + i MOD 5 FROM (WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 20) SELECT i FROM c) c;
-- live
BEGIN;
UPDATE tasks SET state = 'before' WHERE id <= 3;
SAVEPOINT one;
DELETE FROM tasks WHERE id > 25;
SAVEPOINT two;
INSERT INTO tasks VALUES (40, 'never');
ROLLBACK TO one;
INSERT INTO tasks VALUES (41, 'after');
RELEASE SAVEPOINT one;
UPDATE steps SET task = 41 WHERE task = 5;
DELETE FROM tasks WHERE id = 5;
COMMIT;
SET binlog_transaction_compression = ON, binlog_rows_query_log_events = ON;
BEGIN;
UPDATE tasks SET state = REPEAT('squeezed ', 2000) WHERE id BETWEEN 6 AND 12;
DELETE FROM tasks WHERE id = 12;
COMMIT;
XA START 'kept', 'branch', 9;
UPDATE tasks SET state = REPEAT('prepared ', 99) WHERE id BETWEEN 13 AND 16;
XA END 'kept', 'branch', 9;
XA PREPARE 'kept', 'branch', 9;
SET binlog_transaction_compression = OFF;
XA START 'dropped';
DELETE FROM tasks WHERE id BETWEEN 17 AND 20;
INSERT INTO tasks VALUES (42, 'never');
XA END 'dropped';
XA PREPARE 'dropped';
UPDATE tasks, steps SET state = 'joined', task = 1 WHERE tasks.id = 21 AND steps.id = 1;
XA ROLLBACK 'dropped';
XA COMMIT 'kept', 'branch', 9;
XA START 'kept', 'branch', 9;
INSERT INTO tasks VALUES (13, ''), (43, 'at once') ON DUPLICATE KEY UPDATE state = 'again';
XA END 'kept', 'branch', 9;
XA COMMIT 'kept', 'branch', 9 ONE PHASE;
