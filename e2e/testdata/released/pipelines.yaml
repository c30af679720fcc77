stores:
  old: {mysql: ["root@tcp(${MYSQL})/shop"]}
  new:
    mysql: ["root@tcp(${MYSQL})/shards"]
    layout: {orders: {key: user_id, route: mod, shards: 2}}
  events: {kafka: ["${KAFKA}"], topic: "shop.{table}", partitions: 2}
  sellers:
    mysql: ["root@tcp(${MYSQL})/sellers"]
    layout: {orders: {key: seller_id, route: mod, shards: 2}}
pipelines:
  move: {from: old, to: new, tables: [orders], cutover: {steady_for: 0s, clean_verifies: 0}}
  publish: {from: new, to: events, tables: [orders]}
  by-seller: {from: events, to: sellers, tables: [{name: orders, drop: [total]}]}
