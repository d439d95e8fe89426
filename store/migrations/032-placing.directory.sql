-- The chat channels and repositories that a space had when it was closed. They do not fall to the first space.
ALTER TABLE spaces ADD kept json;

-- Which space has been given each post, so that a repeat goes there too. It holds ids, and no words.
CREATE TABLE placements (
  channel text NOT NULL,
  post text NOT NULL,
  space text NOT NULL,
  at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (channel, post)
);
CREATE INDEX ON placements (at);

-- The space that a person has chosen for their direct messages. Earlier choices stay for the messages that arrive late.
CREATE TABLE present_spaces (
  person text NOT NULL,
  since timestamptz NOT NULL,
  space text NOT NULL,
  PRIMARY KEY (person, since)
);
