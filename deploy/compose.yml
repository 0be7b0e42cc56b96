# Two replicas behind nginx at http://localhost:3001, on PostgreSQL and NATS. In this folder, once:
#
#   (umask 077; for name in POSTGRES_PASSWORD NATS_PASSWORD FLEETBOOK_MASTER_KEY FLEETBOOK_OPERATOR_KEY; do
#     echo "$name=$(openssl rand -hex 32)"; done >> .env)
#   echo FLEET_DIR=../examples/fleet >> .env
#   docker compose up --build --wait
#
# Keep .env: its master key opens the vault. The passwords go into URLs, so use only letters and digits.

name: fleetbook

x-confined: &confined
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-replica: &replica
  <<: *confined
  build: ..
  command: [serve, /etc/fleet, --drain-seconds, "20"]
  stop_grace_period: 30s
  init: true
  environment:
    FLEETBOOK_DATABASE: postgres://fleetbook:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/fleetbook?sslmode=disable
    FLEETBOOK_NATS: nats://fleetbook:${NATS_PASSWORD:?set it in .env}@nats:4222
    FLEETBOOK_MASTER_KEY: ${FLEETBOOK_MASTER_KEY:?set it in .env, to 64 hex digits}
    FLEETBOOK_OPERATOR_KEY: ${FLEETBOOK_OPERATOR_KEY:?set it in .env}
    FLEETBOOK_PUBLIC_URL: ${FLEETBOOK_PUBLIC_URL:-http://localhost:3001}
    FLEETBOOK_LOG_FORMAT: json
  volumes:
    - type: bind
      source: ${FLEET_DIR:?set it in .env, to a fleet folder that user 10001 can read}
      target: /etc/fleet
      read_only: true
  depends_on:
    postgres: { condition: service_healthy }
    nats: { condition: service_started }

services:
  # nginx looks a name up only when it starts, so a replica keeps its address when it is replaced.
  replica-1:
    <<: *replica
    networks:
      default: { ipv4_address: 172.29.31.11 }

  replica-2:
    <<: *replica
    networks:
      default: { ipv4_address: 172.29.31.12 }

  nginx:
    <<: *confined
    image: nginx:1.28-alpine
    user: nginx
    entrypoint: [nginx, -p, /tmp, -e, stderr, -c, /etc/nginx/nginx.conf]
    stop_grace_period: 30s
    ports: ["127.0.0.1:3001:8080"]
    volumes: ["./nginx.conf:/etc/nginx/nginx.conf:ro"]
    ulimits: { nofile: 32768 }
    healthcheck:
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:8080/health"]
      interval: 5s
      timeout: 5s
    depends_on:
      replica-1: { condition: service_healthy }
      replica-2: { condition: service_healthy }

  postgres:
    <<: *confined
    image: postgres:17-bookworm
    user: postgres
    stop_grace_period: 60s
    shm_size: 256m
    tmpfs: [/tmp, "/var/run/postgresql:mode=1777"]
    environment:
      POSTGRES_USER: fleetbook
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # By TCP, since the server that the image runs to make a new database listens only on a socket.
      test: [CMD, pg_isready, --quiet, --host, 127.0.0.1, --username, fleetbook]
      interval: 5s
      timeout: 5s
      start_period: 60s

  nats:
    <<: *confined
    image: nats:2.11-alpine
    user: "10001:10001"
    command: [nats-server, --config, /etc/nats/nats.conf, --http_port, "8222"]
    environment:
      # NATS parses the value, and without the inner quotes would take one that starts with a digit for a number.
      NATS_PASSWORD: '"${NATS_PASSWORD:?set it in .env}"'
    ports: ["127.0.0.1:4222:4222"]
    volumes:
      - ${NATS_CONF:-./nats.conf}:/etc/nats/nats.conf:ro
      # A new volume takes the mode of the folder that it covers, and any user may write to this one.
      - nats:/var/tmp
    healthcheck:
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://nats:8222/healthz"]
      interval: 5s
      timeout: 5s

networks:
  default:
    ipam:
      config:
        - subnet: 172.29.31.0/24
          ip_range: 172.29.31.128/25

volumes:
  postgres:
  nats:
