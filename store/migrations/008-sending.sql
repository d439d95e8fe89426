-- A request to a channel can arrive after its sender has died. Until `sending_until`, no other attempt makes one.
ALTER TABLE outbox
  ADD requests int NOT NULL DEFAULT 0,
  ADD sending_until timestamptz;
