-- One schema for SQLite and PostgreSQL. Times are Unix milliseconds, flags are
-- 0 or 1, and a TEXT column that is never queried may hold JSON.

CREATE TABLE goals (
  goal_id TEXT PRIMARY KEY, objective TEXT NOT NULL, status TEXT NOT NULL, reason TEXT NOT NULL,
  branch TEXT NOT NULL, base_commit TEXT NOT NULL, landed_commit TEXT NOT NULL,
  check_command TEXT NOT NULL, check_by TEXT NOT NULL, check_timeout BIGINT NOT NULL, metric TEXT NOT NULL,
  protect TEXT NOT NULL, unpinned TEXT NOT NULL, reviews BIGINT NOT NULL, review_every BIGINT NOT NULL,
  limits TEXT NOT NULL, direction TEXT NOT NULL, config TEXT NOT NULL, hosts TEXT NOT NULL, created_at BIGINT NOT NULL,
  updated_at BIGINT NOT NULL, served BIGINT NOT NULL, trouble TEXT NOT NULL,
  plan_seq BIGINT NOT NULL, monitors BIGINT NOT NULL, requests TEXT NOT NULL, reports TEXT NOT NULL, limited TEXT NOT NULL,
  todos TEXT NOT NULL, spent TEXT NOT NULL, streak TEXT NOT NULL, seq BIGINT NOT NULL, rev BIGINT NOT NULL
);

CREATE TABLE todos (
  todo_id TEXT PRIMARY KEY, goal_id TEXT NOT NULL, status TEXT NOT NULL, priority TEXT NOT NULL, kind TEXT NOT NULL,
  check_command TEXT NOT NULL, check_by TEXT NOT NULL, goal_check BIGINT NOT NULL,
  assignee TEXT NOT NULL, write_scopes TEXT NOT NULL, not_before BIGINT NOT NULL,
  parent_id TEXT NOT NULL, replaces TEXT NOT NULL, successor TEXT NOT NULL,
  proof TEXT NOT NULL, landed_commit TEXT NOT NULL, author TEXT NOT NULL, turn_id TEXT NOT NULL,
  due_at BIGINT NOT NULL, rank BIGINT NOT NULL, seq BIGINT NOT NULL, rev BIGINT NOT NULL, version BIGINT NOT NULL,
  finished_at BIGINT NOT NULL, shelf BIGINT NOT NULL, title TEXT NOT NULL, body TEXT NOT NULL, attempt TEXT NOT NULL
);
CREATE INDEX todos_listed ON todos (goal_id, status, rank, seq);
CREATE INDEX todos_ready ON todos (goal_id, status, assignee, rank, seq, write_scopes) WHERE status = 'open';
CREATE INDEX todos_due ON todos (goal_id, due_at) WHERE due_at > 0;
CREATE INDEX todos_landed ON todos (goal_id, finished_at, proof, status, kind) WHERE status = 'done' AND kind = 'work';
CREATE INDEX todos_checked ON todos (goal_id, check_command) WHERE check_by = 'owner' AND status <> 'done' AND status <> 'superseded';

-- Text, folded and packed for search.
CREATE TABLE shelves (name TEXT NOT NULL, number BIGINT NOT NULL, lines TEXT NOT NULL, PRIMARY KEY (name, number));
CREATE TABLE sieves (name TEXT NOT NULL, number BIGINT NOT NULL, bits BLOB NOT NULL, PRIMARY KEY (name, number));

-- A Todo waits on a Todo or a Gate. The row outlives the wait, as a link.
CREATE TABLE waits (
  todo_id TEXT NOT NULL, on_id TEXT NOT NULL, kind TEXT NOT NULL, pending BIGINT NOT NULL,
  PRIMARY KEY (todo_id, on_id)
) WITHOUT ROWID;
CREATE INDEX waits_on ON waits (on_id);

CREATE TABLE probes (
  todo_id TEXT PRIMARY KEY, goal_id TEXT NOT NULL, command TEXT NOT NULL, author TEXT NOT NULL, monitor BIGINT NOT NULL,
  cadence BIGINT NOT NULL, due_at BIGINT NOT NULL, expires_at BIGINT NOT NULL, polls BIGINT NOT NULL,
  unchanged BIGINT NOT NULL, questioned BIGINT NOT NULL, digest TEXT NOT NULL, raised TEXT NOT NULL, output TEXT NOT NULL
);
CREATE INDEX probes_due ON probes (goal_id, due_at);

