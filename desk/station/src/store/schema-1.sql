-- Times are milliseconds since 1970. A `body` is JSON, and the columns beside it repeat what is searched for.

CREATE TABLE facts (name TEXT PRIMARY KEY, value ANY NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE substances (code INTEGER PRIMARY KEY, name TEXT NOT NULL) STRICT;

-- `deadline` is when it should have been heard. `overdue` adds the time that the station did not listen, and is NULL once
-- the alert is raised.
CREATE TABLE sites (name TEXT PRIMARY KEY, dev_eui TEXT, deadline INTEGER, overdue INTEGER, body TEXT NOT NULL) STRICT;
CREATE INDEX sites_by_dev_eui ON sites (dev_eui);
CREATE INDEX sites_by_overdue ON sites (overdue) WHERE overdue NOT NULL;

-- The latest of each site.
CREATE TABLE health (site TEXT PRIMARY KEY, id TEXT NOT NULL, time INTEGER NOT NULL, body TEXT NOT NULL) STRICT;

CREATE TABLE gateway_notices (
    site TEXT NOT NULL, id TEXT NOT NULL, arrived INTEGER NOT NULL, body TEXT NOT NULL,
    UNIQUE (site, id)
) STRICT;
CREATE INDEX gateway_notices_by_site ON gateway_notices (site, arrived);
CREATE INDEX gateway_notices_by_age ON gateway_notices (arrived);

-- `short_id` is the id as LoRaWAN carries it. `attention` is 0 if it needs none, and higher the sooner it does.
-- `told` is the state that people last heard of, and `due` when to think of telling them next.
CREATE TABLE incidents (
    number INTEGER PRIMARY KEY, site TEXT, short_id INTEGER, cause TEXT NOT NULL, is_open INTEGER NOT NULL,
    attention INTEGER NOT NULL, began INTEGER NOT NULL, crowd TEXT, grouped INTEGER, told TEXT, due INTEGER,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX incidents_by_short_id ON incidents (site, short_id);
CREATE INDEX incidents_by_site ON incidents (site, began);
CREATE INDEX incidents_by_time ON incidents (began);
CREATE INDEX open_incidents ON incidents (site, cause) WHERE is_open;
CREATE INDEX incidents_by_attention ON incidents (attention, began, site) WHERE attention > 0;
CREATE INDEX incidents_by_crowd ON incidents (crowd, began, site, grouped) WHERE crowd NOT NULL;
CREATE INDEX incidents_by_group ON incidents (grouped, site, is_open, began) WHERE grouped NOT NULL;
CREATE INDEX incidents_by_due ON incidents (due) WHERE due NOT NULL;

CREATE TABLE arrivals (incident INTEGER PRIMARY KEY, body TEXT NOT NULL) STRICT;

CREATE TABLE notes (incident INTEGER NOT NULL, body TEXT NOT NULL) STRICT;
CREATE INDEX notes_by_incident ON notes (incident);

CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT, outlet TEXT NOT NULL, incident INTEGER NOT NULL,
    posted INTEGER NOT NULL, tries INTEGER NOT NULL, due INTEGER NOT NULL, body TEXT NOT NULL
) STRICT;
CREATE INDEX outbox_by_turn ON outbox (outlet, tries, id);
CREATE INDEX outbox_by_incident ON outbox (outlet, incident, id);

CREATE TABLE skipped (topic TEXT PRIMARY KEY, reason TEXT NOT NULL, time INTEGER NOT NULL, count INTEGER NOT NULL) STRICT;

-- One node's readings for as long as its channels stay the same. The node '' is the gateway's own health.
CREATE TABLE series (
    id INTEGER PRIMARY KEY, site TEXT NOT NULL, node TEXT NOT NULL, channels TEXT NOT NULL,
    simulated INTEGER NOT NULL, latest INTEGER NOT NULL, arrived INTEGER NOT NULL,
    UNIQUE (site, node, channels, simulated)
) STRICT;

-- Packed samples or minutes, an hour at most. `incident` is the gateway's id of the one that they surround.
CREATE TABLE blocks (
    series INTEGER NOT NULL, layer INTEGER NOT NULL, start INTEGER NOT NULL, message TEXT NOT NULL,
    part INTEGER NOT NULL, length INTEGER NOT NULL, incident TEXT, arrived INTEGER NOT NULL, packed BLOB NOT NULL,
    UNIQUE (series, layer, start, message, part)
) STRICT;
CREATE INDEX blocks_by_incident ON blocks (series, incident) WHERE incident NOT NULL;
CREATE INDEX blocks_by_age ON blocks (incident IS NULL, arrived);

-- Each channel's least and greatest reading, as little-endian 32-bit floats.
CREATE TABLE hours (
    series INTEGER NOT NULL, start INTEGER NOT NULL, arrived INTEGER NOT NULL, extremes BLOB NOT NULL,
    PRIMARY KEY (series, start)
) STRICT, WITHOUT ROWID;
CREATE INDEX hours_by_age ON hours (arrived);
