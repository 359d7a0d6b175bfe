//! Readings at three grains: samples and minutes as the gateways sent them, and the extremes of each hour.

mod overview;
mod put;

use std::ops::Range;

use anyhow::{Result, ensure};
use rusqlite::Connection;
use spillwatch_messages::block::{Block, Row};

pub use overview::{Point, overview, samples_as_points};
pub use put::Shelf;

use crate::incident::Incident;
use crate::ledger::Refusal;
use crate::store::{Json, Sql};

/// The node under which a gateway's own battery, signal and backlog are kept.
pub const GATEWAY: &str = "";

const HOUR_MS: i64 = 3_600_000;
const MOST_ROWS: u32 = 500_000;

/// A minute's row is each channel's least, then each one's mean, then each one's greatest, and last its count of samples.
#[derive(Clone, Copy, PartialEq)]
pub enum Layer {
    Samples = 0,
    Minutes = 1,
}

/// All the readings of one node.
pub struct Node<'a> {
    db: &'a Connection,
    /// Every channel that it has had, the present ones first.
    pub channels: Vec<String>,
    /// The time of the reading that arrived last.
    pub latest_ms: i64,
    is_gateway: bool,
    series: Vec<Series>,
}

struct Series {
    id: i64,
    simulated: bool,
    /// For each of the node's channels, where this series has it.
    places: Vec<Option<usize>>,
    width: usize,
}

pub struct Reading {
    pub time_ms: i64,
    pub sequence: u32,
    pub origin: spillwatch_messages::block::Origin,
    pub simulated: bool,
    /// In the order of [`Node::channels`]. NaN is a gap.
    pub values: Vec<f32>,
}

pub fn nodes(db: &Connection, site: &str) -> Result<Vec<String>> {
    Ok(db.column(
        "SELECT DISTINCT node FROM series WHERE site = ? AND node != '' ORDER BY node",
        [site],
    )?)
}

/// The channels and the samples that its gateway sent with an incident.
pub fn around(db: &Connection, incident: &Incident) -> Result<(Vec<String>, Vec<Reading>)> {
    let (Some(site), Some(node), Some(id)) =
        (&incident.site, &incident.facts.node, incident.facts.gateway_id)
    else {
        return Ok(Default::default());
    };
    let sql = "SELECT packed FROM blocks WHERE series = ? AND incident = ?";
    let series = "SELECT series.id FROM series JOIN blocks ON blocks.series = series.id WHERE site = ? AND node = ? AND incident = ? LIMIT 1";
    let only = db.column(series, (site, node, id.to_string()))?.pop();
    let node = Node::of_series(db, site, node, only)?;
    let samples = node.unpack(Layer::Samples, |series| db.column(sql, (series, id.to_string())))?;
    Ok((node.channels, samples))
}

/// Samples around incidents, and hours, are kept as long as history.
pub fn forget(db: &Connection, samples_before_ms: i64, history_before_ms: i64) -> Result<()> {
    for (is_routine, before_ms) in [(true, samples_before_ms), (false, history_before_ms)] {
        db.run(
            "DELETE FROM blocks WHERE rowid IN (SELECT rowid FROM blocks WHERE (incident IS NULL) = ? AND arrived < ? LIMIT 1000)",
            (is_routine, before_ms),
        )?;
    }
    db.run(
        "DELETE FROM hours WHERE (series, start) IN (SELECT series, start FROM hours WHERE arrived < ? LIMIT 1000)",
        [history_before_ms],
    )?;
    Ok(())
}

impl<'a> Node<'a> {
    /// One that has sent nothing has no channels.
    pub fn open(db: &'a Connection, site: &str, node: &str) -> Result<Self> {
        Self::of_series(db, site, node, None)
    }

