-- Every space there has been. The first has the empty key, and no name until settings give it one. A key is never used
-- again, because Temporal remembers the workflows that it named.
CREATE TABLE spaces (
  key text PRIMARY KEY,
  position bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
  name text,
  deleted boolean NOT NULL DEFAULT false
);
INSERT INTO spaces (key) VALUES ('');

-- The key of the one space in which a token works. A person's works in all of theirs.
ALTER TABLE tokens ADD space text;
UPDATE tokens SET space = '' WHERE kind IN ('machine', 'join', 'previewCode', 'previewSession');

-- A change of the directory concerns every space, whichever one's transaction has made it.
CREATE FUNCTION count_change_everywhere() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM nextval(to_regclass(CASE WHEN key = '' THEN '' ELSE 'space_' || key || '.' END || TG_ARGV[0])),
    pg_notify('changes', rtrim(substr(TG_ARGV[0], length('changed_') + 1) || ' ' || key))
  FROM spaces WHERE NOT deleted;
  RETURN NULL;
END $$;

DROP TRIGGER changed ON settings;
CREATE TRIGGER changed AFTER INSERT ON settings FOR EACH ROW EXECUTE FUNCTION count_change_everywhere('changed_settings');
DROP TRIGGER changed ON people;
CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE ON people
  FOR EACH STATEMENT EXECUTE FUNCTION count_change_everywhere('changed_settings');
CREATE TRIGGER changed AFTER INSERT OR UPDATE ON spaces FOR EACH ROW EXECUTE FUNCTION count_change_everywhere('changed_settings');
DROP TRIGGER changed ON tokens;
CREATE TRIGGER changed AFTER UPDATE ON tokens
  FOR EACH ROW WHEN (NEW.kind IN ('person', 'session')) EXECUTE FUNCTION count_change_everywhere('changed_system');
DROP TRIGGER changed ON problems;
CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE ON problems
  FOR EACH ROW EXECUTE FUNCTION count_change_everywhere('changed_system');
