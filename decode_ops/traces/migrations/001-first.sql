-- What ingest writes. A session's id is "agent:its own id", and turns count from 1.
CREATE TABLE sources (path TEXT PRIMARY KEY, stamp TEXT NOT NULL);
CREATE TABLE sessions (
    id TEXT PRIMARY KEY, agent TEXT NOT NULL, source TEXT NOT NULL, cwd TEXT NOT NULL,
    model TEXT NOT NULL, started REAL NOT NULL, updated REAL NOT NULL
);
CREATE INDEX sessions_by_folder ON sessions (cwd, updated);
CREATE TABLE turns (
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE, turn INTEGER NOT NULL,
    prompt TEXT NOT NULL, answer TEXT NOT NULL, started REAL NOT NULL, latency_s REAL,
    input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, error TEXT NOT NULL,
    PRIMARY KEY (session, turn)
);
CREATE TABLE tool_calls (
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE, turn INTEGER NOT NULL,
    number INTEGER NOT NULL, name TEXT NOT NULL, kind TEXT NOT NULL, ok INTEGER NOT NULL,
    started REAL NOT NULL, latency_s REAL, command TEXT NOT NULL, args TEXT NOT NULL,
    old TEXT NOT NULL, new TEXT NOT NULL, output TEXT NOT NULL,
    PRIMARY KEY (session, turn, number)
);
CREATE INDEX failed_commands ON tool_calls (session, command) WHERE kind = 'shell' AND NOT ok;
CREATE TABLE files (
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE, turn INTEGER NOT NULL,
    number INTEGER NOT NULL, path TEXT NOT NULL, kind TEXT NOT NULL, time REAL NOT NULL,
    PRIMARY KEY (session, turn, number, path)
);
CREATE INDEX files_by_path ON files (path, time);

-- What is learned. None of it refers to `sessions`, so ingesting a session again keeps it.
CREATE TABLE flags (
    session TEXT NOT NULL, turn INTEGER NOT NULL, rule TEXT NOT NULL, evidence TEXT NOT NULL,
    PRIMARY KEY (session, turn, rule)
);
CREATE TABLE findings (
    session TEXT NOT NULL, turn INTEGER NOT NULL, judge TEXT NOT NULL, category TEXT NOT NULL,
    severity INTEGER NOT NULL, suggestion TEXT NOT NULL, evidence TEXT NOT NULL,
    PRIMARY KEY (session, turn)
);
CREATE TABLE lessons (
    id TEXT PRIMARY KEY, text TEXT NOT NULL, category TEXT NOT NULL, folder TEXT NOT NULL,
    -- A JSON list of absolute paths.
    files TEXT NOT NULL,
    severity INTEGER NOT NULL, evidence_count INTEGER NOT NULL, last_seen REAL NOT NULL,
    status TEXT NOT NULL DEFAULT 'proposed' CHECK (status IN ('proposed', 'approved', 'rejected'))
);
