-- A space is deleted in three steps, each of which survives a crash: it is doomed and its work is stopped, it is marked
-- as deleted, and what Temporal and the database still have of it is cleared away.
ALTER TABLE spaces
  ADD doomed_at timestamptz,
  ADD doomed boolean NOT NULL GENERATED ALWAYS AS (doomed_at IS NOT NULL) STORED,
  -- The newest version of the settings at that moment. In later ones its name may mean another space.
  ADD last_version int,
  ADD cleared boolean NOT NULL DEFAULT false;

-- The space's write lock keeps its schema from being made at the same moment. A schema that is not marked as this
-- instance's is left alone.
CREATE FUNCTION drop_space(write_lock int, space text) RETURNS void LANGUAGE plpgsql SET client_min_messages = warning AS $$
BEGIN
  PERFORM pg_advisory_xact_lock(write_lock, hashtext(space));
  PERFORM FROM spaces JOIN pg_namespace n ON n.nspname = 'space_' || key
  WHERE key = space AND deleted
    AND obj_description(n.oid, 'pg_namespace') = 'A space of the Super-agent in the schema ' || current_schema();
  IF FOUND THEN
    EXECUTE format('DROP SCHEMA %I CASCADE', 'space_' || space);
  END IF;
END $$;
