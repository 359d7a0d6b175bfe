//! Chooses what the MQTT link does next: alerts, health, listening for pushes, receipts, and then the backlog.

use spillwatch_messages::{Body, FORMAT, Message};

use super::Engine;
use crate::Via;
use crate::delivery::{Cargo, Delivery};
use crate::render::render;
use crate::store::Lane;

impl Engine {
    pub(super) fn deliver(&mut self) {
        let Some(mut link) = self.delivery.take() else { return };
        link.tick(&mut self.shared);
        if !link.is_up() {
            self.remote.link_lost();
        }
        while link.is_ready() && self.send_next(&mut link) {}
        self.delivery = Some(link);
    }

    /// Says whether there was anything to do.
    fn send_next(&mut self, link: &mut Delivery) -> bool {
        let (now, is_trusted) = (self.shared.now, !link.awaits_echo());
        if !is_trusted && self.listen(link) {
            return true;
        }
        let next = is_trusted.then(|| self.shared.store.next_to_send()).flatten();
        let alert_waits = next.as_ref().is_some_and(|(_, parcel)| parcel.lane() == Lane::Incidents);
        let (id, body, cargo) = if !alert_waits && link.health_is_due(now) {
            let mut health = self.health(now);
            health.links.insert(0, link.health());
            (self.shared.post.next_id(), Body::Health(health), Cargo::Health)
        } else if !alert_waits && self.listen(link) {
            return true;
        } else if let Some((id, receipt)) =
            self.remote.next_receipt().filter(|_| is_trusted && !alert_waits)
        {
            (id, Body::Receipt(receipt), Cargo::Receipt(id))
        } else if let Some((id, parcel)) = next
            && parcel.lane().is_worth(self.shared.economy)
            && self.cellular.as_ref().is_none_or(|it| it.allows(parcel.lane(), now))
        {
            let lane = parcel.lane();
            let incident = parcel.revision().map(|it| (it.message.incident, it.message.revision));
            let Some(body) = render(id, parcel, &mut self.shared) else {
                self.shared.store.discard(lane, id);
                return true;
            };
            (id, body, Cargo::Queued { id, lane, incident })
        } else {
            return false;
        };
        let message = Message { format: FORMAT, site: self.shared.site.clone(), id, body };
        link.publish(&message, cargo, &mut self.shared);
        true
    }

    /// Says whether the broker had to be asked.
    fn listen(&mut self, link: &mut Delivery) -> bool {
        let (prefix, site) = (&link.uplink.topic_prefix, &self.shared.site);
        let mut topics = self.remote.topics(prefix, site);
        topics.extend(link.awaits_echo().then(|| spillwatch_messages::health_topic(prefix, site)));
        link.listen_to(topics, &mut self.shared)
    }

    pub(super) fn delivered(&mut self) {
        let Some(cargo) = self.delivery.as_mut().and_then(|link| link.delivered(&mut self.shared))
        else {
            return;
        };
        self.cellular.iter_mut().for_each(|cellular| cellular.delivered());
        match cargo {
            Cargo::Receipt(id) => self.remote.receipt_delivered(id),
            Cargo::Queued { incident: Some((incident, revision)), .. }
                if !self.test.heard(incident, Via::Mqtt) =>
            {
                self.lora.iter_mut().for_each(|link| link.withdraw(incident, revision));
                self.shared.heard.push((incident, Via::Mqtt));
            }
            _ => {}
        }
    }
}
