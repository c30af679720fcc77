# Keeps a search index of orders that are sharded by buyer, straight from the shards.
# Applications search the alias shop-orders. See docs/search.md.
stores:
  new:
    mysql: ["${SHARD0_DSN}", "${SHARD1_DSN}"]
    layout:
      orders: {key: user_id, route: mod, shards: 8, name: "orders_{shard:04}"}
  search:
    elasticsearch: ["http://127.0.0.1:9200"]
    index: "shop-{table}"
    settings: {number_of_shards: 3, number_of_replicas: 1}
    layout:
      orders:
        mappings:
          properties:
            address: {type: text, analyzer: english}
pipelines:
  search:
    from: new
    to: search
    tables:
      - name: orders
        drop: [updated_at]
    dead_letters: true
