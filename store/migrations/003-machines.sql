ALTER TABLE machines
  DROP workspaces,
  ADD owner text,
  -- The kind, in settings, of a machine that was started for one Ticket.
  ADD pool text,
  ADD state text NOT NULL DEFAULT 'offline',
  ADD terms json,
  -- When its start command was run, and whether it has been torn down since.
  ADD started_at timestamptz,
  ADD torn_down boolean NOT NULL DEFAULT false;

ALTER TABLE tickets ADD waits_for text;

CREATE TABLE tokens (
  id text PRIMARY KEY,
  position bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
  -- SHA-256. Tokens are long and random, so a slow hash would add nothing.
  hash text NOT NULL UNIQUE,
  kind text NOT NULL,
  -- The person, bridge or machine.
  name text NOT NULL,
  at timestamptz NOT NULL DEFAULT now(),
  -- Revoking a token, or using up a join token, puts this in the past.
  ends_at timestamptz NOT NULL DEFAULT 'infinity'
);

-- What every API process must share: the gateway's certificate, its signing key and its address.
CREATE TABLE gateway (
  name text PRIMARY KEY,
  value json NOT NULL
);

CREATE TABLE approvals (
  id text PRIMARY KEY,
  position bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
  job text NOT NULL UNIQUE REFERENCES calls,
  ticket text NOT NULL REFERENCES tickets,
  machine text NOT NULL,
  action json NOT NULL,
  "where" text NOT NULL,
  -- Where it was asked for.
  threads text[] NOT NULL,
  state text NOT NULL DEFAULT 'pending',
  "by" text,
  "expiresAt" timestamptz NOT NULL
);
CREATE INDEX ON approvals (position) WHERE state = 'pending';

-- Rows are only ever added.
CREATE TABLE audit (
  position bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
  at timestamptz NOT NULL DEFAULT clock_timestamp(),
  actor text NOT NULL,
  event text NOT NULL,
  subject text NOT NULL,
  details json NOT NULL
);
