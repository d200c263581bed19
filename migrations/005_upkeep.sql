-- Retention and digests. Every worker offers to do both; the steps are listed at depesche.segments.

-- When each recurring job last ran, on whichever worker.
CREATE TABLE depesche.upkeep (
  job    text PRIMARY KEY,
  ran_at timestamptz NOT NULL DEFAULT now()
);
INSERT INTO depesche.upkeep (job) VALUES ('digests'), ('rows');

CREATE INDEX outbox_of_tenant ON depesche.outbox (tenant_id);

-- What ended before this moment need not be kept.
CREATE FUNCTION depesche.retention_start() RETURNS timestamptz LANGUAGE sql STABLE
  RETURN (SELECT now() - retention FROM depesche.settings);

-- How late retention may be, given that it must not exceed `longest`.
CREATE FUNCTION depesche.retention_step(longest interval) RETURNS interval LANGUAGE sql STABLE
  RETURN (SELECT least(greatest(retention / 8, '1 second'), longest) FROM depesche.settings);

-- Sorts before every message that was published at or after this time.
CREATE FUNCTION depesche.first_message_id_at(at timestamptz) RETURNS uuid LANGUAGE sql STABLE
  RETURN rpad(lpad(to_hex(greatest(depesche.microseconds(at), 0)), 13, '0'), 32, '0')::uuid;

-- Attaches the next segment's partitions, unless that is done or the current segment is still empty.
CREATE FUNCTION depesche.add_segment() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  unclosed integer[] := ARRAY(SELECT id FROM depesche.segments WHERE closed_at IS NULL);
  added integer := unclosed[1] + 1;
  parent record;
BEGIN
  IF cardinality(unclosed) > 1 THEN
    RETURN;
  ELSIF NOT EXISTS (SELECT FROM depesche.messages WHERE segment = unclosed[1]) THEN
    UPDATE depesche.segments SET opened_at = now() WHERE id = unclosed[1];
    RETURN;
  END IF;
  FOR parent IN SELECT relname, relowner::regrole AS owner FROM pg_class
                WHERE oid = ANY ('{depesche.messages, depesche.attempts, depesche.dead_letters}'::regclass[]) LOOP
    -- Unlike PARTITION OF, attaching takes no lock that a publisher needs.
    EXECUTE format('CREATE TABLE depesche.%1$s_%2$s (LIKE depesche.%1$s INCLUDING ALL);
                    ALTER TABLE depesche.%1$s_%2$s OWNER TO %3$s;
                    ALTER TABLE depesche.%1$s ATTACH PARTITION depesche.%1$s_%2$s FOR VALUES IN (%2$s)',
                   parent.relname, added, parent.owner);
  END LOOP;
  INSERT INTO depesche.segments (id) VALUES (added);
END $$;

-- A segment's pending deliveries. The queue has no index on segment, so its range of ids stands in.
CREATE FUNCTION depesche.pending_in(expiring integer) RETURNS SETOF uuid LANGUAGE sql STABLE
BEGIN ATOMIC
  SELECT message_id FROM depesche.queue
  WHERE segment = expiring
    AND message_id BETWEEN (SELECT id FROM depesche.messages WHERE segment = expiring ORDER BY id LIMIT 1)
                       AND (SELECT id FROM depesche.messages WHERE segment = expiring ORDER BY id DESC LIMIT 1);
END;

-- The messages of a segment that are pending, or were published or ended within the retention time.
CREATE FUNCTION depesche.messages_to_keep(expiring integer, since timestamptz) RETURNS SETOF uuid
LANGUAGE sql STABLE
BEGIN ATOMIC
  SELECT * FROM depesche.pending_in(expiring)
  UNION SELECT id FROM depesche.messages WHERE segment = expiring AND id >= depesche.first_message_id_at(since)
  UNION SELECT message_id FROM depesche.dead_letters WHERE segment = expiring AND ended_at >= since
  UNION SELECT message_id FROM depesche.attempts
        WHERE segment = expiring AND started_at + duration_ms * interval '1 millisecond' >= since;
END;

-- The same rule for one message of segment 0.
CREATE FUNCTION depesche.must_keep(message uuid, target_ids integer[], since timestamptz) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN message >= depesche.first_message_id_at(since)
      OR EXISTS (SELECT FROM depesche.queue WHERE message_id = message)
      OR EXISTS (SELECT FROM depesche.dead_letters_0
                 WHERE target_id = ANY (target_ids) AND message_id = message AND ended_at >= since)
      OR EXISTS (SELECT FROM depesche.attempts_0 WHERE target_id = ANY (target_ids) AND message_id = message
                   AND started_at + duration_ms * interval '1 millisecond' >= since);
