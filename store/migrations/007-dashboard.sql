-- Set while a person works in a paused Ticket's folder.
ALTER TABLE tickets ADD takeover json;

-- Questions to machines and their answers, each for the moment that it is on its way. None is worth a write to the WAL.
CREATE UNLOGGED TABLE looks (
  id text PRIMARY KEY,
  machine text NOT NULL,
  look json NOT NULL,
  taken boolean NOT NULL DEFAULT false,
  answer json,
  at timestamptz NOT NULL DEFAULT now()
);

-- The token that asked for a sign-in link. Revoking it ends the link and its session too.
ALTER TABLE tokens ADD made_with text;

-- The report that a person has accepted or dismissed. A later one needs them again.
ALTER TABLE tickets ADD accepted text;
CREATE INDEX ON tickets (status, position) WHERE status IN ('done', 'failed') AND accepted IS DISTINCT FROM report;

-- One that was typed in the dashboard comes from no Trigger.
ALTER TABLE memories ALTER source DROP NOT NULL;

-- A counter for each topic, by which open pages learn what to read again. Sequences take no locks and leave no dead rows.
CREATE SEQUENCE changed_tickets;
CREATE SEQUENCE changed_messages;
CREATE SEQUENCE changed_settings;
CREATE SEQUENCE changed_system;

CREATE FUNCTION count_change() RETURNS trigger LANGUAGE plpgsql
AS $$ BEGIN PERFORM nextval(TG_ARGV[0]); RETURN NULL; END $$;

CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE ON tickets FOR EACH ROW EXECUTE FUNCTION count_change('changed_tickets');
CREATE TRIGGER changed AFTER INSERT OR UPDATE OF result ON calls FOR EACH ROW EXECUTE FUNCTION count_change('changed_tickets');
CREATE TRIGGER changed AFTER INSERT OR UPDATE ON approvals FOR EACH ROW EXECUTE FUNCTION count_change('changed_tickets');
CREATE TRIGGER changed AFTER UPDATE ON drafts FOR EACH ROW EXECUTE FUNCTION count_change('changed_tickets');
CREATE TRIGGER changed AFTER INSERT ON passes FOR EACH ROW EXECUTE FUNCTION count_change('changed_tickets');
CREATE TRIGGER changed AFTER INSERT OR UPDATE ON triggers FOR EACH ROW EXECUTE FUNCTION count_change('changed_messages');
CREATE TRIGGER changed AFTER UPDATE OF state ON outbox FOR EACH ROW EXECUTE FUNCTION count_change('changed_messages');
CREATE TRIGGER changed AFTER INSERT ON settings FOR EACH ROW EXECUTE FUNCTION count_change('changed_settings');
CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE ON memories FOR EACH ROW EXECUTE FUNCTION count_change('changed_settings');
CREATE TRIGGER changed AFTER INSERT OR UPDATE ON routines FOR EACH ROW EXECUTE FUNCTION count_change('changed_system');
CREATE TRIGGER changed AFTER INSERT OR UPDATE OF state, terms ON machines FOR EACH ROW EXECUTE FUNCTION count_change('changed_system');
CREATE TRIGGER changed AFTER INSERT OR UPDATE OF problem, listed ON sources FOR EACH ROW EXECUTE FUNCTION count_change('changed_system');
CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE ON problems FOR EACH ROW EXECUTE FUNCTION count_change('changed_system');
CREATE TRIGGER changed AFTER INSERT OR UPDATE ON incidents FOR EACH ROW EXECUTE FUNCTION count_change('changed_system');
CREATE TRIGGER changed AFTER INSERT OR UPDATE ON patrols FOR EACH ROW EXECUTE FUNCTION count_change('changed_system');

-- A Ticket's timeline shows what people did to it.
CREATE INDEX ON audit (subject, position) WHERE starts_with(subject, 'tkt_');
