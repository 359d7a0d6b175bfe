//! The running gateway: carries events to the engine, and its actions to the devices.

use std::collections::HashMap;

use anyhow::Context;
use rumqttc::MqttOptions;
use serde_json::json;
use spillwatch_engine::{Action, Engine, Event, Settings};
use tokio::sync::mpsc;

use crate::clock::Clock;
use crate::config::{Config, Source};
use crate::control::{self, Answer, Request};
use crate::disk::DataDir;
use crate::lorawan::Worker;
use crate::mqtt::{self, Connection};
use crate::serial::{Order, Port};

/// Drivers wait when this many events do, so memory stays flat however fast the input comes.
const WAITING_EVENTS: usize = 16;

struct Gateway {
    engine: Engine,
    clock: Clock,
    sources: Vec<Source>,
    ports: HashMap<usize, Port>,
    broker: Option<MqttOptions>,
    link: Option<Connection>,
    radio: Option<Worker>,
    events: mpsc::Sender<Event>,
}

/// Runs on this thread until `stop` is ready, then commits.
pub fn run(config: &Config, stop: impl Future<Output = ()>) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(serve(config, stop));
    // A name lookup on a dead link can block for minutes.
    runtime.shutdown_background();
    result
}

async fn serve(config: &Config, stop: impl Future<Output = ()>) -> anyhow::Result<()> {
    let (settings, broker) =
        (Settings { lora: config.lora()?, ..config.settings()? }, config.broker()?);
    let device = config.lorawan.as_ref().map(|lorawan| lorawan.device()).transpose()?;
    let data_dir = DataDir::claim(&config.data_dir)?;
    let clock = Clock::new(config.clock.sync_file.clone());
    let epoch = getrandom::u32().map_err(|error| anyhow::anyhow!("no random numbers: {error}"))?;
    let engine = Engine::new(clock.now(), settings, data_dir.open_store()?, epoch);

    let (events, mut incoming) = mpsc::channel(WAITING_EVENTS);
    let (call_sender, mut calls) = mpsc::channel(1);
    tokio::spawn(control::listen(config.data_dir.clone(), call_sender));
    let sources = config.sources();
    for (node, source) in sources.iter().enumerate() {
        if let Source::Folder(folder) = source {
            crate::follow::start(node, folder.clone(), engine.log_position(node), events.clone())
                .context("cannot follow a folder")?;
        }
    }
    tracing::info!(
        "Site {} is running, with its store in {}.",
        config.site,
        config.data_dir.display()
    );

    let mut gateway = Gateway {
        engine,
        clock,
        sources,
        ports: HashMap::new(),
        broker,
        link: None,
        radio: device.map(Worker::start),
        events,
    };
    let mut stop = std::pin::pin!(stop);
    loop {
        gateway.perform();
        let event = tokio::select! {
            biased;
            () = &mut stop => break,
            Some(event) = async { gateway.link.as_mut()?.next_event().await } => event,
            Some(event) = async { gateway.radio.as_mut()?.next_event().await } => event,
            Some((request, reply)) = calls.recv() => {
                let _ = reply.send(gateway.answer(request));
                continue;
            }
            Some(event) = incoming.recv() => event,
            () = gateway.clock.reach(gateway.engine.next_deadline()) => Event::Timer,
        };
        gateway.engine.handle(gateway.clock.now(), event);
    }
    let flushed = gateway.engine.flush(gateway.clock.now());
    gateway.perform();
    // Lets the ports write their last acknowledgements.
    tokio::task::yield_now().await;
    flushed.map_err(|problem| anyhow::anyhow!("the last samples could not be stored: {problem}"))
}

impl Gateway {
    fn perform(&mut self) {
        while let Some(action) = self.engine.poll_action() {
            match action {
                Action::OpenPort { port } => {
                    if let Source::Port { path, baud } = &self.sources[port] {
                        self.ports.insert(
                            port,
                            Port::open(port, path.clone(), *baud, self.events.clone()),
                        );
                    }
                }
                Action::ClosePort { port } => drop(self.ports.remove(&port)),
                Action::Write { port, bytes } => self.order(port, Order::Write(bytes)),
                Action::ResetBoard { port } => self.order(port, Order::Reset),
                Action::Connect => self.link = self.broker.clone().map(mqtt::Connection::open),
                Action::Disconnect => self.link = None,
                Action::Exchange(exchange) => {
                    if let Some(radio) = &self.radio {
                        radio.perform(*exchange);
                    }
                }
                Action::ResetRadio => {
                    self.radio = self.radio.take().map(|stuck| Worker::start(stuck.device))
                }
                Action::Publish { topic, payload, retain } => {
                    if let Some(link) = &self.link {
                        link.publish(topic, payload, retain);
                    }
                }
            }
        }
    }

    fn order(&self, port: usize, order: Order) {
        if let Some(port) = self.ports.get(&port) {
            port.order(order);
        }
    }

    fn answer(&mut self, request: Request) -> Answer {
        let now = self.clock.now();
        match request {
            Request::Health => json!(self.engine.health(now)),
            Request::Flush => json!(self.engine.flush(now).err()),
            Request::Incident(id) => json!(self.engine.incident(id)),
            Request::Maintenance { node, length } => {
                self.engine.set_maintenance(now, node.as_deref(), length);
                json!(self.engine.health(now))
            }
        }
    }
}
