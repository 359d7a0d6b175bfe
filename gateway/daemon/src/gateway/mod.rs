//! The running gateway: carries events to the engine, and its actions to the devices.

mod inputs;
mod switch;

use std::rc::Rc;
use std::time::Duration;

use serde_json::json;
use spillwatch_engine::{Action, Engine, Event};
use spillwatch_modem::Outcome;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use crate::clock::Clock;
use crate::commands::Part;
use crate::control::{self, Answer, Request};
use crate::disk::DataDir;
use crate::mqtt::Connection;
use crate::plan::Plan;
use crate::systemd::Watchdog;
use crate::{lorawan, modem};
use inputs::Inputs;

/// systemd waits 90 s for a service to stop.
const MODEM_OFF_WITHIN: Duration = Duration::from_secs(45);

struct Gateway {
    engine: Engine,
    clock: Clock,
    /// What is in force: the last good plan, or the candidate while it is on trial.
    plan: Rc<Plan>,
    good: Rc<Plan>,
    candidate: Option<Rc<Plan>>,
    inputs: Inputs,
    link: Option<Connection>,
    modem: Option<modem::Worker>,
    radio: Option<lorawan::Worker>,
    pulses: JoinSet<Result<(), String>>,
}

/// Runs on this thread until `stop` is ready, then commits.
pub fn run(plan: Plan, stop: impl Future<Output = ()>) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(serve(Rc::new(plan), stop));
    // A name lookup on a dead link can block for minutes.
    runtime.shutdown_background();
    result
}

async fn serve(plan: Rc<Plan>, stop: impl Future<Output = ()>) -> anyhow::Result<()> {
    let mut reloads = signal(SignalKind::hangup())?;
    let config = &plan.config;
    let data_dir = DataDir::claim(&config.data_dir)?;
    let clock = Clock::new(config.clock.sync_file.clone());
    let epoch = getrandom::u32().map_err(|error| anyhow::anyhow!("no random numbers: {error}"))?;
    let mut gateway = Gateway {
        engine: Engine::new(
            clock.now(),
            plan.settings.clone(),
            data_dir.open_store()?,
            epoch,
            plan.start_timer(),
        ),
        clock,
        plan: plan.clone(),
        good: plan.clone(),
        candidate: None,
        inputs: Inputs::default(),
        link: None,
        modem: plan.modem.clone().map(modem::Worker::start),
        radio: plan.radio.clone().map(lorawan::Worker::start),
        pulses: JoinSet::new(),
    };
    config.sampler.iter().for_each(|sampler| sampler.pin.output().release());
    gateway.keep_good();
    gateway.follow_new_folders();
    let (call_sender, mut calls) = mpsc::channel(1);
    tokio::spawn(control::listen(config.data_dir.clone(), call_sender));
    tracing::info!(
        "Site {} is running, with its store in {}.",
        config.site,
        config.data_dir.display()
    );
    drop(plan);
    // Lets the socket be bound, so that `status` works as soon as systemd calls the service started.
    tokio::task::yield_now().await;
    let mut watchdog = Watchdog::ready();

    let mut stop = std::pin::pin!(stop);
    loop {
        gateway.perform();
        let deadline = gateway.engine.next_deadline().into_iter().chain(watchdog.deadline()).min();
        let event = tokio::select! {
            biased;
            () = &mut stop => break,
            Some(event) = async { gateway.link.as_mut()?.next_event().await } => event,
            Some(event) = async { gateway.radio.as_mut()?.next_event().await } => event,
            Some(outcome) = async { gateway.modem.as_mut()?.next_outcome().await } => {
                if let Outcome::Attached(network) = &outcome {
                    gateway.clock.learn(network.time_ms);
                }
                Event::Modem(outcome)
            }
            Some(pulse) = gateway.pulses.join_next() => match pulse {
                Ok(Err(reason)) => Event::SamplerFailed { reason },
                _ => continue,
            },
            Some((request, reply)) = calls.recv() => {
                let _ = reply.send(gateway.answer(request));
                continue;
            }
            Some(()) = reloads.recv() => {
                // The engine reports a refusal.
                let _ = gateway.reload(false);
                continue;
            }
            event = gateway.inputs.next_event() => event,
            () = gateway.clock.reach(deadline) => Event::Timer,
        };
        let now = gateway.clock.now();
        gateway.engine.handle(now, event);
        watchdog.feed(now.uptime);
    }
    gateway
        .engine
        .prepare_to_stop(gateway.clock.now(), |after| gateway.plan.set_spare_alarm(after));
    let flushed = gateway.engine.flush(gateway.clock.now());
    gateway.perform();
    if let Some(modem) = gateway.modem {
        let _ = tokio::time::timeout(MODEM_OFF_WITHIN, modem.switch_off()).await;
    }
    flushed.map_err(|problem| anyhow::anyhow!("the last samples could not be stored: {problem}"))
}

impl Gateway {
    /// A trial's step comes last, since it can number the ports anew.
    fn perform(&mut self) {
        loop {
            let (mut steps, mut answers) = (Vec::new(), Vec::new());
            while let Some(action) = self.engine.poll_action() {
                match action {
                    Action::Trial(step) => steps.push(step),
                    action => answers.extend(self.drive(action)),
                }
            }
            if steps.is_empty() && answers.is_empty() {
                return;
            }
            steps.into_iter().for_each(|step| self.take_step(step));
            answers.into_iter().for_each(|answer| self.engine.handle(self.clock.now(), answer));
        }
    }

    /// Gives the answer, where there is one at once.
    fn drive(&mut self, action: Action) -> Option<Event> {
        let Self { plan, inputs, link, modem, radio, .. } = self;
        match action {
            Action::OpenPort { port } => {
                inputs.open(port, &plan.sources[port], self.engine.log_position(port))
            }
            Action::ClosePort { port } => inputs.all[port] = None,
            Action::Write { port, bytes } => {
                inputs.port(port).into_iter().for_each(|port| port.write(&bytes))
            }
            Action::ResetBoard { port } => {
                inputs.port(port).into_iter().for_each(|port| port.reset_board())
            }
            Action::Connect => {
                let client_id = format!("spillwatch-{}", plan.config.site);
                let options = plan
                    .route
                    .as_ref()
                    .map(|route| route.options(&client_id, self.clock.now().wall_ms));
                *link = options.map(Connection::open);
            }
            Action::Disconnect => *link = None,
            Action::Publish { topic, payload, retain } => {
                if let Some(link) = link {
                    link.publish(topic, payload, retain);
                }
            }
            Action::Subscribe { topics } => link.iter().for_each(|link| link.subscribe(&topics)),
            Action::Unsubscribe { topic } => link.iter().for_each(|link| link.unsubscribe(&topic)),
            Action::Modem(order) => {
                if let Some(modem) = modem {
                    modem.perform(order);
                }
            }
            Action::AbandonModemOrder => {
                *modem = modem.take().map(|stuck| modem::Worker::start(stuck.setup.clone()))
            }
            Action::Exchange(exchange) => {
                if let Some(radio) = radio {
                    radio.perform(*exchange);
                }
            }
            Action::ResetRadio => {
                *radio = radio.take().map(|stuck| lorawan::Worker::start(stuck.device))
            }
            Action::PulseSampler(time) => {
                if let Some(output) = plan.config.sampler.as_ref().map(|it| it.pin.output()) {
                    self.pulses.spawn(async move { output.pulse(time).await });
                }
            }
            Action::ReadGauge => return plan.read_gauge(),
            Action::SetAlarm(after) => return Some(plan.set_alarm(after)),
            Action::PowerOff => return plan.power_off(),
            Action::Trial(step) => self.take_step(step),
        }
        None
    }

    fn answer(&mut self, request: Request) -> Answer {
        let now = self.clock.now();
        match request {
            Request::Health => json!(self.engine.health(now)),
            Request::Settings => json!(self.plan.config.origins().unwrap_or_default()),
            Request::Reload { drop_pushed } => json!(self.reload(drop_pushed)),
            Request::Swap(Part::Battery) => json!(self.engine.swap_battery(now)),
            Request::Swap(Part::Bottles) => json!(self.engine.swap_bottles(now)),
            Request::StartSelftest { delay } => {
                self.engine.start_selftest(now, delay);
                Answer::Null
            }
            Request::SelftestReport => {
                let with_board = |checks: &[_]| {
                    Vec::from_iter(checks.iter().cloned().chain(self.plan.check_board()))
                };
                json!(self.engine.selftest_report().map(with_board))
            }
            Request::Flush => json!(self.engine.flush(now).err()),
            Request::Incident(id) => json!(self.engine.incident(id)),
            Request::Maintenance { node, length } => {
                self.engine.set_maintenance(now, node.as_deref(), length);
                json!(self.engine.health(now))
            }
        }
    }
}
