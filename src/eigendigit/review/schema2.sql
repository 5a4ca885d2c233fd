-- Version 2. What version 1 stored has no job, and its fields have only their reasons.
ALTER TABLE files ADD COLUMN job TEXT;  -- JSON, of the latest reading
ALTER TABLE fields ADD COLUMN doubts TEXT NOT NULL DEFAULT '[]';  -- JSON: codes
ALTER TABLE fields ADD COLUMN rivals TEXT NOT NULL DEFAULT '[]';  -- JSON: [text, confidence] pairs
