-- Whom a model call was for: a person or a peer. It is null for what serves the whole team, such as the team's Router.
ALTER TABLE usage ADD person text;
CREATE INDEX ON usage (person, at) WHERE person IS NOT NULL;

-- A colleague's Ticket that was found to be the same work. It may have been deleted since.
ALTER TABLE tickets ADD same_as text;
CREATE INDEX ON tickets (same_as) WHERE same_as IS NOT NULL;

-- A Router's board has the newest Tickets of whoever is asking, however many others there are.
CREATE INDEX ON tickets (author, position) WHERE parent IS NULL;

-- The message in a team's Thread that this one repeats for its author's own Router.
ALTER TABLE triggers ADD "passedFrom" text REFERENCES triggers ON DELETE SET NULL;
CREATE UNIQUE INDEX ON triggers ("passedFrom") WHERE "passedFrom" IS NOT NULL;
