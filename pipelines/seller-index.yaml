# Orders are sharded by buyer. Their changes go through Kafka to a second table,
# sharded by seller, from which a seller's list is one query on one shard.
stores:
  new:
    mysql: ["${SHARD0_DSN}", "${SHARD1_DSN}"]
    layout:
      orders: {key: user_id, route: mod, shards: 8, name: "orders_{shard:04}"}
  events:
    kafka: ["127.0.0.1:9092"]
    topic: "shop.{table}"
  sellers:
    mysql: ["${SELLER_DSN}"]
    layout:
      orders: {key: seller_id, route: mod, shards: 4, name: "order_by_seller_{shard}"}

pipelines:
  publish: {from: new, to: events, tables: [orders]}
  by-seller:
    from: events
    to: sellers
    tables:
      - name: orders
        columns: [id, seller_id, user_id, status, amount, created_at]
        indexes:
          latest: [seller_id, created_at DESC]
          by_status: [seller_id, status]
