//! A gateway as nothing but what it sends, which is cheap enough to have thousands of.

use base64::prelude::*;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use spillwatch_messages::TimeQuality::Synchronised;
use spillwatch_messages::{
    BatteryHealth, Body, ChannelHealth, FORMAT, Health, Id, Incident, LinkHealth, Message, Minute,
    NodeHealth, Phase, PowerHealth, Sample, Samples, Summaries,
};

const NODE: &str = "inlet";
const CHANNELS: usize = 10;
const PERIOD_MS: i64 = 1600;

/// It has one node, `inlet`, with ten channels.
pub struct Reporter {
    pub site: String,
    pub dev_eui: u64,
    pub last_id: Id,
}

impl Reporter {
    pub fn new(site: &str, dev_eui: u64) -> Self {
        Self { site: site.into(), dev_eui, last_id: Id { counter: 0, epoch: 0x28bd_ddeb } }
    }

    pub fn message(&mut self, body: Body) -> Message {
        self.last_id.counter += 1;
        Message { format: FORMAT, site: self.site.clone(), id: self.last_id, body }
    }

    pub fn health(&self, time: Timestamp, battery_percent: u8) -> Health {
        let channel = |(name, reading)| ChannelHealth {
            name,
            unit: String::new(),
            reading,
            baseline: reading,
        };
        let node = NodeHealth {
            name: NODE.into(),
            kind: "serial".into(),
            condition: Some("watching".into()),
            simulated: true,
            last_sample: Some(time),
            channels: channels().into_iter().zip(readings(time, 0.0)).map(channel).collect(),
            ..NodeHealth::default()
        };
        let battery = BatteryHealth {
            percent: Some(battery_percent),
            days_left: Some(0.17 * f32::from(battery_percent)),
            ..BatteryHealth::default()
        };
        Health {
            time,
            time_quality: Synchronised,
            version: env!("CARGO_PKG_VERSION").into(),
            uptime_s: 20,
            nodes: vec![node],
            open_incidents: Vec::new(),
            store: Default::default(),
            backlog: Default::default(),
            links: vec![LinkHealth {
                name: "modem".into(),
                up: true,
                signal_dbm: Some(-91),
                ..LinkHealth::default()
            }],
            config: Default::default(),
            power: PowerHealth { battery: Some(battery), ..PowerHealth::default() },
        }
    }

    /// Raised after 10 s, named after 40 s, and closed after a quarter of an hour.
    pub fn spill(&mut self, onset: Timestamp, substance: &str) -> [Incident; 3] {
        self.last_id.counter += 1;
        let after = |seconds| onset + SignedDuration::from_secs(seconds);
        let raised = Incident {
            phase: Phase::Raised,
            cause: "spill".into(),
            substance: Some("unknown".into()),
            urgent: true,
            simulated: true,
            alarm: after(10),
            end: None,
            duration_s: 10,
            peak_strength: 2.0,
            channels: channels()[..2].into(),
            ..Incident::test(self.last_id, NODE, onset, Synchronised)
        };
        let named = Incident {
            revision: 2,
            phase: Phase::Named,
            substance: Some(substance.into()),
            confidence: Some(0.93),
            runner_up: Some("NELSEN".into()),
            named: Some(after(40)),
            duration_s: 40,
            ..raised.clone()
        };
        let end = Some(after(900));
        let closed =
            Incident { revision: 3, phase: Phase::Closed, end, duration_s: 900, ..named.clone() };
        [raised, named, closed]
    }

    /// Those of the time from `from`, which are the same whenever they are asked for.
    pub fn samples(&self, from: Timestamp, count: i64, incident: Option<Id>) -> Samples {
        let first = from.as_millisecond() / PERIOD_MS;
        let sample = |number: i64| {
            let time = spillwatch_messages::timestamp(number * PERIOD_MS);
            let readings = readings(time, (number % 7 - 3) as f32);
            Sample {
                time,
                time_quality: Synchronised,
                boot: 1,
                sequence: number as u32,
                maintenance: false,
                readings,
            }
        };
        let samples = (first..first + count).map(sample).collect();
        Samples { node: NODE.into(), incident, simulated: true, channels: channels(), samples }
    }

    pub fn summaries(&self, from: Timestamp, count: i64) -> Summaries {
        let minute = |number| {
            let time = from + SignedDuration::from_mins(number);
            let [min, mean, max] = [-3.0, 0.0, 3.0].map(|offset| readings(time, offset));
            Minute {
                time,
                time_quality: Synchronised,
                samples: 37,
                maintenance: false,
                min,
                mean,
                max,
            }
        };
        Summaries {
            node: NODE.into(),
            simulated: true,
            channels: channels(),
            minutes: (0..count).map(minute).collect(),
        }
    }

    /// The topic and the event in which ChirpStack passes on a frame, for the application `app`.
    pub fn via_chirpstack(&self, time: Timestamp, port: u8, payload: &[u8]) -> (String, Vec<u8>) {
        let eui = format!("{:016x}", self.dev_eui);
        let event = json!({
            "time": time, "deviceInfo": { "devEui": eui, "deviceName": self.site },
            "fPort": port, "data": BASE64_STANDARD.encode(payload),
            "rxInfo": [{ "rssi": -118, "snr": -9.5 }, { "rssi": -104, "snr": 2.5 }],
            "txInfo": { "frequency": 868_100_000, "modulation": { "lora": { "spreadingFactor": 9 } } },
        });
        (format!("application/app/device/{eui}/event/up"), event.to_string().into())
    }

    pub fn via_things_stack(&self, time: Timestamp, port: u8, payload: &[u8]) -> (String, Vec<u8>) {
        let event = json!({
            "end_device_ids": { "device_id": self.site, "dev_eui": format!("{:016X}", self.dev_eui) },
            "received_at": time,
            "uplink_message": {
                "f_port": port, "frm_payload": BASE64_STANDARD.encode(payload),
                "rx_metadata": [{ "rssi": -104, "snr": 2.5 }],
                "settings": { "frequency": "868100000", "data_rate": { "lora": { "spreading_factor": 9 } } },
            },
        });
        (format!("v3/app/devices/{}/up", self.site), event.to_string().into())
    }
}

fn channels() -> Vec<String> {
    (1..=CHANNELS).map(|number| format!("channel {number}")).collect()
}

/// A daily swing.
fn readings(time: Timestamp, offset: f32) -> Vec<Option<f32>> {
    let day = (time.as_second() % 86_400) as f32 / 86_400.0;
    let reading = |channel: f32| {
        1000.0 * channel + (40.0 * (std::f32::consts::TAU * day + channel).sin()).round()
    };
    (1..=CHANNELS).map(|channel| Some(reading(channel as f32) + offset)).collect()
}
