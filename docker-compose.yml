name: hailodds

x-service: &service
  build: {context: ., target: service}
  environment:
    HAILODDS_MODELS: /bundles
    HAILODDS_API_KEY: ${HAILODDS_API_KEY:-}
    HAILODDS_DEFAULT_MODEL: ${HAILODDS_DEFAULT_MODEL:-}
    HAILODDS_WATCH_MODELS: ${HAILODDS_WATCH_MODELS:-}
    HAILODDS_SHUTDOWN_TIMEOUT_S: 80
  volumes:
    - ${HAILODDS_BUNDLES:-./bundles}:/bundles:ro
    - /tmp # on disk: a grid upload and its decoded levels take gigabytes
  read_only: true
  cap_drop: [ALL]
  init: true
  restart: unless-stopped
  stop_grace_period: 90s

services:
  hailodds:
    <<: *service
    ports: ["127.0.0.1:${HAILODDS_PORT:-8000}:8000"]

  # docker compose run --rm train fit cases.csv --target size_mm --edges 35,60 --output bundles/mine
  train:
    profiles: [train]
    build: {context: ., target: train}
    user: ${HAILODDS_USER:-1000:1000}
    volumes: [".:/data"]

  # docker compose --profile replicas up nginx
  replica-1:
    <<: *service
    profiles: [replicas]
  replica-2:
    <<: *service
    profiles: [replicas]
  nginx:
    profiles: [replicas]
    image: nginx:1.28-alpine
    volumes: ["./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    ports: ["127.0.0.1:8080:8080"]
    restart: unless-stopped
    depends_on:
      replica-1: {condition: service_healthy}
      replica-2: {condition: service_healthy}
