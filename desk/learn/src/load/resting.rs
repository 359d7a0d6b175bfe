//! Turns takes into runs: settles where each one rested before its dose, and subtracts that.

use super::background::{self, Response};
use super::onset;
use super::takes::Take;
use crate::ruler::Ruler;
use crate::{Error, Run, Series, Warning};

const LEAST_ROWS: usize = 3;
/// The resting level is the median of this many rows before the dose.
const RESTING_ROWS: usize = 25;
/// A reading this close to zero, as a share of the run's movement, is zero.
const NEAR_ZERO: f32 = 0.05;
/// Rows that move less than this share of the dose after them are its warm-up, whatever their label.
const CALM: f32 = 0.2;

/// A take with its gaps bridged, and its shape.
struct Survey {
    take: Take,
    smooth: Series,
    noise: Vec<f32>,
}

pub fn subtract(
    takes: Vec<Take>,
    channels: usize,
    relative: bool,
    background: Option<&str>,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Run>, Error> {
    let surveys = survey(takes, warnings);
    let reaches: Vec<_> =
        surveys.iter().map(|survey| survey.smooth.reach(survey.start())).collect();
    let noises: Vec<_> = surveys.iter().map(|survey| survey.noise.as_slice()).collect();
    let ruler = Ruler::new(channels, &reaches, &noises);
    let is_water = |survey: &Survey| {
        survey.take.label.is_empty() || Some(survey.take.label.as_str()) == background
    };

    let doses: Vec<&Survey> =
        surveys.iter().filter(|survey| !is_water(survey) && survey.moves(&ruler)).collect();
    let relative = is_relative(&doses, relative, &ruler, warnings)?;
    let zero = vec![0.0; channels];
    let mut rests = Vec::new();
    for (place, survey) in surveys.iter().enumerate() {
        let before = survey.take.follows.then(|| &surveys[place - 1]);
        let lead_in = before.filter(|before| is_water(before) || before.leads_into(survey, &ruler));
        rests.push(if relative { Some((0, zero.clone())) } else { survey.rest(lead_in, &ruler) });
    }

    let labelled =
        || surveys.iter().zip(&rests).filter(|(survey, _)| !survey.take.label.is_empty());
    let responses: Vec<Response> = (labelled().filter(|(survey, _)| !is_water(survey)))
        .map(|(survey, rest)| {
            survey.response(rest.as_ref().map_or(survey.start(), |rest| &rest.1), &ruler)
        })
        .collect();
    let undosed = background::undosed(&responses, &ruler, warnings);

    let mut runs = Vec::new();
    for (survey, rest) in labelled() {
        let Take { path, label, simulated, readings, .. } = &survey.take;
        let background = is_water(survey) || undosed.contains(&label.as_str());
        let (first, resting) = match rest {
            _ if background && !relative => {
                (0, readings.level(0..RESTING_ROWS.min(readings.len())))
            }
            Some(rest) => rest.clone(),
            None if survey.moves(&ruler) => return Err(Error::NoWarmUp(path.clone())),
            None => (0, survey.start().to_vec()),
        };
        runs.push(Run {
            path: path.clone(),
            label: label.clone(),
            background,
            simulated: *simulated,
            deviations: readings.deviations(first, &resting),
            resting,
            noise: survey.noise.clone(),
        });
    }
    Ok(runs)
}

fn survey(takes: Vec<Take>, warnings: &mut Vec<Warning>) -> Vec<Survey> {
    let (mut surveys, mut dropped) = (Vec::new(), false);
    for mut take in takes {
        take.readings = take.readings.without_gaps();
        take.follows &= !dropped;
        dropped = take.readings.len() < LEAST_ROWS;
        if !dropped {
            surveys.push(Survey {
                smooth: take.readings.without_spikes(),
                noise: take.readings.noise(),
                take,
            });
        } else if !take.label.is_empty() {
            warnings.push(Warning::TooShort(take.path));
        }
    }
    surveys
}

/// Checks what the user said against what most of the doses show.
fn is_relative(
    doses: &[&Survey],
    said: bool,
    ruler: &Ruler,
    warnings: &mut Vec<Warning>,
) -> Result<bool, Error> {
    let most = |test: &dyn Fn(f32, bool) -> bool| {
        let passes = |dose: &&&Survey| {
            test(
                dose.offset(ruler),
                onset::find(&dose.smooth, ruler).is_some_and(|row| row >= RESTING_ROWS),
            )
        };
        let passing: Vec<&&Survey> = doses.iter().filter(passes).collect();
        passing.first().copied().filter(|_| 2 * passing.len() > doses.len())
    };
    if said {
        let raw = most(&|offset, warms_up| offset > if warms_up { NEAR_ZERO } else { 0.5 });
        return raw.map_or(Ok(true), |dose| Err(Error::NotRelative(dose.take.path.clone())));
    }
    let relative = most(&|offset, warms_up| offset < NEAR_ZERO && !warms_up).is_some();
    warnings.extend(relative.then_some(Warning::TakenAsRelative));
    Ok(relative)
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

    fn leads_into(&self, next: &Survey, ruler: &Ruler) -> bool {
        self.reach(self.start(), ruler) < CALM * next.reach(self.start(), ruler)
    }

    /// The first row of the dose, and the level before it.
    fn rest(&self, lead_in: Option<&Survey>, ruler: &Ruler) -> Option<(usize, Vec<f32>)> {
        let level =
            |readings: &Series, end: usize| readings.level(end.saturating_sub(RESTING_ROWS)..end);
        let onset = onset::find(&self.smooth, ruler);
        match lead_in {
            // The label marks the dose, unless it was set long before the dose was poured.
            Some(before)
                if onset.is_none_or(|row| row < 2 * RESTING_ROWS) || !self.moves(ruler) =>
            {
                Some((0, level(&before.take.readings, before.take.readings.len())))
            }
            _ => onset.map(|row| (row, level(&self.take.readings, row))),
        }
    }

    fn response(&self, level: &[f32], ruler: &Ruler) -> Response<'_> {
        let peak = self.peak(level, ruler);
        Response {
            label: &self.take.label,
            moves: ruler.differ(level, peak),
            size: ruler.distance(level, peak),
            deviation: peak.iter().zip(level).map(|(peak, level)| peak - level).collect(),
        }
    }
}
