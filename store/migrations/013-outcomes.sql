-- A Trigger's record becomes a list of typed outcomes. The sentences of format 8 are read here, once, and kept word for word.
CREATE FUNCTION earlier_outcomes(outcome text) RETURNS jsonb LANGUAGE sql IMMUTABLE AS $$
  SELECT coalesce(jsonb_agg(jsonb_build_object('kind', 'earlier', 'text', step, 'fate', CASE
      WHEN step ~ '^would have ' THEN 'withheld'
      WHEN step ~ '^(ignored|not acted on|kept quiet|withdrawn|skipped)' THEN 'ignored'
      WHEN step ~ '^(a decision was )?refused' THEN 'refused'
      WHEN step ~ '^(passed to|adopted)' THEN 'passed'
      WHEN step ~ '^(sent|returned) to' THEN 'deciding'
      ELSE 'routed' END) ORDER BY n), '[]')
  -- A quotation may hold the separator too, so a step begins only where one of its first words follows.
  FROM regexp_split_to_table(outcome, '; (?=would have |ignored|not acted on|kept quiet|withdr|skipped|a decision was |refused|passed to |adopted |sent to |returned to |started |attached to |replied|relayed |stopped |remembered |forgot |scheduled |cancelled |said by |answered|asked which |renewed |resumed |told to |found nothing |discarded |approved |tkt_|sub_|apr_|chg_)')
    WITH ORDINALITY AS steps (step, n)
$$;

ALTER TABLE triggers ALTER outcome TYPE jsonb USING earlier_outcomes(outcome);
ALTER TABLE triggers RENAME outcome TO outcomes;
ALTER TABLE triggers ALTER outcomes SET NOT NULL, ALTER outcomes SET DEFAULT '[]';
DROP FUNCTION earlier_outcomes;
