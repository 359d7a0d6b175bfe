//! The id of a message or an incident, unique within its site.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Written as `3f9a1c2e-17`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Id {
    /// Counts on across restarts.
    pub counter: u64,
    /// Drawn at each start, so ids stay unique even when the counter could not be saved.
    pub epoch: u32,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("an id looks like 3f9a1c2e-17")]
pub struct IdError;

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}-{}", self.epoch, self.counter)
    }
}

impl FromStr for Id {
    type Err = IdError;

    fn from_str(text: &str) -> Result<Self, IdError> {
        let (epoch, counter) = text.trim().split_once('-').ok_or(IdError)?;
        let epoch = u32::from_str_radix(epoch, 16).map_err(|_| IdError)?;
        Ok(Self { counter: counter.parse().map_err(|_| IdError)?, epoch })
    }
}

impl From<Id> for String {
    fn from(id: Id) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for Id {
    type Error = IdError;

    fn try_from(text: String) -> Result<Self, IdError> {
        text.parse()
    }
}
