//! A dosing campaign at a simulated bench, by the papers' procedure.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use spillwatch_recordings::{Entry, Flags, Writer};

use crate::probe::PERIOD;
use crate::{Dose, Error, Probe, Source, Substance};

const WARM_UP_ROWS: u32 = 600;
const DOSED_ROWS: u32 = 1000;
/// Fixed, so that a seed always gives the same files.
const START: Timestamp = Timestamp::constant(1_767_225_600, 0);

/// Writes `runs` labelled runs of each substance, each on another probe and at another strength.
pub fn write_campaign(
    folder: &Path,
    substances: &[&'static Substance],
    runs: usize,
    seed: u64,
) -> Result<Vec<PathBuf>, Error> {
    fs::create_dir_all(folder).map_err(|cause| Error::file(folder, cause))?;
    let mut chance = StdRng::seed_from_u64(seed);
    let mut paths = Vec::new();
    for &substance in substances {
        for run in 0..runs {
            // From half to twice the usual dose, evenly on a logarithmic scale.
            let strength = 0.5 * 4f32.powf((run as f32 + chance.random::<f32>()) / runs as f32);
            let (at, lasts) = (PERIOD * WARM_UP_ROWS, Duration::MAX);
            let probe = Probe::new(chance.random(), vec![Dose { substance, at, lasts, strength }]);
            let node = format!("simulated-{}-{}", substance.name, run + 1);
            let path = folder.join(&node).with_extension("csv");
            write_run(&path, probe, &node, substance.name)
                .map_err(|cause| Error::file(&path, cause))?;
            paths.push(path);
        }
    }
    Ok(paths)
}

fn write_run(path: &Path, mut probe: Probe, node: &str, label: &str) -> io::Result<()> {
    let channels: Vec<_> = probe.channels().iter().map(|each| each.name.to_owned()).collect();
    let mut writer = Writer::new(File::create(path)?, &channels, true)?;
    for sequence in 0..WARM_UP_ROWS + DOSED_ROWS {
        let elapsed = PERIOD * sequence;
        writer.write(&Entry {
            time: START + elapsed,
            node,
            boot: 0,
            sequence,
            clock_ms: elapsed.as_millis() as u64,
            flags: Flags { simulated: true, ..Flags::default() },
            readings: &probe.sample().map(f32::from),
            label,
        })?;
    }
    writer.finish().map(drop)
}
