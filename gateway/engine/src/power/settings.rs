//! What sleep, the battery and the sampler need of the configuration.

use std::time::Duration;

use super::Draw;

#[derive(Clone, Debug, Default)]
pub struct PowerSettings {
    /// With none, the gateway is always on.
    pub sleep: Option<SleepSettings>,
    pub battery: Option<BatterySettings>,
    pub sampler: Option<SamplerSettings>,
}

#[derive(Clone, Copy, Debug)]
pub struct SleepSettings {
    pub wake_every: Duration,
    /// How long nodes, names and links may keep it up, from the start or from the latest alarm.
    pub longest_wake: Duration,
    /// After a start that neither the timer nor a node caused, so that someone has time to log in.
    pub stay_up: Duration,
}

#[derive(Clone, Copy, Debug)]
pub struct BatterySettings {
    pub has_gauge: bool,
    pub draw: Draw,
}

#[derive(Clone, Copy, Debug)]
pub struct SamplerSettings {
    /// For a harmless name.
    pub wait: Duration,
    pub pulse: Duration,
    pub cool_down: Duration,
    pub bottles: u32,
}
