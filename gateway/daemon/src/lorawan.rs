//! The thread on which the LoRaWAN stack and the radio perform one exchange at a time.

use std::sync::mpsc;

use spillwatch_engine::Event;
use spillwatch_lorawan::hat::Hat;
use spillwatch_lorawan::{Exchange, Outcome, Radio, RadioError, UdpRadio};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

#[derive(Clone, PartialEq)]
pub enum Device {
    Hat(Hat),
    Udp { server: String, gateway_eui: u64 },
}

impl Device {
    fn open(&self) -> Result<Box<dyn Radio>, RadioError> {
        match self {
            Device::Hat(hat) => hat.open(),
            Device::Udp { server, gateway_eui } => {
                Ok(Box::new(UdpRadio::open(server, *gateway_eui)?))
            }
        }
    }
}

/// Dropping it ends the thread once that is free, and takes whatever it would have reported with it.
pub struct Worker {
    pub device: Device,
    exchanges: mpsc::Sender<Exchange>,
    events: UnboundedReceiver<Event>,
}

impl Worker {
    pub fn start(device: Device) -> Self {
        let ((exchanges, queue), (report, events)) = (mpsc::channel(), unbounded_channel());
        let worker = Self { device: device.clone(), exchanges, events };
        std::thread::spawn(move || work(&device, &queue, &report));
        worker
    }

    /// If the thread is gone, the engine's own deadline notices.
    pub fn perform(&self, exchange: Exchange) {
        let _ = self.exchanges.send(exchange);
    }

    pub async fn next_event(&mut self) -> Option<Event> {
        self.events.recv().await
    }
}

fn work(device: &Device, exchanges: &mpsc::Receiver<Exchange>, report: &UnboundedSender<Event>) {
    let mut radio = device
        .open()
        .inspect_err(|error| drop(report.send(Event::RadioMissing { reason: error.to_string() })))
        .ok();
    for exchange in exchanges {
        let outcome = match radio.take().map_or_else(|| device.open(), Ok) {
            Ok(opened) => exchange.perform(&mut **radio.insert(opened)),
            Err(error) => Outcome::Failed { reason: error.to_string(), sent: false },
        };
        // Opening it again resets it.
        radio.take_if(|_| matches!(outcome, Outcome::Failed { .. }));
        let _ = report.send(Event::Exchanged(outcome));
    }
}
