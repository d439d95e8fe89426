-- Every id that has ever been given to a person. upgrades/010-people.ts fills it, and puts the ids in place of names.
CREATE TABLE people (
  id text PRIMARY KEY,
  position bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
  -- The last name that settings gave the person.
  name text NOT NULL,
  -- The newest settings list them.
  listed boolean NOT NULL,
  -- They hold the instance's token.
  operator boolean NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX ON people (operator) WHERE operator;
CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE ON people FOR EACH ROW EXECUTE FUNCTION count_change('changed_settings');

-- Whom each name meant in that version, so that an undo brings back the same people.
ALTER TABLE settings ADD people json NOT NULL DEFAULT '{}';

-- Whom the names in a machine's credential and policy meant when it first used them.
ALTER TABLE machines ADD known_names json NOT NULL DEFAULT '{"people":{}}';
