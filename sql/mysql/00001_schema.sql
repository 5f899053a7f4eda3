-- Times are milliseconds since 1970, with 0 for none; money is in minor units.
-- IDs are binary, or MySQL would take "bob", "BOB" and "bob " for one buyer.
-- There are no foreign keys: they would lock the hot goods row from each insert.
-- MySQL commits each statement here by itself, so all can be run again.

-- +goose NO TRANSACTION
-- +goose Up
CREATE TABLE IF NOT EXISTS goods (
  id                    VARBINARY(64) NOT NULL PRIMARY KEY,
  name                  VARCHAR(200) NOT NULL,
  price                 BIGINT NOT NULL,
  currency              VARBINARY(3) NOT NULL,
  picture               VARCHAR(2048) NOT NULL,
  limit_per_user        BIGINT NOT NULL,
  limit_period          VARBINARY(8) NOT NULL,
  starts_at             BIGINT NOT NULL,
  ends_at               BIGINT NOT NULL,
  pay_within_seconds    BIGINT NOT NULL,
  pay_grace_seconds     BIGINT NOT NULL,
  paused                BOOLEAN NOT NULL,
  require_pass          BOOLEAN NOT NULL,
  require_proof_of_work BOOLEAN NOT NULL,
  require_registration  BOOLEAN NOT NULL,
  sold_unregistered     BOOLEAN NOT NULL,
  version               BIGINT NOT NULL,
  reopened_at           BIGINT NOT NULL,
  limit_changed_at      BIGINT NOT NULL,
  total                 BIGINT NOT NULL,
  available             BIGINT NOT NULL CHECK (available >= 0),
  supply                BIGINT NOT NULL,
  supply_changes        BIGINT NOT NULL DEFAULT 0,
  order_count           BIGINT NOT NULL DEFAULT 0,
  registration_count    BIGINT NOT NULL DEFAULT 0
) ENGINE = InnoDB CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS stock_changes (
  goods_id    VARBINARY(64) NOT NULL,
  id          BIGINT NOT NULL,
  request_key BIGINT NULL,
  delta       BIGINT NOT NULL,
  total       BIGINT NOT NULL,
  available   BIGINT NOT NULL,
  created_at  BIGINT NOT NULL,
  PRIMARY KEY (goods_id, id),
  UNIQUE KEY stock_changes_by_key (goods_id, request_key)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS registrations (
  goods_id VARBINARY(64) NOT NULL,
  position BIGINT NOT NULL,
  user_id  VARBINARY(128) NOT NULL,
  PRIMARY KEY (goods_id, position),
  UNIQUE KEY registrations_by_buyer (goods_id, user_id)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS orders (
  id          BIGINT NOT NULL PRIMARY KEY,
  proof       BIGINT NOT NULL DEFAULT 0,
  goods_id    VARBINARY(64) NOT NULL,
  user_id     VARBINARY(128) NOT NULL,
  request_key BIGINT NULL,
  goods_name  VARCHAR(200) NOT NULL,
  quantity    BIGINT NOT NULL,
  price       BIGINT NOT NULL,
  currency    VARBINARY(3) NOT NULL,
  status      VARBINARY(16) NOT NULL,
  reason      VARBINARY(32) NOT NULL DEFAULT '',
  created_at  BIGINT NOT NULL,
  pay_by      BIGINT NOT NULL DEFAULT 0,
  expires_at  BIGINT NOT NULL DEFAULT 0,
  paid_at     BIGINT NOT NULL DEFAULT 0,
  reference   VARBINARY(128) NOT NULL DEFAULT '',
  closed_at   BIGINT NOT NULL DEFAULT 0,
  UNIQUE KEY orders_by_buyer (user_id, goods_id, request_key),
  KEY orders_by_goods (goods_id, status),
  KEY orders_by_status (status)
) ENGINE = InnoDB CHARSET = utf8mb4;

-- One row covers all the orders of a commit that expire together.
CREATE TABLE IF NOT EXISTS deadlines (
  due_at      BIGINT NOT NULL,
  first_order BIGINT NOT NULL,
  order_ids   MEDIUMBLOB NOT NULL,
  PRIMARY KEY (due_at, first_order)
) ENGINE = InnoDB;

-- One row covers the events of one type in a commit. They are numbered after
-- the commit, up to last_number.
CREATE TABLE IF NOT EXISTS events (
  id          BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  last_number BIGINT NULL,
  type        VARBINARY(32) NOT NULL,
  order_ids   MEDIUMBLOB NOT NULL,
  payment_id  BIGINT NOT NULL DEFAULT 0,
  created_at  BIGINT NOT NULL,
  KEY events_by_number (last_number)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS payments (
  id          BIGINT NOT NULL PRIMARY KEY,
  order_id    BIGINT NOT NULL,
  order_proof BIGINT NOT NULL,
  reference   VARBINARY(128) NOT NULL,
  amount      BIGINT NOT NULL,
  currency    VARBINARY(3) NOT NULL,
  status      VARBINARY(16) NOT NULL,
  reason      VARBINARY(32) NOT NULL,
  created_at  BIGINT NOT NULL,
  refunded_at BIGINT NOT NULL DEFAULT 0,
  UNIQUE KEY payments_by_reference (reference),
  KEY payments_by_status (status)
) ENGINE = InnoDB;

-- Events handed to the webhook that its receiver has not yet accepted. While a
-- node owns one, next_attempt_at is the end of its lease; it is 0 once given up.
CREATE TABLE IF NOT EXISTS webhook_deliveries (
  event_number    BIGINT NOT NULL PRIMARY KEY,
  event_type      VARBINARY(32) NOT NULL DEFAULT '',
  owner           BIGINT NOT NULL DEFAULT 0,
  attempts        BIGINT NOT NULL DEFAULT 0,
  next_attempt_at BIGINT NOT NULL,
  last_error      VARCHAR(500) NOT NULL DEFAULT '',
  KEY webhook_deliveries_by_time (next_attempt_at)
) ENGINE = InnoDB CHARSET = utf8mb4;

-- Queue messages that can never become an order.
CREATE TABLE IF NOT EXISTS set_aside (
  id         BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  digest     VARBINARY(32) NOT NULL,
  order_id   VARBINARY(32) NOT NULL,
  body       BLOB NOT NULL,
  reason     BLOB NOT NULL,
  created_at BIGINT NOT NULL,
  UNIQUE KEY set_aside_by_digest (digest)
) ENGINE = InnoDB;

-- Rows that exist only to be locked, by the insert-first strategy.
CREATE TABLE IF NOT EXISTS buyer_locks (
  goods_id VARBINARY(64) NOT NULL,
  user_id  VARBINARY(128) NOT NULL,
  PRIMARY KEY (goods_id, user_id)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS spent_challenges (
  challenge VARBINARY(128) NOT NULL PRIMARY KEY,
  spent_at  BIGINT NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS nodes (
  number      BIGINT NOT NULL PRIMARY KEY,
  owner       VARBINARY(32) NOT NULL,
  strategy    VARBINARY(32) NOT NULL,
  lease_until BIGINT NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS settings (
  name  VARBINARY(64) NOT NULL PRIMARY KEY,
  value VARBINARY(1024) NOT NULL
) ENGINE = InnoDB;
