-- Whatever a worker writes is one call of a function here. A worker that freezes can then hold no lock.
--
-- No statement joins the queue: once a vacuum has found it empty, the planner would scan all of it for
-- each row of the other side. Rows are looked up one by one instead, and changed by their address.

CREATE FUNCTION depesche.lock_segments(exclusive boolean) RETURNS void LANGUAGE sql VOLATILE
  RETURN CASE WHEN exclusive THEN pg_advisory_xact_lock(hashtext('depesche.segments'), 0)
              ELSE pg_advisory_xact_lock_shared(hashtext('depesche.segments'), 0) END;

-- Spreads target ids evenly over 0 to 2^32, also every second or tenth one: the golden ratio's steps.
CREATE FUNCTION depesche.share_point(target_id integer) RETURNS bigint LANGUAGE sql IMMUTABLE
  RETURN target_id * 2654435769::bigint % 4294967296;

CREATE FUNCTION depesche.tell_operator(event_type text, environment text, bodies text[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF environment = ANY (SELECT unnest(environments) FROM depesche.settings) THEN
    IF (SELECT target_ids <> '{}' FROM depesche.find_route('operator', event_type, environment, false)) THEN
      PERFORM depesche.publish_many('operator', event_type, bodies, environment, envelope => true);
    END IF;
  END IF;
END $$;

-- Ends pending deliveries undelivered, reports discards, and returns how many it ended.
CREATE FUNCTION depesche.end_deliveries(target_ids integer[], message_ids uuid[], new_state text,
                                        new_cause text DEFAULT NULL)
RETURNS integer LANGUAGE plpgsql
SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off AS $$
DECLARE
  addresses tid[];
  letters depesche.dead_letters[];
  report record;
BEGIN
  PERFORM depesche.lock_segments(exclusive => false);
  addresses := ARRAY(
    SELECT (SELECT ctid FROM depesche.queue WHERE message_id = e.message AND target_id = e.target FOR UPDATE)
    FROM unnest(target_ids, message_ids) AS e (target, message));
  WITH ended AS (DELETE FROM depesche.queue WHERE ctid = ANY (addresses) RETURNING *),
  written AS (
    INSERT INTO depesche.dead_letters AS d (message_id, segment, target_id, state, cause)
    SELECT message_id, segment, target_id, new_state, new_cause FROM ended
    ON CONFLICT (target_id, message_id, segment)
      DO UPDATE SET state = excluded.state, cause = excluded.cause, ended_at = excluded.ended_at
    RETURNING d AS letter)
  SELECT coalesce(array_agg(letter), '{}') INTO letters FROM written;

  IF new_state = 'discarded' THEN
    FOR report IN
      WITH discards AS (
        SELECT t.tenant_id, n.public_id AS tenant, t.public_id AS target, t.environment, d.message_id,
               m.event_type, n.owner_email
        FROM unnest(letters) d
        JOIN LATERAL (SELECT event_type FROM depesche.messages
                      WHERE segment = d.segment AND id = d.message_id LIMIT 1) m ON true
        JOIN depesche.targets t ON t.id = d.target_id
        JOIN depesche.tenants n ON n.id = t.tenant_id),
      noted AS (
        INSERT INTO depesche.digest_entries (tenant_id, target, message_id, event_type, cause)
        SELECT tenant_id, target, message_id, event_type, new_cause FROM discards
        WHERE owner_email IS NOT NULL AND (SELECT mail FROM depesche.settings))
      SELECT environment, array_agg(json_build_object(
               'tenant', tenant, 'target', target, 'message', depesche.message_id_text(message_id),
               'event_type', event_type, 'cause', new_cause)::text) AS bodies
      FROM discards WHERE tenant <> 'operator' GROUP BY environment
    LOOP
      PERFORM depesche.tell_operator('depesche.delivery.discarded', report.environment, report.bodies);
    END LOOP;
  END IF;
  RETURN cardinality(letters);
END $$;

-- Ends up to `most` pending deliveries of a disabled target (as missed) or a removed one (as
-- cancelled), and returns how many. Publishers queue for a disabled target as for any other.
CREATE FUNCTION depesche.set_aside(target integer, most integer) RETURNS integer LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
  -- The lock keeps a resume from slipping in between.
  target_state text := (SELECT state FROM depesche.targets WHERE id = target FOR SHARE);
  ids uuid[];
BEGIN
  IF target_state IN ('active', 'paused') THEN
    RETURN 0;
  END IF;
  ids := ARRAY(SELECT message_id FROM depesche.queue WHERE target_id = target AND lane >= 0 LIMIT most);
  IF target_state IS NULL THEN  -- published while its tenant was being erased
    DELETE FROM depesche.queue WHERE target_id = target AND message_id = ANY (ids);
    DELETE FROM depesche.messages WHERE id = ANY (ids) AND NOT EXISTS (
      SELECT FROM depesche.tenants n WHERE n.id = tenant_id);
    RETURN cardinality(ids);
  END IF;
  RETURN depesche.end_deliveries(array_fill(target, ARRAY[cardinality(ids)]), ids,
                                 CASE target_state WHEN 'disabled' THEN 'missed' ELSE 'cancelled' END);
END $$;

CREATE FUNCTION depesche.disable_target(target integer, epoch integer, cause text)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  disabled depesche.targets;
  tenant depesche.tenants;
  details jsonb;
BEGIN
  UPDATE depesche.targets
  SET state = 'disabled', state_since = now(), disabled_cause = cause, version = version + 1
  WHERE id = target AND health_epoch = epoch AND state IN ('active', 'paused') RETURNING * INTO disabled;
  IF NOT FOUND THEN
    RETURN;
  END IF;
  SELECT * INTO tenant FROM depesche.tenants WHERE id = disabled.tenant_id;
  details := jsonb_build_object(
    'tenant', tenant.public_id, 'target', disabled.public_id, 'cause', cause,
    'host', substring(disabled.url FROM '^https://([^/?#]*)'), 'last_failure', disabled.last_failure,
    'failing_seconds', floor(date_part('epoch', disabled.failing_for)));
  INSERT INTO depesche.audit_log (actor, action, tenant_id, subject, details)
  VALUES ('worker', 'target.disable', tenant.id, disabled.public_id, cause);
  INSERT INTO depesche.outbox (tenant_id, kind, details)
  SELECT tenant.id, 'disabled', details FROM depesche.settings WHERE mail AND tenant.owner_email IS NOT NULL;
  IF tenant.public_id <> 'operator' THEN
    PERFORM depesche.tell_operator('depesche.target.disabled', disabled.environment, ARRAY[details::text]);
  END IF;
END $$;

-- Applies what a worker has concluded about its targets; see storage/worker_writes.h for the fields.
CREATE FUNCTION depesche.record_targets(worker bigint, changes jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE depesche.targets t
  SET throttled = h.throttled, recent_successes = h.recent_successes, held_until = depesche.time_at(h.held_until),
      failing_for = h.failing_for * interval '1 microsecond', last_failure_at = depesche.time_at(h.last_failure_at),
      last_failure = h.last_failure, answers_quickly = h.answers_quickly, preferred_secret = h.preferred_secret
  FROM jsonb_to_recordset(changes->'health') AS h (
    target integer, epoch integer, throttled boolean, recent_successes integer, held_until bigint,
    failing_for bigint, last_failure_at bigint, last_failure text, answers_quickly boolean, preferred_secret bigint)
  WHERE t.id = h.target AND t.health_epoch = h.epoch;

  PERFORM depesche.disable_target(d.target, d.epoch, d.cause)
  FROM jsonb_to_recordset(changes->'disabled') AS d (target integer, epoch integer, cause text);

  INSERT INTO depesche.target_days AS d
  SELECT c.target, (now() AT TIME ZONE 'UTC')::date, sum(c.succeeded), sum(c.failed)
  FROM jsonb_to_recordset(changes->'counts') AS c (target integer, succeeded bigint, failed bigint) GROUP BY 1
  ON CONFLICT (target_id, day)
    DO UPDATE SET succeeded = d.succeeded + excluded.succeeded, failed = d.failed + excluded.failed;

  UPDATE depesche.targets t SET acknowledged_version = a.version
  FROM (SELECT target, max(version) AS version
        FROM jsonb_to_recordset(changes->'acknowledged') AS a (target integer, version integer) GROUP BY 1) a
  WHERE t.id = a.target AND t.worker_id = worker;

  UPDATE depesche.targets t SET worker_id = NULL FROM jsonb_array_elements(changes->'released') released
  WHERE t.id = released::integer AND t.worker_id = worker;
END $$;

-- Logs a batch of attempts and applies what follows from each. The arrays hold one element per
-- attempt. Returns false, having written nothing, if the worker's targets may have been taken over.
CREATE FUNCTION depesche.record_outcomes(
  worker bigint, maybe_recorded boolean, target_changes jsonb,
  target_ids integer[], message_ids uuid[], txids xid8[], segments integer[],
  started_ats timestamptz[], durations_ms integer[], numbers smallint[], statuses smallint[], errors text[],
  responses text[], fates text[], next_attempts bigint[], deadlines timestamptz[])
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  live_segments integer[];
  addresses tid[];  -- NULL where the queue row is gone, or has been queued anew
  removed integer;
  outcome record;
BEGIN
  -- The fence: taking over starts with deleting this row, under the same lock.
  PERFORM pg_advisory_xact_lock(worker), depesche.lock_segments(exclusive => false);
  SELECT ARRAY(SELECT id FROM depesche.segments WHERE state = 'live') INTO live_segments
  FROM depesche.workers WHERE id = worker;
  IF NOT FOUND THEN
    RETURN false;
  END IF;
  -- When the answer to a commit was lost, the batch's first attempt shows whether it went through.
  IF maybe_recorded THEN
    IF EXISTS (SELECT FROM depesche.attempts WHERE target_id = target_ids[1] AND message_id = message_ids[1]
                                               AND started_at = started_ats[1]) THEN
      RETURN true;
    END IF;
  END IF;
  -- Targets first, then the queue: commands lock them in that order too.
  IF target_changes IS NOT NULL THEN
    PERFORM depesche.record_targets(worker, target_changes);
  END IF;

  INSERT INTO depesche.attempts (target_id, message_id, segment, started_at, duration_ms, number, status, error, response)
  SELECT * FROM (
    SELECT a.target_id, a.message_id,
           CASE WHEN a.segment = ANY (live_segments) THEN a.segment
                ELSE depesche.segment_of(a.message_id) END AS segment,
           a.started_at, a.duration_ms, a.number, a.status, a.error, a.response
    FROM (SELECT unnest(target_ids) AS target_id, unnest(message_ids) AS message_id, unnest(segments) AS segment,
                 unnest(started_ats) AS started_at, unnest(durations_ms) AS duration_ms, unnest(numbers) AS number,
                 unnest(statuses) AS status, unnest(errors) AS error, unnest(responses) AS response) a
    OFFSET 0) located
  WHERE segment IS NOT NULL;

  addresses := ARRAY(
    SELECT (SELECT ctid FROM depesche.queue
            WHERE message_id = o.message AND target_id = o.target AND txid IS NOT DISTINCT FROM o.txid)
    FROM (SELECT unnest(target_ids) AS target, unnest(message_ids) AS message, unnest(txids) AS txid) o);
  DELETE FROM depesche.queue WHERE ctid = ANY (ARRAY(
    SELECT address FROM (SELECT unnest(addresses) AS address, unnest(fates) AS fate) o WHERE fate = 'delivered'));
  GET DIAGNOSTICS removed = ROW_COUNT;
  IF removed = cardinality(fates) THEN
    RETURN true;
  END IF;

  FOR outcome IN
    SELECT * FROM unnest(addresses, target_ids, message_ids, fates, numbers, next_attempts, deadlines)
      AS o (address, target, message, fate, number, next_attempt, deadline)
    WHERE fate = CASE WHEN address IS NULL THEN 'delivered' ELSE 'retry' END
  LOOP
    IF outcome.fate = 'retry' THEN
      UPDATE depesche.queue
      SET lane = 3, txid = NULL, position = outcome.next_attempt, attempts = outcome.number, deadline = outcome.deadline
      WHERE ctid = outcome.address;
    ELSE  -- It was cancelled or set aside in mid-flight, but did arrive.
      DELETE FROM depesche.dead_letters WHERE target_id = outcome.target AND message_id = outcome.message;
    END IF;
  END LOOP;

  PERFORM depesche.end_deliveries(array_agg(target), array_agg(message), 'discarded', fate)
  FROM unnest(addresses, target_ids, message_ids, fates) AS o (address, target, message, fate)
  WHERE fate IN ('attempts', 'deadline', 'retry_after') AND address IS NOT NULL GROUP BY fate;
  RETURN true;
END $$;

CREATE FUNCTION depesche.segment_of(message uuid) RETURNS integer LANGUAGE sql STABLE
  RETURN (SELECT m.segment FROM depesche.messages m WHERE m.id = message AND NOT EXISTS (
            SELECT FROM depesche.segments s WHERE s.id = m.segment AND s.state = 'expired'));

-- Makes retries due whose time, from `since` on, has come, and discards those past their deadline.
-- Any worker may do this for any target, since it follows from the time alone.
CREATE FUNCTION depesche.advance_retries(
  since bigint, OUT advanced_until bigint, OUT next_due bigint, OUT made_due integer, OUT discarded integer)
LANGUAGE plpgsql AS $$
DECLARE
  batch constant integer := 2000;
  present constant bigint := depesche.microseconds(clock_timestamp());
  -- A request may run right up to its deadline, and its outcome takes a moment to be recorded.
  grace constant bigint := 500000;
  target_ids integer[];
  message_ids uuid[];
  overdue_too boolean;
BEGIN
  PERFORM depesche.lock_segments(exclusive => false);
  SELECT array_agg(target_id), array_agg(message_id), count(*) INTO target_ids, message_ids, discarded FROM (
    SELECT target_id, message_id FROM depesche.queue
    WHERE deadline IS NOT NULL AND lane = 0 AND position < present - grace ORDER BY position LIMIT batch) overdue;
  IF discarded > 0 THEN
    -- An ordered target's worker must learn that what follows is no longer held back.
    UPDATE depesche.targets SET version = version + 1 WHERE id = ANY (target_ids) AND ordered;
    discarded := depesche.end_deliveries(target_ids, message_ids, 'discarded', 'deadline');
  END IF;

  WITH due AS (
    SELECT ctid, position, deadline < now() AS overdue FROM depesche.queue
    WHERE deadline IS NOT NULL AND lane = 3 AND position BETWEEN since AND present
    ORDER BY position LIMIT batch FOR UPDATE SKIP LOCKED),
  moved AS (
    UPDATE depesche.queue SET lane = 0, position = depesche.microseconds(deadline), txid = pg_current_xact_id()
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM due)))
  SELECT count(*), CASE WHEN count(*) = batch THEN max(position) ELSE present END, bool_or(overdue)
  INTO made_due, advanced_until, overdue_too FROM due;
  IF made_due > 0 THEN
    PERFORM depesche.wake_workers();
  END IF;
  SELECT position INTO next_due FROM depesche.queue
  WHERE deadline IS NOT NULL AND lane = 3 AND position >= advanced_until ORDER BY position LIMIT 1;
  IF target_ids IS NOT NULL OR overdue_too THEN
    next_due := present;
  END IF;
END $$;

-- Renews a lease unless it has run out, ends those that have, and returns the workers with a share.
-- Returns NULL if the lease is lost.
CREATE FUNCTION depesche.renew_lease(worker bigint, lease interval, aside boolean)
RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
  joined_at timestamptz;
BEGIN
  UPDATE depesche.workers SET expires_at = clock_timestamp() + lease, standing_aside = aside
  WHERE id = worker AND expires_at > clock_timestamp() RETURNING started_at INTO joined_at;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  -- After an outage, the first worker back leaves the others a moment to record what they have.
  DELETE FROM depesche.workers WHERE joined_at < now() - interval '1.5 seconds' AND id IN (
    SELECT id FROM depesche.workers
    WHERE CASE WHEN expires_at < now() THEN pg_try_advisory_xact_lock(id) END FOR UPDATE SKIP LOCKED);
  IF FOUND THEN
    NOTIFY depesche, 'workers';
  END IF;
  PERFORM setval('depesche.notify_from', present) FROM depesche.microseconds(clock_timestamp()) present
  WHERE present > pg_sequence_last_value('depesche.notify_from');
  RETURN ARRAY(SELECT id FROM depesche.workers WHERE NOT standing_aside AND expires_at > now() ORDER BY id);
END $$;
