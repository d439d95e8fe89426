-- Documents are json and not jsonb: json keeps key order, which prefix caches depend on, and accepts \u0000.

CREATE TABLE settings (
  version serial PRIMARY KEY,
  yaml text NOT NULL,
  source text NOT NULL,
  at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE threads (
  id text PRIMARY KEY,
  channel text NOT NULL,
  key text NOT NULL,
  chat text,
  UNIQUE (channel, key)
);

-- One order for everything that was said, in either direction.
CREATE SEQUENCE positions;

CREATE TABLE triggers (
  id text PRIMARY KEY,
  position bigint NOT NULL UNIQUE DEFAULT nextval('positions'),
  thread text NOT NULL REFERENCES threads,
  -- Copied from the Thread, so that a flat conversation is one index scan.
  chat text,
  channel text NOT NULL,
  key text,
  kind text NOT NULL,
  event text NOT NULL,
  author text NOT NULL,
  role text,
  text text NOT NULL,
  images text[] NOT NULL,
  report json,
  outcome text,
  policy text,
  at timestamptz NOT NULL DEFAULT clock_timestamp(),
  UNIQUE (channel, key)
);
CREATE INDEX ON triggers (thread, position);
CREATE INDEX ON triggers (policy, position) WHERE policy IS NOT NULL;
CREATE INDEX ON triggers (chat, position) WHERE chat IS NOT NULL;

-- A row is a pending delivery. It is deleted by the transaction that puts its Trigger in a transcript.
CREATE TABLE deliveries (
  recipient text NOT NULL,
  trigger text NOT NULL REFERENCES triggers,
  -- Rounds in which the Router's model saw it and decided nothing valid.
  omissions int NOT NULL DEFAULT 0,
  -- Model calls that held it and failed in a way that it may have caused.
  failures int NOT NULL DEFAULT 0,
  at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (recipient, trigger)
);

CREATE TABLE tickets (
  id text PRIMARY KEY,
  position bigint NOT NULL UNIQUE GENERATED ALWAYS AS IDENTITY,
  -- Set on a subagent, which runs the same loop and so has a row of the same shape.
  parent text REFERENCES tickets,
  status text NOT NULL,
  thread text NOT NULL REFERENCES threads,
  author text NOT NULL,
  mandate json NOT NULL,
  speculative boolean NOT NULL,
  adopted_by text REFERENCES triggers,
  goal text NOT NULL,
  machine text,
  workspace text,
  place json,
  branch text,
  result text,
  report text REFERENCES triggers,
  budget text,
  loop json NOT NULL,
  grants int NOT NULL DEFAULT 0,
  created_at timestamptz NOT NULL DEFAULT now(),
  updated_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON tickets (status, position);
CREATE INDEX ON tickets (parent) WHERE parent IS NOT NULL;

CREATE TABLE subscriptions (
  thread text NOT NULL REFERENCES threads,
  ticket text NOT NULL REFERENCES tickets,
  person text,
  active boolean NOT NULL DEFAULT true,
  position bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
  PRIMARY KEY (thread, ticket)
);
CREATE INDEX ON subscriptions (ticket);

CREATE TABLE passes (
  trigger text NOT NULL REFERENCES triggers,
  ticket text NOT NULL REFERENCES tickets,
  state text NOT NULL DEFAULT 'held',
  -- The Router knows of it.
  digested boolean NOT NULL,
  position bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
  PRIMARY KEY (trigger, ticket)
);
CREATE INDEX ON passes (ticket, position);
CREATE INDEX ON passes (position) WHERE NOT digested;

-- Transcripts. Rows are only ever added.
CREATE TABLE entries (
  conversation text NOT NULL,
  seq int NOT NULL,
  entry json NOT NULL,
  -- Set on a compaction's summary, which stands in for everything before this seq.
  tail_start int,
  at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (conversation, seq)
);
CREATE INDEX ON entries (conversation, seq) WHERE tail_start IS NOT NULL;

CREATE TABLE usage (
  conversation text NOT NULL,
  -- Whose budget it counts against.
  ticket text,
  speculative boolean NOT NULL,
  model text NOT NULL,
  input_tokens int NOT NULL,
  cached_tokens int NOT NULL,
  output_tokens int NOT NULL,
  counted_tokens int NOT NULL,
  cost float8 NOT NULL,
  -- The provider gave no counts.
  estimated boolean NOT NULL,
  duration_ms int NOT NULL,
  at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON usage (conversation);
CREATE INDEX ON usage (ticket);
CREATE INDEX ON usage (at);

-- When an owner last said "continue", for the day or for a Ticket.
CREATE TABLE renewals (
  budget text PRIMARY KEY,
  at timestamptz NOT NULL DEFAULT now()
);

-- Everything asked of a machine or an MCP server. The Jobs are those whose id begins with job_.
CREATE TABLE calls (
  id text PRIMARY KEY,
  position bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
  ticket text NOT NULL REFERENCES tickets,
  machine text NOT NULL,
  kind text NOT NULL,
  input json NOT NULL,
  disk text,
  cancelled boolean NOT NULL DEFAULT false,
  result json,
  settled boolean NOT NULL DEFAULT false,
  -- The final result has reached the Ticket.
  consumed boolean NOT NULL DEFAULT false,
  at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON calls (ticket, position);
CREATE INDEX ON calls (ticket, position) WHERE NOT consumed;
CREATE INDEX ON calls (ticket) WHERE NOT settled;

CREATE TABLE machines (
  name text PRIMARY KEY,
  workspaces json NOT NULL,
  seen_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE outbox (
  id text PRIMARY KEY,
  -- Its place in the queue while pending, and in the conversation once sent.
  position bigint NOT NULL UNIQUE DEFAULT nextval('positions'),
  thread text NOT NULL REFERENCES threads,
  chat text,
  -- For what must be said at most once.
  key text UNIQUE,
  text text NOT NULL,
  -- Set on an unprompted message.
  policy text,
  -- 'guest' where a guest's Ticket wrote it.
  role text,
  state text NOT NULL DEFAULT 'pending',
  problem text,
  at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON outbox (thread, position);
CREATE INDEX ON outbox (policy, at) WHERE policy IS NOT NULL;
CREATE INDEX ON outbox (chat, position) WHERE chat IS NOT NULL;
CREATE INDEX ON outbox (thread, position) WHERE state = 'pending';

CREATE VIEW messages AS
  SELECT id, position, thread, chat, author AS "from", role, text, at FROM triggers
  WHERE kind <> 'report' AND event <> 'routine'
  UNION ALL
  SELECT id, position, thread, chat, 'agent', role, text, at FROM outbox WHERE state = 'sent';

CREATE TABLE images (
  id text PRIMARY KEY,
  type text NOT NULL,
  bytes bytea NOT NULL,
  at timestamptz NOT NULL DEFAULT now()
);

-- Reminders and routines. Temporal keeps the time; this says what is to happen, and for whom.
CREATE TABLE routines (
  id text PRIMARY KEY,
  position bigint NOT NULL UNIQUE GENERATED ALWAYS AS IDENTITY,
  source text NOT NULL REFERENCES triggers,
  thread text NOT NULL REFERENCES threads,
  author text NOT NULL,
  kind text NOT NULL,
  text text NOT NULL,
  timing json NOT NULL,
  active boolean NOT NULL DEFAULT true,
  -- Temporal knows of its newest change.
  synced boolean NOT NULL DEFAULT false,
  -- The local time of its last occurrence, and the last Trigger that it sent to the Router.
  fired text,
  trigger text REFERENCES triggers
);
CREATE INDEX ON routines (position) WHERE active OR NOT synced;

-- What keeps a part from working, in words for its operator.
CREATE TABLE problems (
  part text PRIMARY KEY,
  problem text NOT NULL
);
