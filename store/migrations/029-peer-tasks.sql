-- What a peer has asked for. A row holds no words: only ids, and the state as it was last worked out from them.
CREATE TABLE peer_tasks (
  -- The request that opened the task.
  id text PRIMARY KEY REFERENCES triggers ON DELETE CASCADE,
  peer text NOT NULL,
  thread text NOT NULL,
  -- The name by which the peer knows the Thread.
  context text NOT NULL,
  state text NOT NULL DEFAULT 'submitted',
  requests text[] NOT NULL,
  tickets text[] NOT NULL DEFAULT '{}',
  messages text[] NOT NULL DEFAULT '{}',
  "changedAt" timestamptz(3) NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX ON peer_tasks (peer, "changedAt", id);
CREATE INDEX ON peer_tasks (peer, state);
CREATE TRIGGER changed AFTER UPDATE ON peer_tasks FOR EACH ROW EXECUTE FUNCTION count_change('changed_messages');

-- A memory is published to a peer as a copy that is private to that peer.
ALTER TABLE memories ADD copy_of text REFERENCES memories ON DELETE CASCADE;
CREATE UNIQUE INDEX ON memories (copy_of, private_to) WHERE copy_of IS NOT NULL;

-- The team sees the outline of every peer's Ticket.
CREATE OR REPLACE FUNCTION may_see(reader jsonb, chat text, thread text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT may_read(reader, chat, thread)
    OR reader -> 'team' = 'true'
      AND (reader ->> 'oversees' = 'everyone' OR coalesce(reader -> 'oversees' ? chat OR starts_with(chat, 'peer_'), false))
$$;