CREATE TABLE gates (
  gate_id TEXT PRIMARY KEY, goal_id TEXT NOT NULL, status TEXT NOT NULL, kind TEXT NOT NULL,
  scope TEXT NOT NULL, agent_id TEXT NOT NULL, opened_by TEXT NOT NULL,
  opened_at BIGINT NOT NULL, answered_at BIGINT NOT NULL, seq BIGINT NOT NULL,
  question TEXT NOT NULL, note TEXT NOT NULL, covers TEXT NOT NULL, detail TEXT NOT NULL
);
CREATE INDEX gates_scoped ON gates (goal_id, status, scope, seq);

CREATE TABLE turns (
  turn_id TEXT PRIMARY KEY, goal_id TEXT NOT NULL, todo_id TEXT NOT NULL, kind TEXT NOT NULL,
  agent_id TEXT NOT NULL, host TEXT NOT NULL, slot TEXT NOT NULL, free BIGINT NOT NULL,
  outcome TEXT NOT NULL, proof TEXT NOT NULL, advanced BIGINT NOT NULL, setback BIGINT NOT NULL, start_tree TEXT NOT NULL, tree TEXT NOT NULL, work_commit TEXT NOT NULL,
  started_at BIGINT NOT NULL, expires_at BIGINT NOT NULL, ended_at BIGINT NOT NULL, ttl BIGINT NOT NULL,
  seq BIGINT NOT NULL, read_seq BIGINT NOT NULL, context TEXT NOT NULL, halt TEXT NOT NULL,
  usage TEXT NOT NULL, reason TEXT NOT NULL, report TEXT NOT NULL, check_result TEXT NOT NULL
);
CREATE INDEX turns_history ON turns (goal_id, seq);
CREATE INDEX turns_tried ON turns (todo_id, seq);
CREATE INDEX turns_setbacks ON turns (goal_id, ended_at, setback) WHERE setback = 1;
CREATE INDEX turns_live ON turns (goal_id, agent_id) WHERE outcome = '';

-- Briefs' contexts, attachments and outputs, each named by the SHA-256 digest of its body.
CREATE TABLE blobs (digest TEXT PRIMARY KEY, body BLOB NOT NULL);

-- A Goal's running totals over time. The last 24 hours are one subtraction.
CREATE TABLE spend (
  goal_id TEXT NOT NULL, at BIGINT NOT NULL, turns BIGINT NOT NULL, tokens BIGINT NOT NULL,
  usd DOUBLE PRECISION NOT NULL, time BIGINT NOT NULL, unmeasured BIGINT NOT NULL,
  PRIMARY KEY (goal_id, at)
) WITHOUT ROWID;

CREATE TABLE events (
  goal_id TEXT NOT NULL, seq BIGINT NOT NULL, at BIGINT NOT NULL,
  kind TEXT NOT NULL, subject TEXT NOT NULL, actor TEXT NOT NULL, detail TEXT NOT NULL,
  PRIMARY KEY (goal_id, seq)
) WITHOUT ROWID;

CREATE TABLE effects (
  effect_key TEXT PRIMARY KEY, goal_id TEXT NOT NULL, kind TEXT NOT NULL, subject TEXT NOT NULL,
  outcome TEXT NOT NULL, attempted_at BIGINT NOT NULL, settled_at BIGINT NOT NULL, payload TEXT NOT NULL
);
CREATE INDEX effects_unknown ON effects (goal_id, subject) WHERE outcome = '';

CREATE TABLE operations (
  operation_id TEXT PRIMARY KEY, digest TEXT NOT NULL, at BIGINT NOT NULL, result TEXT NOT NULL
);

-- How far each target has got through the events that make notices.
CREATE TABLE outboxes (
  outbox_id TEXT PRIMARY KEY, goal_id TEXT NOT NULL, seq BIGINT NOT NULL,
  queue TEXT NOT NULL, sending TEXT NOT NULL, due_at BIGINT NOT NULL
) WITHOUT ROWID;
-- SQLite prefers this to the primary key only if it covers the query.
CREATE INDEX events_noticed ON events (goal_id, seq, kind, at) WHERE kind IN ('gate.opened', 'goal.stopped', 'goal.done', 'goal.limited', 'run.halted', 'schedule.troubled');

