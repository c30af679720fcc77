# The pipelines of docker-compose.yml, which sets the variables.
stores:
  old:
    mysql: ["${OLD_DSN}"]
  new:
    mysql: ["${SHARD0_DSN}", "${SHARD1_DSN}"]
    layout:
      orders: {key: user_id, route: mod, shards: 8, name: "orders_{shard:04}"}
      regions: {route: broadcast}
  events:
    kafka: ["kafka:19092"]
    topic: "shop.{table}"
  sellers:
    mysql: ["${SELLER_DSN}"]
    layout:
      orders: {key: seller_id, route: mod, shards: 4, name: "order_by_seller_{shard}"}
  search:
    elasticsearch: ["http://elasticsearch:9200"]
    index: "shop-{table}"
    settings: {number_of_replicas: 0}

pipelines:
  reshard:
    from: old
    to: new
    tables: [orders, regions]
    cutover: {steady_for: 10s} # Short, for a trial.
  publish: {from: new, to: events, tables: [orders]}
  by-seller:
    from: events
    to: sellers
    tables:
      - name: orders
        columns: [id, seller_id, user_id, status, amount, created_at]
  search: {from: events, to: search, tables: [orders]}
