-- Version 2. A revision is a count of the changes to the whole store.
CREATE TABLE notes (name TEXT PRIMARY KEY, content TEXT NOT NULL);  -- JSON: one of each kind
CREATE TABLE items (  -- JSON that never changes: settings, rosters, forms and taught readers
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    content TEXT NOT NULL
);
CREATE INDEX items_of_kind ON items (kind);

ALTER TABLE files ADD COLUMN settings_id INTEGER REFERENCES items;  -- NULL from version 1
ALTER TABLE files ADD COLUMN state TEXT NOT NULL DEFAULT 'done';
ALTER TABLE files ADD COLUMN pages INTEGER NOT NULL DEFAULT 1;  -- as far as is known
ALTER TABLE files ADD COLUMN done INTEGER NOT NULL DEFAULT 0;  -- pages read with those settings
ALTER TABLE files ADD COLUMN turn INTEGER NOT NULL DEFAULT 0;  -- the revision that began this read
ALTER TABLE files ADD COLUMN strikes INTEGER NOT NULL DEFAULT 0;  -- reads begun since the last page
ALTER TABLE files ADD COLUMN notices TEXT NOT NULL DEFAULT '[]';  -- JSON: sentences
ALTER TABLE files ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
UPDATE files SET pages = (SELECT max(number) FROM pages WHERE file_id = files.id);
UPDATE files SET done = pages;
CREATE INDEX files_by_state ON files (state);

ALTER TABLE pages ADD COLUMN settings_id INTEGER REFERENCES items;
ALTER TABLE pages ADD COLUMN reading INTEGER NOT NULL DEFAULT 0;  -- the revision that last read it
ALTER TABLE pages ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;

-- A field outlives the reading that found it, since the user may have decided it, or be about to.
ALTER TABLE fields ADD COLUMN doubts TEXT NOT NULL DEFAULT '[]';  -- JSON: codes
ALTER TABLE fields ADD COLUMN rivals TEXT NOT NULL DEFAULT '[]';  -- JSON: [text, confidence] pairs
ALTER TABLE fields ADD COLUMN value TEXT NOT NULL DEFAULT 'null';  -- JSON
ALTER TABLE fields ADD COLUMN name TEXT;
ALTER TABLE fields ADD COLUMN form TEXT;
ALTER TABLE fields ADD COLUMN reading INTEGER DEFAULT 0;  -- the last to find it; NULL if drawn
ALTER TABLE fields ADD COLUMN version INTEGER NOT NULL DEFAULT 0;  -- the revision that decided it
ALTER TABLE fields ADD COLUMN objection TEXT NOT NULL DEFAULT '';  -- to its correction
