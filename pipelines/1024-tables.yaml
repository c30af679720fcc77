# A large, busy database onto 8 databases of 128 tables each, on two servers.
stores:
  old:
    mysql:
      - dsn: "${OLD_DSN}"
        replicas: ["${OLD_REPLICA_DSN}"]
  new:
    mysql: # A server looks like user:password@tcp(host:3306).
      - "${SERVER_A}/shop_0"
      - "${SERVER_A}/shop_1"
      - "${SERVER_A}/shop_2"
      - "${SERVER_A}/shop_3"
      - "${SERVER_B}/shop_4"
      - "${SERVER_B}/shop_5"
      - "${SERVER_B}/shop_6"
      - "${SERVER_B}/shop_7"
    layout:
      # database = user_id % 8, table = user_id / 8 % 128
      orders: &by_buyer
        key: user_id
        route: mod
        shards: 1024
        placement: round_robin
        name: "{table}_{index:03}"
      order_items: *by_buyer

pipelines:
  reshard:
    from: old
    to: new
    tables: [orders, order_items]
    # Existing rows are read from the replica, at night. New changes flow all day.
    copy:
      from_replica: true
      rows_per_second: 5000
      hours: "02:00-06:00"
      time_zone: Asia/Shanghai
