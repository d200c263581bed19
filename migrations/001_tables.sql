-- Tenants and targets have a small internal id, and a public_id that users see.
-- Intervals hold no days or months, so that they mean the same in every time zone.

DO $$
BEGIN
  IF current_setting('server_encoding') NOT IN ('UTF8', 'SQL_ASCII') THEN
    RAISE invalid_parameter_value USING MESSAGE = format(
      'the database''s encoding is %s, which cannot hold every body and response; use one with UTF8',
      current_setting('server_encoding'));
  END IF;
END $$;

CREATE TABLE depesche.settings (
  only_row        boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  retention       interval NOT NULL DEFAULT '168 hours',
  digest_interval interval NOT NULL DEFAULT '24 hours',
  environments    text[] NOT NULL DEFAULT '{production}',
  default_policy  text NOT NULL DEFAULT 'standard',
  -- Workers read this with each target: commit a change, then raise the version of the claimed targets.
  sending         boolean NOT NULL DEFAULT true,
  mail            boolean NOT NULL DEFAULT true,
  product_name    text NOT NULL DEFAULT 'Depesche',
  accent_color    text NOT NULL DEFAULT '#2456d6',
  settings_url    text NOT NULL DEFAULT '',
  support_email   text NOT NULL DEFAULT '',
  -- Of the operator's key that secrets are sealed with; NULL until the first one is.
  key_fingerprint text
);
INSERT INTO depesche.settings DEFAULT VALUES;

-- A policy is a built-in one with KEY=VALUE overrides, applied in order. It never changes.
CREATE TABLE depesche.policies (
  name      text COLLATE "C" PRIMARY KEY,
  base      text NOT NULL,
  overrides text[] NOT NULL DEFAULT '{}'
);
INSERT INTO depesche.policies (name, base) VALUES ('standard', 'standard'), ('ryh', 'ryh');

CREATE TABLE depesche.tenants (
  id          integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  public_id   text COLLATE "C" NOT NULL UNIQUE,
  name        text,
  owner_email text,
  language    text NOT NULL DEFAULT 'en',
  created_at  timestamptz NOT NULL DEFAULT now()
);
INSERT INTO depesche.tenants (public_id) VALUES ('operator');

CREATE FUNCTION depesche.like_patterns(events text[]) RETURNS text[] LANGUAGE sql IMMUTABLE
  RETURN ARRAY(SELECT replace(replace(pattern, '_', '\_'), '*', '%') FROM unnest(events) pattern);

CREATE TABLE depesche.targets (
  id             integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  public_id      text COLLATE "C" NOT NULL UNIQUE,
  tenant_id      integer NOT NULL REFERENCES depesche.tenants,
  url            text NOT NULL,
  description    text NOT NULL DEFAULT '',
  environment    text COLLATE "C" NOT NULL,
  events         text[] NOT NULL DEFAULT '{*}',
  event_likes    text[] COLLATE "C" NOT NULL GENERATED ALWAYS AS (depesche.like_patterns(events)) STORED,
  policy         text COLLATE "C" NOT NULL DEFAULT 'standard' REFERENCES depesche.policies,
  sealed_headers bytea,  -- "Name: value" lines joined by \n, sealed to public_id
  header_names   text[] NOT NULL DEFAULT '{}',
  rate_limit     integer CHECK (rate_limit > 0),
  ordered        boolean NOT NULL DEFAULT false,
  state          text NOT NULL DEFAULT 'active' CHECK (state IN ('active', 'paused', 'disabled', 'removed')),
  state_since    timestamptz NOT NULL DEFAULT now(),
  disabled_cause text CHECK (disabled_cause IN ('gone', 'failing')),
  created_at     timestamptz NOT NULL DEFAULT now(),

  -- Health, written by the target's worker. A command that clears some of it (resume, a new URL) also
  -- raises health_epoch, which voids what the worker concludes from requests that started earlier.
  health_epoch     integer NOT NULL DEFAULT 0,
  throttled        boolean NOT NULL DEFAULT false,
  recent_successes integer NOT NULL DEFAULT 0,  -- in a row, while throttled
  held_until       timestamptz,
  failing_for      interval NOT NULL DEFAULT '0',
  last_failure_at  timestamptz,  -- NULL once a request has succeeded since
  last_failure     text,         -- its status or cause in plain words
  answers_quickly  boolean NOT NULL DEFAULT false,
  preferred_secret bigint,

  -- The claim. A command that changes what the worker holds in memory (this row, the secrets, or
  -- queue rows other than by adding them) raises version and notifies the channel "depesche". Once it
  -- has committed, it is binding when acknowledged_version has caught up, or when worker_id names no
  -- worker with an unexpired lease.
  worker_id            bigint,
  version              integer NOT NULL DEFAULT 0,
  acknowledged_version integer NOT NULL DEFAULT 0
) WITH (fillfactor = 70);
CREATE INDEX targets_of_tenant ON depesche.targets (tenant_id, id);
CREATE INDEX targets_changed ON depesche.targets (worker_id)
  WHERE worker_id IS NOT NULL AND version <> acknowledged_version;

