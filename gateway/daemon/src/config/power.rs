//! The `[sleep]`, `[battery]`, `[sampler]` and `[system]` tables: their keys, their rules, and what comes of them.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use serde::Deserialize;
use spillwatch_board::{Gauge, Timer};
use spillwatch_engine::{
    BatterySettings, Draw, PowerSettings, SHORTEST_SLEEP, SamplerSettings, SleepSettings,
};

use super::validate::{HOUR, SECOND, within};
use super::values::{Energy, Pin};
use super::{Config, Figures, Kind, Span, suggestion};

const HEADER_UARTS: [&str; 3] = ["serial0", "ttyAMA0", "ttyS0"];
const MINUTE: Duration = Duration::from_mins(1);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sleep {
    pub timer: TimerKind,
    pub rtc: Option<PathBuf>,
    i2c_bus: Option<u8>,
    wake_every: Option<Span>,
    longest_wake: Option<Span>,
    stay_up: Option<Span>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum TimerKind {
    #[serde(rename = "rtc")]
    Rtc,
    #[serde(rename = "witty-pi-4")]
    WittyPi4,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Battery {
    pub capacity: Energy,
    pub board: String,
    pub figures: Option<PathBuf>,
    gauge: Option<GaugeKind>,
    i2c_bus: Option<u8>,
    address: Option<u8>,
    cells: Option<u8>,
    pub supply: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum GaugeKind {
    Ina219,
    Max17040,
    Kernel,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sampler {
    pub pin: Pin,
    bottles: u32,
    wait: Option<Span>,
    pulse: Option<Span>,
    cool_down: Option<Span>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct System {
    pub power_off_file: PathBuf,
    pub sessions: PathBuf,
}

impl Default for System {
    fn default() -> Self {
        let [power_off_file, sessions] =
            ["/run/spillwatch/power-off", "/run/systemd/sessions"].map(Into::into);
        Self { power_off_file, sessions }
    }
}

fn or(span: Option<Span>, default: Duration) -> Duration {
    span.map_or(default, |span| span.0)
}

impl Sleep {
    pub fn timer(&self) -> Timer {
        match self.timer {
            TimerKind::Rtc => Timer::Rtc(self.rtc.clone().unwrap_or("/sys/class/rtc/rtc0".into())),
            TimerKind::WittyPi4 => Timer::WittyPi4 { bus: self.i2c_bus.unwrap_or(1) },
        }
    }

    pub fn settings(&self) -> SleepSettings {
        SleepSettings {
            wake_every: or(self.wake_every, HOUR),
            longest_wake: or(self.longest_wake, 10 * MINUTE),
            stay_up: or(self.stay_up, 5 * MINUTE),
        }
    }
}

impl Battery {
    pub fn gauge(&self) -> anyhow::Result<Option<Gauge>> {
        let is_on_i2c = self.gauge.is_some_and(|gauge| gauge != GaugeKind::Kernel);
        for (key, is_set, applies) in [
            ("i2c_bus", self.i2c_bus.is_some(), is_on_i2c),
            ("address", self.address.is_some(), is_on_i2c),
            ("cells", self.cells.is_some(), self.gauge == Some(GaugeKind::Ina219)),
            ("supply", self.supply.is_some(), self.gauge == Some(GaugeKind::Kernel)),
        ] {
            ensure!(applies || !is_set, "battery.{key}: it does not go with this `gauge`");
        }
        ensure!(
            self.address.is_none_or(|it| (0x08..=0x77).contains(&it)),
            "battery.address: expected 0x08 to 0x77"
        );
        let bus = self.i2c_bus.unwrap_or(1);
        Ok(Some(match self.gauge {
            None => return Ok(None),
            Some(GaugeKind::Ina219) => Gauge::Ina219 {
                bus,
                address: self.address.unwrap_or(0x40),
                cells: (self.cells.filter(|cells| (1..=4).contains(cells))).context(
                    "battery.cells: say how many lithium cells are in series, from 1 to 4",
                )?,
            },
            Some(GaugeKind::Max17040) => {
                Gauge::Max17040 { bus, address: self.address.unwrap_or(0x36) }
            }
            Some(GaugeKind::Kernel) => Gauge::Kernel(
                self.supply
                    .clone()
                    .context("battery.supply: name its folder in /sys/class/power_supply")?,
            ),
        }))
    }
}

impl Sampler {
    pub fn settings(&self) -> SamplerSettings {
        SamplerSettings {
            wait: or(self.wait, MINUTE),
            pulse: or(self.pulse, SECOND),
            cool_down: or(self.cool_down, 30 * MINUTE),
            bottles: self.bottles,
        }
    }
}

impl Config {
    pub(super) fn validate_power(&self) -> anyhow::Result<()> {
        if let Some(sleep) = &self.sleep {
            if let Some((name, _)) = self.nodes.iter().find(|(_, node)| node.kind != Kind::Serial) {
                bail!(
                    "sleep: nodes.{name} cannot keep samples while the gateway is off. Only a `serial` node can"
                );
            }
            ensure!(
                sleep.rtc.is_none() || sleep.timer == TimerKind::Rtc,
                "sleep.rtc: it does not go with this `timer`"
            );
            ensure!(
                sleep.i2c_bus.is_none() || sleep.timer != TimerKind::Rtc,
                "sleep.i2c_bus: it does not go with this `timer`"
            );
            let ports = self
                .nodes
                .values()
                .flat_map(|node| &node.port)
                .chain(self.modem.iter().map(|it| &it.port));
            let on_header =
                ports.into_iter().find(|port| HEADER_UARTS.iter().any(|name| port.ends_with(name)));
            if let Some(port) = on_header.filter(|_| sleep.timer == TimerKind::WittyPi4) {
                bail!(
                    "sleep.timer: a Witty Pi takes any byte sent on {} for a shutdown. Use a USB port",
                    port.display()
                );
            }
            within("sleep.wake_every", sleep.wake_every, SHORTEST_SLEEP..=24 * HOUR)?;
            within("sleep.longest_wake", sleep.longest_wake, MINUTE..=HOUR)?;
            within("sleep.stay_up", sleep.stay_up, Duration::ZERO..=HOUR)?;
        }
        if let Some(sampler) = &self.sampler {
            ensure!((1..=1000).contains(&sampler.bottles), "sampler.bottles: expected 1 to 1000");
            within("sampler.wait", sampler.wait, Duration::ZERO..=HOUR)?;
            within("sampler.pulse", sampler.pulse, SECOND / 100..=MINUTE)?;
            within(
                "sampler.cool_down",
                sampler.cool_down,
                2 * sampler.settings().pulse..=24 * HOUR,
            )?;
        }
        self.battery.iter().try_for_each(|battery| battery.gauge().map(drop))
    }

    pub(super) fn power(&self) -> anyhow::Result<PowerSettings> {
        let battery = |battery: &Battery| {
            let figures = match Figures::read(battery.figures.as_deref()) {
                Err(_) if self.problem.is_some() => Figures::read(None),
                figures => figures,
            };
            let figures = figures.context("battery.figures")?;
            let draw = self
                .draw(&figures, &battery.board, battery.capacity.0, |_| {})
                .context("battery.board")?;
            anyhow::Ok(BatterySettings { has_gauge: battery.gauge.is_some(), draw })
        };
        Ok(PowerSettings {
            sleep: self.sleep.as_ref().map(Sleep::settings),
            battery: self.battery.as_ref().map(battery).transpose()?,
            sampler: self.sampler.as_ref().map(Sampler::settings),
        })
    }

    /// `note` is told each figure that goes into it.
    pub fn draw(
        &self,
        figures: &Figures,
        board: &str,
        capacity_wh: f64,
        mut note: impl FnMut(&str),
    ) -> anyhow::Result<Draw> {
        let boards = figures.boards();
        ensure!(boards.contains(&board), "`{board}` is not known. {}", suggestion(board, &boards));
        let mut get = |key: &str| {
            note(key);
            figures.get(key).value
        };
        let nodes = self.nodes.values().map(|node| node.kind == Kind::Serial);
        let nodes_w =
            nodes.map(|it| get(if it { "node.watts" } else { "node.vendor_watts" })).sum();
        let adapters_w = self.nodes.len() as f64 * get("node.adapter_watts");
        let timer = self.sleep.as_ref().map(|sleep| sleep.timer);
        ensure!(
            timer != Some(TimerKind::Rtc) || board == "pi-5",
            "a {board} cannot be started by an RTC alone. Set sleep.timer = \"witty-pi-4\""
        );
        let (board_w, asleep_w, start_s) = match timer {
            None => (get(&format!("boards.{board}.idle_watts")), 0.0, 0.0),
            Some(timer) => (
                get(&format!("boards.{board}.awake_watts")),
                get(if timer == TimerKind::Rtc {
                    "timers.rtc.watts"
                } else {
                    "timers.witty-pi-4.watts"
                }),
                get(&format!("boards.{board}.boot_s")) + get(&format!("boards.{board}.shutdown_s")),
            ),
        };
        let [modem_w, modem_off_w] = match self.modem {
            Some(_) => ["modem.watts", "modem.off_watts"].map(&mut get),
            None => [0.0; 2],
        };
        Ok(Draw {
            capacity_wh,
            conversion: get("conversion"),
            awake_w: board_w + adapters_w,
            // A Witty Pi cuts the power of every HAT, and a Pi 5 leaves its 5 V on.
            asleep_w: asleep_w + if timer == Some(TimerKind::Rtc) { modem_off_w } else { 0.0 },
            nodes_w,
            modem_w,
            modem_off_w,
            radio_w: if self.lorawan.is_some() { get("radio.watts") } else { 0.0 },
            start_s,
        })
    }
}
