//! Stores readings. Storing the same message twice changes nothing.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::Connection;
use spillwatch_messages::block::{Block, Origin, Row};
use spillwatch_messages::{Id, Samples, Summaries};

use super::{GATEWAY, HOUR_MS, Layer};
use crate::site::Site;
use crate::store::{Json, Sql};

const REPORTED: [&str; 4] =
    ["battery, %", "cellular signal, dBm", "LoRaWAN signal, dBm", "backlog, messages"];

pub struct Shelf<'a> {
    pub db: &'a Connection,
    pub site: &'a str,
    pub now_ms: i64,
}

/// The rows of one message, as blocks and as hours.
#[derive(Default)]
struct Packer {
    blocks: Vec<Block>,
    /// Each channel's least, then each one's greatest.
    hours: BTreeMap<i64, Vec<f32>>,
    latest_ms: i64,
}

impl Shelf<'_> {
    pub fn put_samples(&self, id: Id, message: &Samples) -> Result<()> {
        let mut packer = Packer::default();
        for sample in &message.samples {
            let (boot, time_quality, maintenance) =
                (sample.boot, sample.time_quality, sample.maintenance);
            let origin = Origin { boot, time_quality, maintenance, ..Origin::default() };
            let readings = Vec::from_iter(values(&sample.readings));
            packer.row(sample.time, origin, sample.sequence, &readings);
            packer.hour(sample.time, &readings, &readings);
        }
        let series =
            self.put_hours(&message.node, &message.channels, message.simulated, &packer)?;
        self.put_blocks(series, Layer::Samples, id, message.incident, &packer)
    }

    pub fn put_summaries(&self, id: Id, message: &Summaries) -> Result<()> {
        let (mut packer, width) = (Packer::default(), message.channels.len());
        for (minute, sequence) in message.minutes.iter().zip(0..) {
            let (time_quality, maintenance) = (minute.time_quality, minute.maintenance);
            let parts =
                [&minute.min, &minute.mean, &minute.max].into_iter().flat_map(|it| values(it));
            let row = Vec::from_iter(parts.chain([minute.samples as f32]));
            packer.row(
                minute.time,
                Origin { time_quality, maintenance, ..Origin::default() },
                sequence,
                &row,
            );
            packer.hour(minute.time, &row[..width], &row[2 * width..3 * width]);
        }
        let series =
            self.put_hours(&message.node, &message.channels, message.simulated, &packer)?;
        self.put_blocks(series, Layer::Minutes, id, None, &packer)
    }

    pub fn put_report(&self, site: &Site, time: Timestamp) -> Result<()> {
        let (percent, dbm) =
            (site.battery_percent.map(f32::from), site.cellular_dbm.map(f32::from));
        let figures = [percent, dbm, site.lorawan_dbm, site.backlog.map(|count| count as f32)];
        let (mut packer, row) = (Packer::default(), Vec::from_iter(values(&figures)));
        packer.hour(time, &row, &row);
        self.put_hours(GATEWAY, &REPORTED.map(String::from), false, &packer).map(drop)
    }

    /// Gives the id of the series.
    fn put_hours(
        &self,
        node: &str,
        channels: &[String],
        simulated: bool,
        packer: &Packer,
    ) -> Result<i64> {
        let series = self.db.value(
            "INSERT INTO series (site, node, channels, simulated, latest, arrived) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT DO UPDATE SET latest = iif(latest > ?6, ?5, max(latest, ?5)), arrived = ?6 RETURNING id",
            (self.site, node, Json(channels), simulated, packer.latest_ms, self.now_ms),
        )?;
        for (start_ms, extremes) in &packer.hours {
            let mut extremes = extremes.clone();
            let sql = "SELECT extremes FROM hours WHERE series = ? AND start = ?";
            for known in self.db.column::<Vec<u8>>(sql, (series, start_ms))? {
                let known = floats(&known);
                let (least, greatest) = known.split_at(channels.len());
                widen(&mut extremes, least, greatest);
            }
            let bytes = Vec::from_iter(extremes.iter().flat_map(|it| it.to_le_bytes()));
            self.db.run(
                "INSERT OR REPLACE INTO hours VALUES (?, ?, ?, ?)",
                (series, start_ms, self.now_ms, bytes),
            )?;
        }
        Ok(series)
    }

    fn put_blocks(
        &self,
        series: i64,
        layer: Layer,
        id: Id,
        incident: Option<Id>,
        packer: &Packer,
    ) -> Result<()> {
        let (id, incident) = (id.to_string(), incident.map(String::from));
        for (block, part) in packer.blocks.iter().zip(0..) {
            let (start_ms, length) = (block.origin.wall_offset_ms, block.clocks_ms.len() as u32);
            self.db.run(
                "INSERT OR IGNORE INTO blocks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    series,
                    layer as u8,
                    start_ms,
                    &id,
                    part,
                    length,
                    &incident,
                    self.now_ms,
                    block.pack(),
                ),
            )?;
        }
        Ok(())
    }
}

impl Packer {
    /// A block's clock starts at its first row, and stays under an hour.
    fn row(&mut self, time: Timestamp, origin: Origin, sequence: u32, readings: &[f32]) {
        let time_ms = time.as_millisecond();
        let row = |wall_offset_ms: i64| Row {
            origin: Origin { wall_offset_ms, ..origin },
            row: sequence.into(),
            sequence,
            clock_ms: (time_ms - wall_offset_ms).cast_unsigned(),
            readings,
        };
        let continues = |block: &mut Block| {
            let start_ms = block.origin.wall_offset_ms;
            (start_ms..start_ms + HOUR_MS).contains(&time_ms) && block.extend(row(start_ms))
        };
        if !self.blocks.last_mut().is_some_and(continues) {
            self.blocks.push(Block::of(row(time_ms)));
        }
    }

    fn hour(&mut self, time: Timestamp, least: &[f32], greatest: &[f32]) {
        self.latest_ms = time.as_millisecond();
        let hour = self.hours.entry(self.latest_ms.div_euclid(HOUR_MS) * HOUR_MS);
        widen(hour.or_insert_with(|| vec![f32::NAN; 2 * least.len()]), least, greatest);
    }
}

fn values(readings: &[Option<f32>]) -> impl Iterator<Item = f32> {
    readings.iter().map(|reading| reading.filter(|it| it.is_finite()).unwrap_or(f32::NAN))
}

fn widen(extremes: &mut [f32], least: &[f32], greatest: &[f32]) {
    let (own_least, own_greatest) = extremes.split_at_mut(least.len());
    own_least.iter_mut().zip(least).for_each(|(own, other)| *own = own.min(*other));
    own_greatest.iter_mut().zip(greatest).for_each(|(own, other)| *own = own.max(*other));
}

pub(super) fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
}
