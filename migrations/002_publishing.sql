CREATE FUNCTION depesche.microseconds(at timestamptz) RETURNS bigint LANGUAGE sql STABLE
  RETURN (date_part('epoch', at) * 1e6)::bigint;

CREATE FUNCTION depesche.time_at(microseconds bigint) RETURNS timestamptz LANGUAGE sql STABLE
  RETURN timestamptz 'epoch' + microseconds * interval '1 microsecond';

CREATE FUNCTION depesche.rfc3339(at timestamptz) RETURNS text LANGUAGE sql STABLE
  RETURN to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"');

-- 52 bits of Unix microseconds, then 74 random bits around the two fixed ones of a UUID's variant.
CREATE FUNCTION depesche.new_message_id() RETURNS uuid LANGUAGE sql VOLATILE
  RETURN overlay(encode(uuid_send(gen_random_uuid()), 'hex')
                 PLACING to_hex(depesche.microseconds(clock_timestamp())) FROM 1 FOR 13)::uuid;

CREATE FUNCTION depesche.message_id_text(id uuid) RETURNS text LANGUAGE sql IMMUTABLE
  RETURN 'msg_' || encode(uuid_send(id), 'hex');

-- Matches text whose brackets, outside strings, nest at most 64 deep. It takes one pass.
CREATE FUNCTION depesche.nesting_pattern() RETURNS text LANGUAGE sql IMMUTABLE
  RETURN '^' || repeat('(?:[^]["{}]|"(?:[^"\\]|\\.)*"|[[{]', 64)
             || '(?:[^]["{}]|"(?:[^"\\]|\\.)*")*' || repeat('[]}])*', 64) || '$';

-- The checks are SQL functions, which the planner writes into their callers: that costs much less than
-- a call. Only a refusal runs PL/pgSQL.
CREATE FUNCTION depesche.refuse_size(body text) RETURNS bytea LANGUAGE plpgsql AS $$
BEGIN
  IF coalesce(body, '') = '' THEN
    RAISE invalid_parameter_value USING MESSAGE = 'body must be JSON, but is empty';
  END IF;
  RAISE program_limit_exceeded USING
    MESSAGE = format('body has %s bytes, and the limit is 1 MiB (1048576)', octet_length(body));
END $$;

CREATE FUNCTION depesche.refuse_nesting(body text) RETURNS bytea LANGUAGE plpgsql AS $$
BEGIN
  BEGIN
    PERFORM body::json;  -- broken syntax does not match the pattern either, and is then the better cause
  EXCEPTION WHEN statement_too_complex THEN NULL;
  END;
  RAISE invalid_parameter_value USING MESSAGE = 'body is nested more than 64 levels deep';
END $$;

-- The bytes to send for a body, or an error that says why it is no acceptable JSON.
CREATE FUNCTION depesche.checked_body(body text) RETURNS bytea LANGUAGE sql VOLATILE
  RETURN CASE
    WHEN (octet_length(body) BETWEEN 1 AND 1048576) IS NOT TRUE THEN depesche.refuse_size(body)
    WHEN octet_length(replace(replace(body COLLATE "C", '[', ''), '{', '')) < octet_length(body) - 64
         AND body COLLATE "C" !~ depesche.nesting_pattern() THEN depesche.refuse_nesting(body)
    WHEN body::json IS NOT NULL THEN convert_to(body, 'UTF8') END;

CREATE FUNCTION depesche.wrapped_body(id uuid, event_type text, occurred_at timestamptz, body bytea)
RETURNS bytea LANGUAGE plpgsql AS $$
BEGIN
  IF occurred_at NOT BETWEEN '0001-01-01 00:00Z' AND '9999-12-31 23:59:59Z' THEN
    RAISE invalid_parameter_value USING MESSAGE = format('occurred_at must be a time, got %s', occurred_at);
  END IF;
  RETURN convert_to(format('{"id":"%s","type":"%s","timestamp":"%s","data":', depesche.message_id_text(id),
                           event_type, depesche.rfc3339(coalesce(occurred_at, clock_timestamp()))), 'UTF8')
         || body || '}'::bytea;
END $$;

