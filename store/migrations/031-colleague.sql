-- Whom a model call was for: a person or a peer. It is null for what serves the whole team, such as the team's Router.
ALTER TABLE usage ADD person text;
CREATE INDEX ON usage (person, at) WHERE person IS NOT NULL;
