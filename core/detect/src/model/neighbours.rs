//! The arrays of the default method, and the search for nearest neighbours in them.

use serde::{Deserialize, Serialize};
use spillwatch_classify::larger;
use spillwatch_watch::MAX_CHANNELS;

/// A rise is a ladder of this many rungs, each `RUNG` higher than the last in log size.
pub const RUNGS: usize = 16;
pub const RUNG: f32 = 0.5;
/// Points are searched this many at a time: two vectors on x86-64 and on aarch64.
const LANES: usize = 8;
/// Rounding hides a squared angle smaller than this.
const RESOLUTION: f32 = 1e-5;
/// Far beyond any trained value, and small enough that no product of them overflows.
const LARGEST_VALUE: f32 = 1e6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Neighbours {
    /// For each channel, the deviation that counts as one unit.
    pub scales: Vec<f32>,
    /// A square matrix, row by row, that makes runs of a substance differ equally in all directions.
    pub whitening: Vec<f32>,
    /// For each substance.
    pub references: Vec<References>,
    /// For each substance, the mean log distance beyond which a spill is something else.
    pub limits: Vec<f32>,
}

/// The directions that one substance took in training, and where on its rise it took them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct References {
    /// Whitened unit vectors in blocks of eight: the first channel of all eight, then the second.
    pub blocks: Vec<f32>,
    /// The rung of each block.
    pub rungs: Vec<u8>,
}

impl Neighbours {
    pub(super) fn check(&self, channels: usize, substances: usize) -> Result<(), String> {
        check_array("scales", &self.scales, channels, f32::MAX)?;
        if !self.scales.iter().all(|&scale| scale.is_normal() && scale > 0.0) {
            return Err("a channel's scale is not positive".into());
        }
        check_array("whitening", &self.whitening, channels * channels, LARGEST_VALUE)?;
        check_array("limits", &self.limits, substances, LARGEST_VALUE)?;
        check_length("references", self.references.len(), substances)?;
        self.references.iter().try_for_each(|References { blocks, rungs }| {
            if rungs.is_empty() || rungs.iter().any(|&rung| usize::from(rung) >= RUNGS) {
                return Err(format!("a substance has no rungs, or one that is not below {RUNGS}"));
            }
            check_array("blocks", blocks, rungs.len() * channels * LANES, LARGEST_VALUE)
        })
    }
}

fn check_array(name: &str, values: &[f32], length: usize, largest: f32) -> Result<(), String> {
    check_length(name, values.len(), length)?;
    match values.iter().find(|value| !(-largest..=largest).contains(*value)) {
        Some(value) => Err(format!("its array {name:?} holds the impossible value {value}")),
        None => Ok(()),
    }
}

fn check_length(name: &str, found: usize, length: usize) -> Result<(), String> {
    if found == length {
        return Ok(());
    }
    Err(format!("its array {name:?} has {found} entries, where {length} are needed"))
}

/// A direction in the space where distances are measured. Entries past the channels are zero.
pub fn whiten(whitening: &[f32], direction: &[f32]) -> [f32; MAX_CHANNELS] {
    let mut whitened = [0.0; MAX_CHANNELS];
    for (entry, row) in whitened.iter_mut().zip(whitening.chunks_exact(direction.len())) {
        *entry = row.iter().zip(direction).map(|(factor, value)| factor * value).sum();
    }
    whitened
}

impl References {
    /// Packs the whitened unit vectors of each rung, repeating some to fill a block.
    pub fn pack(ladder: &[Vec<&[f32]>; RUNGS]) -> References {
        let (mut blocks, mut rungs) = (Vec::new(), Vec::new());
        for (rung, points) in (0..).zip(ladder) {
            for block in points.chunks(LANES) {
                for channel in 0..block[0].len() {
                    blocks.extend(block.iter().cycle().take(LANES).map(|point| point[channel]));
                }
                rungs.push(rung);
            }
        }
        References { blocks, rungs }
    }

    /// For each rung, the log distance from a whitened direction to the nearest reference's ray.
    /// It is infinite where a rung has no references.
    pub fn log_distances(&self, query: &[f32]) -> [f32; RUNGS] {
        let mut nearest = [[f32::NEG_INFINITY; LANES]; RUNGS];
        for (block, &rung) in
            self.blocks.as_chunks::<LANES>().0.chunks_exact(query.len()).zip(&self.rungs)
        {
            let mut products = [0.0; LANES];
            for (lanes, value) in block.iter().zip(query) {
                products = std::array::from_fn(|lane| products[lane] + lanes[lane] * value);
            }
            let best = &mut nearest[usize::from(rung)];
            *best = std::array::from_fn(|lane| larger(best[lane], products[lane]));
        }
        let length: f32 = query.iter().map(|value| value * value).sum();
        nearest.map(|products| match products.into_iter().fold(f32::NEG_INFINITY, larger) {
            f32::NEG_INFINITY => f32::INFINITY,
            along => {
                let across = length - along.max(0.0).powi(2);
                0.5 * across.max(RESOLUTION * length).max(f32::MIN_POSITIVE).ln()
            }
        })
    }
}
