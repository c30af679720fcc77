# A narrow copy of the orders for sellers, and of the users without their secrets.
stores:
  old:
    mysql: ["${OLD_DSN}"]
  reports:
    mysql: ["${REPORTS_DSN}"]
    layout:
      # The key is a column of the transform's output.
      orders: {key: seller, route: mod, shards: 4, name: "order_by_seller_{shard}"}

pipelines:
  by-seller:
    from: old
    to: reports
    tables:
      - name: orders
        columns: [id, seller_id, status, created_at]
        rename: {seller_id: seller}
        compute:
          - {name: cents, type: BIGINT, expr: "amount * 100"}
          - {name: month, type: INT, expr: "year(created_at) * 100 + month(created_at)"}
        # An order that is cancelled later is deleted from the target.
        filter: 'status != "cancelled" and seller_id != nil'
      - name: users
        drop: [password_hash, email]
        compute:
          - {name: email_hash, type: CHAR(64), expr: "sha256(lower(email))"}
