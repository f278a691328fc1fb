# The servers for development, on loopback. `--profile app` adds the app itself, built from a checkout.
name: tidemark

services:
  mongodb:
    image: mongo:8.0
    command:
      [
        --replSet,
        tidemark,
        --bind_ip_all,
        --setParameter,
        enableTestCommands=1,
        --setParameter,
        transactionLifetimeLimitSeconds=20,
      ]
    # Containers find the member by its name. The host cannot, and connects with directConnection=true.
    ports: ['127.0.0.1:27017:27017']
    volumes: ['mongodb:/data/db']
    ulimits:
      nofile: 64000
    healthcheck:
      test:
        - CMD
        - mongosh
        - --quiet
        - --eval
        - |
          try { rs.status() } catch { rs.initiate({ _id: 'tidemark', members: [{ _id: 0, host: 'mongodb:27017' }] }) }
          quit(db.hello().isWritablePrimary ? 0 : 1)
      <<: &patience
        interval: 5s
        timeout: 20s
        start_period: 2m

  kafka:
    image: apache/kafka:4.1.0
    ports: ['127.0.0.1:9092:9092']
    volumes: ['kafka:/var/lib/kafka/data']
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LISTENERS: HOST://:9092,CONTAINERS://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,CONTAINERS://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTAINERS:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: 'false'
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: 2
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_TRANSACTION_STATE_LOG_NUM_PARTITIONS: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS: 1000
    healthcheck:
      test: [CMD, bash, -c, ': > /dev/tcp/127.0.0.1/9092']
      <<: *patience

  postgres:
    image: postgres:18
    command: [-c, wal_level=logical, -c, max_replication_slots=64, -c, max_wal_senders=64]
    # The second port is Connect's, which shares this container's network.
    ports: ['127.0.0.1:5432:5432', '127.0.0.1:8083:8083']
    volumes: ['postgres:/var/lib/postgresql']
    environment:
      POSTGRES_PASSWORD: postgres
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      <<: *patience

  connect:
    image: quay.io/debezium/connect:3.3
    # So that a connector finds PostgreSQL at the address that the host uses, 127.0.0.1:5432.
    network_mode: service:postgres
    depends_on:
      kafka: { condition: service_healthy }
      postgres: { condition: service_healthy }
    environment:
      BOOTSTRAP_SERVERS: kafka:19092
      GROUP_ID: tidemark-connect
      CONFIG_STORAGE_TOPIC: tidemark-connect-configs
      OFFSET_STORAGE_TOPIC: tidemark-connect-offsets
      STATUS_STORAGE_TOPIC: tidemark-connect-status
      OFFSET_FLUSH_INTERVAL_MS: 200
      CONNECT_SCHEDULED_REBALANCE_MAX_DELAY_MS: 0
      CONNECT_CONNECTOR_CLIENT_CONFIG_OVERRIDE_POLICY: All
    healthcheck:
      test: [CMD-SHELL, 'curl --fail --silent http://postgres:8083/health']
      <<: *patience

  app:
    profiles: [app]
    build: .
    init: true
    ports: ['127.0.0.1:4000:4000']
    depends_on:
      mongodb: { condition: service_healthy }
      kafka: { condition: service_healthy }
      connect: { condition: service_healthy }
    environment:
      MONGODB_URI: mongodb://mongodb:27017/?replicaSet=tidemark
      KAFKA_BROKERS: kafka:19092
      POSTGRES_URL: postgres://postgres:postgres@postgres:5432/postgres
      KAFKA_CONNECT_URL: http://postgres:8083
      # Taken from your shell. The app needs at least 32 bytes, such as `openssl rand -hex 32` gives.
      JWT_SECRET:

volumes:
  mongodb:
  kafka:
  postgres:
