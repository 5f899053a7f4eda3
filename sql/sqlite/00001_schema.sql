-- The same tables as in ../mysql, where the comments are.

-- +goose Up
CREATE TABLE goods (
  id                    TEXT NOT NULL PRIMARY KEY,
  name                  TEXT NOT NULL,
  price                 INTEGER NOT NULL,
  currency              TEXT NOT NULL,
  picture               TEXT NOT NULL,
  limit_per_user        INTEGER NOT NULL,
  limit_period          TEXT NOT NULL,
  starts_at             INTEGER NOT NULL,
  ends_at               INTEGER NOT NULL,
  pay_within_seconds    INTEGER NOT NULL,
  pay_grace_seconds     INTEGER NOT NULL,
  paused                INTEGER NOT NULL,
  require_pass          INTEGER NOT NULL,
  require_proof_of_work INTEGER NOT NULL,
  require_registration  INTEGER NOT NULL,
  sold_unregistered     INTEGER NOT NULL,
  version               INTEGER NOT NULL,
  reopened_at           INTEGER NOT NULL,
  limit_changed_at      INTEGER NOT NULL,
  total                 INTEGER NOT NULL,
  available             INTEGER NOT NULL CHECK (available >= 0),
  supply                INTEGER NOT NULL,
  supply_changes        INTEGER NOT NULL DEFAULT 0,
  order_count           INTEGER NOT NULL DEFAULT 0,
  registration_count    INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;

CREATE TABLE stock_changes (
  goods_id    TEXT NOT NULL,
  id          INTEGER NOT NULL,
  request_key INTEGER,
  delta       INTEGER NOT NULL,
  total       INTEGER NOT NULL,
  available   INTEGER NOT NULL,
  created_at  INTEGER NOT NULL,
  PRIMARY KEY (goods_id, id)
) WITHOUT ROWID;
CREATE UNIQUE INDEX stock_changes_by_key ON stock_changes (goods_id, request_key);

CREATE TABLE registrations (
  goods_id TEXT NOT NULL,
  position INTEGER NOT NULL,
  user_id  TEXT NOT NULL,
  PRIMARY KEY (goods_id, position)
) WITHOUT ROWID;
CREATE UNIQUE INDEX registrations_by_buyer ON registrations (goods_id, user_id);

CREATE TABLE orders (
  id          INTEGER PRIMARY KEY,
  proof       INTEGER NOT NULL DEFAULT 0,
  goods_id    TEXT NOT NULL,
  user_id     TEXT NOT NULL,
  request_key INTEGER,
  goods_name  TEXT NOT NULL,
  quantity    INTEGER NOT NULL,
  price       INTEGER NOT NULL,
  currency    TEXT NOT NULL,
  status      TEXT NOT NULL,
  reason      TEXT NOT NULL DEFAULT '',
  created_at  INTEGER NOT NULL,
  pay_by      INTEGER NOT NULL DEFAULT 0,
  expires_at  INTEGER NOT NULL DEFAULT 0,
  paid_at     INTEGER NOT NULL DEFAULT 0,
  reference   TEXT NOT NULL DEFAULT '',
  closed_at   INTEGER NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX orders_by_buyer ON orders (user_id, goods_id, request_key);
CREATE INDEX orders_by_goods ON orders (goods_id, status);
CREATE INDEX orders_by_status ON orders (status);

CREATE TABLE deadlines (
  due_at      INTEGER NOT NULL,
  first_order INTEGER NOT NULL,
  order_ids   TEXT NOT NULL,
  PRIMARY KEY (due_at, first_order)
) WITHOUT ROWID;

CREATE TABLE events (
  id          INTEGER PRIMARY KEY,
  last_number INTEGER,
  type        TEXT NOT NULL,
  order_ids   TEXT NOT NULL,
  payment_id  INTEGER NOT NULL DEFAULT 0,
  created_at  INTEGER NOT NULL
);
CREATE INDEX events_by_number ON events (last_number);

CREATE TABLE payments (
  id          INTEGER PRIMARY KEY,
  order_id    INTEGER NOT NULL,
  order_proof INTEGER NOT NULL,
  reference   TEXT NOT NULL,
  amount      INTEGER NOT NULL,
  currency    TEXT NOT NULL,
  status      TEXT NOT NULL,
  reason      TEXT NOT NULL,
  created_at  INTEGER NOT NULL,
  refunded_at INTEGER NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX payments_by_reference ON payments (reference);
CREATE INDEX payments_by_status ON payments (status);

CREATE TABLE webhook_deliveries (
  event_number    INTEGER PRIMARY KEY,
  event_type      TEXT NOT NULL DEFAULT '',
  owner           INTEGER NOT NULL DEFAULT 0,
  attempts        INTEGER NOT NULL DEFAULT 0,
  next_attempt_at INTEGER NOT NULL,
  last_error      TEXT NOT NULL DEFAULT ''
);
CREATE INDEX webhook_deliveries_by_time ON webhook_deliveries (next_attempt_at);

CREATE TABLE set_aside (
  id         INTEGER PRIMARY KEY,
  digest     BLOB NOT NULL UNIQUE,
  order_id   TEXT NOT NULL,
  body       BLOB NOT NULL,
  reason     TEXT NOT NULL,
  created_at INTEGER NOT NULL
);

CREATE TABLE buyer_locks (
  goods_id TEXT NOT NULL,
  user_id  TEXT NOT NULL,
  PRIMARY KEY (goods_id, user_id)
) WITHOUT ROWID;

CREATE TABLE spent_challenges (
  challenge TEXT NOT NULL PRIMARY KEY,
  spent_at  INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE nodes (
  number      INTEGER PRIMARY KEY,
  owner       TEXT NOT NULL,
  strategy    TEXT NOT NULL,
  lease_until INTEGER NOT NULL
);

CREATE TABLE settings (
  name  TEXT NOT NULL PRIMARY KEY,
  value TEXT NOT NULL
) WITHOUT ROWID;
