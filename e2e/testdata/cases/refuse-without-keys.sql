-- about: Nothing tells identical rows apart, not even a unique key that allows NULL; and a shard key must exist.
-- tables: heap=n nullable=n keyed=absent
-- expect: refuse
-- names: heap, nullable, absent
-- setup
CREATE TABLE heap (n INT NOT NULL, INDEX (n));
CREATE TABLE nullable (n INT NOT NULL, maybe INT, UNIQUE (n, maybe));
CREATE TABLE keyed (n INT PRIMARY KEY);
