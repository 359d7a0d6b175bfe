//! From seconds to watt-hours. The gateway's own estimate and `spillwatch battery` both reckon with this.

use serde::{Deserialize, Serialize};

/// Watts are at the load.
#[derive(Clone, Copy, Debug)]
pub struct Draw {
    pub capacity_wh: f64,
    /// The share of the battery's energy that reaches the load.
    pub conversion: f64,
    pub awake_w: f64,
    pub asleep_w: f64,
    /// Of all the nodes together, which never stop.
    pub nodes_w: f64,
    pub modem_w: f64,
    /// While the gateway is awake. What it draws beyond that is in `asleep_w`.
    pub modem_off_w: f64,
    pub radio_w: f64,
    /// Boot and shutdown, which the daemon does not see.
    pub start_s: f64,
}

/// The modem's and the radio's seconds are among those awake.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Seconds {
    pub awake: f64,
    pub asleep: f64,
    pub modem: f64,
    pub radio: f64,
}

impl Seconds {
    pub fn total(&self) -> f64 {
        self.awake + self.asleep
    }
}

impl Draw {
    /// What each part takes from the battery, in watt-hours.
    pub fn parts(&self, seconds: Seconds) -> [(&'static str, f64); 6] {
        let loads = [
            ("nodes", self.nodes_w * seconds.total()),
            ("gateway awake", self.awake_w * seconds.awake),
            ("gateway asleep", self.asleep_w * seconds.asleep),
            (
                "modem",
                self.modem_w * seconds.modem + self.modem_off_w * (seconds.awake - seconds.modem),
            ),
            ("radio", self.radio_w * seconds.radio),
        ];
        let loss =
            loads.iter().map(|(_, joules)| joules).sum::<f64>() * (1.0 / self.conversion - 1.0);
        let [a, b, c, d, e] = loads;
        [a, b, c, d, e, ("conversion loss", loss)].map(|(name, joules)| (name, joules / 3600.0))
    }

    /// The share of a full battery that these seconds use.
    pub fn share(&self, seconds: Seconds) -> f64 {
        self.parts(seconds).iter().map(|(_, wh)| wh).sum::<f64>() / self.capacity_wh
    }
}