-- A host's thread that works on a Goal through hooks.
CREATE TABLE threads (
  thread_id TEXT PRIMARY KEY, goal_id TEXT NOT NULL, paused BIGINT NOT NULL,
  turn_id TEXT NOT NULL, reminders BIGINT NOT NULL, latest TEXT NOT NULL, delivered TEXT NOT NULL, logs TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE requests (
  request_id TEXT PRIMARY KEY, goal_id TEXT NOT NULL, agent_id TEXT NOT NULL, sender TEXT NOT NULL,
  conversation_id TEXT NOT NULL, reply_id TEXT NOT NULL, from_goal TEXT NOT NULL, from_todo TEXT NOT NULL, told BIGINT NOT NULL,
  created_at BIGINT NOT NULL, delivered_at BIGINT NOT NULL, read_at BIGINT NOT NULL, answered_at BIGINT NOT NULL, closed_at BIGINT NOT NULL,
  binding_id TEXT NOT NULL, state TEXT NOT NULL, stance TEXT NOT NULL, proof TEXT NOT NULL,
  refusal TEXT NOT NULL, stance_note TEXT NOT NULL, folded TEXT NOT NULL, brief TEXT NOT NULL, answer TEXT NOT NULL, work TEXT NOT NULL
);
CREATE INDEX requests_open ON requests (goal_id, agent_id) WHERE closed_at = 0;
CREATE INDEX requests_sent ON requests (from_todo, conversation_id, closed_at);

CREATE TABLE bindings (
  binding_key TEXT PRIMARY KEY, binding_id TEXT NOT NULL, goal_id TEXT NOT NULL, agent_id TEXT NOT NULL,
  requesters TEXT NOT NULL, revoked BIGINT NOT NULL, worker TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE conversations (
  conversation_id TEXT PRIMARY KEY, goal_id TEXT NOT NULL, agent_id TEXT NOT NULL, title TEXT NOT NULL,
  config TEXT NOT NULL, billing TEXT NOT NULL, thread TEXT NOT NULL, updated_at BIGINT NOT NULL, seq BIGINT NOT NULL,
  reply_id TEXT NOT NULL, speaker TEXT NOT NULL, expires_at BIGINT NOT NULL, interrupted BIGINT NOT NULL
) WITHOUT ROWID;

CREATE TABLE messages (
  message_id TEXT PRIMARY KEY, conversation_id TEXT NOT NULL, seq BIGINT NOT NULL, role TEXT NOT NULL, status TEXT NOT NULL,
  client_id TEXT NOT NULL, reply_id TEXT NOT NULL, told BIGINT NOT NULL, at BIGINT NOT NULL, failure TEXT NOT NULL, usage TEXT NOT NULL,
  attachments TEXT NOT NULL, card TEXT NOT NULL, folded TEXT NOT NULL, text TEXT NOT NULL, partial TEXT NOT NULL
);
CREATE INDEX messages_listed ON messages (conversation_id, seq);
CREATE INDEX messages_sent ON messages (client_id) WHERE client_id <> '';
CREATE INDEX messages_due ON messages (conversation_id) WHERE status IN ('queued', 'pending', 'sending', 'replying');

CREATE TABLE schedules (
  schedule_key TEXT PRIMARY KEY, goal_id TEXT NOT NULL, name TEXT NOT NULL, cron TEXT NOT NULL, zone TEXT NOT NULL, paused BIGINT NOT NULL,
  first_at BIGINT NOT NULL, due_at BIGINT NOT NULL, last_at BIGINT NOT NULL, since BIGINT NOT NULL, rev BIGINT NOT NULL,
  todo_id TEXT NOT NULL, seen TEXT NOT NULL, trouble TEXT NOT NULL, destination TEXT NOT NULL, action TEXT NOT NULL
) WITHOUT ROWID;

-- One report of a schedule. Its sources are a blob, and its body is the letter of the same id.
CREATE TABLE periods (
  period_id TEXT PRIMARY KEY, goal_id TEXT NOT NULL, schedule TEXT NOT NULL, since BIGINT NOT NULL, until BIGINT NOT NULL, zone TEXT NOT NULL,
  opened_at BIGINT NOT NULL, closed_at BIGINT NOT NULL, generation TEXT NOT NULL, paused BIGINT NOT NULL, told BIGINT NOT NULL,
  todo_id TEXT NOT NULL, sources TEXT NOT NULL, destination TEXT NOT NULL, failure TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX periods_listed ON periods (goal_id, closed_at);

-- A text on its way to a destination, part by part. Its body is a blob.
CREATE TABLE letters (
  letter_id TEXT PRIMARY KEY, goal_id TEXT NOT NULL, status TEXT NOT NULL, arrived BIGINT NOT NULL, unread BIGINT NOT NULL,
  posted_at BIGINT NOT NULL, settled_at BIGINT NOT NULL, due_at BIGINT NOT NULL, sending TEXT NOT NULL, sending_at BIGINT NOT NULL, receipt TEXT NOT NULL,
  attempts BIGINT NOT NULL, setbacks BIGINT NOT NULL, resends BIGINT NOT NULL,
  destination TEXT NOT NULL, title TEXT NOT NULL, body TEXT NOT NULL, ends TEXT NOT NULL, reason TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE lark_chats (
  chat_id TEXT PRIMARY KEY, goal_id TEXT NOT NULL, owner TEXT NOT NULL, conversation_id TEXT NOT NULL, bound_at BIGINT NOT NULL, read_at BIGINT NOT NULL,
  senders TEXT NOT NULL, heard TEXT NOT NULL, awaited TEXT NOT NULL, outgoing TEXT NOT NULL
) WITHOUT ROWID;

-- Every version of what a Goal has asked, tried and found. links holds those of the latest, to follow backwards.
CREATE TABLE records (
  record_id TEXT NOT NULL, version BIGINT NOT NULL, goal_id TEXT NOT NULL, seq BIGINT NOT NULL, latest BIGINT NOT NULL, kind TEXT NOT NULL, status TEXT NOT NULL,
  measured BIGINT NOT NULL, author TEXT NOT NULL, turn_id TEXT NOT NULL, todo_id TEXT NOT NULL, at BIGINT NOT NULL, work_commit TEXT NOT NULL,
  title TEXT NOT NULL, links TEXT NOT NULL, evidence TEXT NOT NULL, body TEXT NOT NULL,
  PRIMARY KEY (record_id, version)
);
CREATE INDEX records_history ON records (goal_id, seq);
CREATE INDEX records_standing ON records (goal_id, kind, status, seq) WHERE latest = 1;
CREATE TABLE links (to_id TEXT NOT NULL, from_id TEXT NOT NULL, relation TEXT NOT NULL, PRIMARY KEY (to_id, from_id, relation)) WITHOUT ROWID;

-- Frozen sources, which are blobs, and what models made of them.
CREATE TABLE packs (
  pack_id TEXT PRIMARY KEY, goal_id TEXT NOT NULL, digest TEXT NOT NULL, created_at BIGINT NOT NULL,
  spent TEXT NOT NULL, usage TEXT NOT NULL, sources TEXT NOT NULL, episodes TEXT NOT NULL
);
CREATE TABLE analyses (
  analysis_id TEXT PRIMARY KEY, goal_id TEXT NOT NULL, pack_id TEXT NOT NULL, reuse_key TEXT NOT NULL, state TEXT NOT NULL, stopping BIGINT NOT NULL,
  runner TEXT NOT NULL, started_at BIGINT NOT NULL, expires_at BIGINT NOT NULL, ended_at BIGINT NOT NULL,
  method TEXT NOT NULL, host TEXT NOT NULL, model TEXT NOT NULL, language TEXT NOT NULL, usage TEXT NOT NULL, reason TEXT NOT NULL, result TEXT NOT NULL, answer TEXT NOT NULL
);

-- A measured Goal's baselines and attempts.
CREATE TABLE measurements (goal_id TEXT NOT NULL, seq BIGINT NOT NULL, status TEXT NOT NULL, point TEXT NOT NULL, PRIMARY KEY (goal_id, seq)) WITHOUT ROWID;
