//! Turns takes into runs: settles where each one rested before its dose, and subtracts that.

use super::background::{self, Response};
use super::takes::Take;
use super::{labels, onset};
use crate::ruler::Ruler;
use crate::{Error, Run, Series, Warning};

const LEAST_ROWS: usize = 3;
/// The resting level is the median of this many rows before the dose.
const RESTING_ROWS: usize = 25;
/// Rows further back than the papers' warm-up may belong to the dose before.
const WARM_UP_ROWS: usize = 600;
/// How far from zero a relative run may start, as a share of how far it moves. The less a run looks
/// as if it had a warm-up, and the more the user vouches for it, the further.
const AT_ZERO: f32 = 0.01;
const NEAR_ZERO: f32 = 0.05;
const NEAR_ZERO_RISING: f32 = 0.5;
/// Rows that move less than this share of the dose after them are its warm-up, whatever their label.
const CALM: f32 = 0.2;

/// A take with its gaps bridged, and what it shows.
struct Survey {
    take: Take,
    /// Labelled as plain water, or not at all.
    water: bool,
    smooth: Series,
    noise: Vec<f32>,
    rest: Option<Rest>,
}

/// Where a take rested before its dose.
#[derive(Clone)]
struct Rest {
    level: Vec<f32>,
    first_row: usize,
    /// The rows before it, in this take or the last.
    warm_up: Series,
}

impl Rest {
    /// Where `readings` were before `row`.
    fn before(readings: &Series, row: usize) -> Rest {
        let level = readings.level(row.saturating_sub(RESTING_ROWS)..row);
        Rest {
            level,
            first_row: row,
            warm_up: readings.slice(row.saturating_sub(WARM_UP_ROWS)..row),
        }
    }

    fn without_warm_up(level: Vec<f32>) -> Rest {
        Rest { first_row: 0, warm_up: Series::new(level.len()), level }
    }
}

