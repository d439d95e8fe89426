-- The SQL form of `mayList` in domain/people/access.ts. `reader` is a Reader as JSON.
CREATE FUNCTION may_read(reader jsonb, chat text, thread text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT reader ? 'system' OR coalesce(reader -> 'threads' ? thread, false)
    OR CASE WHEN chat IS NULL THEN reader -> 'team' = 'true' ELSE coalesce(reader ->> 'person' = chat, false) END
$$;

-- Whether the outline of a Ticket may be listed.
CREATE FUNCTION may_see(reader jsonb, chat text, thread text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT may_read(reader, chat, thread)
    OR reader -> 'team' = 'true' AND (reader ->> 'oversees' = 'everyone' OR coalesce(reader -> 'oversees' ? chat, false))
$$;

-- Copied from the Thread, as it is for Triggers.
ALTER TABLE tickets ADD chat text;
UPDATE tickets t SET chat = h.chat FROM threads h WHERE h.id = t.thread AND h.chat IS NOT NULL;

-- Set where an entry's details hold words of a private Ticket, such as a command.
ALTER TABLE audit ADD chat text;
UPDATE audit a SET chat = t.chat FROM calls c JOIN tickets t ON t.id = c.ticket
WHERE t.chat IS NOT NULL AND a.event LIKE '% asked for' AND c.id = regexp_replace(a.subject, '^apr_', 'job_');

-- An image is open to whoever uploaded it, and to the readers of a message or a Ticket that has it.
ALTER TABLE images ADD uploader text, ADD ticket text;
UPDATE images i SET ticket = shown.ticket FROM (
  SELECT ticket, json_array_elements_text(substring(result::text FROM '"images":(\["img_[\w",]*\])')::json) AS image
  FROM calls WHERE result::text LIKE '%"images":["img_%') shown
WHERE i.id = shown.image;

-- What must be kept out of requests to models. upgrades/011-forgotten.ts adds what was forgotten before.
CREATE TABLE forgotten (
  memory text PRIMARY KEY,
  text text NOT NULL,
  -- The message that it came from, and the one that asked to forget it.
  triggers text[] NOT NULL,
  at timestamptz NOT NULL DEFAULT now()
);

-- When a delivery that was in a failed model call has its turn again.
ALTER TABLE deliveries ADD retry_at timestamptz;
UPDATE deliveries SET retry_at = now() WHERE failures > 0;
