-- What search finds: messages, the summaries of ended Tickets, and current memories. The text stays where it is, so
-- that these rows are narrow.
CREATE TABLE documents (
  position bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
  id text NOT NULL UNIQUE,
  kind text NOT NULL,
  thread text,
  private_to text,
  guest boolean NOT NULL,
  terms tsvector NOT NULL
);
-- The embedded database has no autovacuum to empty a pending list, which every search would have to read.
CREATE INDEX ON documents USING gin (terms) WITH (fastupdate = off);
CREATE INDEX ON documents (kind, position) WHERE kind <> 'message';

-- In how many documents each term occurs.
CREATE TABLE terms (
  term text COLLATE "C" PRIMARY KEY,
  documents int NOT NULL
) WITH (fillfactor = 80);

-- The planner takes @@ for cheap and knows nothing of these terms. Behind this function it can only use the index.
CREATE FUNCTION documents_matching(query tsquery)
RETURNS TABLE ("position" bigint, kind text, thread text, private_to text, guest boolean)
LANGUAGE sql STABLE SET enable_seqscan = off
AS $$ SELECT position, kind, thread, private_to, guest FROM documents WHERE terms @@ query $$;

ALTER TABLE tickets ADD summary text;

CREATE TABLE memories (
  id text PRIMARY KEY,
  position bigint NOT NULL UNIQUE GENERATED ALWAYS AS IDENTITY,
  text text NOT NULL,
  author text NOT NULL,
  source text NOT NULL REFERENCES triggers,
  private_to text,
  -- Forgetting a memory forgets its earlier versions too.
  superseded_by text REFERENCES memories ON DELETE CASCADE,
  at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON memories (superseded_by);
