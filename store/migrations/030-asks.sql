-- Where each Job that asks a peer stands. Its words are in the call, with which the row moves and is deleted.
CREATE TABLE asks (
  job text PRIMARY KEY REFERENCES calls ON DELETE CASCADE,
  state text NOT NULL,
  files jsonb NOT NULL,
  -- The peer's ids for the conversation and for the task.
  context text,
  task text,
  -- What tells the question with which the Job ended from a later one of the same task.
  question text,
  repeated boolean NOT NULL DEFAULT false,
  sent_at timestamptz,
  failing_since timestamptz,
  told_of_failure boolean NOT NULL DEFAULT false,
  -- When its workflow should have looked again. The sweep wakes it after that.
  due_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON asks (due_at) WHERE state IN ('unsent', 'working', 'withdrawn');
