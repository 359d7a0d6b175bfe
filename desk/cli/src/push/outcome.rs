//! What became of a push at one site, and how that is shown.

use std::collections::HashMap;
use std::io::{self, Write};

use anyhow::ensure;
use serde::Serialize;
use spillwatch_daemon::printable;
use spillwatch_messages::push;

#[derive(Serialize)]
pub struct Outcome {
    pub site: String,
    pub kind: Option<String>,
    pub serial: Option<u64>,
    pub state: State,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Waiting,
    OnTrial,
    Applied,
    Refused,
    RolledBack,
    /// With the network server. No receipt comes by LoRaWAN.
    Queued,
    NoPush,
}

impl Outcome {
    pub fn new(site: &str, state: State) -> Self {
        Self { site: site.into(), kind: None, serial: None, state, reason: None }
    }

    pub fn because(self, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..self }
    }

    fn line(&self, names_kind: bool) -> String {
        let state = match self.state {
            State::Waiting => "waiting",
            State::OnTrial => "on trial",
            State::Applied => "applied",
            State::Refused => "refused",
            State::RolledBack => "rolled back",
            State::Queued => "queued",
            State::NoPush => "no push",
        };
        let reason = self.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        let kind = self.kind.as_ref().filter(|_| names_kind).map(|kind| format!(" ({kind})"));
        format!("{}: {state}{reason}{}", self.site, kind.unwrap_or_default())
    }
}

impl From<push::State> for State {
    fn from(state: push::State) -> Self {
        match state {
            push::State::OnTrial => Self::OnTrial,
            push::State::Applied => Self::Applied,
            push::State::Refused => Self::Refused,
            push::State::RolledBack => Self::RolledBack,
        }
    }
}

/// Prints them in the order of `sites`, and fails if any was refused or rolled back.
pub fn show(mut outcomes: Vec<Outcome>, sites: &[&str], json: bool) -> anyhow::Result<()> {
    let places: HashMap<&str, usize> = sites.iter().copied().zip(0..).collect();
    outcomes.sort_by_key(|outcome| places.get(outcome.site.as_str()));
    let mut kinds = outcomes.iter().filter_map(|outcome| outcome.kind.as_ref());
    let kinds_differ = kinds.next().is_some_and(|first| kinds.any(|kind| kind != first));

    let printed = outcomes.iter_mut().try_for_each(|outcome| {
        outcome.reason = outcome.reason.as_deref().map(printable);
        let line = if json { serde_json::to_string(outcome)? } else { outcome.line(kinds_differ) };
        writeln!(io::stdout(), "{line}")
    });
    // Before `printed`, since a closed pipe counts as success.
    let failed =
        outcomes.iter().filter(|it| matches!(it.state, State::Refused | State::RolledBack));
    let failed = failed.count();
    ensure!(failed == 0, "{failed} of {} refused or rolled back", outcomes.len());
    Ok(printed?)
}
