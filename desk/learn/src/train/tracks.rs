//! Reduces each run to the steps that the gateway would take through it.

use spillwatch_detect::neighbours::{Step, Trace};

use crate::ruler::Ruler;
use crate::{Run, Warning};

/// More steps than this add time, and nothing to learn from.
const MOST_STEPS: usize = 128;

pub type Track = Vec<Step>;

pub struct Substance<'a> {
    pub label: &'a str,
    /// One for each run, and none is empty.
    pub tracks: Vec<Track>,
}

/// Its responses are the units that give each channel an equal say in the direction of a spill.
pub fn ruler(runs: &[&Run], channels: usize) -> Ruler {
    let zero = vec![0.0; channels];
    let reaches: Vec<_> =
        runs.iter().map(|run| run.deviations.without_spikes().reach(&zero)).collect();
    let noises: Vec<_> = runs.iter().map(|run| run.noise.as_slice()).collect();
    Ruler::new(channels, &reaches, &noises)
}

/// `runs` are in the order of their labels.
pub fn follow<'a>(
    runs: &[&'a Run],
    ruler: &Ruler,
    warnings: &mut Vec<Warning>,
) -> Vec<Substance<'a>> {
    let mut substances = Vec::new();
    for runs in runs.chunk_by(|one, next| one.label == next.label) {
        let mut tracks = Vec::new();
        for run in runs {
            match track(run, ruler) {
                track if track.is_empty() => warnings.push(Warning::NoDose(run.path.clone())),
                track => tracks.push(track),
            }
        }
        if !tracks.is_empty() {
            substances.push(Substance { label: &runs[0].label, tracks });
        }
    }
    substances
}

fn track(run: &Run, ruler: &Ruler) -> Track {
    let mut trace = Trace::default();
    let step = |row: &[f32]| {
        trace.follow(row.iter().copied().zip(ruler.noise.iter().copied()), &ruler.response)
    };
    thin(run.deviations.rows().filter_map(step).collect(), MOST_STEPS)
}

/// At most `most` of the items, evenly spread.
pub fn thin<T: Copy>(items: Vec<T>, most: usize) -> Vec<T> {
    if items.len() <= most {
        return items;
    }
    (0..most).map(|place| items[(2 * place + 1) * items.len() / (2 * most)]).collect()
}
