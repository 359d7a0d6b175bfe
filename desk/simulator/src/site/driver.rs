//! Does for the engine what the daemon does: carries its actions to the devices, and their events back.

use rand::RngExt;
use spillwatch_engine::{Action, Event};

use super::supply::State;
use super::{Board, Gateway, Site};

impl Site {
    /// Passes events and actions back and forth until all is quiet. No time goes by.
    pub(super) fn settle(&mut self) {
        while let Some(mut gateway) = self.gateway.take() {
            if self.disk.has_lost_power() {
                self.cut_power();
                break;
            }
            while let Some(action) = gateway.engine.poll_action() {
                self.perform(action, &mut gateway);
            }
            if matches!(self.supply.state, State::Stopping { .. }) {
                let _ = gateway.engine.flush(self.clocks(gateway.booted));
                self.modem.switch_off(self.now);
                self.cut_power();
                break;
            }
            if let Some(step) = gateway.steps.pop() {
                self.take_step(step, &mut gateway);
                self.gateway = Some(gateway);
                continue;
            }
            let event = gateway.events.pop_front().or_else(|| self.next_event(&mut gateway));
            let is_quiet = event
                .map(|event| gateway.engine.handle(self.clocks(gateway.booted), event))
                .is_none();
            self.gateway = Some(gateway);
            if is_quiet {
                break;
            }
        }
        // What is left goes down a line that nobody reads.
        for board in self.boards.iter_mut().filter(|board| board.line_free_at <= self.now) {
            while board.node.poll_frame(board.ticks(self.now)).is_some() {}
        }
    }

    fn next_event(&mut self, gateway: &mut Gateway) -> Option<Event> {
        if let Some((_, answer)) = self.broker.answer.take_if(|(at, _)| *at <= self.now) {
            return Some(answer);
        }
        if let Some(message) = self.broker.unsent.pop_front() {
            return Some(message);
        }
        if let Some((_, outcome)) = self.modem.outcome.take_if(|(at, _)| *at <= self.now) {
            return Some(outcome);
        }
        if let Some((_, outcome)) =
            self.air.as_mut().and_then(|air| air.outcome.take_if(|(at, _)| *at <= self.now))
        {
            return Some(outcome);
        }
        if let Some(&port) = gateway.open_ports.iter().find(|&&port| !self.has_port(port)) {
            gateway.open_ports.remove(&port);
            return Some(Event::PortClosed { port, reason: "unplugged".into() });
        }
        let (port, frame) = self
            .boards
            .iter_mut()
            .filter(|board| !board.hung && board.line_free_at <= self.now)
            .find_map(|board| {
                let port = board.port.filter(|port| gateway.open_ports.contains(port))?;
                Some((port, board.next_frame(self.now)?))
            })?;
        Some(Event::Bytes { port, bytes: self.over_the_line(&frame) })
    }

    fn perform(&mut self, action: Action, gateway: &mut Gateway) {
        let now = self.now;
        self.broker.is_cut_off = self.settings.cellular.is_some() && !self.modem.passes_data();
        match action {
            Action::OpenPort { port } if self.has_port(port) => {
                gateway.open_ports.insert(port);
                gateway.events.push_back(Event::PortOpened { port });
            }
            Action::OpenPort { port } => {
                gateway.events.push_back(Event::PortClosed { port, reason: "absent".into() })
            }
            Action::ClosePort { port } => drop(gateway.open_ports.remove(&port)),
            Action::Write { port, bytes } => {
                let bytes = self.over_the_line(&bytes);
                self.board_on(port).into_iter().for_each(|board| board.receive(&bytes));
            }
            Action::ResetBoard { port } => {
                self.board_on(port)
                    .into_iter()
                    .for_each(|board| board.reboot(now, board.address().boot + 1));
            }
            Action::Exchange(exchange) => {
                self.air.iter_mut().for_each(|air| air.exchange(now, &exchange))
            }
            Action::ResetRadio => self.air.iter_mut().for_each(|air| air.hung = false),
            Action::Connect => self.broker.connect(now),
            Action::Disconnect => self.broker.disconnect(),
            Action::Publish { topic, payload, .. } => {
                self.broker.publish(now, &topic, &payload, &mut self.chance)
            }
            Action::Subscribe { topics } => self.broker.subscribe(now, topics),
            Action::Unsubscribe { topic } => self.broker.unsubscribe(&topic),
            Action::Modem(order) => self.modem.perform(now, order),
            Action::AbandonModemOrder => self.modem.outcome = None,
            Action::ReadGauge => gateway.events.extend(self.supply.read_gauge(now)),
            Action::SetAlarm(after) => gateway.events.push_back(self.supply.set_alarm(now, after)),
            Action::PowerOff => {
                self.supply.state = State::Stopping { until: now + self.supply.shutdown }
            }
            Action::PulseSampler(_) => self.supply.bottles.push(now),
            Action::Trial(step) => gateway.steps.push(step),
        }
    }

    fn has_port(&self, port: usize) -> bool {
        self.bare_ports.contains(&port) || self.boards.iter().any(|board| board.port == Some(port))
    }

    fn board_on(&mut self, port: usize) -> Option<&mut Board> {
        self.boards.iter_mut().find(|board| board.port == Some(port))
    }

    fn over_the_line(&mut self, frame: &[u8]) -> Vec<u8> {
        let mut bytes = frame.repeat(1 + usize::from(self.chance.random_bool(self.line_noise)));
        if self.chance.random_bool(self.line_noise) {
            let at = self.chance.random_range(0..bytes.len());
            bytes[at] ^= self.chance.random_range(1..=255);
        }
        bytes
    }
}
