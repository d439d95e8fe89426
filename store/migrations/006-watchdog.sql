ALTER TABLE tickets ADD paused_by text;

-- An owner's conversation with the Watchdog, which answers and sends there itself.
ALTER TABLE threads ADD watchdog boolean NOT NULL DEFAULT false;

-- When its problem began.
ALTER TABLE sources ADD since timestamptz NOT NULL DEFAULT now();

CREATE TABLE incidents (
  id text PRIMARY KEY,
  position bigint NOT NULL UNIQUE GENERATED ALWAYS AS IDENTITY,
  kind text NOT NULL,
  subject text NOT NULL,
  ticket text,
  -- Whose chat the evidence comes from.
  "privateTo" text,
  state text NOT NULL,
  text text NOT NULL,
  evidence json NOT NULL,
  repairs json NOT NULL,
  -- Patrols in a row that have not found it.
  clean int NOT NULL DEFAULT 0,
  -- The states that the owners and the alarm's address have last heard of, and where each owner heard.
  told text,
  rang text,
  threads json NOT NULL DEFAULT '{}',
  "acknowledgedBy" text,
  "openedAt" timestamptz NOT NULL DEFAULT now(),
  "closedAt" timestamptz
);
CREATE INDEX ON incidents (position) WHERE state <> 'closed' OR told IS DISTINCT FROM state OR rang IS DISTINCT FROM state;
CREATE INDEX ON incidents (ticket) WHERE ticket IS NOT NULL;

-- What the Watchdog's model made of a Worker's steps.
CREATE TABLE reviews (
  ticket text NOT NULL REFERENCES tickets ON DELETE CASCADE,
  -- How many steps the Worker had taken.
  step int NOT NULL,
  suspicion text,
  verdict text NOT NULL,
  reason text NOT NULL,
  evidence json NOT NULL,
  -- When the steps were read.
  at timestamptz NOT NULL,
  PRIMARY KEY (ticket, step)
);
CREATE INDEX ON reviews (at);

-- When the newest patrol that ran to its end began.
CREATE TABLE patrols (
  one boolean PRIMARY KEY DEFAULT true CHECK (one),
  at timestamptz NOT NULL
);

-- The Watchdog writes here to learn whether the database takes writes.
CREATE TABLE probes (
  one boolean PRIMARY KEY DEFAULT true CHECK (one),
  at timestamptz NOT NULL DEFAULT now()
);

-- Models whose newest call failed.
CREATE TABLE outages (
  model text PRIMARY KEY,
  fault text NOT NULL,
  problem text NOT NULL,
  since timestamptz NOT NULL DEFAULT now(),
  "failedAt" timestamptz NOT NULL DEFAULT now(),
  -- By then a call that waits has been tried again.
  "lapsesAt" timestamptz NOT NULL
);

-- Changes of settings that the Watchdog has offered, each as the whole document before and after.
CREATE TABLE proposals (
  id text PRIMARY KEY,
  position bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
  thread text NOT NULL REFERENCES threads ON DELETE CASCADE,
  before text NOT NULL,
  after text NOT NULL,
  applied boolean NOT NULL DEFAULT false
);
CREATE INDEX ON proposals (thread, position);

-- Counters and histograms. They are here, and not in a process, so that any API shows those of all the parts.
CREATE TABLE measures (
  hour timestamptz NOT NULL,
  name text NOT NULL,
  labels text[] NOT NULL,
  bucket int NOT NULL,
  count bigint NOT NULL,
  sum float8 NOT NULL,
  PRIMARY KEY (hour, name, labels, bucket)
);

-- For retention: to find what is old, and whether anything still refers to it.
CREATE INDEX ON triggers (at);
CREATE INDEX ON outbox (at);
CREATE INDEX ON audit (at);
CREATE INDEX ON triggers USING gin (images) WHERE images <> '{}';
CREATE INDEX ON outbox (answers) WHERE answers IS NOT NULL;
CREATE INDEX ON outbox (question) WHERE question IS NOT NULL;
CREATE INDEX ON outbox (receipt) WHERE receipt IS NOT NULL;
CREATE INDEX ON outbox (draft) WHERE draft IS NOT NULL;
CREATE INDEX ON tickets ((mandate ->> 'trigger'));
CREATE INDEX ON tickets (report) WHERE report IS NOT NULL;
CREATE INDEX ON tickets (adopted_by) WHERE adopted_by IS NOT NULL;
CREATE INDEX ON tickets (thread);
CREATE INDEX ON memories (source);