CREATE TABLE depesche.secrets (
  id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  target_id  integer NOT NULL REFERENCES depesche.targets ON DELETE CASCADE,
  sealed     bytea NOT NULL,  -- the secret's text, sealed to the target's public_id
  created_at timestamptz NOT NULL DEFAULT now(),
  expires_at timestamptz      -- NULL for the current one
);
CREATE INDEX secrets_of_target ON depesche.secrets (target_id);

-- Attempts per day (UTC), for charts. Written every few seconds, so a crash can lose a few.
CREATE TABLE depesche.target_days (
  target_id integer NOT NULL,
  day       date NOT NULL,
  succeeded bigint NOT NULL,
  failed    bigint NOT NULL,
  PRIMARY KEY (target_id, day)
) WITH (fillfactor = 70);

-- One row per lease. The id is random and is the fencing token: a worker that loses its lease joins
-- again under a new one. The live workers divide the targets evenly, in the order of their ids.
CREATE TABLE depesche.workers (
  id               bigint PRIMARY KEY,
  name             text NOT NULL,
  started_at       timestamptz NOT NULL DEFAULT now(),
  expires_at       timestamptz NOT NULL,
  standing_aside   boolean NOT NULL DEFAULT false,  -- without a share: it is stopping, or cannot work
  sends_mail       boolean NOT NULL,
  key_fingerprints text[] NOT NULL
);

-- Messages, their attempts and their dead letters are partitioned by the message's segment, as
-- messages_N, attempts_N and dead_letters_N. Publishing writes to the segment that current_segment
-- names, however old it is, so it never depends on a worker. Retention goes through these steps:
--   1. Attach the partitions of a new segment, commit, then set current_segment and close the old one.
--   2. Once the old one has been closed for the retention time, mark it 'expiring', and move what must
--      be kept to segment 0 (the three tables, and queue.segment). Segment 0 expires row by row.
--   3. With no publisher left in it and nothing left to keep, mark it 'expired'; detach and drop it.
-- Steps 2 and 3 work in short single statements that hold lock_segments(exclusive => true). Whoever
-- else adds a row for an existing message holds the shared lock, and passes over expired segments.
CREATE TABLE depesche.segments (
  id        integer PRIMARY KEY,
  state     text NOT NULL DEFAULT 'live' CHECK (state IN ('live', 'expiring', 'expired')),
  opened_at timestamptz NOT NULL DEFAULT now(),
  closed_at timestamptz
);
INSERT INTO depesche.segments (id) VALUES (1);
-- A sequence, because even a transaction with an old snapshot reads its latest value.
CREATE SEQUENCE depesche.current_segment AS integer;
SELECT setval('depesche.current_segment', 1);

CREATE TABLE depesche.messages (
  id          uuid NOT NULL,  -- begins with the time of publishing
  segment     integer NOT NULL,
  tenant_id   integer NOT NULL,
  environment text COLLATE "C" NOT NULL,
  event_type  text COLLATE "C" NOT NULL,
  target_ids  integer[] NOT NULL,
  cancelled   boolean NOT NULL DEFAULT false,  -- keeps it out of replays, also where it was delivered
  body        bytea  -- NULL once erased
) PARTITION BY LIST (segment);
-- Much faster than PostgreSQL's own method, but not part of every build.
DO $$
BEGIN
  ALTER TABLE depesche.messages ALTER body SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN NULL;
END $$;
CREATE INDEX messages_by_id ON depesche.messages (id);
CREATE INDEX messages_of_tenant ON depesche.messages (tenant_id, environment, id);
CREATE INDEX messages_of_type ON depesche.messages (event_type, tenant_id, id);
CREATE TABLE depesche.messages_0 PARTITION OF depesche.messages FOR VALUES IN (0);
CREATE TABLE depesche.messages_1 PARTITION OF depesche.messages FOR VALUES IN (1);

CREATE TABLE depesche.attempts (
  message_id  uuid NOT NULL,
  started_at  timestamptz NOT NULL,
  segment     integer NOT NULL,
  target_id   integer NOT NULL,
  duration_ms integer NOT NULL,
  number      smallint,  -- within its schedule; NULL for a 401 that was repeated with the other key
  status      smallint,
  error       text,      -- why there is no status
  response    text       -- the start of a failure's response
) PARTITION BY LIST (segment);
CREATE INDEX attempts_of_delivery ON depesche.attempts (target_id, message_id);
CREATE TABLE depesche.attempts_0 PARTITION OF depesche.attempts FOR VALUES IN (0);
CREATE TABLE depesche.attempts_1 PARTITION OF depesche.attempts FOR VALUES IN (1);

