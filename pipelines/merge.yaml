# Four shard tables in two databases back into one table. A source is described
# just as a target is. Primary keys must be unique across the shards.
stores:
  shards:
    mysql: ["${SHARD0_DSN}", "${SHARD1_DSN}"]
    layout:
      orders: {key: user_id, route: hash, hash: java-long, shards: 4, name: "t_order_{shard}"}
  reports:
    mysql: ["${REPORTS_DSN}"]

pipelines:
  merge: {from: shards, to: reports, tables: [orders]}
