ALTER TABLE threads ADD room text;
CREATE INDEX ON threads (room) WHERE room IS NOT NULL;

ALTER TABLE triggers ADD room text;
CREATE INDEX ON triggers (room, position) WHERE room IS NOT NULL;
CREATE INDEX ON triggers (author, position) WHERE kind = 'request';

ALTER TABLE outbox
  -- Copied from the Thread, as `chat` is.
  ADD channel text,
  -- Set on what code has written for a person to decide on, which is never cut.
  ADD buttons json,
  -- Set on a draft that its owner has approved, with the Thread that hears how sending it went.
  ADD letter json,
  ADD receipt text REFERENCES threads;
UPDATE outbox SET channel = (SELECT channel FROM threads WHERE id = outbox.thread);

CREATE OR REPLACE VIEW messages AS
  SELECT id, position, thread, chat, author AS "from", role, text, at, channel, room FROM triggers
  WHERE kind <> 'report' AND event <> 'routine'
  UNION ALL
  SELECT id, position, thread, chat, 'agent', role, text, at, channel, NULL FROM outbox WHERE state = 'sent';

-- Settings ask for it. Otherwise it is shown only while it has a problem.
ALTER TABLE sources ADD listed boolean NOT NULL DEFAULT false;

CREATE TABLE drafts (
  id text PRIMARY KEY,
  position bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
  ticket text NOT NULL REFERENCES tickets,
  owner text NOT NULL,
  letter json NOT NULL,
  state text NOT NULL DEFAULT 'new',
  shown_in text REFERENCES threads,
  at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON drafts (ticket);
ALTER TABLE outbox ADD draft text REFERENCES drafts;
CREATE INDEX ON drafts (owner);
