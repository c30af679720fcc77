-- about: A foreign key that deletes or updates rows does so without events. Each such table must be listed.
-- tables: deleted=id nulled=id renumbered=id
-- expect: refuse
-- names: deleted, nulled, renumbered
-- setup
CREATE TABLE parent (id INT PRIMARY KEY);
CREATE TABLE deleted (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE);
CREATE TABLE nulled (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE SET NULL);
CREATE TABLE renumbered (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES renumbered (id) ON UPDATE CASCADE);
