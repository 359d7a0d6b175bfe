//! One frame out, and the two windows after it. The engine says exactly what to send, and keeps all state.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::{Context, Poll, Waker};

use lorawan_device::async_device::{Device, Session as StackSession, radio::Timer};
use lorawan_device::default_crypto::DefaultFactory;
use lorawan_device::{JoinMode, Region, region};

use crate::guard::Guard;
use crate::{Channel, Credentials, Key, Owed, Plan, Radio, Session};

#[derive(Clone, Debug)]
pub struct Exchange {
    pub plan: Plan,
    pub channel: Channel,
    pub frame: Frame,
}

#[derive(Clone, Debug)]
pub enum Frame {
    Join { credentials: Credentials, nonce: u16 },
    Uplink(Uplink),
}

#[derive(Clone, Debug)]
pub struct Uplink {
    pub session: Session,
    pub counter: u32,
    pub port: u8,
    pub payload: Vec<u8>,
    pub confirmed: bool,
    pub answers: Owed,
    /// Asks the network to say that it hears us. It takes one byte.
    pub link_check: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Silence,
    Answer(Box<Answer>),
    /// With `sent` false, it is certain that nothing went on the air.
    Failed {
        reason: String,
        sent: bool,
    },
}

/// A join-accept or a downlink that is proved to be from the network, and new.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// As the answer leaves it.
    pub session: Session,
    pub acknowledged: bool,
    /// The port and the payload.
    pub data: Option<(u8, Vec<u8>)>,
    /// How far above the least that could be heard the uplink was: by a link check, or else going by the answer.
    pub margin_db: f32,
}

impl Exchange {
    /// Each exchange gets a new stack, so that nothing it gets wrong can outlast one frame.
    pub fn perform(&self, radio: &mut dyn Radio) -> Outcome {
        let mut guard = Guard::new(self, radio);
        let ran = guard.check().and_then(|()| {
            catch_unwind(AssertUnwindSafe(|| self.run_stack(&mut guard)))
                .unwrap_or(Err("the stack panicked".into()))
        });
        match (ran, guard.answer.take()) {
            (Ok(joined), Some(mut answer)) => {
                if let (Some(keys), Frame::Join { .. }) = (joined, &self.frame) {
                    answer.session.network_key = Key(keys.newskey.inner().0);
                    answer.session.app_key = Key(keys.appskey.inner().0);
                }
                Outcome::Answer(Box::new(answer))
            }
            (Ok(_), None) => Outcome::Silence,
            (Err(reason), _) => Outcome::Failed { reason, sent: guard.has_sent },
        }
    }

    /// The stack's region does not matter, since the guard sets every frequency, rate and window.
    fn run_stack(&self, guard: &mut Guard<'_>) -> Result<Option<StackSession>, String> {
        let (session, nonce) = match &self.frame {
            Frame::Join { nonce, .. } => (None, *nonce),
            Frame::Uplink(uplink) => (Some(uplink.stack_session()), 0),
        };
        let region = region::Configuration::new(Region::EU868);
        let mut device: Device<_, DefaultFactory, _, _> =
            Device::new_with_session(region, guard, NoWait, Nonce(nonce), session);
        let ran = match &self.frame {
            Frame::Uplink(uplink) => {
                at_once(device.send(&uplink.payload, uplink.port, uplink.confirmed)).map(drop)
            }
            Frame::Join { credentials: Credentials { dev_eui, join_eui, app_key }, .. } => {
                let (deveui, appeui) =
                    (dev_eui.to_le_bytes().into(), join_eui.to_le_bytes().into());
                at_once(device.join(&JoinMode::OTAA { deveui, appeui, appkey: app_key.0.into() }))
                    .map(drop)
            }
        };
        match ran {
            Ok(()) => Ok(device.get_session().cloned()),
            Err(lorawan_device::async_device::Error::Radio(error)) => Err(error.to_string()),
            Err(error) => Err(format!("the stack failed: {error:?}")),
        }
    }
}

impl Uplink {
    fn stack_session(&self) -> StackSession {
        let Session { address, network_key, app_key, .. } = self.session;
        let mut session =
            StackSession::new(network_key.0.into(), app_key.0.into(), address.to_le_bytes().into());
        session.fcnt_up = self.counter;
        (session.uplink.adr_ans, session.uplink.rx_delay_ans) =
            (self.answers.mask_answers, self.answers.timing_answer);
        if self.answers.acknowledgement {
            session.uplink.set_downlink_confirmation();
        }
        session
    }
}

/// The radio blocks and keeps its own time, so the stack never has to wait.
fn at_once<T>(future: impl Future<Output = T>) -> T {
    match std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => output,
        Poll::Pending => unreachable!("nothing under the stack is asynchronous"),
    }
}

struct NoWait;

impl Timer for NoWait {
    fn reset(&mut self) {}
    async fn at(&mut self, _: u64) {}
    async fn delay_ms(&mut self, _: u64) {}
}

/// The stack draws a join's nonce at random, and then a channel. This gives it our counter, and then zeros.
struct Nonce(u16);

impl rand_core::RngCore for Nonce {
    /// Swapped, because the stack writes the nonce big-endian.
    fn next_u32(&mut self) -> u32 {
        std::mem::take(&mut self.0).swap_bytes().into()
    }

    fn next_u64(&mut self) -> u64 {
        self.next_u32().into()
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        bytes.fill(0);
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), rand_core::Error> {
        bytes.fill(0);
        Ok(())
    }
}
