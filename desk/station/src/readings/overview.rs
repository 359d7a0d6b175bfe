//! Any stretch of time in a bounded number of points: the finest grain that is few enough, with coarser ones where it has none.

use std::collections::HashSet;
use std::ops::Range;
use std::time::Duration;

use anyhow::Result;

use super::put::floats;
use super::{HOUR_MS, Layer, Node, Reading};
use crate::store::Sql;

const MINUTE_MS: i64 = 60_000;
const MOST_SAMPLES: u32 = 20_000;
const MOST_MINUTES: u32 = 5_000;

pub struct Point {
    pub time_ms: i64,
    /// If the next point is later than this, readings are missing.
    pub until_ms: i64,
    /// For each channel. NaN is a gap.
    pub least: Vec<f32>,
    pub greatest: Vec<f32>,
}

/// A gateway's own figures come only when it reports, so they have no gap while it is heard within its `patience`.
pub fn overview(node: &Node, times: &Range<i64>, patience: Duration) -> Result<Vec<Point>> {
    let patience_ms = if node.is_gateway { patience.as_millis() as i64 } else { 0 };
    let mut points = Vec::new();
    if node.count(Layer::Minutes, times, MOST_MINUTES)? <= MOST_MINUTES {
        if node.count(Layer::Samples, times, MOST_SAMPLES)? <= MOST_SAMPLES {
            points = samples_as_points(node.between(Layer::Samples, times)?);
        }
        let minutes = minutes_as_points(node.between(Layer::Minutes, times)?, node.channels.len());
        fill_in(&mut points, minutes, MINUTE_MS);
    }
    fill_in(&mut points, hours(node, times, patience_ms)?, HOUR_MS);
    Ok(points)
}

/// Adds each coarse point whose own time holds no finer one.
fn fill_in(points: &mut Vec<Point>, mut coarse: Vec<Point>, grain_ms: i64) {
    let slot = |point: &Point| point.time_ms.div_euclid(grain_ms);
    let taken = HashSet::<i64>::from_iter(points.iter().map(slot));
    coarse.retain(|point| !taken.contains(&slot(point)));
    let filled = HashSet::<i64>::from_iter(coarse.iter().map(slot));
    // Where the fine ones end and the coarse go on, nothing is missing.
    for run in points.chunk_by_mut(|one, two| slot(one) == slot(two)) {
        if let Some(last) = run.last_mut().filter(|last| filled.contains(&(slot(last) + 1))) {
            last.until_ms = last.until_ms.max((slot(last) + 1) * grain_ms);
        }
    }
    points.extend(coarse);
    points.sort_by_key(|point| point.time_ms);
}

fn minutes_as_points(minutes: Vec<Reading>, width: usize) -> Vec<Point> {
    let usual_ms = usual_pause_ms(&minutes).max(MINUTE_MS);
    let point = |Reading { time_ms, values, .. }| {
        // A node that samples less than once a minute leaves minutes out.
        let is_slow = values[3 * width] <= 1.0;
        let patience_ms = if is_slow { usual_ms * 5 / 2 } else { 2 * MINUTE_MS - 1 };
        let (least, greatest) = (values[..width].into(), values[2 * width..3 * width].into());
        Point { time_ms, until_ms: time_ms + patience_ms, least, greatest }
    };
    minutes.into_iter().map(point).collect()
}

pub fn samples_as_points(samples: Vec<Reading>) -> Vec<Point> {
    let patience_ms = usual_pause_ms(&samples) * 5 / 2;
    let point = |Reading { time_ms, values, .. }| Point {
        time_ms,
        until_ms: time_ms + patience_ms,
        least: Vec::clone(&values),
        greatest: values,
    };
    samples.into_iter().map(point).collect()
}

fn hours(node: &Node, times: &Range<i64>, patience_ms: i64) -> Result<Vec<Point>> {
    let mut points = Vec::new();
    for series in &node.series {
        let sql = "SELECT start, extremes FROM hours WHERE series = ? AND start >= ? AND start < ?";
        for (time_ms, bytes) in
            node.db.rows::<(i64, Vec<u8>)>(sql, (series.id, times.start, times.end))?
        {
            let extremes = floats(&bytes);
            let (least, greatest) = extremes.split_at(series.width);
            let (least, greatest) =
                (series.spread(least).collect(), series.spread(greatest).collect());
            points.push(Point {
                time_ms,
                until_ms: time_ms + patience_ms.max(2 * HOUR_MS - 1),
                least,
                greatest,
            });
        }
    }
    Ok(points)
}

fn usual_pause_ms(readings: &[Reading]) -> i64 {
    let mut pauses =
        Vec::from_iter(readings.windows(2).map(|pair| pair[1].time_ms - pair[0].time_ms));
    pauses.sort_unstable();
    pauses.get(pauses.len().saturating_sub(1) / 2).copied().unwrap_or(0)
}
