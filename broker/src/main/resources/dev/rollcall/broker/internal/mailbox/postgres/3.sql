-- Every change of mail is one call of a procedure here, which commits before it returns. So a broker
-- that freezes holds no lock. The locks are advisory, and end with their transaction:
--
--   append MAILBOX   to add to it, so that its numbers are committed in the order they were drawn
--   remove MAILBOX   to remove from it, or to change its row in the table eviction
--   room ACCOUNT     to add to a sender's mail or to all (*): shared, and exclusive near the limit
--   slot NUMBER      to change that slot's rows in mail_count
--
-- A procedure only tries its locks. It leaves out the work that lacks one, and returns that lock's
-- key. A later call may wait for the key before it takes anything else, so none can deadlock.
--
-- An append may outlive its broker, and come after what its senders have since sent through another.
-- So each draws a number, and names the last one that its broker has heard of. It leaves out the
-- mailboxes that have had a later one. A broker that is alive hears the new number, and calls again.

CREATE SEQUENCE mail_call;

CREATE FUNCTION mail_key(kind text, name text) RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT hashtextextended(kind || ' ' || name, 'mail'::regclass::oid::bigint)
$$;

CREATE FUNCTION mail_await(key bigint) RETURNS void LANGUAGE plpgsql STRICT SET lock_timeout = '50ms' AS $$
BEGIN
  PERFORM pg_advisory_xact_lock(key);
EXCEPTION WHEN lock_not_available THEN
  RETURN;
END $$;

-- Each message counts for its mailbox, for its sender and for *, so that a limit needs no scan. An
-- account is the sum of its rows: transactions that run at once each write to a slot of their own.
-- last_call is that of a mailbox's last append; for *, of any mailbox whose rows were dropped.
CREATE TABLE mail_count (
  account TEXT,
  slot INTEGER,
  messages BIGINT NOT NULL,
  bytes BIGINT NOT NULL,
  last_call BIGINT NOT NULL DEFAULT 0,
  PRIMARY KEY (account, slot)) WITH (fillfactor = 50);

CREATE VIEW mail_total AS
  SELECT account, sum(messages)::bigint AS messages, sum(bytes)::bigint AS bytes, max(last_call) AS last_call
  FROM mail_count GROUP BY account;

CREATE FUNCTION mail_slot() RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
  slot integer := 0;
BEGIN
  WHILE NOT pg_try_advisory_xact_lock(mail_key('slot', slot::text)) LOOP
    slot := slot + 1;
  END LOOP;
  RETURN slot;
END $$;

-- A broker of 0.1.0 knows none of these locks. It uses mail_usage in every change, and so fails.
LOCK TABLE mail_usage;
INSERT INTO mail_count (account, slot, messages, bytes) SELECT account, 0, messages, bytes FROM mail_usage;
DROP TABLE mail_usage;
CREATE FUNCTION mail_upgraded() RETURNS TABLE (account text, messages bigint, bytes bigint) LANGUAGE plpgsql AS $$
BEGIN
  RAISE 'A newer Rollcall upgraded this database. Upgrade this broker.';
END $$;
CREATE VIEW mail_usage AS SELECT account COLLATE "C", messages, bytes FROM mail_upgraded();

-- The caller holds the remove locks. Marks keep cursors good, and readers are told of evicted mail.
CREATE FUNCTION mail_remove(places tid[], marked boolean, evicted boolean) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
  own_slot integer := mail_slot();
  removed integer;
BEGIN
  WITH gone AS (
    DELETE FROM mail WHERE ctid = ANY (places) RETURNING seq, tag, recipient, sender, weight
  ), marks AS (
    INSERT INTO mail_expired (seq, tag, recipient) SELECT seq, tag, recipient FROM gone WHERE marked
  ), evictions AS (
    INSERT INTO eviction AS e (recipient, tag, total, acknowledged)
    SELECT recipient, (random() * 9e15)::bigint, count(*), 0 FROM gone WHERE evicted GROUP BY recipient
    ON CONFLICT (recipient) DO UPDATE SET total = e.total + excluded.total
  ), counts AS (
    INSERT INTO mail_count AS c (account, slot, messages, bytes)
    SELECT account, own_slot, -count(*), -sum(weight)
    FROM gone, unnest(ARRAY[recipient, sender, '*']) account GROUP BY account
    ON CONFLICT (account, slot) DO UPDATE
    SET messages = c.messages + excluded.messages, bytes = c.bytes + excluded.bytes
  )
  SELECT count(*) INTO removed FROM gone;
  RETURN removed;