CREATE FUNCTION depesche.refuse_environment(wanted text, known text[]) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RAISE invalid_parameter_value USING MESSAGE =
    coalesce('unknown environment ' || to_json(left(wanted, 100)), 'there are several environments')
    || '; name one of: ' || array_to_string(known, ', ');
END $$;

-- The environment that a message or a new target belongs to.
CREATE FUNCTION depesche.chosen_environment(wanted text, known text[]) RETURNS text LANGUAGE sql STABLE
  RETURN CASE WHEN wanted IS NULL AND known[2] IS NULL THEN known[1]
              WHEN wanted = ANY (known) THEN wanted
              ELSE depesche.refuse_environment(wanted, known) END;

CREATE FUNCTION depesche.refuse_event_type(event_type text) RETURNS integer LANGUAGE plpgsql STABLE AS $$
BEGIN
  RAISE invalid_parameter_value USING MESSAGE = format(
    'event type must be 1 to 200 letters, digits or _ . : / -, such as tender.published; got %s',
    coalesce(to_json(left(event_type, 100))::text, 'NULL'));
END $$;

CREATE FUNCTION depesche.refuse_tenant(tenant text) RETURNS integer LANGUAGE plpgsql STABLE AS $$
BEGIN
  RAISE no_data_found USING MESSAGE = format(
    'unknown tenant %s; create it first', coalesce(to_json(left(tenant, 100))::text, 'NULL'));
END $$;

CREATE TYPE depesche.route AS (tenant_id integer, environment text, target_ids integer[]);

-- Where messages of one type go, as one row. With missing_ok, an unknown tenant has a NULL tenant_id.
CREATE FUNCTION depesche.find_route(tenant text, event_type text, wanted_environment text, missing_ok boolean)
RETURNS SETOF depesche.route LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN (octet_length(event_type) <= 200 AND event_type COLLATE "C" ~ '^[A-Za-z0-9_.:/-]+$') IS NOT TRUE
              THEN depesche.refuse_event_type(event_type)
              WHEN n.id IS NOT NULL OR missing_ok THEN n.id
              ELSE depesche.refuse_tenant(tenant) END,
         depesche.chosen_environment(wanted_environment, s.environments),
         ARRAY(SELECT t.id FROM depesche.targets t
               WHERE t.tenant_id = n.id AND t.state <> 'removed'
                 AND t.environment = coalesce(wanted_environment, s.environments[1]) COLLATE "C"
                 AND event_type COLLATE "C" LIKE ANY (t.event_likes))
  FROM depesche.settings s LEFT JOIN depesche.tenants n ON n.public_id = tenant COLLATE "C"
$$;

-- NOTIFY makes commits wait for each other, so publishers use it only in the ten seconds after this
-- moment (Unix microseconds). Idle workers keep it at the present; a busy one moves it into the
-- future and polls instead.
CREATE SEQUENCE depesche.notify_from MINVALUE 0;
SELECT setval('depesche.notify_from', 0);

CREATE FUNCTION depesche.wake_workers() RETURNS boolean LANGUAGE sql VOLATILE
  RETURN CASE WHEN int8range(0, 10000000) @>
                   depesche.microseconds(clock_timestamp()) - pg_sequence_last_value('depesche.notify_from')
              THEN pg_notify('depesche', '') IS NOT NULL ELSE false END;

-- A transaction stays with its first segment, as it may not see a partition attached since.
CREATE FUNCTION depesche.transaction_segment() RETURNS integer LANGUAGE sql VOLATILE
  RETURN coalesce(
    nullif(current_setting('depesche.segment', true), ''),
    set_config('depesche.segment', pg_sequence_last_value('depesche.current_segment')::text, true))::integer;

-- The message that holds this key: `candidate` if the key is new. Waits for a concurrent holder.
CREATE FUNCTION depesche.claim_idempotency_key(
  route depesche.route, wanted text, candidate uuid, event_type text, body bytea)
RETURNS uuid LANGUAGE plpgsql AS $$
DECLARE
  content bytea := sha256(convert_to(event_type || ' ', 'UTF8') || body);
  holder record;
BEGIN
  IF octet_length(wanted) NOT BETWEEN 1 AND 255 THEN
    RAISE invalid_parameter_value USING
      MESSAGE = format('idempotency key must have 1 to 255 bytes, but has %s', octet_length(wanted));
  END IF;
  LOOP
    INSERT INTO depesche.idempotency_keys (tenant_id, environment, key, message_id, digest)
    VALUES (route.tenant_id, route.environment, wanted, candidate, content) ON CONFLICT DO NOTHING;
    IF FOUND THEN
      RETURN candidate;
    END IF;
    SELECT k.ctid, k.message_id, k.digest, k.created_at < now() - s.retention AS expired INTO holder
    FROM depesche.idempotency_keys k, depesche.settings s
    WHERE k.tenant_id = route.tenant_id AND k.environment = route.environment COLLATE "C"
      AND k.key = wanted COLLATE "C";
    IF holder.expired THEN
      DELETE FROM depesche.idempotency_keys WHERE ctid = holder.ctid;
    ELSIF holder.digest = content THEN
      RETURN holder.message_id;
    ELSIF FOUND THEN
      RAISE unique_violation USING MESSAGE = format(
        'idempotency key %s was used for %s, which has another type or body; use a new key',
        to_json(wanted), depesche.message_id_text(holder.message_id));
    END IF;
  END LOOP;
END $$;

CREATE FUNCTION depesche.publish(
  tenant text, event_type text, body text, idempotency_key text DEFAULT NULL, environment text DEFAULT NULL,
  envelope boolean DEFAULT false, occurred_at timestamptz DEFAULT NULL, missing_ok boolean DEFAULT false)
RETURNS text LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  bytes bytea := depesche.checked_body(body);
  route depesche.route;
  id uuid := depesche.new_message_id();
  holder uuid;
  into_segment integer;
  woken boolean;  -- assigning is much cheaper than PERFORM
BEGIN
  SELECT * INTO route FROM depesche.find_route(tenant, event_type, environment, missing_ok);
  IF route.tenant_id IS NULL THEN
    RETURN NULL;
  ELSIF idempotency_key IS NOT NULL THEN
    holder := depesche.claim_idempotency_key(route, idempotency_key, id, event_type, bytes);
    IF holder <> id THEN
      RETURN depesche.message_id_text(holder);
    END IF;
  END IF;
  IF envelope THEN
    bytes := depesche.wrapped_body(id, event_type, occurred_at, bytes);
  END IF;
  into_segment := depesche.transaction_segment();
  INSERT INTO depesche.messages (id, segment, tenant_id, environment, event_type, target_ids, body)
  VALUES (id, into_segment, route.tenant_id, route.environment, event_type, route.target_ids, bytes);
  INSERT INTO depesche.queue (message_id, segment, body_size, target_id)
  VALUES (id, into_segment, octet_length(bytes), unnest(route.target_ids));
  woken := FOUND AND depesche.wake_workers();
  RETURN depesche.message_id_text(id);
END $$;

-- Publishes each body as a message, and returns their ids in the same order.
CREATE FUNCTION depesche.publish_many(
  tenant text, event_type text, bodies text[], environment text DEFAULT NULL,
  envelope boolean DEFAULT false, occurred_at timestamptz DEFAULT NULL, missing_ok boolean DEFAULT false)
RETURNS SETOF text LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  route depesche.route;
  into_segment integer;
  woken boolean;
BEGIN
  SELECT * INTO route FROM depesche.find_route(tenant, event_type, environment, missing_ok);
  IF route.tenant_id IS NULL OR coalesce(cardinality(bodies), 0) = 0 THEN
    RETURN;
  END IF;
  into_segment := depesche.transaction_segment();
  RETURN QUERY WITH stored AS (
    INSERT INTO depesche.messages (id, segment, tenant_id, environment, event_type, target_ids, body)
    SELECT id, into_segment, route.tenant_id, route.environment, event_type, route.target_ids,
           CASE WHEN envelope THEN depesche.wrapped_body(id, event_type, occurred_at, bytes) ELSE bytes END
    FROM (SELECT depesche.new_message_id() AS id, depesche.checked_body(body) AS bytes
          FROM (SELECT unnest(bodies) AS body) given) checked
    RETURNING id, octet_length(body) AS body_size),
  queued AS (
    INSERT INTO depesche.queue (message_id, segment, body_size, target_id)
    SELECT id, into_segment, body_size, unnest(route.target_ids) FROM stored)
  SELECT depesche.message_id_text(id) FROM stored;
  woken := FOUND AND route.target_ids <> '{}' AND depesche.wake_workers();
END $$;

-- The rules for a tenant's fields, as a trigger so that they hold for every way of writing one.
CREATE FUNCTION depesche.check_tenant() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  problem text := CASE
    WHEN NEW.public_id IS NULL OR octet_length(NEW.public_id) > 128 OR NEW.public_id !~ '^[A-Za-z0-9][A-Za-z0-9_.:@-]*$' THEN
      format('tenant id must be 1 to 128 letters, digits or _ . : @ -, and start with a letter or digit; got %s',
             coalesce(to_json(left(NEW.public_id, 200))::text, 'NULL'))
    WHEN NEW.owner_email IS NULL AND NEW.public_id <> 'operator' THEN
      format('tenant %s needs its owner''s mail address', to_json(NEW.public_id))
    WHEN octet_length(NEW.owner_email) > 254 OR NEW.owner_email COLLATE "C"
         !~ '^[^][@<>(),;:"\\[:space:][:cntrl:]]+@[^][@<>(),;:"\\[:space:][:cntrl:]]+$' THEN
      format('owner''s mail address must look like name@example.org, got %s', to_json(left(NEW.owner_email, 300)))
    WHEN NEW.language NOT IN ('de', 'en') THEN
      format('language must be de or en, got %s', to_json(left(NEW.language, 100)))
    WHEN length(NEW.name) > 200 THEN 'tenant name must have at most 200 characters' END;
BEGIN
  IF problem IS NOT NULL THEN
    RAISE invalid_parameter_value USING MESSAGE = problem;
  END IF;
  RETURN NEW;
END $$;
CREATE TRIGGER check_tenant BEFORE INSERT OR UPDATE ON depesche.tenants
  FOR EACH ROW EXECUTE FUNCTION depesche.check_tenant();

-- Creates or updates a tenant. An argument left out keeps its value. With nothing to change it takes
-- no lock, so a backend can call it before every publish.
CREATE FUNCTION depesche.ensure_tenant(id text, owner_email text DEFAULT NULL, language text DEFAULT NULL,
                                       name text DEFAULT NULL, actor text DEFAULT NULL)
RETURNS text LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  changed integer;
  action text := 'tenant.create';
BEGIN
  IF id = 'operator' THEN
    RAISE invalid_parameter_value USING MESSAGE = 'the tenant id "operator" is reserved; choose another';
  END IF;
  IF NOT EXISTS (SELECT FROM depesche.tenants n WHERE n.public_id = ensure_tenant.id COLLATE "C") THEN
    INSERT INTO depesche.tenants AS n (public_id, owner_email, language, name)
    VALUES (ensure_tenant.id, ensure_tenant.owner_email, coalesce(ensure_tenant.language, 'en'), ensure_tenant.name)
    ON CONFLICT DO NOTHING RETURNING n.id INTO changed;
  END IF;
  IF changed IS NULL THEN
    action := 'tenant.update';
    UPDATE depesche.tenants n
    SET owner_email = coalesce(ensure_tenant.owner_email, n.owner_email),
        language = coalesce(ensure_tenant.language, n.language), name = coalesce(ensure_tenant.name, n.name)
    WHERE n.public_id = ensure_tenant.id COLLATE "C"
      AND (ensure_tenant.owner_email <> n.owner_email OR ensure_tenant.language <> n.language
           OR coalesce(ensure_tenant.name, n.name) IS DISTINCT FROM n.name)
    RETURNING n.id INTO changed;
  END IF;
  IF changed IS NOT NULL THEN
    INSERT INTO depesche.audit_log (actor, action, tenant_id, subject)
    VALUES (coalesce(ensure_tenant.actor, 'sql:' || session_user), action, changed, ensure_tenant.id);
  END IF;
  RETURN id;
END $$;
