//! What a node's readings are.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub channels: Vec<Channel>,
    pub simulated: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Channel {
    pub name: String,
    pub unit: String,
}

impl Layout {
    pub(crate) fn without_units(names: &[String], simulated: bool) -> Self {
        let channels = names.iter().map(|name| Channel { name: name.clone(), unit: String::new() });
        Self { channels: channels.collect(), simulated }
    }

    pub fn names(&self) -> Vec<String> {
        self.channels.iter().map(|channel| channel.name.clone()).collect()
    }
}