END $$;

-- The caller holds the remove locks. The || keeps the planner to the index of expiries.
CREATE FUNCTION mail_expire(now_ms bigint, mailboxes text[], most integer) RETURNS integer LANGUAGE sql AS $$
  SELECT mail_remove(
    ARRAY(SELECT ctid FROM mail WHERE expires < now_ms AND recipient || '' = ANY (mailboxes) ORDER BY expires LIMIT most),
    marked => true, evicted => false)
$$;

-- One message of a batch. Its payload is a range of the batch's bytes, which also gives its order.
CREATE TYPE mail_item AS (
  send INTEGER, sender TEXT, recipient TEXT, id TEXT, expires BIGINT, weight BIGINT, start INTEGER, length INTEGER);

-- Takes the locks for appending. Returns the keys that it could not have, the mailboxes that may
-- overflow, those that have had a later call, and the accounts that are near their limit.
--
-- A transaction that only shares an account's lock starts below seven eighths of the limit, and adds
-- so little that one on every connection fits into the last eighth.
CREATE FUNCTION mail_lock(
  items mail_item[], heard bigint, queue_cap integer, store_cap bigint, sender_cap bigint,
  OUT missing bigint[], OUT crowded text[], OUT ahead text[], OUT near_limit text[]) LANGUAGE plpgsql AS $$
DECLARE
  connections integer := current_setting('max_connections');
BEGIN
  missing := ARRAY(
    SELECT mail_key('append', recipient) FROM unnest(items)
    WHERE NOT pg_try_advisory_xact_lock(mail_key('append', recipient))
    UNION ALL
    SELECT mail_key('room', account) FROM (SELECT sender FROM unnest(items) UNION SELECT '*') a (account)
    WHERE NOT pg_try_advisory_xact_lock_shared(mail_key('room', account)));

  SELECT
    array_agg(recipient) FILTER (WHERE added + coalesce(messages, 0) > queue_cap),
    array_agg(recipient) FILTER (WHERE greatest(last_call, (SELECT last_call FROM mail_total WHERE account = '*')) > heard)
  INTO crowded, ahead
  FROM (SELECT recipient, count(*) AS added FROM unnest(items) GROUP BY recipient) box
  LEFT JOIN LATERAL (SELECT * FROM mail_total WHERE account = recipient OFFSET 0) total ON true;
  near_limit := ARRAY(
    SELECT name FROM unnest(items), LATERAL (VALUES (sender, sender_cap), ('*', store_cap)) a (name, cap)
    GROUP BY name, cap
    HAVING sum(weight) > cap / 8 / connections OR (SELECT bytes FROM mail_total WHERE account = name) > cap - cap / 8);

  missing := missing || ARRAY(
    SELECT key FROM (
      SELECT mail_key('remove', unnest(crowded)) UNION ALL SELECT mail_key('room', unnest(near_limit))) k (key)
    WHERE NOT pg_try_advisory_xact_lock(key));
END $$;

-- Stores each send whole or not at all. The results name sends by their numbers:
--
--   left_out   those to try again. At the same place, blocked_by has the key of a lock they lack, or 0.
--   refused    those of an account that the batch would take past its limit, by the bytes in *_short
--   evicting   a send once for each message that it pushed out of a full mailbox
CREATE PROCEDURE mail_append(
  awaited bigint, heard bigint, now_ms bigint, queue_cap integer, store_cap bigint, sender_cap bigint,
  sends integer[], senders text[], recipients text[], ids text[], expiries bigint[], weights bigint[],
  starts integer[], lengths integer[], payloads bytea, channel text, packets text[],
  INOUT this_call bigint = 0, INOUT left_out integer[] = '{}', INOUT blocked_by bigint[] = '{}',
  INOUT refused integer[] = NULL, INOUT sender_short bigint = 0, INOUT store_short bigint = 0,
  INOUT evicting integer[] = NULL) LANGUAGE plpgsql AS $$