END $$;

CREATE FUNCTION depesche.move_to_segment_0(expiring integer, ids uuid[]) RETURNS void LANGUAGE plpgsql
SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off AS $$
BEGIN
  PERFORM depesche.lock_segments(exclusive => true);
  WITH moved AS (
    UPDATE depesche.messages SET segment = 0 WHERE segment = expiring AND id = ANY (ids) RETURNING id, target_ids),
  delivery AS (SELECT id, unnest(target_ids) AS target FROM moved),
  attempt AS (
    UPDATE depesche.attempts SET segment = 0 FROM delivery
    WHERE segment = expiring AND target_id = delivery.target AND message_id = delivery.id),
  letter AS (
    UPDATE depesche.dead_letters SET segment = 0 FROM delivery
    WHERE segment = expiring AND target_id = delivery.target AND message_id = delivery.id)
  UPDATE depesche.queue SET segment = 0 WHERE message_id = ANY (ids);
END $$;

-- Asks again whether each must be kept, since a replay may have come in between.
CREATE FUNCTION depesche.remove_from_segment_0(ids uuid[]) RETURNS void LANGUAGE plpgsql
SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off AS $$
DECLARE
  since constant timestamptz := depesche.retention_start();
BEGIN
  PERFORM depesche.lock_segments(exclusive => true);
  WITH removed AS (
    DELETE FROM depesche.messages_0 WHERE id = ANY (ids) AND NOT depesche.must_keep(id, target_ids, since)
    RETURNING id, target_ids),
  delivery AS (SELECT id, unnest(target_ids) AS target FROM removed),
  attempt AS (DELETE FROM depesche.attempts_0 USING delivery WHERE target_id = delivery.target AND message_id = delivery.id)
  DELETE FROM depesche.dead_letters_0 USING delivery WHERE target_id = delivery.target AND message_id = delivery.id;
END $$;

CREATE FUNCTION depesche.has_publisher(closed integer) RETURNS boolean LANGUAGE sql VOLATILE
  RETURN EXISTS (
    SELECT FROM pg_locks JOIN pg_database d ON d.oid = database
    WHERE d.datname = current_database() AND relation = to_regclass('depesche.messages_' || closed)
      AND mode = 'RowExclusiveLock');

-- Takes a segment from 'live' to 'expiring' or from there to 'expired', and says whether it could.
CREATE FUNCTION depesche.mark_segment(closed integer, new_state text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  PERFORM depesche.lock_segments(exclusive => true);
  -- In this order, so that the second look sees what a publisher committed just before the first.
  IF new_state = 'expired' THEN
    IF depesche.has_publisher(closed) THEN
      RETURN false;
    ELSIF EXISTS (SELECT FROM depesche.pending_in(closed)) THEN
      RETURN false;
    END IF;
  END IF;
  UPDATE depesche.segments SET state = new_state WHERE id = closed;
  RETURN true;
END $$;

-- Moves up to `most` of a tenant's discards into one mail, unless its last digest is unsent or too recent.
CREATE FUNCTION depesche.queue_digest(tenant integer, most integer) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  discards jsonb;
BEGIN
  PERFORM pg_advisory_xact_lock(hashtext('depesche.digest'), tenant);
  IF EXISTS (SELECT FROM depesche.outbox o, depesche.settings s WHERE o.tenant_id = tenant AND o.kind = 'digest'
               AND (o.state = 'waiting' OR o.next_attempt_at > now() - s.digest_interval)) THEN
    RETURN;
  END IF;
  WITH reported AS (
    DELETE FROM depesche.digest_entries WHERE tenant_id = tenant AND id <= (
      SELECT max(id) FROM (SELECT id FROM depesche.digest_entries WHERE tenant_id = tenant ORDER BY id LIMIT most) oldest)
    RETURNING *)
  SELECT jsonb_agg(jsonb_build_array(
           depesche.message_id_text(r.message_id), r.event_type, r.target, coalesce(split_part(t.url, '/', 3), ''),
           r.cause, depesche.rfc3339(r.discarded_at)) ORDER BY r.id)
  INTO discards FROM reported r LEFT JOIN depesche.targets t ON t.public_id = r.target COLLATE "C";
  IF discards IS NOT NULL THEN
    INSERT INTO depesche.outbox (tenant_id, kind, details)
    SELECT tenant, 'digest', jsonb_build_object('discards', discards, 'more', count(*))
    FROM depesche.digest_entries WHERE tenant_id = tenant;
  END IF;
END $$;