-- Deliveries that ended undelivered. A replay deletes the row as it queues the delivery again.
CREATE TABLE depesche.dead_letters (
  message_id uuid NOT NULL,
  ended_at   timestamptz NOT NULL DEFAULT now(),
  segment    integer NOT NULL,
  target_id  integer NOT NULL,
  state      text COLLATE "C" NOT NULL CHECK (state IN ('discarded', 'missed', 'cancelled')),
  cause      text,  -- of a discard: 'attempts' (none left), 'deadline' or 'retry_after'
  PRIMARY KEY (target_id, message_id, segment)
) PARTITION BY LIST (segment);
CREATE INDEX dead_letters_by_state ON depesche.dead_letters (state, message_id);
CREATE INDEX dead_letters_of_target ON depesche.dead_letters (target_id, state, message_id);
CREATE TABLE depesche.dead_letters_0 PARTITION OF depesche.dead_letters FOR VALUES IN (0);
CREATE TABLE depesche.dead_letters_1 PARTITION OF depesche.dead_letters FOR VALUES IN (1);

-- The pending deliveries. A worker reads each target's lanes 0 to 2 in the order of position.
--   lane 0  retries that are due   position: the deadline, in Unix microseconds
--   lane 1  new messages           position: from queue_position
--   lane 2  replays                position: from queue_position
--   lane 3  retries that wait      position: the time of the next attempt, in Unix microseconds
-- txid is the transaction that put the row into lane 0, 1 or 2, and NULL in lane 3. Workers find
-- arrivals by comparing it with their last snapshot, and an outcome applies only if it is unchanged.
CREATE SEQUENCE depesche.queue_position;
CREATE TABLE depesche.queue (
  message_id uuid NOT NULL,
  position   bigint NOT NULL DEFAULT nextval('depesche.queue_position'),
  txid       xid8 DEFAULT pg_current_xact_id(),
  target_id  integer NOT NULL,
  segment    integer NOT NULL,
  body_size  integer NOT NULL,
  lane       smallint NOT NULL DEFAULT 1,
  attempts   smallint NOT NULL DEFAULT 0,
  is_replay  boolean NOT NULL DEFAULT false,
  deadline   timestamptz,  -- set at the first failure
  PRIMARY KEY (message_id, target_id)
) WITH (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 10000,
        autovacuum_vacuum_cost_delay = 0, vacuum_truncate = false);
-- Always true, this predicate keeps a planner whose statistics show an empty queue from choosing the
-- index for a lookup by key. A query that wants it names a lane, or says "lane >= 0".
CREATE INDEX queue_in_order ON depesche.queue (target_id, lane, position) WHERE lane >= 0;
CREATE INDEX queue_arrivals ON depesche.queue (txid) WHERE txid IS NOT NULL;
CREATE INDEX queue_timers ON depesche.queue (lane, position) WHERE deadline IS NOT NULL;

CREATE TABLE depesche.idempotency_keys (
  tenant_id   integer NOT NULL,
  environment text COLLATE "C" NOT NULL,
  key         text COLLATE "C" NOT NULL,
  message_id  uuid NOT NULL,
  digest      bytea NOT NULL,
  created_at  timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (tenant_id, environment, key)
);
CREATE INDEX idempotency_keys_by_age ON depesche.idempotency_keys (created_at);

-- Discards that no digest has reported yet. They outlive their message and their target.
CREATE TABLE depesche.digest_entries (
  id           bigint GENERATED ALWAYS AS IDENTITY,
  tenant_id    integer NOT NULL,
  target       text NOT NULL,  -- public_id
  message_id   uuid NOT NULL,
  event_type   text NOT NULL,
  cause        text NOT NULL,
  discarded_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (tenant_id, id)
);

CREATE TABLE depesche.outbox (
  id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  tenant_id       integer NOT NULL,
  kind            text NOT NULL CHECK (kind IN ('disabled', 'digest')),
  details         jsonb NOT NULL,
  state           text NOT NULL DEFAULT 'waiting' CHECK (state IN ('waiting', 'sent', 'refused')),
  created_at      timestamptz NOT NULL DEFAULT now(),
  next_attempt_at timestamptz NOT NULL DEFAULT now(),
  attempts        integer NOT NULL DEFAULT 0,
  last_error      text
);
CREATE INDEX outbox_due ON depesche.outbox (state, next_attempt_at);

CREATE TABLE depesche.audit_log (
  id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  at        timestamptz NOT NULL DEFAULT now(),
  actor     text NOT NULL,
  action    text NOT NULL,  -- such as target.pause
  tenant_id integer,
  subject   text NOT NULL,  -- a public id or a name
  details   text NOT NULL DEFAULT ''
);
CREATE INDEX audit_log_of_tenant ON depesche.audit_log (tenant_id, id);
