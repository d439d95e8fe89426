-- The key of the Router that reads a chat. The team's is empty. A key is part of a workflow's id, so a chat that goes by
-- a stranger's name is known by a digest.
CREATE FUNCTION context_of(chat text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN chat IS NULL THEN '' WHEN chat ~ '^per_[a-z0-9]{12}$' THEN chat
    ELSE 'chat_' || left(encode(sha256(convert_to(chat, 'UTF8')), 'hex'), 20) END
$$;

ALTER TABLE deliveries ADD context text NOT NULL DEFAULT '';
UPDATE deliveries d SET context = context_of(t.chat) FROM triggers t
WHERE t.id = d.trigger AND (d.recipient = 'router' OR d.recipient = 'candidates' AND starts_with(context_of(t.chat), 'per_'));
CREATE INDEX ON deliveries (recipient, context);

-- The one Router's transcript holds everyone's private words. No model reads it again, and retention deletes it.
UPDATE entries SET conversation = 'router-of-everyone' WHERE conversation = 'router';

-- The grants and releases of Worker slots, for the Router that starts each Ticket. `told` says that the Router has read
-- the row. A released slot's row goes once the Router has read on past it.
CREATE TABLE slots (
  context text NOT NULL,
  ticket text NOT NULL REFERENCES tickets ON DELETE CASCADE,
  held boolean NOT NULL DEFAULT true,
  told boolean NOT NULL DEFAULT false,
  position bigint NOT NULL DEFAULT nextval('positions'),
  PRIMARY KEY (context, ticket)
);
CREATE INDEX ON slots (ticket);
INSERT INTO slots (context, ticket, told) SELECT '', id, true FROM tickets WHERE status = 'working' AND parent IS NULL;

-- Orders the newest grants of all Tickets, which shows whose turn is next.
ALTER TABLE tickets ADD last_grant bigint;
CREATE INDEX ON tickets (author, last_grant) WHERE last_grant IS NOT NULL;
