# A trial stack: three syncer nodes move a shop onto two shard servers, and feed a
# seller index and a search index through Kafka. See docs/install.md.
# Its passwords are known and its stores unencrypted, so every port is on loopback.
name: syncer

x-node: &node
  build: .
  restart: unless-stopped
  environment:
    OLD_DSN: root:syncer@tcp(old:3306)/shop
    SHARD0_DSN: root:syncer@tcp(shard0:3306)/shop_0
    SHARD1_DSN: root:syncer@tcp(shard1:3306)/shop_1
    SELLER_DSN: root:syncer@tcp(shard1:3306)/sellers
    SYNCER_CREDENTIALS: /credentials/operators/admin # for: docker compose exec a syncer status
  depends_on:
    credentials: {condition: service_completed_successfully}
    old: {condition: service_healthy}
    shard0: {condition: service_healthy}
    shard1: {condition: service_healthy}
    kafka: {condition: service_started}
    elasticsearch: {condition: service_started}

x-node-mounts:
  - &pipeline ./deploy/compose/pipeline.yaml:/etc/syncer/pipeline.yaml:ro
  - &credentials credentials:/credentials:ro

x-mysql: &mysql
  image: mysql:8.4
  command: --gtid-mode=ON --enforce-gtid-consistency=ON --binlog-row-metadata=FULL --log-bin-trust-function-creators=ON
  environment: {MYSQL_ROOT_PASSWORD: syncer}
  healthcheck:
    # Over TCP, which is closed while the image initialises the server.
    test: [CMD, mysqladmin, ping, --host=127.0.0.1, --password=syncer]
    interval: 2s
    retries: 90

services:
  # Beyond loopback, Raft needs mutual TLS and the API a certificate or the token. A second run replaces nothing.
  credentials:
    build: .
    command: credentials /credentials --host localhost,127.0.0.1
    volumes: ["credentials:/credentials"]

  a:
    <<: *node
    command: >-
      run /etc/syncer/pipeline.yaml --node a --listen :7420 --raft :7421
      --peers a=a:7421,b=b:7421,c=c:7421 --credentials /credentials/member
    ports: ["127.0.0.1:7420:7420"]
    volumes: [*pipeline, *credentials, "a:/var/lib/syncer"]
  b:
    <<: *node
    command: >-
      run /etc/syncer/pipeline.yaml --node b --listen :7420 --raft :7421
      --peers a=a:7421,b=b:7421,c=c:7421 --credentials /credentials/member
    ports: ["127.0.0.1:7430:7420"]
    volumes: [*pipeline, *credentials, "b:/var/lib/syncer"]
  c:
    <<: *node
    command: >-
      run /etc/syncer/pipeline.yaml --node c --listen :7420 --raft :7421
      --peers a=a:7421,b=b:7421,c=c:7421 --credentials /credentials/member
    ports: ["127.0.0.1:7440:7420"]
    volumes: [*pipeline, *credentials, "c:/var/lib/syncer"]

  old:
    <<: *mysql
    ports: ["127.0.0.1:13306:3306"]
    volumes: ["old:/var/lib/mysql", "./deploy/compose/shop.sql:/docker-entrypoint-initdb.d/shop.sql:ro"]
  shard0:
    <<: *mysql
    ports: ["127.0.0.1:13307:3306"]
    volumes: ["shard0:/var/lib/mysql"]
  shard1:
    <<: *mysql
    ports: ["127.0.0.1:13308:3306"]
    volumes: ["shard1:/var/lib/mysql"]

  kafka:
    image: apache/kafka:3.9.0
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]

  elasticsearch:
    image: elasticsearch:8.17.0
    ports: ["127.0.0.1:9200:9200"]
    environment:
      discovery.type: single-node
      xpack.security.enabled: "false"
      ES_JAVA_OPTS: -Xms512m -Xmx512m
    volumes: ["elasticsearch:/usr/share/elasticsearch/data"]

volumes: {credentials: {}, a: {}, b: {}, c: {}, old: {}, shard0: {}, shard1: {}, kafka: {}, elasticsearch: {}}
