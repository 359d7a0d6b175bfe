#![expect(clippy::unwrap_used, reason = "helpers of tests")]

mod detection;
mod modem;
mod playback;
mod probe;
mod pty;
mod site;

use spillwatch_simulator::Source;
use spillwatch_wire::Channel;

/// Up to `most` samples, as the readings that a gateway would make of them.
fn readings(source: &mut dyn Source, most: usize) -> Vec<Vec<f32>> {
    let scales: Vec<i8> = source.channels().iter().map(|channel| channel.scale).collect();
    let next = || {
        let counts = source.next_counts()?.iter().zip(&scales);
        Some(counts.map(|(&count, &scale)| Channel::reading(count, scale)).collect())
    };
    std::iter::from_fn(next).take(most).collect()
}
