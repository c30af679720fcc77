# One database onto two, with eight order tables keyed by buyer.
# A DSN looks like user:password@tcp(host:3306)/shop.
stores:
  old:
    mysql: ["${OLD_DSN}"]
  new:
    mysql: ["${SHARD0_DSN}", "${SHARD1_DSN}"]
    layout:
      # orders_0000 to orders_0003 in the first database, the rest in the second.
      orders: {key: user_id, route: mod, shards: 8, name: "orders_{shard:04}"}
      # A full copy in each database, so that joins stay local.
      regions: {route: broadcast}

pipelines:
  reshard:
    from: old
    to: new
    tables: [orders, regions]
    # With this key, `syncer check` also tests the settings and privileges of a switch. These are the defaults.
    cutover: {steady_for: 5m, clean_verifies: 2, max_pause: 3s}
