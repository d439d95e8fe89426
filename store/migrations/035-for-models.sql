-- What models are shown in place of a message that quotes someone else's private work to its reader.
ALTER TABLE outbox ADD for_models text;
UPDATE outbox o
SET for_models = '(Asked for a verdict on ' || a.id || '. The details are of someone else''s private task, and are withheld from you.)'
FROM approvals a JOIN tickets t ON t.id = a.ticket
WHERE o.thread = ANY (a.threads) AND t.chat IS NOT NULL AND t.chat IS DISTINCT FROM o.chat AND strpos(o.text, a.id) > 0;

CREATE OR REPLACE VIEW messages AS
  SELECT id, position, thread, chat, author AS "from", role, text, at, channel, room, files, NULL::text AS "forModels" FROM triggers
  WHERE kind <> 'report' AND event NOT IN ('routine', 'ticket_handed_over')
  UNION ALL
  SELECT id, position, thread, chat, 'agent', role, text, at, channel, NULL, files, for_models FROM outbox WHERE state = 'sent';
