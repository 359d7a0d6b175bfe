//! A table, made ready for one task.

use crate::river::history::histories;
use crate::river::{self, Period, forecast, rule};
use crate::split::Cases;
use crate::table::Table;
use crate::{Error, Split, Task, Warning, turbidity};

/// With fewer stations than this, rows are held out by time unless the user says otherwise.
const ENOUGH_STATIONS: usize = 5;

pub struct Study {
    pub task: Task,
    /// The readings that are learned from, as a model file names them.
    pub inputs: Vec<String>,
    /// Their columns in this table.
    pub columns: Vec<String>,
    pub classes: &'static [&'static str],
    pub subject: Subject,
    pub(crate) cases: Cases,
}

/// A task, with what the table has settled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    River,
    Forecast(Period),
    /// With the limits between its classes.
    Turbidity([f32; 2]),
}

impl Study {
    /// `table` is what `task` read.
    pub fn new(task: Task, table: &Table, warnings: &mut Vec<Warning>) -> Result<Self, Error> {
        let (cases, subject) = match &task {
            Task::River => (river::cases(table, warnings)?, Subject::River),
            Task::Forecast(period) => {
                let (histories, period) = histories(table, *period, warnings)?;
                (forecast::cases(&histories, table.inputs.len())?, Subject::Forecast(period))
            }
            Task::Turbidity(settings) => {
                let (cases, limits) = turbidity::cases(table, settings.limits, warnings)?;
                (cases, Subject::Turbidity(limits))
            }
        };
        let (classes, first_input) = match subject {
            Subject::Turbidity(limits) => (turbidity::class_names(limits), 1),
            _ => (&rule::CLASSES[..], 0),
        };
        let (inputs, columns) =
            (table.inputs[first_input..].into(), table.names[first_input..].into());
        Ok(Self { task, inputs, columns, classes, subject, cases })
    }

    /// How many cases each class has.
    pub fn counts(&self) -> Vec<usize> {
        let count = |class| {
            self.cases.examples.labels.iter().filter(|&&it| usize::from(it) == class).count()
        };
        (0..self.classes.len()).map(count).collect()
    }

    pub fn stations(&self) -> usize {
        self.cases.stations()
    }

    /// Settles the split, and leaves out the cases that it cannot place. The default is never random.
    pub fn split_by(
        &mut self,
        asked: Option<Split>,
        warnings: &mut Vec<Warning>,
    ) -> Result<Split, Error> {
        let has_times = self.cases.origins.iter().any(|origin| origin.time.is_some());
        let split = asked.unwrap_or(match (self.subject, self.stations()) {
            (Subject::Forecast(_), _) => Split::Time,
            (_, ENOUGH_STATIONS..) => Split::Station,
            (_, 2..) if !has_times => Split::Station,
            _ => Split::Time,
        });
        self.cases = self.cases.placeable(split, warnings)?;
        Ok(split)
    }
}
