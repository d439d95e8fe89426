-- Set while a person works in a paused Ticket's folder.
ALTER TABLE tickets ADD takeover json;

-- Questions to machines and their answers, each for the moment that it is on its way. None is worth a write to the WAL.
CREATE UNLOGGED TABLE looks (
  id text PRIMARY KEY,
  machine text NOT NULL,
  look json NOT NULL,
  taken boolean NOT NULL DEFAULT false,
  answer json,
  at timestamptz NOT NULL DEFAULT now()
);