DECLARE
  items mail_item[] := ARRAY(
    SELECT i::mail_item FROM unnest(sends, senders, recipients, ids, expiries, weights, starts, lengths) i);
  locks record;
  own_slot integer;
  oldest tid[];
BEGIN
  PERFORM mail_await(nullif(awaited, 0));
  this_call := nextval('mail_call');
  locks := mail_lock(items, heard, queue_cap, store_cap, sender_cap);
  IF locks.missing != '{}' OR locks.ahead != '{}' THEN
    SELECT array_agg(send), array_agg(coalesce(key, 0)) INTO left_out, blocked_by
    FROM unnest(items) LEFT JOIN LATERAL unnest(ARRAY[
      mail_key('append', recipient), mail_key('remove', recipient), mail_key('room', sender), mail_key('room', '*')]) key
      ON key = ANY (locks.missing)
    WHERE key IS NOT NULL OR recipient = ANY (locks.ahead);
    items := ARRAY(SELECT i FROM unnest(items) i WHERE send != ALL (left_out));
  END IF;

  -- Repeats go, be it of queued mail or of an earlier item.
  items := ARRAY(
    SELECT i FROM unnest(items) i
    WHERE (id IS NULL OR start IN (SELECT min(start) FROM unnest(items) GROUP BY id, recipient, sender))
      AND NOT EXISTS (
        SELECT FROM mail m
        WHERE m.id = i.id AND m.recipient = i.recipient AND m.sender = i.sender AND m.expires + 0 >= now_ms OFFSET 0));

  IF locks.near_limit != '{}' THEN
    WITH short AS (
      SELECT name, sum(weight) + coalesce((SELECT bytes FROM mail_total WHERE account = name), 0) - cap AS bytes
      FROM unnest(items), LATERAL (VALUES (sender, sender_cap), ('*', store_cap)) a (name, cap)
      GROUP BY name, cap)
    SELECT
      ARRAY(SELECT send FROM unnest(sends, senders) s (send, sender)
        WHERE send != ALL (left_out) AND EXISTS (SELECT FROM short WHERE name IN (sender, '*') AND bytes > 0)),
      max(bytes) FILTER (WHERE name != '*'), max(bytes) FILTER (WHERE name = '*')
    INTO refused, sender_short, store_short FROM short;
    items := ARRAY(SELECT i FROM unnest(items) i WHERE send != ALL (refused));
  END IF;

  INSERT INTO mail (recipient, sender, id, expires, weight, payload, received_at)
  SELECT recipient, sender, id, expires, weight, substr(payloads, start + 1, length), now_ms
  FROM unnest(items) ORDER BY start;
  own_slot := mail_slot();
  INSERT INTO mail_count AS c (account, slot, messages, bytes, last_call)
  SELECT account, own_slot, count(*), sum(weight), max(call)
  FROM unnest(items), LATERAL (VALUES (recipient, this_call), (sender, 0), ('*', 0)) a (account, call) GROUP BY account
  ON CONFLICT (account, slot) DO UPDATE SET
    messages = c.messages + excluded.messages, bytes = c.bytes + excluded.bytes,
    last_call = greatest(c.last_call, excluded.last_call);

  IF locks.crowded != '{}' THEN
    locks.crowded := ARRAY(SELECT unnest(locks.crowded) INTERSECT SELECT recipient FROM unnest(items));
    -- Expired mail must not cause an eviction.
    PERFORM mail_expire(now_ms, locks.crowded, NULL);
    SELECT array_agg(place), array_agg(newest_first[least(nth, cardinality(newest_first))]) INTO oldest, evicting
    FROM (
      SELECT recipient, array_agg(send ORDER BY start DESC) AS newest_first
      FROM unnest(items) WHERE recipient = ANY (locks.crowded) GROUP BY recipient) box,
    LATERAL (
      SELECT ctid AS place, row_number() OVER (ORDER BY seq ROWS UNBOUNDED PRECEDING) AS nth
      FROM mail WHERE recipient = box.recipient ORDER BY seq
      LIMIT greatest(0, (SELECT messages FROM mail_total WHERE account = box.recipient) - queue_cap)) excess;
    PERFORM mail_remove(oldest, marked => false, evicted => true);
  END IF;
  COMMIT;

  -- A commit that notifies holds a lock on the whole server until it is synced. This one needs no sync.
  PERFORM pg_notify(channel, 'mail-call ' || this_call || chr(10) || packet) FROM unnest(packets) packet WHERE items != '{}';
  COMMIT;
