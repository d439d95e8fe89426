-- A Ticket's phase takes the place of its status and its four wait columns. upgrades/012-ticket-loop.ts converts `loop`.
ALTER TABLE tickets ADD phase jsonb;

UPDATE tickets SET phase = jsonb_build_object('status', status) || CASE
  WHEN status <> 'waiting' THEN '{}'
  WHEN waits_for IS NOT NULL THEN jsonb_build_object('for', waits_for)
  WHEN paused_by IS NOT NULL THEN jsonb_strip_nulls(jsonb_build_object('for', 'resume', 'by', paused_by, 'takeover', takeover))
  WHEN budget IS NOT NULL THEN jsonb_build_object('for', 'budget', 'period', budget)
  WHEN pull::text LIKE '%"inReview":true%' THEN '{"for": "review"}'
  ELSE '{"for": "answer"}' END;

ALTER TABLE tickets DROP status, DROP waits_for, DROP paused_by, DROP budget, DROP takeover, ALTER phase SET NOT NULL;

-- Lists filter by these two.
ALTER TABLE tickets
  ADD status text NOT NULL GENERATED ALWAYS AS (phase ->> 'status') STORED,
  ADD waits_for text GENERATED ALWAYS AS (phase ->> 'for') STORED;
CREATE INDEX ON tickets (status, position);
CREATE INDEX ON tickets (status, position) WHERE status IN ('done', 'failed') AND accepted IS DISTINCT FROM report;
