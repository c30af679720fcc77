-- about: A VECTOR has an entry among the table map's character sets, and overlooking it gives the columns after it the wrong ones.
-- tables: embeddings=id
-- expect: same
-- needs: 9
-- setup
CREATE TABLE embeddings (id INT PRIMARY KEY, v VECTOR(3), tag BINARY(4), caption VARCHAR(9) CHARACTER SET latin1, note TEXT);
INSERT INTO embeddings VALUES (1, STRING_TO_VECTOR('[0.1, -2, 0]'), 'a', 'île', '🦉'), (2, NULL, NULL, NULL, NULL);
-- live
INSERT INTO embeddings SELECT id + 2, v, tag, caption, note FROM embeddings;
UPDATE embeddings SET v = STRING_TO_VECTOR('[3e38]') WHERE id = 2;
