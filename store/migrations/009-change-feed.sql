-- Each change notifies the channel "changes" of its topic's name, and of nothing else. PostgreSQL delivers notifications
-- at the commit, and equal ones only once, so a transaction sends at most one for each topic. The counters serve a
-- process that cannot listen, as behind a connection pooler.
CREATE OR REPLACE FUNCTION count_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM nextval(TG_ARGV[0]), pg_notify('changes', substr(TG_ARGV[0], length('changed_') + 1));
  RETURN NULL;
END $$;

-- These tables also decide whether a Thread is busy, which the command line waits on.
CREATE TRIGGER changed AFTER DELETE ON deliveries FOR EACH ROW EXECUTE FUNCTION count_change('changed_messages');
CREATE TRIGGER changed AFTER INSERT OR UPDATE ON subscriptions FOR EACH ROW EXECUTE FUNCTION count_change('changed_tickets');

-- Inspections have no counter, because moving one would write to the WAL.
CREATE FUNCTION notify_inspections() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_notify('changes', 'inspections');
  RETURN NULL;
END $$;

CREATE TRIGGER changed AFTER INSERT OR UPDATE OF answer ON looks FOR EACH ROW EXECUTE FUNCTION notify_inspections();
