-- A notification names its space after its topic, so that no space's pages learn when another is busy. The first space's
-- key is empty. In any other schema, this function is replaced with one that gives that space's key.
CREATE OR REPLACE FUNCTION space_key() RETURNS text LANGUAGE sql IMMUTABLE AS $$ SELECT '' $$;

CREATE OR REPLACE FUNCTION count_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM nextval(TG_ARGV[0]), pg_notify('changes', rtrim(substr(TG_ARGV[0], length('changed_') + 1) || ' ' || space_key()));
  RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION notify_inspections() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_notify('changes', rtrim('inspections ' || space_key()));
  RETURN NULL;
END $$;
