//! What to learn, and how.

use anyhow::ensure;
use clap::builder::RangedU64ValueParser;
use spillwatch_grade::river::Period;
use spillwatch_grade::turbidity::{Limits, Settings};
use spillwatch_grade::{Split, Task};

const FORECAST: &str = "For `forecast`";
pub const TURBIDITY: &str = "For `turbidity`";

#[derive(clap::Args)]
pub struct TaskOptions {
    /// What to learn
    #[arg(value_enum, ignore_case = true)]
    task: Name,

    /// What to hold out [default: station if there are five or more, else time; time for a forecast]
    #[arg(long, value_name = "station|time|random")]
    pub by: Option<Split>,

    /// The same seed gives the same result
    #[arg(long, default_value_t = 1)]
    pub seed: u64,

    /// How far ahead [default: the usual time between a station's samples]
    #[arg(long, help_heading = FORECAST, value_name = "day|week|month|quarter|year")]
    period: Option<Period>,

    /// Readings or columns to learn from [default: ph,temperature,conductivity]
    #[arg(long, help_heading = TURBIDITY, value_name = "NAME,NAME", value_delimiter = ',')]
    inputs: Option<Vec<String>>,

    /// Limits between the three classes [default: 1,5]
    #[arg(long, help_heading = TURBIDITY, value_name = "NTU,NTU|terciles", value_parser = parse_limits)]
    limits: Option<Limits>,

    /// Rows of each class to learn from [default: 1000]
    #[arg(long, help_heading = TURBIDITY, value_name = "ROWS", value_parser = between(10, 10_000))]
    per_class: Option<usize>,

    /// Networks that a search may train [default: 30]
    #[arg(long, help_heading = TURBIDITY, value_name = "COUNT", value_parser = between(1, 1000))]
    budget: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Name {
    /// A sample's river class, from its own readings
    River,
    /// A station's readings and river class in its next period
    Forecast,
    /// Turbidity's class, from other sensors
    Turbidity,
}

impl TaskOptions {
    pub fn task(&self) -> anyhow::Result<Task> {
        ensure!(
            self.period.is_none() || self.task == Name::Forecast,
            "--period is only for `forecast`"
        );
        for (option, is_given) in [
            ("--inputs", self.inputs.is_some()),
            ("--limits", self.limits.is_some()),
            ("--per-class", self.per_class.is_some()),
            ("--budget", self.budget.is_some()),
        ] {
            ensure!(!is_given || self.task == Name::Turbidity, "{option} is only for `turbidity`");
        }
        let usual = Settings::default();
        let trimmed = |names: &Vec<String>| names.iter().map(|name| name.trim().into()).collect();
        Ok(match self.task {
            Name::River => Task::River,
            Name::Forecast => Task::Forecast(self.period),
            Name::Turbidity => Task::Turbidity(Settings {
                inputs: self.inputs.as_ref().map_or(usual.inputs, trimmed),
                limits: self.limits.unwrap_or(usual.limits),
                per_class: self.per_class.unwrap_or(usual.per_class),
                budget: self.budget.unwrap_or(usual.budget),
            }),
        })
    }
}

pub fn between(least: u64, most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(least..=most)
}

fn parse_limits(text: &str) -> Result<Limits, &'static str> {
    if text.eq_ignore_ascii_case("terciles") {
        return Ok(Limits::Terciles);
    }
    match Vec::from_iter(text.split(',').map(|limit| limit.trim().parse::<f32>()))[..] {
        [Ok(low), Ok(high)] if 0.0 < low && low < high && high.is_finite() => {
            Ok(Limits::At([low, high]))
        }
        _ => Err("expected two rising limits above zero, such as 1,5, or `terciles`"),
    }
}
