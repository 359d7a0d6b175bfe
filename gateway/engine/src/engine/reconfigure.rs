//! Takes new settings while running. What they do not change carries on untouched.

use super::Engine;
use crate::cellular::Cellular;
use crate::delivery::Delivery;
use crate::node::Node;
use crate::port::Port;
use crate::store::{State, record};
use crate::{
    Action, CellularSettings, Event, LoraSettings, NodeSettings, Now, Settings, Shared, Uplink,
    lora,
};

/// The devices that the driver has replaced. It drops whatever the old ones would still have reported.
#[derive(Clone, Debug, Default)]
pub struct Replaced {
    /// The ports and folders of these nodes.
    pub nodes: Vec<String>,
    pub broker: bool,
    pub modem: bool,
    pub radio: bool,
}

impl Engine {
    /// Nodes are numbered anew, so the driver must have taken all actions before. The site's name cannot change.
    pub fn reconfigure(&mut self, now: Now, settings: Settings, replaced: &Replaced) {
        self.shared.now = now;
        self.apply(settings, replaced);
        self.shared.time_off_ms = 0;
        self.commit_at = Some(now.uptime);
        self.handle(now, Event::Timer);
    }

    /// Comes before the [`Self::reconfigure`] for a new local file.
    pub fn end_trial(&mut self, now: Now) {
        self.shared.now = now;
        self.remote.overtaken(&mut self.shared);
    }

    /// Says why the local file is not in force. The settings stay as they are.
    pub fn refuse_local(&mut self, now: Now, problem: String) {
        self.shared.now = now;
        self.shared.config.problem = Some(problem);
        self.report_broken_config(|shared, node, code, text| shared.announce(node, code, text));
        self.delivery.iter_mut().for_each(Delivery::report);
        self.handle(now, Event::Timer);
    }

    pub(super) fn apply(&mut self, settings: Settings, replaced: &Replaced) {
        self.commit_every = settings.commit_every;
        self.power.settings = settings.power;
        self.power.ask_again();
        self.remote.settings = settings.remote;
        self.shared.store.cap_bytes = settings.cap_bytes;
        self.shared.post.set_uplink(settings.uplink.as_ref());
        let had_problem = std::mem::replace(&mut self.shared.config, settings.config).problem;
        if had_problem != self.shared.config.problem {
            self.report_broken_config(Shared::notice);
        }
        self.remote.report_dropped(&mut self.shared);
        self.apply_nodes(settings.nodes, &replaced.nodes);
        self.apply_lora(settings.lora, replaced.radio);
        self.apply_uplink(settings.uplink, settings.cellular, replaced);
    }

    fn report_broken_config(&mut self, tell: fn(&mut Shared, Option<&str>, &'static str, String)) {
        if let Some(problem) = &self.shared.config.problem {
            let text = format!("The last good configuration is in force: {problem}.");
            tell(&mut self.shared, None, "config_broken", text);
        }
    }

    fn apply_nodes(&mut self, all: Vec<NodeSettings>, replaced: &[String]) {
        let shared = &mut self.shared;
        let place = |node: &Node| all.iter().position(|settings| settings.name == node.name());
        let ports: Vec<Option<usize>> = Vec::from_iter(self.nodes.iter().map(|node| {
            place(node).filter(|&index| {
                all[index].kind == *node.kind() && !replaced.contains(&all[index].name)
            })
        }));
        let nodes = Vec::from_iter(self.nodes.iter().map(place));
        self.ports.retain_mut(|port| port.renumber(&ports, &nodes));
        for mut gone in self.nodes.extract_if(.., |node| place(node).is_none()) {
            gone.retire(shared);
        }
        let mut earlier = std::mem::take(&mut self.nodes);
        for (index, settings) in all.into_iter().enumerate() {
            if !ports.contains(&Some(index)) {
                self.ports.extend(Port::new(index, &settings.kind, self.next_boot));
            }
            let running = earlier.extract_if(.., |node| node.name() == settings.name).next();
            self.nodes.push(match running {
                Some(mut node) => {
                    node.port = node.port.and_then(|port| ports[port]);
                    node.reconfigure(settings, shared);
                    node
                }
                None => Node::restore(settings, shared),
            });
        }
        self.next_boot = self.next_boot.wrapping_add(1);
    }

    fn apply_lora(&mut self, settings: Option<LoraSettings>, radio_is_new: bool) {
        if let (Some(link), Some(settings), false) = (&mut self.lora, &settings, radio_is_new)
            && link.adopt(settings)
        {
            return;
        }
        if let Some(mut link) = self.lora.take() {
            link.save(&self.nodes, &mut self.shared);
            self.shared.actions.extend((!radio_is_new).then_some(Action::ResetRadio));
        }
        let link = settings.map(|settings| lora::Link::restore(settings, &mut self.shared));
        self.lora_off = link.as_ref().and_then(|link| link.as_ref().err().cloned());
        self.lora = link.and_then(Result::ok);
    }

    fn apply_uplink(
        &mut self,
        uplink: Option<Uplink>,
        cellular: Option<CellularSettings>,
        replaced: &Replaced,
    ) {
        let shared = &mut self.shared;
        let old_prefix = self.delivery.as_ref().map(|link| &link.uplink.topic_prefix);
        // A trial that ends before its echo leaves the link waiting for one.
        let is_new_way = replaced.broker
            || replaced.modem
            || old_prefix != uplink.as_ref().map(|uplink| &uplink.topic_prefix)
            || self.cellular.is_some() != cellular.is_some()
            || self.delivery.as_ref().is_some_and(Delivery::awaits_echo);
        self.cellular = match (self.cellular.take(), cellular) {
            (Some(mut running), Some(settings)) => {
                running.settings = settings;
                if replaced.modem {
                    running.forget_task();
                }
                if is_new_way {
                    running.redial(replaced.modem);
                }
                Some(running)
            }
            (_, settings) => settings.map(|settings| Cellular::restore(settings, shared)),
        };
        let version = record::checksum(&record::encode(&shared.config));
        self.cellular.iter_mut().for_each(|cellular| cellular.note_config(version));
        if let Some(mut link) = self.delivery.take_if(|_| is_new_way) {
            link.close(shared);
            self.remote.link_lost();
        }
        let Some(uplink) = uplink else { return };
        self.remote.route = uplink.route;
        let is_on_demand = self.cellular.is_some();
        let link = self.delivery.get_or_insert_with(|| Delivery::new(uplink.clone(), is_on_demand));
        link.uplink = uplink;
        link.report();
        let on_trial = self.remote.is_on_trial();
        let is_proven = shared.store.state(State::ProvenRoute) == Some(link.uplink.route);
        let by_echo = link.uplink.read_back && (!is_proven || (on_trial && is_new_way));
        if on_trial || by_echo {
            link.ask_for_proof(by_echo);
        }
    }
}
