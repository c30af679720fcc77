# Eight shards have outgrown their server: shards 4 to 7 move to a second one.
# Both layouts agree on shards 0 to 3, so those are neither copied nor fenced, and
# take writes throughout. See docs/cutover.md.
stores:
  one:
    mysql: ["${FIRST_DSN}"]
    layout:
      # No key changes shard, so only the application's map of servers changes.
      orders: &by_buyer {key: user_id, route: mod, shards: 8, name: "orders_{shard:04}"}
  two:
    # The first entry must have the same address and database as in the store above.
    mysql: ["${FIRST_DSN}", "${SECOND_DSN}"]
    layout:
      orders: *by_buyer

pipelines:
  # Move the writes with: syncer switch grow --to two
  grow:
    from: one
    to: two
    tables: [orders]
    cutover: {max_pause: 3s}
