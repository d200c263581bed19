-- Keys and tokens are long and random, so a plain SHA-256 keeps a copy of the database from holding
-- any that can be used.

CREATE TABLE depesche.api_keys (
  name       text COLLATE "C" PRIMARY KEY,
  key_hash   bytea NOT NULL UNIQUE,
  tenant_id  integer REFERENCES depesche.tenants ON DELETE CASCADE,  -- NULL for the operator's
  created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX api_keys_of_tenant ON depesche.api_keys (tenant_id);

-- A row begins as a link. Opening it gives it a new token, for the cookie, and a new expiry.
CREATE TABLE depesche.portal_sessions (
  token_hash bytea PRIMARY KEY,
  tenant_id  integer NOT NULL REFERENCES depesche.tenants ON DELETE CASCADE,
  role       text NOT NULL CHECK (role IN ('owner', 'viewer')),
  user_name  text NOT NULL,
  https      boolean NOT NULL,
  opened     boolean NOT NULL DEFAULT false,
  expires_at timestamptz NOT NULL
);
CREATE INDEX portal_sessions_of_tenant ON depesche.portal_sessions (tenant_id);
CREATE INDEX portal_sessions_by_expiry ON depesche.portal_sessions (expires_at);
