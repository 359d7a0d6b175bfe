//! Turns a parcel into a message at the moment of sending, with its times as well as they are now known.

use std::ops::Range;

use spillwatch_messages::block::Row;
use spillwatch_messages::{Body, Id, Minute, Sample, Samples, Summaries, TimeQuality, timestamp};

use crate::Shared;
use crate::store::{Layout, Parcel, Shelf, Tally};

/// None if the samples that the parcel names are gone.
pub(crate) fn render(id: Id, parcel: Parcel, shared: &Shared) -> Option<Body> {
    let shelf = shared.store.shelf();
    match parcel {
        Parcel::Incident(revision) => Some(Body::Incident(revision.corrected(shelf))),
        Parcel::Notice { mut notice, uptime_ms } => {
            let this_run = id.epoch == shared.post.epoch();
            if notice.time_quality == TimeQuality::Unsure && this_run && shared.now.synchronised {
                notice.time = timestamp(shared.now.wall_ms - (shared.now.uptime_ms() - uptime_ms));
                notice.time_quality = TimeQuality::Corrected;
            }
            Some(Body::Notice(notice))
        }
        Parcel::Samples { node, rows, incident } => {
            let mut samples = Vec::new();
            let layout = each_row(shelf, &node, rows, |row| samples.push(sample(row)))?;
            Some(Body::Samples(Samples {
                node,
                incident,
                simulated: layout.simulated,
                channels: layout.names(),
                samples,
            }))
        }
        Parcel::Summaries { node, rows } => {
            let mut tally = Tally::default();
            let layout = each_row(shelf, &node, rows, |row| tally.add(row))?;
            let minutes: Vec<Minute> = tally.finish();
            Some(Body::Summaries(Summaries {
                node,
                simulated: layout.simulated,
                channels: layout.names(),
                minutes,
            }))
        }
    }
}

/// Visits the rows and gives their layout. No parcel spans a change of layout.
fn each_row(
    shelf: &Shelf,
    node: &str,
    rows: Range<u64>,
    mut visit: impl FnMut(Row<'_>),
) -> Option<Layout> {
    let mut found = None;
    for stored in shelf.blocks(node, rows.clone()) {
        match stored {
            Ok((layout, block)) => {
                block.rows().filter(|row| rows.contains(&row.row)).for_each(&mut visit);
                found = Some(layout);
            }
            Err(error) => tracing::warn!("{node}: stored samples cannot be read: {error}"),
        }
    }
    found.map(std::rc::Rc::unwrap_or_clone)
}

fn sample(row: Row<'_>) -> Sample {
    Sample {
        time: timestamp(row.wall_ms()),
        time_quality: row.origin.time_quality,
        boot: row.origin.boot,
        sequence: row.sequence,
        maintenance: row.origin.maintenance,
        readings: row
            .readings
            .iter()
            .map(|&reading| reading.is_finite().then_some(reading))
            .collect(),
    }
}
