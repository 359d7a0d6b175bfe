//! Turbidity's class, from other sensors.

pub(crate) mod rivals;
pub(crate) mod tuning;

use spillwatch_classify::Points;
use spillwatch_fit::Examples;
use spillwatch_fit::metrics::quantile;

use rand::prelude::*;

use crate::scale::Scale;
use crate::split::{Cases, Origin};
use crate::table::{Role, Source, Table};
use crate::{Error, MIN_ROWS, Warning, warn_of};
pub use tuning::Tuned;

pub const CLASSES: [&str; 3] = ["acceptable", "permissible", "rejected"];
/// For limits that are not those of drinking water.
pub const LEVELS: [&str; 3] = ["low", "middle", "high"];
/// In NTU.
pub const DRINKING_WATER: [f32; 2] = [1.0, 5.0];
pub const MAX_INPUTS: usize = 16;

#[derive(Clone, Debug)]
pub struct Settings {
    pub inputs: Vec<String>,
    pub limits: Limits,
    /// How many rows of each class are learned from.
    pub per_class: usize,
    /// How many networks a search may train.
    pub budget: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Limits {
    At([f32; 2]),
    /// Those that put a third of the table in each class.
    Terciles,
}

impl Default for Settings {
    /// The paper's sensors, limits and size of data set.
    fn default() -> Self {
        let inputs = ["ph", "temperature", "conductivity"].map(String::from).into();
        Self { inputs, limits: Limits::At(DRINKING_WATER), per_class: 1000, budget: 30 }
    }
}

pub fn class_names(limits: [f32; 2]) -> &'static [&'static str] {
    if limits == DRINKING_WATER { &CLASSES } else { &LEVELS }
}

/// Turbidity, and then the inputs.
pub(crate) fn read(source: &Source, inputs: &[String]) -> Result<Table, Error> {
    if inputs.len() > MAX_INPUTS {
        return Err(Error::TooManyInputs);
    }
    let is_turbidity = |name: &&String| {
        name.to_lowercase().contains("turbid")
            || Role::of_reading(name).is_some_and(|role| role.key == "turbidity")
    };
    let leak = |name: &String| Err(Error::Leak(name.clone()));
    inputs.iter().find(is_turbidity).map_or(Ok(()), leak)?;
    let wanted = Vec::from_iter(["turbidity"].into_iter().chain(inputs.iter().map(String::as_str)));
    let table = Table::read(source, &wanted, &[])?;
    if let Some(at) = (0..wanted.len()).find(|&at| table.is_empty(at)) {
        return Err(Error::EmptyColumn(table.names[at].clone()));
    }
    let leaks = |&at: &usize| is_turbidity(&&table.names[at]) || follows_turbidity(&table, at);
    (1..wanted.len()).find(leaks).map_or(Ok(()), |at| leak(&table.names[at]))?;
    Ok(table)
}

/// Whether an input only ever rises with turbidity, or only falls, as its raw signal or its class would.
fn follows_turbidity(table: &Table, input: usize) -> bool {
    let pairs = table.rows.iter().map(|row| [row.values[0], row.values[input]]);
    let mut pairs = Vec::from_iter(pairs.filter(|pair| pair.iter().all(|it| !it.is_nan())));
    let mut goes = |way: f32| {
        pairs.sort_by(|a, b| a[0].total_cmp(&b[0]).then((way * a[1]).total_cmp(&(way * b[1]))));
        pairs.is_sorted_by_key(|pair| way * pair[1])
            && pairs.len() >= MIN_ROWS
            && (0..2).all(|at| pairs[0][at] != pairs[pairs.len() - 1][at])
    };
    goes(1.0) || goes(-1.0)
}

/// With the limits between their classes.
pub(crate) fn cases(
    table: &Table,
    limits: Limits,
    warnings: &mut Vec<Warning>,
) -> Result<(Cases, [f32; 2]), Error> {
    let sound = table.rows.iter().filter(|row| row.is_sound);
    let (rows, lacking): (Vec<_>, Vec<_>) =
        sound.partition(|row| !row.values[0].is_nan() && has_any(&row.values[1..]));
    let lines = Vec::from_iter(lacking.iter().map(|row| row.line));
    warn_of(warnings, &lines, "not used: turbidity is missing, or every input is");
    let gapped = rows.iter().filter(|row| row.values.iter().any(|it| it.is_nan()));
    warn_of(warnings, &Vec::from_iter(gapped.map(|row| row.line)), FILLED);

    let turbidities = Vec::from_iter(rows.iter().map(|row| row.values[0]));
    let limits = match limits {
        Limits::At(limits) => limits,
        Limits::Terciles => [1.0, 2.0].map(|thirds| quantile(&turbidities, thirds / 3.0)),
    };
    let mut cases = Cases::empty(table.inputs.len() - 1, 1);
    for row in rows {
        let (turbidity, inputs) = row.values.split_at(1);
        let label = u8::from(turbidity[0] >= limits[0]) + u8::from(turbidity[0] > limits[1]);
        let origin = Origin { line: row.line, station: row.station_key(), time: row.time_ms };
        cases.push(inputs, label, origin, turbidity);
    }
    Ok((cases.at_least_enough("rows")?.of_several_classes(class_names(limits))?, limits))
}

pub(crate) const FILLED: &str =
    "with a missing input, which is filled with the training rows' mean";

pub(crate) fn has_any(values: &[f32]) -> bool {
    values.iter().any(|value| !value.is_nan())
}

/// What every method is trained on: equally many rows of each class, standardised.
pub(crate) struct Lesson {
    pub scale: Scale,
    pub examples: Examples,
}

impl Lesson {
    /// A class with too few rows has them repeated.
    pub fn draw(cases: &Cases, per_class: usize, seed: u64) -> Self {
        let (all, mut chance) = (&cases.examples, StdRng::seed_from_u64(seed));
        let mut classes = vec![Vec::new(); CLASSES.len()];
        all.labels.iter().enumerate().for_each(|(at, &label)| classes[usize::from(label)].push(at));
        classes.iter_mut().for_each(|places| places.shuffle(&mut chance));
        let count = classes.iter().map(Vec::len).fold(0, usize::max).min(per_class);
        let drawn =
            all.pick(classes.iter().flat_map(|places| places.iter().copied().cycle().take(count)));
        let scale = Scale::of(&all.points);
        let points: Points = scale.apply_to_all(&drawn.points);
        Self { examples: Examples { points, ..drawn }, scale }
    }
}
