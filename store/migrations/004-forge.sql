ALTER TABLE triggers ADD ref json, ADD about json, ADD spill text;

ALTER TABLE tickets ADD pull json, ADD pushed text[] NOT NULL DEFAULT '{}';

ALTER TABLE outbox
  -- The Trigger that it replies to.
  ADD answers text REFERENCES triggers,
  -- 'reaction' or 'acknowledgement': of no use once it is late.
  ADD courtesy text,
  -- The report whose question it asks.
  ADD question text REFERENCES triggers,
  -- A channel has begun to send it, so it may be there already.
  ADD attempted boolean NOT NULL DEFAULT false;

-- What a channel listens to, such as a repository, with its notes of how far it has got.
CREATE TABLE sources (
  name text PRIMARY KEY,
  notes json,
  problem text
);

-- What has been acknowledged, but takes more than a webhook's few seconds to make into Triggers.
CREATE TABLE arrivals (
  position bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
  source text NOT NULL,
  data json NOT NULL,
  failures int NOT NULL DEFAULT 0,
  at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON arrivals (source, failures, position);
