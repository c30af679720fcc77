stores:
  old:
    mysql: ["${OLD_DSN}"]
  new:
    mysql: ["${SHARD0_DSN}", "${SHARD1_DSN}"]
    layout:
      # Ids under 2^40 are from before the service made them, and carry no gene.
      orders:  {key: user_id, route: mod, shards: 4, gene: {column: id, bits: 10, from: 1099511627776}}
      outbox:  {key: user_id, route: mod, shards: 4}
      sales:   {key: seller_id, route: mod, shards: 2}
      counted: {key: seller_id, route: mod, shards: 2}
  events:
    kafka: ["${KAFKA}"]
    topic: "shop.{table}"

pipelines:
  reshard:
    from: old
    to: new
    tables: [orders, outbox, sales, counted]
    dual_write: true
  payments: {from: new, to: events, tables: [outbox]}
