//! Turns a parcel into a message at the moment of sending, with its times as well as they are now known.

use spillwatch_messages::{Body, Id, Sample, Samples, Summaries, TimeQuality, timestamp};

use crate::Shared;
use crate::store::Parcel;

/// None if the samples that the parcel names are gone. No parcel spans a change of layout.
pub(crate) fn render(id: Id, parcel: Parcel, shared: &mut Shared) -> Option<Body> {
    let shelf = &shared.store.shelf;
    let (node, rows, found, body) = match parcel {
        Parcel::Incident(revision) => return Some(Body::Incident(revision.corrected(shelf))),
        Parcel::Notice { mut notice, uptime_ms } => {
            let this_run = id.epoch == shared.post.epoch();
            if notice.time_quality == TimeQuality::Unsure && this_run && shared.now.synchronised {
                notice.time = timestamp(shared.now.wall_ms - (shared.now.uptime_ms() - uptime_ms));
                notice.time_quality = TimeQuality::Corrected;
            }
            return Some(Body::Notice(notice));
        }
        Parcel::Samples { node, rows, incident } => {
            let (mut layout, mut samples) = (None, Vec::new());
            for (its_layout, block) in shelf.blocks(&node, rows.clone()).flatten() {
                samples.extend(block.rows().filter(|row| rows.contains(&row.row)).map(Sample::of));
                layout = Some(its_layout);
            }
            let found = samples.len() as u64;
            let body = layout.map(|layout| {
                let (node, simulated, channels) = (node.clone(), layout.simulated, layout.names());
                Body::Samples(Samples { node, incident, simulated, channels, samples })
            });
            (node, rows, found, body)
        }
        Parcel::Summaries { node, rows } => {
            let minutes = shelf.minutes(&node, rows.clone());
            let found = minutes
                .iter()
                .flat_map(|(_, all)| all)
                .map(|minute| u64::from(minute.samples))
                .sum();
            let body = minutes.map(|(layout, minutes)| {
                let (node, simulated, channels) = (node.clone(), layout.simulated, layout.names());
                Body::Summaries(Summaries { node, simulated, channels, minutes })
            });
            (node, rows, found, body)
        }
    };
    if found < rows.end - rows.start {
        shared.store.look_for_holes(&node, rows);
    }
    body
}
