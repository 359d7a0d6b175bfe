//! How much charge is left, and how sparing that makes the gateway.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use spillwatch_messages::{BatteryHealth, Economy};

use super::{BatterySettings, Seconds};
use crate::{Action, Shared};

/// At or below each percentage, its economy begins.
const STEPS: [(f32, Economy); 3] =
    [(3.0, Economy::Empty), (10.0, Economy::AlertsOnly), (25.0, Economy::Saving)];
/// A resting battery recovers some voltage and no charge, so an economy ends only this far above where it began.
const RECOVERY: f32 = 12.0;
/// The median of this many readings counts.
const READINGS: usize = 5;
const READ_EVERY: Duration = Duration::from_mins(5);
const READ_IN_DOUBT_EVERY: Duration = Duration::from_secs(2);
/// After a fall of so many points, the gauge's own slope says more than the table of figures.
const TELLING_FALL: f32 = 10.0;
/// Until then, the time spent on installing it would pass for a sleeping gateway's usual day.
const TELLING_SECONDS: f64 = 6.0 * 3600.0;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Battery {
    pub economy: Economy,
    /// Since the last swap.
    pub used: Seconds,
    readings: Vec<f32>,
    /// The highest charge of this discharge, and the seconds used by then.
    peak: Option<(f32, f64)>,
    #[serde(skip)]
    read_at: Duration,
    /// Readings in a row since the gateway started.
    #[serde(skip)]
    fresh: usize,
    #[serde(skip)]
    volts: Option<f32>,
    #[serde(skip)]
    problem: Option<String>,
}

impl Battery {
    pub fn deadline(&self, settings: &BatterySettings) -> Option<Duration> {
        settings.has_gauge.then_some(self.read_at)
    }

    /// A modem's bursts pull the voltage down, so the gauge is not read while it is on.
    pub fn tick(&mut self, settings: &BatterySettings, modem_is_on: bool, shared: &mut Shared) {
        if settings.has_gauge && !modem_is_on && self.read_at <= shared.now.uptime {
            self.read_at = shared.now.uptime + READ_EVERY;
            shared.actions.push_back(Action::ReadGauge);
        }
        let Some(percent) = self.percent(settings) else { return };
        let settled = !settings.has_gauge || self.readings.len() == READINGS;
        let economy = self.economy_at(percent);
        if settled && std::mem::replace(&mut self.economy, economy) != economy {
            let basis = if settings.has_gauge { "" } else { ", by an estimate from its use" };
            let (code, effect) = match economy {
                Economy::Normal => ("battery_recovered", "All is as usual again"),
                Economy::Saving => ("battery_low", "It wakes and sends less"),
                Economy::AlertsOnly => ("battery_low", "It sends only alerts, notices and health"),
                Economy::Empty if settings.has_gauge => ("battery_empty", "The gateway shuts down"),
                Economy::Empty => ("battery_empty", "The gateway goes on for as long as it can"),
            };
            shared.announce(
                None,
                code,
                format!("The battery is at {percent:.0}%{basis}. {effect}."),
            );
        }
    }

    pub fn read(&mut self, reading: Result<(f32, Option<f32>), String>, shared: &mut Shared) {
        let (percent, volts) = match reading {
            Ok(reading) => reading,
            Err(reason) => {
                shared.notice(
                    None,
                    "gauge_failed",
                    format!("The battery cannot be read: {reason}."),
                );
                (self.problem, self.fresh) = (Some(reason), 0);
                return;
            }
        };
        (self.problem, self.volts, self.fresh) = (None, volts, self.fresh + 1);
        self.readings.push(percent);
        self.readings.drain(..self.readings.len().saturating_sub(READINGS));
        let median = self.median().unwrap_or(percent);
        if self.peak.is_none_or(|(peak, _)| median > peak) {
            self.peak = Some((median, self.used.total()));
        }
        if self.readings.len() < READINGS
            || self.economy_at(percent) != self.economy
            || self.is_in_doubt()
        {
            self.read_at = shared.now.uptime + READ_IN_DOUBT_EVERY;
        }
    }

    /// Only a gauge can say so, and only since the last start: the battery may be a new one.
    pub fn is_empty(&self) -> bool {
        self.economy == Economy::Empty && self.fresh >= READINGS
    }

    pub fn is_in_doubt(&self) -> bool {
        self.economy == Economy::Empty && (1..READINGS).contains(&self.fresh)
    }

    pub fn percent(&self, settings: &BatterySettings) -> Option<f32> {
        let estimate = (100.0 * (1.0 - settings.draw.share(self.used))).max(0.0) as f32;
        if settings.has_gauge { self.median() } else { Some(estimate) }
    }

    pub fn health(&self, settings: &BatterySettings, sleeps: bool) -> BatteryHealth {
        let (percent, seconds) = (self.percent(settings), self.used.total());
        let measured = self.peak.zip(percent).filter(|((peak, _), now)| peak - now >= TELLING_FALL);
        let fall_a_second = match measured {
            Some(((peak, then), now)) => f64::from(peak - now) / (seconds - then),
            None => 100.0 * settings.draw.share(self.used) / seconds,
        };
        let days = percent.map(|percent| f64::from(percent) / fall_a_second / 86_400.0);
        let is_telling = |days: &f64| days.is_finite() && (!sleeps || seconds >= TELLING_SECONDS);
        BatteryHealth {
            percent: percent.map(|percent| percent.round() as u8),
            estimated: !settings.has_gauge,
            volts: self.volts,
            days_left: days.filter(is_telling).map(|days| (days * 10.0).round() as f32 / 10.0),
            economy: self.economy,
            problem: self.problem.clone(),
        }
    }

    fn economy_at(&self, percent: f32) -> Economy {
        let step = |percent| {
            STEPS.iter().find(|(below, _)| percent <= *below).map(|&(_, economy)| economy)
        };
        let [falling, rising] =
            [percent, percent - RECOVERY].map(|it| step(it).unwrap_or_default());
        self.economy.clamp(falling, rising)
    }

    fn median(&self) -> Option<f32> {
        let mut sorted = self.readings.clone();
        sorted.sort_by(f32::total_cmp);
        sorted.get(sorted.len() / 2).copied()
    }
}