END $$;

-- Removes what the cursors cover. Returns for each the key of the lock that it lacks, or 0.
CREATE FUNCTION mail_acknowledge(
  mailboxes text[], seqs bigint[], tags bigint[], eviction_tags bigint[], eviction_totals bigint[],
  OUT blocked_by bigint[]) LANGUAGE plpgsql AS $$
DECLARE
  covered tid[];
BEGIN
  blocked_by := ARRAY(
    SELECT CASE
      WHEN seq = 0 AND total = 0 THEN 0
      WHEN pg_try_advisory_xact_lock(mail_key('remove', mailbox)) THEN 0
      ELSE mail_key('remove', mailbox) END
    FROM unnest(mailboxes, seqs, eviction_totals) c (mailbox, seq, total));

  covered := ARRAY(
    SELECT place FROM unnest(mailboxes, seqs, tags, blocked_by) c (mailbox, seq, tag, missing), LATERAL (
      SELECT ctid AS place FROM mail WHERE recipient = c.mailbox AND seq <= (
        SELECT seq FROM mail_mark m WHERE m.recipient = c.mailbox AND m.seq = c.seq AND m.tag = c.tag LIMIT 1)
      OFFSET 0) found
    WHERE c.seq != 0 AND missing = 0);
  IF covered != '{}' THEN
    PERFORM mail_remove(covered, marked => false, evicted => false);
  END IF;

  FOR i IN 1 .. cardinality(mailboxes) LOOP
    CONTINUE WHEN eviction_totals[i] = 0 OR blocked_by[i] != 0;
    DELETE FROM eviction WHERE recipient = mailboxes[i] AND tag = eviction_tags[i] AND total = eviction_totals[i];
    UPDATE eviction SET acknowledged = eviction_totals[i]
    WHERE recipient = mailboxes[i] AND tag = eviction_tags[i] AND eviction_totals[i] BETWEEN acknowledged + 1 AND total;
  END LOOP;
END $$;

-- Acknowledges the cursors, and then reads up to `wanted` messages for each. Cursors are numbered from 1.
--
--   evictions   rows of: cursor, tag, total, acknowledged
--   messages    rows of: cursor, seq, tag, received_at. They end with the one that passes most_bytes.
--   payloads    those of the messages
CREATE PROCEDURE mail_read(
  awaited bigint, now_ms bigint, most_bytes integer,
  mailboxes text[], seqs bigint[], tags bigint[], eviction_tags bigint[], eviction_totals bigint[], wanted integer[],
  INOUT blocked_by bigint[] = NULL, INOUT evictions bigint[] = NULL,
  INOUT messages bigint[] = NULL, INOUT payloads bytea[] = NULL) LANGUAGE plpgsql AS $$
