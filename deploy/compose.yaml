# Three nodes behind nginx, with MySQL and Redis. Untested: only its syntax has been checked.
#
#   cd deploy
#   printf 'MYSQL_PASSWORD=%s\nREDIS_PASSWORD=%s\n' $(openssl rand -hex 16) $(openssl rand -hex 16) >.env
#   docker compose up --build --detach
#   docker compose exec seckill-1 /seckill keys
#
# The shop is then at http://127.0.0.1:8080. The passwords go into URLs, so keep to letters and digits.
name: seckill

x-node: &node
  build: ..
  restart: unless-stopped
  stop_grace_period: 40s
  environment:
    SECKILL_DB: mysql://seckill:${MYSQL_PASSWORD:?set it in deploy/.env}@mysql:3306/seckill
    SECKILL_REDIS: redis://:${REDIS_PASSWORD:?set it in deploy/.env}@redis:6379
    SECKILL_STRATEGY: ${SECKILL_STRATEGY:-batch} # batch does not use Redis
    SECKILL_TRUSTED_PROXIES: &subnet 172.30.80.0/24
  depends_on:
    mysql: {condition: service_healthy}
    redis: {condition: service_started}

services:
  seckill-1: *node
  seckill-2: *node
  seckill-3: *node

  nginx:
    image: nginx:stable
    restart: unless-stopped
    ports: ["127.0.0.1:8080:80"]
    volumes: ["./nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    depends_on: # nginx looks the nodes up once, so it restarts with them
      seckill-1: &started {condition: service_started, restart: true}
      seckill-2: *started
      seckill-3: *started

  mysql:
    image: mysql:8.4
    restart: unless-stopped
    environment:
      MYSQL_DATABASE: seckill
      MYSQL_USER: seckill
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?set it in deploy/.env}
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
    volumes: ["mysql:/var/lib/mysql"]
    healthcheck:
      test: [CMD, mysqladmin, ping, --host=127.0.0.1, --silent]
      interval: 2s
      retries: 90

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --requirepass, "${REDIS_PASSWORD:?set it in deploy/.env}"]
    volumes: ["redis:/data"]

networks:
  default:
    ipam:
      config: [{subnet: *subnet}]

volumes:
  mysql:
  redis:
