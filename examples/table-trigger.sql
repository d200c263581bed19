-- Publishes from a trigger, so that every writer of the table sends webhooks without knowing it.

CREATE TABLE bids (
  id       serial PRIMARY KEY,
  customer text NOT NULL,
  amount   numeric NOT NULL
);

CREATE FUNCTION publish_bid() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM depesche.publish(
    tenant     => NEW.customer,
    event_type => CASE TG_OP WHEN 'INSERT' THEN 'bid.received' ELSE 'bid.changed' END,
    -- Name the columns: one that is added later should not reach your customers by itself.
    body       => json_build_object('id', NEW.id, 'amount', NEW.amount)::text,
    envelope   => true,
    missing_ok => true);  -- Most customers have no webhooks.
  RETURN NULL;
END $$;

CREATE TRIGGER publish_bid AFTER INSERT OR UPDATE OF amount ON bids
  FOR EACH ROW EXECUTE FUNCTION publish_bid();