BEGIN
  PERFORM mail_await(nullif(awaited, 0));
  blocked_by := mail_acknowledge(mailboxes, seqs, tags, eviction_tags, eviction_totals);
  COMMIT;

  SELECT array_agg(ARRAY[n, seq, tag, received_at]), array_agg(payload), (
      SELECT array_agg(ARRAY[n, tag, total, acknowledged])
      FROM unnest(mailboxes) WITH ORDINALITY c (mailbox, n), LATERAL (
        SELECT tag, total, acknowledged FROM eviction WHERE recipient = mailbox OFFSET 0) e)
  INTO messages, payloads, evictions
  FROM (
    SELECT n, m.*, sum(length(payload)) OVER (ORDER BY n, seq ROWS UNBOUNDED PRECEDING) AS bytes
    FROM unnest(mailboxes, wanted, blocked_by) WITH ORDINALITY c (mailbox, most, missing, n), LATERAL (
      SELECT seq, tag, received_at, payload FROM mail
      WHERE recipient = mailbox AND expires + 0 >= now_ms ORDER BY seq LIMIT most) m
    WHERE missing = 0) page
  WHERE bytes - length(payload) <= most_bytes;
END $$;

-- Evicts these messages, but for those whose lock it lacks. Returns the key of one such lock, or 0.
CREATE PROCEDURE mail_evict(
  awaited bigint, mailboxes text[], seqs bigint[],
  INOUT removed integer = 0, INOUT blocked_by bigint = 0) LANGUAGE plpgsql AS $$
DECLARE
  busy text[];
BEGIN
  PERFORM mail_await(nullif(awaited, 0));
  busy := ARRAY(
    SELECT mailbox FROM unnest(mailboxes) mailbox WHERE NOT pg_try_advisory_xact_lock(mail_key('remove', mailbox)));
  blocked_by := coalesce(mail_key('remove', busy[1]), 0);
  removed := mail_remove(
    ARRAY(
      SELECT place FROM unnest(mailboxes, seqs) c (mailbox, seq), LATERAL (
        SELECT ctid AS place FROM mail WHERE recipient = c.mailbox AND seq = c.seq OFFSET 0) found
      WHERE mailbox != ALL (busy)),
    marked => true, evicted => true);
  COMMIT;
END $$;

-- Removes some expired mail, from mailboxes that are not locked.
CREATE PROCEDURE mail_sweep(now_ms bigint, most integer, INOUT removed integer = 0) LANGUAGE plpgsql AS $$
DECLARE
  mailboxes text[] := ARRAY(
    SELECT recipient FROM (SELECT recipient FROM mail WHERE expires < now_ms ORDER BY expires OFFSET 0) expired
    WHERE pg_try_advisory_xact_lock(mail_key('remove', recipient)) LIMIT most);
BEGIN
  IF mailboxes != '{}' THEN
    removed := mail_expire(now_ms, mailboxes, most);
  END IF;
  COMMIT;
END $$;

-- Drops the oldest marks, moves the counts of free slots into one, and folds those of nothing into *.
CREATE PROCEDURE mail_tidy(marks_kept integer) LANGUAGE plpgsql AS $$
DECLARE
  own_slot integer := mail_slot();
  free_slots integer[] := ARRAY(
    SELECT slot FROM (SELECT DISTINCT slot FROM mail_count OFFSET 0) used
    WHERE slot != own_slot AND pg_try_advisory_xact_lock(mail_key('slot', slot::text)));
BEGIN
  WITH moved AS (
    DELETE FROM mail_count
    WHERE slot = ANY (free_slots) OR (slot = own_slot AND messages = 0 AND bytes = 0 AND account != '*') RETURNING *)
  INSERT INTO mail_count AS c (account, slot, messages, bytes, last_call)
  SELECT CASE slot WHEN own_slot THEN '*' ELSE account END AS kept, own_slot, sum(messages), sum(bytes), max(last_call)
  FROM moved GROUP BY kept
  ON CONFLICT (account, slot) DO UPDATE SET
    messages = c.messages + excluded.messages, bytes = c.bytes + excluded.bytes,
    last_call = greatest(c.last_call, excluded.last_call);

  DELETE FROM mail_expired WHERE seq IN (
    SELECT seq FROM mail_expired
    WHERE seq <= (SELECT seq FROM mail_expired ORDER BY seq DESC OFFSET marks_kept LIMIT 1) FOR UPDATE SKIP LOCKED);
  COMMIT;
END $$;
