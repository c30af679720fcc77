CREATE TABLE IF NOT EXISTS orders (
  id         BIGINT NOT NULL PRIMARY KEY,
  user_id    BIGINT NOT NULL,
  seller_id  BIGINT NOT NULL,
  status     TINYINT NOT NULL,
  amount     DECIMAL(12, 2) NOT NULL,
  address    VARCHAR(120) NOT NULL,
  created_at DATETIME(3) NOT NULL,
  updated_at DATETIME(3) NOT NULL,
  KEY by_buyer (user_id),
  KEY by_seller (seller_id)
);

-- Payments on their way to the sellers, beside the buyer's orders.
CREATE TABLE IF NOT EXISTS outbox (
  id      BIGINT NOT NULL PRIMARY KEY,
  user_id BIGINT NOT NULL,
  kind    VARCHAR(32) NOT NULL,
  payload TEXT NOT NULL
);

-- What each seller has been paid, and beside it the payments that are counted in that.
CREATE TABLE IF NOT EXISTS sales (
  seller_id BIGINT NOT NULL PRIMARY KEY,
  orders    BIGINT NOT NULL,
  amount    DECIMAL(18, 2) NOT NULL
);

CREATE TABLE IF NOT EXISTS counted (
  id        BIGINT NOT NULL PRIMARY KEY,
  seller_id BIGINT NOT NULL
);
