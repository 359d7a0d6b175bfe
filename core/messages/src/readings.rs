//! Readings as JSON: at full rate, or summed up by the minute. A gap is `null`.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Id, TimeQuality};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Samples {
    pub node: String,
    /// The incident that these samples surround.
    pub incident: Option<Id>,
    pub simulated: bool,
    pub channels: Vec<String>,
    pub samples: Vec<Sample>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub time: Timestamp,
    pub time_quality: TimeQuality,
    pub boot: u32,
    pub sequence: u32,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub maintenance: bool,
    pub readings: Vec<Option<f32>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summaries {
    pub node: String,
    pub simulated: bool,
    pub channels: Vec<String>,
    pub minutes: Vec<Minute>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Minute {
    pub time: Timestamp,
    pub time_quality: TimeQuality,
    pub samples: u32,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub maintenance: bool,
    pub min: Vec<Option<f32>>,
    pub mean: Vec<Option<f32>>,
    pub max: Vec<Option<f32>>,
}