    fn of_series(db: &'a Connection, site: &str, node: &str, only: Option<i64>) -> Result<Self> {
        let rows: Vec<(i64, Json<Vec<String>>, bool, i64)> = db.rows(
            "SELECT id, channels, simulated, latest FROM series WHERE site = ? AND node = ? AND id = ifnull(?, id)
             ORDER BY arrived DESC, id DESC",
            (site, node, only),
        )?;
        let mut channels = Vec::new();
        for name in rows.iter().flat_map(|(_, Json(names), ..)| names) {
            if !channels.contains(name) {
                channels.push(name.clone());
            }
        }
        let series = rows.iter().map(|(id, Json(own), simulated, _)| Series {
            id: *id,
            simulated: *simulated,
            places: channels.iter().map(|name| own.iter().position(|it| it == name)).collect(),
            width: own.len(),
        });
        let (series, latest_ms) = (series.collect(), rows.first().map_or(0, |row| row.3));
        Ok(Self { db, channels, latest_ms, is_gateway: node == GATEWAY, series })
    }

    pub fn is_simulated(&self) -> bool {
        self.series.first().is_some_and(|series| series.simulated)
    }

    /// In the order of time, each once.
    pub fn between(&self, layer: Layer, times: &Range<i64>) -> Result<Vec<Reading>> {
        ensure!(
            self.count(layer, times, MOST_ROWS)? <= MOST_ROWS,
            Refusal::Invalid(format!("that is more than {MOST_ROWS} rows. Ask for a shorter time"))
        );
        let sql =
            "SELECT packed FROM blocks WHERE series = ? AND layer = ? AND start > ? AND start < ?";
        let mut all = self.unpack(layer, |id| {
            self.db.column(sql, (id, layer as u8, times.start - HOUR_MS, times.end))
        })?;
        all.retain(|reading| times.contains(&reading.time_ms));
        Ok(all)
    }

    /// Of the rows in the blocks that reach into a stretch. It stops counting above `most`.
    fn count(&self, layer: Layer, times: &Range<i64>, most: u32) -> Result<u32> {
        let sql =
            "SELECT length FROM blocks WHERE series = ? AND layer = ? AND start > ? AND start < ?";
        let (mut statement, mut count) = (self.db.prepare_cached(sql)?, 0);
        for series in &self.series {
            let mut rows =
                statement.query((series.id, layer as u8, times.start - HOUR_MS, times.end))?;
            while count <= most
                && let Some(row) = rows.next()?
            {
                count += row.get::<_, u32>(0)?;
            }
        }
        Ok(count)
    }

    fn unpack(
        &self,
        layer: Layer,
        blocks_of: impl Fn(i64) -> rusqlite::Result<Vec<Vec<u8>>>,
    ) -> Result<Vec<Reading>> {
        let mut all = Vec::new();
        for series in &self.series {
            for packed in blocks_of(series.id)? {
                all.extend(Block::unpack(&packed)?.rows().map(|row| series.reading(layer, row)));
            }
        }
        if layer == Layer::Samples {
            // A sample comes again around an incident or on request, perhaps with a better time.
            all.sort_by_key(|it| (it.origin.boot, it.sequence, it.origin.time_quality));
            all.dedup_by_key(|it| (it.origin.boot, it.sequence));
        }
        all.sort_by_key(|it| it.time_ms);
        Ok(all)
    }
}

impl Series {
    fn reading(&self, layer: Layer, row: Row<'_>) -> Reading {
        let parts = if layer == Layer::Minutes { 3 } else { 1 };
        let (own, count) = row.readings.split_at(parts * self.width);
        let values = own.chunks(self.width).flat_map(|part| self.spread(part));
        Reading {
            time_ms: row.wall_ms(),
            sequence: row.sequence,
            origin: row.origin,
            simulated: self.simulated,
            values: values.chain(count.iter().copied()).collect(),
        }
    }

    fn spread(&self, own: &[f32]) -> impl Iterator<Item = f32> {
        self.places.iter().map(|place| place.map_or(f32::NAN, |place| own[place]))
    }
}
