# Three replicas on three Kafka brokers. UNTESTED: this file has not been run with
# a Docker engine. See docs/replicas.md.
#
#   docker compose -f deploy/compose.yaml up --build
#
# The nodes take no credentials, so their ports are published on loopback only.
name: sluice

x-broker: &broker
  image: apache/kafka:4.1.1
  restart: unless-stopped
  healthcheck:
    test: ["CMD", "/opt/kafka/bin/kafka-broker-api-versions.sh", "--bootstrap-server", "localhost:9092"]
    interval: 10s
    timeout: 10s
    retries: 12

x-broker-settings: &broker-settings
  CLUSTER_ID: c2x1aWNlLWNvbXBvc2UtMQ
  KAFKA_PROCESS_ROLES: broker,controller
  KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka1:9093,2@kafka2:9093,3@kafka3:9093
  KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
  KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
  KAFKA_LOG_DIRS: /var/lib/kafka/data

x-node: &node
  build: ..
  restart: unless-stopped
  stop_grace_period: 40s
  environment:
    SLUICE_KAFKA: kafka1:9092,kafka2:9092,kafka3:9092
    SLUICE_INSECURE: "true"
  # The first node creates the topics, with a replica on each broker that is up.
  depends_on:
    kafka1: { condition: service_healthy }
    kafka2: { condition: service_healthy }
    kafka3: { condition: service_healthy }

services:
  kafka1:
    <<: *broker
    environment: { <<: *broker-settings, KAFKA_NODE_ID: 1, KAFKA_ADVERTISED_LISTENERS: "PLAINTEXT://kafka1:9092" }
    volumes: ["kafka1:/var/lib/kafka/data"]
  kafka2:
    <<: *broker
    environment: { <<: *broker-settings, KAFKA_NODE_ID: 2, KAFKA_ADVERTISED_LISTENERS: "PLAINTEXT://kafka2:9092" }
    volumes: ["kafka2:/var/lib/kafka/data"]
  kafka3:
    <<: *broker
    environment: { <<: *broker-settings, KAFKA_NODE_ID: 3, KAFKA_ADVERTISED_LISTENERS: "PLAINTEXT://kafka3:9092" }
    volumes: ["kafka3:/var/lib/kafka/data"]

  node1:
    <<: *node
    ports: ["127.0.0.1:7420:7420", "127.0.0.1:7421:7421"]
    volumes: ["node1:/data"]
  node2:
    <<: *node
    ports: ["127.0.0.1:7430:7420", "127.0.0.1:7431:7421"]
    volumes: ["node2:/data"]
  node3:
    <<: *node
    ports: ["127.0.0.1:7440:7420", "127.0.0.1:7441:7421"]
    volumes: ["node3:/data"]

volumes:
  kafka1:
  kafka2:
  kafka3:
  node1:
  node2:
  node3:
