//! Hands each event to the small machine that it concerns.

use super::Engine;
use crate::delivery::Delivery;
use crate::port::Port;
use crate::{Event, commands};

impl Engine {
    pub(super) fn route(&mut self, event: Event) {
        let Self { nodes, ports, delivery, cellular, lora, remote, power, shared, .. } = self;
        match event {
            Event::Timer => {}
            Event::PortOpened { port } => Port::find(ports, port).opened(shared),
            Event::PortClosed { port, reason } => {
                Port::find(ports, port).closed(&reason, nodes, shared)
            }
            Event::Bytes { .. } if power.is_going_off() => {}
            Event::Bytes { port, bytes } => Port::find(ports, port).receive(&bytes, nodes, shared),
            Event::Log { node, batch } => nodes[node].take_log(batch, shared),
            Event::LogTrouble { node, reason } => {
                nodes[node].trouble("log_unreadable", reason, shared)
            }
            Event::LinkUp => {
                delivery.iter_mut().for_each(Delivery::connected);
                // The next connection can be hours away, so the latest minutes go with this one.
                self.commit_at = Some(shared.now.uptime);
            }
            Event::LinkDown { reason } => {
                delivery.iter_mut().for_each(|link| link.failed(&reason, shared))
            }
            Event::Delivered => self.delivered(),
            Event::Subscribed { granted } => {
                delivery.iter_mut().for_each(|link| link.subscribed(shared.now));
                if !granted {
                    let text = "The broker does not let the gateway read its pushes.";
                    shared.notice(None, "push_unreadable", text.into());
                }
            }
            Event::Received { topic, payload } => {
                if let Some(link) = delivery {
                    link.received(&payload, shared);
                    remote.received(&link.uplink.topic_prefix, &topic, payload, shared);
                }
            }
            Event::Oversized { bytes } => remote.oversized(bytes, shared),
            Event::Vetted(result) => remote.vetted(result, shared),
            Event::Kept(result) => remote.stored(result, shared),
            Event::Gauge(reading) => power.gauge_read(reading, shared),
            Event::AlarmSet(rtc_ms) => self.alarm_set(rtc_ms),
            Event::LoggedIn { user } => power.logged_in(&user, shared),
            Event::PowerOffFailed { reason } => power.stay_on(&reason, shared),
            Event::SamplerFailed { reason } => power.sampler_failed(&reason, shared),
            Event::Modem(outcome) => {
                if let Some(cellular) = cellular {
                    cellular.answered(outcome, delivery.as_mut(), shared);
                }
            }
            Event::Exchanged(outcome) => {
                if let Some(link) = lora
                    && let Some(command) = link.exchanged(outcome, shared)
                {
                    commands::obey(
                        command,
                        link,
                        nodes,
                        delivery.as_mut(),
                        cellular.as_mut(),
                        shared,
                    );
                }
            }
            Event::RadioMissing { reason } => {
                if let Some(link) = lora {
                    link.radio_failed(reason, shared);
                }
            }
        }
    }
}
