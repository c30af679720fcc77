-- A small shop to practise on: 100,000 orders and three regions.
CREATE DATABASE shop;
USE shop;

CREATE TABLE regions (id INT PRIMARY KEY, name VARCHAR(40) NOT NULL);
INSERT INTO regions VALUES (0, 'north'), (1, 'south'), (2, 'islands');

CREATE TABLE orders (
  id BIGINT PRIMARY KEY,
  user_id BIGINT NOT NULL,
  seller_id BIGINT NOT NULL,
  region_id INT NOT NULL,
  status ENUM('created', 'paid', 'shipped') NOT NULL,
  amount DECIMAL(12,2) NOT NULL,
  created_at DATETIME NOT NULL,
  KEY by_user (user_id, created_at)
);
SET SESSION cte_max_recursion_depth = 100000;
INSERT INTO orders
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
SELECT i, CRC32(i) % 20000, i * 7 % 501, i % 3, 1 + i % 3, i * 37 % 50000 / 100, '2026-01-01' + INTERVAL i MINUTE FROM n;
ANALYZE TABLE orders, regions;
