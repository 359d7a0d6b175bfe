//! The `[modem]` table: its keys, its rules, and what the engine and the driver take from it.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::ensure;
use serde::Deserialize;
use spillwatch_engine::{Allowance, CellularSettings, SmsSettings};
use spillwatch_modem::{Setup, is_at_text, is_phone_number};

use super::validate::{HOUR, SECOND, within};
use super::values::{Pin, Size};
use super::{Secret, Span};

/// In digits, with the country's.
const SHORTEST_NUMBER: usize = 9;
const MOST_NUMBERS: usize = 5;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Modem {
    pub port: PathBuf,
    pub baud: u32,
    pub power_key: Option<Pin>,
    pub pin: Option<Secret>,
    apn: Option<String>,
    username: Option<String>,
    pub password: Option<Secret>,
    pub roaming: bool,
    pub connect_every: Span,
    pub budget: Budget,
    pub sms: Sms,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Budget {
    pub connection_time: Span,
    pub connection_bytes: Size,
    pub month_time: Span,
    pub month_bytes: Size,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Sms {
    pub to: Vec<String>,
    pub after: Span,
    pub most_a_day: u32,
}

impl Default for Modem {
    fn default() -> Self {
        Self {
            port: "/dev/spillwatch-modem".into(),
            baud: 115_200,
            power_key: None,
            pin: None,
            apn: None,
            username: None,
            password: None,
            roaming: true,
            connect_every: Span(6 * HOUR),
            budget: Budget::default(),
            sms: Sms::default(),
        }
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            connection_time: Span(Duration::from_mins(5)),
            connection_bytes: Size(2_000_000),
            month_time: Span(20 * HOUR),
            month_bytes: Size(200_000_000),
        }
    }
}

impl Default for Sms {
    fn default() -> Self {
        Self { to: Vec::new(), after: Span(Duration::from_mins(10)), most_a_day: 6 }
    }
}

impl Modem {
    /// Reads no secret.
    pub(super) fn validate(&self) -> anyhow::Result<()> {
        ensure!((300..=4_000_000).contains(&self.baud), "modem.baud: expected 300 to 4000000");
        at_text("apn", self.apn.as_deref())?;
        at_text("username", self.username.as_deref())?;
        ensure!(
            self.password.is_none() || self.username.is_some(),
            "modem.password: it needs modem.username"
        );
        let Self { budget, sms, .. } = self;
        within("modem.connect_every", Some(self.connect_every), SECOND..=7 * 24 * HOUR)?;
        within("modem.budget.connection_time", Some(budget.connection_time), 60 * SECOND..=HOUR)?;
        within("modem.budget.month_time", Some(budget.month_time), HOUR..=30 * 24 * HOUR)?;
        ensure!(
            budget.connection_bytes.0 >= 20_000,
            "modem.budget.connection_bytes: expected \"20 kB\" or more"
        );
        ensure!(
            budget.month_bytes.0 >= 1_000_000,
            "modem.budget.month_bytes: expected \"1 MB\" or more"
        );
        within("modem.sms.after", Some(sms.after), SECOND..=12 * HOUR)?;
        ensure!((1..=100).contains(&sms.most_a_day), "modem.sms.most_a_day: expected 1 to 100");
        ensure!(sms.to.len() <= MOST_NUMBERS, "modem.sms.to: name up to {MOST_NUMBERS} numbers");
        for (typed, number) in sms.to.iter().zip(sms.numbers()) {
            let after_country = typed.split_whitespace().nth(1).unwrap_or_default();
            ensure!(
                !after_country.starts_with('0') && !typed.contains("(0)"),
                "modem.sms.to: drop the 0 after the country in {typed:?}. Where it is dialled from abroad too, leave out the spaces"
            );
            let is_whole = number.len() > SHORTEST_NUMBER || !number.starts_with(['+', '0']);
            ensure!(
                is_phone_number(&number) && is_whole && !number.starts_with('0'),
                "modem.sms.to: write {typed:?} as it is dialled from abroad, such as \"+44 7700 900123\""
            );
        }
        Ok(())
    }

    pub fn setup(&self) -> anyhow::Result<Setup> {
        let reveal =
            |key, secret: &Option<Secret>| secret.as_ref().map(|it| it.reveal(key)).transpose();
        let (pin, password) =
            (reveal("modem.pin", &self.pin)?, reveal("modem.password", &self.password)?);
        let is_pin =
            |pin: &String| (4..=8).contains(&pin.len()) && pin.bytes().all(|b| b.is_ascii_digit());
        ensure!(pin.as_ref().is_none_or(is_pin), "modem.pin: expected 4 to 8 digits");
        at_text("password", password.as_deref())?;
        Ok(Setup {
            port: self.port.clone(),
            baud: self.baud,
            power_key: self.power_key.as_ref().map(Pin::output),
            pin,
            apn: self.apn.clone(),
            login: self.username.clone().map(|name| (name, password.unwrap_or_default())),
            roaming: self.roaming,
        })
    }

    pub fn settings(&self, pin: Option<&str>) -> CellularSettings {
        let Self { budget, sms, .. } = self;
        CellularSettings {
            connect_every: self.connect_every.0,
            connection: Allowance {
                time: budget.connection_time.0,
                bytes: budget.connection_bytes.0,
            },
            month: Allowance { time: budget.month_time.0, bytes: budget.month_bytes.0 },
            pin_checksum: pin.map(super::resolve::checksum),
            sms: (!sms.to.is_empty()).then(|| SmsSettings {
                to: sms.numbers().collect(),
                after: sms.after.0,
                most_a_day: sms.most_a_day,
            }),
        }
    }
}

impl Sms {
    /// Without the spaces and strokes that people write between the digits.
    pub fn numbers(&self) -> impl Iterator<Item = String> {
        self.to.iter().map(|number| {
            let digits = number.replace(|c: char| c.is_whitespace() || "-./()".contains(c), "");
            digits.strip_prefix("00").map_or(digits.clone(), |rest| format!("+{rest}"))
        })
    }
}

/// The error does not repeat the text, which may be a password.
fn at_text(key: &str, text: Option<&str>) -> anyhow::Result<()> {
    ensure!(
        text.is_none_or(is_at_text),
        "modem.{key}: it has a character that a modem cannot be sent"
    );
    Ok(())
}
