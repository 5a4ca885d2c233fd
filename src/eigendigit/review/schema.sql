-- Version 1. A later version adds a step to store.py and leaves this file as it is.
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    UNIQUE (name, sha256)
);
CREATE TABLE pages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    file_id INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    number INTEGER NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    turns INTEGER NOT NULL,
    UNIQUE (file_id, number)
);
CREATE TABLE images (
    page_id INTEGER PRIMARY KEY REFERENCES pages ON DELETE CASCADE,
    jpeg BLOB NOT NULL
);
CREATE TABLE fields (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    page_id INTEGER NOT NULL REFERENCES pages ON DELETE CASCADE,
    "table" INTEGER,
    "row" INTEGER NOT NULL,
    "column" INTEGER NOT NULL,
    text TEXT NOT NULL,  -- this and the next four are the original reading, and never change
    confidence REAL NOT NULL,
    status TEXT NOT NULL,
    reason TEXT NOT NULL,
    box TEXT NOT NULL,  -- JSON
    added INTEGER NOT NULL DEFAULT 0,
    correction TEXT,  -- NULL until checked
    removed INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX fields_of_page ON fields (page_id);
