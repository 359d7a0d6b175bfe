//! Carries out orders. Each opens the port afresh and asks the modem where it stands, so any may be dropped halfway.

mod at;
mod data;
mod lines;
mod power;
mod radio;
mod sim;
mod sms;
mod status;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::time::Duration;

pub use spillwatch_board::Output as PowerKey;
use tokio::time::timeout;

use crate::{Failure, Fault, Network, Order, Outcome, Remedy, Task, is_at_text, is_phone_number};
use at::At;
use power::Power;
use radio::{Function, Purpose};

/// Every step has a limit of its own. This one is for a modem that is slow at all of them.
const TIME_LIMIT: Duration = Order::LONGEST.saturating_sub(Duration::from_secs(5));

/// Not `Debug`, because it holds secrets.
#[derive(Clone, PartialEq)]
pub struct Setup {
    pub port: PathBuf,
    pub baud: u32,
    pub power_key: Option<PowerKey>,
    pub pin: Option<String>,
    /// Without one, the modem keeps the APN that it has.
    pub apn: Option<String>,
    /// User name and password.
    pub login: Option<(String, String)>,
    /// Whether data may pass over a visited network. An SMS always may.
    pub roaming: bool,
}

pub struct Modem {
    setup: Setup,
    power: Power,
}

impl Modem {
    pub fn new(setup: Setup) -> Self {
        Self { power: Power::new(&setup), setup }
    }

    /// Ends within [`Order::LONGEST`]. Dropping the future closes the port and releases the key.
    pub async fn perform(&mut self, order: &Order) -> Outcome {
        let fault = match order.task {
            Task::Text { .. } => Fault::Unconfirmed,
            _ => Fault::Silent,
        };
        timeout(TIME_LIMIT, self.carry_out(order))
            .await
            .unwrap_or_else(|_| Err(fault.because("the modem took too long")))
            .unwrap_or_else(Outcome::Failed)
    }

    async fn carry_out(&mut self, order: &Order) -> Result<Outcome, Failure> {
        self.power.release_key();
        match &order.task {
            Task::Attach(remedy) => {
                self.attach(*remedy, order.pin_is_new).await.map(Outcome::Attached)
            }
            Task::Text { number, text } => {
                self.text(number, text, order.pin_is_new).await.map(|()| Outcome::Texted)
            }
            Task::PowerOff => self.power.switch_off().await.map(|()| Outcome::Off),
        }
    }

    async fn attach(&mut self, remedy: Remedy, pin_is_new: bool) -> Result<Network, Failure> {
        let login = self.setup.login.iter().flat_map(|(user, password)| [user, password]);
        if !login.chain(&self.setup.apn).all(|text| is_at_text(text)) {
            return Err(Fault::Network.because("the APN or the login is not fit for a modem"));
        }
        let at = &mut self.prepare(remedy, pin_is_new).await?;
        data::configure(at, &self.setup).await?;
        let roaming = radio::register(at, Purpose::Data).await?;
        if roaming && !self.setup.roaming {
            // On LTE the modem connects unasked, and Linux would use that connection.
            radio::set(at, Function::Flight).await?;
            return Err(Fault::Network.because("the SIM is roaming, and `roaming` is false"));
        }
        data::connect(at).await?;
        status::read(at, roaming).await
    }

    async fn text(&mut self, number: &str, text: &str, pin_is_new: bool) -> Result<(), Failure> {
        if !is_phone_number(number) {
            return Err(Fault::Network.because("the recipient is not a phone number"));
        }
        let at = &mut self.prepare(Remedy::None, pin_is_new).await?;
        radio::register(at, Purpose::Sms).await?;
        sms::send(at, number, text).await
    }

    /// Leaves the modem on, with its radio on and its SIM open.
    async fn prepare(&mut self, remedy: Remedy, pin_is_new: bool) -> Result<At, Failure> {
        let mut at = match remedy {
            Remedy::PowerCycle => self.power.cycle().await?,
            Remedy::None | Remedy::RadioReset => self.power.switch_on().await?,
        };
        if remedy == Remedy::RadioReset {
            radio::set(&mut at, Function::Minimum).await?;
        }
        // The network tells the time only as the modem registers, so this comes early.
        at.ask("AT+CTZU=1").await?;
        radio::set(&mut at, Function::Full).await?;
        sim::open(&mut at, self.setup.pin.as_deref(), pin_is_new).await?;
        sms::refuse_delivery(&mut at).await?;
        Ok(at)
    }
}

impl Fault {
    fn because(self, reason: impl Into<String>) -> Failure {
        Failure { fault: self, reason: reason.into() }
    }
}
