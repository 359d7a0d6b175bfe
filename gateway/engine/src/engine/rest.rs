//! Gathers what keeps the gateway up, and puts each machine to bed.

use std::time::Duration;

use spillwatch_messages::Economy;

use super::Engine;
use crate::cellular::Cellular;
use crate::node::Node;
use crate::power::Outlook;
use crate::{Action, Now};

impl Engine {
    /// For a stop that it did not choose: a button or `poweroff` must not leave it off for good. Comes before the last
    /// flush. `set_alarm` gives the RTC's milliseconds if it has succeeded.
    pub fn prepare_to_stop(&mut self, now: Now, set_alarm: impl FnOnce(Duration) -> Option<i64>) {
        self.shared.now = now;
        if self.power.settings.sleep.is_some() && !self.power.is_going_off() {
            let after = self.power.sleep_length(&self.outlook(), Duration::ZERO, now);
            set_alarm(after).into_iter().for_each(|rtc_ms| self.power.note_alarm(rtc_ms, after));
        }
    }

    pub(super) fn tend_power(&mut self) {
        let Self { nodes, delivery, cellular, lora, power, shared, .. } = self;
        let modem_is_on = cellular.as_ref().is_some_and(Cellular::is_in_use);
        if power.tick(nodes, modem_is_on, shared) {
            delivery.iter_mut().for_each(|link| link.report());
            cellular.iter_mut().for_each(Cellular::connect_now);
            lora.iter_mut().for_each(|link| link.report());
        }
        (shared.economy, shared.battery_percent) = (power.economy(), power.battery_percent());
        // What falls due before the next wake is half way is done at this one.
        let early = power.settings.sleep.map_or(Duration::ZERO, |sleep| sleep.wake_every / 2);
        cellular.iter_mut().for_each(|it| (it.economy, it.early) = (power.economy(), early));
        lora.iter_mut().for_each(|link| link.early = early);
    }

    pub(super) fn consider_sleep(&mut self) {
        if self.power.may_power_off() {
            let outlook = self.outlook();
            self.power.consider_sleep(&outlook, &mut self.shared);
        } else {
            self.power.stay_for_good();
        }
    }

    pub(super) fn alarm_set(&mut self, rtc_ms: Result<Option<i64>, String>) {
        let Self { nodes, delivery, cellular, power, shared, .. } = self;
        if rtc_ms.is_ok() {
            nodes.iter_mut().for_each(|node| node.bid_goodnight(shared));
        }
        if power.alarm_set(rtc_ms, shared)
            && let (Some(cellular), Some(link)) = (cellular, delivery)
        {
            cellular.give_up(link, shared);
        }
    }

    fn outlook(&self) -> Outlook {
        let Self { nodes, delivery, cellular, lora, shared, .. } = self;
        let (now, is_empty) = (shared.now, self.power.economy() == Economy::Empty);
        let is_reverting = shared.actions.iter().any(|action| matches!(action, Action::Trial(_)));
        let musts = [
            ("a push is being tried", self.remote.is_busy() || is_reverting),
            ("the self-test is running", self.test.is_running()),
            ("nothing can be stored", shared.store.problem().is_some() && !is_empty),
        ];
        let links = [
            ("the modem is in use", cellular.as_ref().is_some_and(Cellular::is_busy)),
            ("the radio is in use", lora.as_ref().is_some_and(|link| link.is_busy(now))),
        ];
        let direct = delivery.as_ref().filter(|_| cellular.is_none());
        let alert_waits = shared.store.backlog().incidents > 0;
        let duties = [
            cellular.as_ref().and_then(|it| it.next_duty(now, delivery.is_some())),
            lora.as_ref().and_then(|link| link.next_duty()),
            direct.and_then(|link| link.next_duty(alert_waits, now)),
        ];
        Outlook {
            must_stay: musts.into_iter().find_map(|(reason, holds)| holds.then_some(reason)),
            would_stay: (nodes.iter().find_map(|node| node.would_stay(now)))
                .or(links.into_iter().find_map(|(reason, holds)| holds.then_some((reason, None))))
                .or(direct.and_then(|link| link.would_stay(now))),
            next_duty: duties.into_iter().flatten().min(),
            nodes_hold: nodes.iter().map(Node::holds_for).min().unwrap_or(Duration::MAX),
            woken_by_node: nodes.iter().any(|node| node.has_called),
        }
    }
}