pub fn subtract(
    takes: Vec<Take>,
    channels: usize,
    relative: bool,
    background: Option<&str>,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Run>, Error> {
    let mut surveys = survey(takes, background, warnings);
    let doses = || surveys.iter().filter(|survey| !survey.water);
    let reaches: Vec<_> = doses().map(|survey| survey.smooth.reach(survey.start())).collect();
    let noises: Vec<_> = doses().map(|survey| survey.noise.as_slice()).collect();
    let ruler = Ruler::new(channels, &reaches, &noises);

    for place in 0..surveys.len() {
        if let [.., before, dose] = &mut surveys[..=place]
            && dose.take.follows
            && !relative
        {
            dose.claim_rise(before, &ruler);
        }
        let before = surveys[place].take.follows.then(|| &surveys[place - 1]);
        surveys[place].rest = surveys[place].find_rest(before, &ruler);
    }
    surveys.retain(|survey| !survey.take.label.is_empty());
    let relative = is_relative(&surveys, relative, &ruler, warnings)?;
    if relative {
        let zero = Rest::without_warm_up(vec![0.0; channels]);
        surveys.iter_mut().for_each(|survey| survey.rest = Some(zero.clone()));
    }

    let doses = surveys.iter().filter(|survey| !survey.water);
    let undosed = background::undosed(doses.map(|dose| dose.response(&ruler)), &ruler, warnings);
    let run = |survey: Survey| {
        let background = survey.water || undosed.contains(&survey.take.label);
        let Rest { level: resting, first_row, warm_up } = match &survey.rest {
            Some(rest) if relative || !background => rest.clone(),
            None if !background && survey.moves(&ruler) => {
                return Err(Error::NoWarmUp(survey.take.path));
            }
            _ => Rest::without_warm_up(
                survey.take.readings.level(0..RESTING_ROWS.min(survey.smooth.len())),
            ),
        };
        let period_ms = survey.take.period_ms();
        let Survey { take: Take { path, probe, label, simulated, readings, .. }, noise, .. } =
            survey;
        let deviations = readings.deviations(first_row, &resting);
        let warm_up = warm_up.deviations(0, &resting);
        Ok(Run {
            path,
            probe,
            period_ms,
            label,
            background,
            simulated,
            warm_up,
            deviations,
            resting,
            noise,
        })
    };
    surveys.into_iter().map(run).collect()
}

fn survey(takes: Vec<Take>, background: Option<&str>, warnings: &mut Vec<Warning>) -> Vec<Survey> {
    let (mut surveys, mut dropped) = (Vec::new(), false);
    for mut take in takes {
        take.readings = take.readings.without_gaps();
        take.follows &= !dropped;
        dropped = take.readings.len() < LEAST_ROWS;
        let water = labels::means_water(&take.label) || Some(take.label.as_str()) == background;
        if !dropped {
            let (smooth, noise) = (take.readings.without_spikes(), take.readings.noise());
            surveys.push(Survey { take, water, smooth, noise, rest: None });
        } else if !water && warnings.last() != Some(&Warning::TooShort(take.path.clone())) {
            warnings.push(Warning::TooShort(take.path));
        }
    }
    surveys
}

/// Checks what the user said against what most of the doses show.
fn is_relative(
    surveys: &[Survey],
    said: bool,
    ruler: &Ruler,
    warnings: &mut Vec<Warning>,
) -> Result<bool, Error> {
    let doses: Vec<_> =
        surveys.iter().filter(|survey| !survey.water && survey.moves(ruler)).collect();
    let disagrees = |dose: &&&Survey| {
        let warms_up = dose.rest.as_ref().is_some_and(|rest| rest.warm_up.len() >= RESTING_ROWS);
        match (said, warms_up) {
            (true, true) => dose.offset(ruler) > NEAR_ZERO,
            (true, false) => dose.offset(ruler) > NEAR_ZERO_RISING,
            (false, true) => dose.offset(ruler) < AT_ZERO,
            (false, false) => dose.offset(ruler) < NEAR_ZERO,
        }
    };
    let against: Vec<_> = doses.iter().filter(disagrees).collect();
    if 2 * against.len() <= doses.len() {
        Ok(said)
    } else if said {
        Err(Error::NotRelative(against[0].take.path.clone()))
    } else {
        warnings.push(Warning::TakenAsRelative);
        Ok(true)
    }
}

impl Survey {
    fn start(&self) -> &[f32] {
        self.smooth.row(0)
    }

    fn peak(&self, level: &[f32], ruler: &Ruler) -> &[f32] {
        self.smooth.row(ruler.peak(&self.smooth, level))
    }

    fn moves(&self, ruler: &Ruler) -> bool {
        ruler.differ(self.start(), self.peak(self.start(), ruler))
    }

    fn reach(&self, level: &[f32], ruler: &Ruler) -> f32 {
        ruler.distance(level, self.peak(level, ruler))
    }

    /// How far from zero the take starts, as a share of how far it then moves.
    fn offset(&self, ruler: &Ruler) -> f32 {
        let first = self.take.readings.row(0);
        ruler.distance(first, &vec![0.0; first.len()]) / self.reach(first, ruler)
    }

    /// Whether `before`, which runs into this take, is its warm-up and not another dose.
    fn warms_up_in(&self, before: &Survey, ruler: &Ruler) -> bool {
        before.water
            || before.reach(before.start(), ruler) < CALM * self.reach(before.start(), ruler)
    }

    /// Takes over the start of its rise from `before`, if the label was set late.
    fn claim_rise(&mut self, before: &mut Survey, ruler: &Ruler) {
        if self.water || !self.warms_up_in(before, ruler) {
            return;
        }
        let label = before.smooth.len();
        let smooth = before.smooth.clone().followed_by(&self.smooth);
        if let Some(onset) = onset::before_label(&smooth, label, ruler) {
            let rise = before.take.readings.slice(onset..label);
            self.take.readings = rise.followed_by(&self.take.readings);
            self.smooth = smooth.slice(onset..smooth.len());
            before.take.readings = before.take.readings.slice(0..onset);
            before.smooth = smooth.slice(0..onset);
        }
    }

    fn find_rest(&self, before: Option<&Survey>, ruler: &Ruler) -> Option<Rest> {
        let marked = before.filter(|before| self.warms_up_in(before, ruler)).map(|before| Rest {
            first_row: 0,
            ..Rest::before(&before.take.readings, before.smooth.len())
        });
        let found =
            onset::find(&self.smooth, ruler).map(|row| Rest::before(&self.take.readings, row));
        // A label marks the dose, unless the water only drifted for long after it.
        let poured_later = |found: &Rest, marked: &Rest| {
            found.first_row > RESTING_ROWS
                && self.reach(&found.level, ruler)
                    > (1.0 - NEAR_ZERO) * self.reach(&marked.level, ruler)
        };
        match (found, marked) {
            (Some(found), Some(marked)) if poured_later(&found, &marked) => Some(found),
            (found, marked) => marked.or(found),
        }
    }

    fn response(&self, ruler: &Ruler) -> Response<'_> {
        let level = self.rest.as_ref().map_or(self.start(), |rest| &rest.level);
        let peak = self.peak(level, ruler);
        Response {
            label: &self.take.label,
            moves: ruler.differ(level, peak),
            size: ruler.distance(level, peak),
            deviation: peak.iter().zip(level).map(|(peak, level)| peak - level).collect(),
        }
    }
}
