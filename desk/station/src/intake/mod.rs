//! Turns what a broker delivers into something that the ledger can trust to be well formed.

mod copies;
mod uplink;

use anyhow::{Context, ensure};
use jiff::Timestamp;
use spillwatch_daemon::valid_name;
use spillwatch_fleet::ServerKind;
use spillwatch_messages::{Body, FORMAT, Message};

pub use copies::{from_alert, from_message, from_state, is_trusted};
pub use uplink::{Payload, Uplink};

/// A gateway's largest is a tenth of this.
const MAX_BYTES: usize = 1 << 20;
const MAX_CHANNELS: usize = 64;

/// What a broker carries.
#[derive(Clone)]
pub enum Feed {
    Gateways { prefix: String },
    NetworkServer(ServerKind),
}

pub enum Inbound {
    Message { message: Box<Message>, is_retained: bool },
    Uplink(Uplink),
}

impl Feed {
    pub fn decode(
        &self,
        topic: &str,
        payload: &[u8],
        is_retained: bool,
        now: Timestamp,
    ) -> anyhow::Result<Inbound> {
        ensure!(payload.len() <= MAX_BYTES, "it has more than {MAX_BYTES} bytes");
        match self {
            Feed::NetworkServer(kind) => Uplink::decode(*kind, payload, now).map(Inbound::Uplink),
            Feed::Gateways { prefix } => {
                let message = Message::from_bytes(payload).context("it is no gateway's message")?;
                ensure!(
                    message.format == FORMAT,
                    "format {} needs a later station",
                    message.format
                );
                valid_name("site", &message.site)?;
                // The broker's rules vouch for the topic, and for nothing in the message.
                ensure!(message.topic(prefix) == topic, "it belongs on {}", message.topic(prefix));
                check(&message.body)?;
                Ok(Inbound::Message { message: message.into(), is_retained })
            }
        }
    }
}

fn check(body: &Body) -> anyhow::Result<()> {
    let (node, channels, rows) = match body {
        Body::Samples(it) => {
            (&it.node, &it.channels, Vec::from_iter(it.samples.iter().map(|row| &row.readings)))
        }
        Body::Summaries(it) => {
            let rows = it.minutes.iter().flat_map(|row| [&row.min, &row.mean, &row.max]);
            (&it.node, &it.channels, rows.collect())
        }
        Body::Health(it) => {
            // It would be stored as `null`, which cannot be read back.
            let is_finite = it.open_incidents.iter().all(|open| open.peak_strength.is_finite());
            ensure!(is_finite, "a strength is out of range");
            return Ok(());
        }
        _ => return Ok(()),
    };
    valid_name("node", node)?;
    ensure!((1..=MAX_CHANNELS).contains(&channels.len()), "expected 1 to {MAX_CHANNELS} channels");
    let is_whole = rows.iter().all(|row| row.len() == channels.len());
    ensure!(is_whole, "a row does not have one reading for each channel");
    Ok(())
}
