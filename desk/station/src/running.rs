//! Starts the station's threads, and stops them in good order.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, anyhow};
use spillwatch_drawing::words::count;
use spillwatch_fleet::Register;

use crate::config::Config;
use crate::inlet::Inlet;
use crate::ledger::{REPUBLISH, Rules};
use crate::outlets::{self, Pinger};
use crate::shared::{Part, Shared};
use crate::{store, web};

const TICK: Duration = Duration::from_millis(500);

/// It runs until this is dropped.
pub struct Station {
    /// Of its first page.
    pub url: String,
    shared: Arc<Shared>,
    _lock: File,
}

/// The register's file, which is read again whenever it changes.
struct Listing {
    path: PathBuf,
    modified: Option<SystemTime>,
    hears_mqtt: bool,
    hears_lorawan: bool,
}

impl Station {
    /// Whatever is wrong with the settings or their secrets is found before anything runs.
    pub fn start(mut config: Config) -> Result<Self> {
        // It fails only where one is installed already.
        let _ = spillwatch_daemon::crypto_provider().install_default();
        let (path, zone) = (config.database(), config.time_zone()?);
        let (inlets, pinger) =
            (Inlet::all(&config)?, config.ping.as_ref().map(Pinger::new).transpose()?);
        let (hears_mqtt, hears_lorawan) = (config.mqtt.is_some(), config.network_server.is_some());
        let outlets = outlets::all(&mut config)?;
        let mut listing = config.register.take().map(|path| Listing {
            path,
            modified: None,
            hears_mqtt,
            hears_lorawan,
        });
        let register =
            listing.as_mut().and_then(Listing::read_if_changed).transpose()?.unwrap_or_default();
        let lock = store::lock(&path)?;
        let server = web::Server::bind(&config.web)?;

        let people = outlets.iter().map(|(name, _)| name.clone()).filter(|name| name != REPUBLISH);
        let rules = Rules {
            people: people.collect(),
            republishes: outlets.iter().any(|(name, _)| name == REPUBLISH),
            url: server.url.clone(),
            notices: config.notices,
            watch: config.watch,
            keep: config.keep,
        };
        let shared = Arc::new(Shared::new(store::open(&path)?, path, rules, zone));
        let identity = shared.write(|ledger| {
            ledger.enrol(&register)?;
            ledger.note_any_restore()?;
            ledger.reopen_outbox()?;
            ledger.identity()
        })?;

        listing.iter().for_each(|listing| listing.check_coverage(&register, &shared));

        let station = Self { url: server.url.clone(), shared, _lock: lock };
        for inlet in inlets {
            let client_id = format!("station{identity}");
            station
                .shared
                .note(inlet.part(), format!("{}: it is being made", inlet.part().failure()));
            station.spawn(move |shared| inlet.run(&client_id, &shared))?;
        }
        for (name, outlet) in outlets {
            station.spawn(move |shared| outlets::run(&name, outlet, &shared))?;
        }
        if let Some(pinger) = pinger {
            station.spawn(move |shared| pinger.run(&shared))?;
        }
        station.spawn(move |shared| keep_time(&shared, listing))?;
        station.spawn(move |shared| server.run(shared))?;
        Ok(station)
    }

    /// Whether anyone is told of an incident, other than on the page.
    pub fn notifies(&self) -> bool {
        !self.shared.rules.people.is_empty()
    }

    /// Waits until its brokers have taken its subscriptions, and says whether they have.
    pub fn listens_within(&self, patience: Duration) -> bool {
        let began = Instant::now();
        while self.shared.deafness().is_some() && began.elapsed() < patience {
            std::thread::sleep(TICK / 50);
        }
        self.shared.deafness().is_none()
    }

    /// A station with a part missing would only seem to work, so the end of any thread ends the process.
    fn spawn(&self, work: impl FnOnce(Arc<Shared>) + Send + 'static) -> Result<()> {
        let shared = self.shared.clone();
        let thread = std::thread::Builder::new().spawn(move || {
            let _ = catch_unwind(AssertUnwindSafe(|| work(shared)));
            std::process::exit(101)
        });
        thread.map(drop).context("cannot start a thread")
    }
}

impl Drop for Station {
    /// Leaves everything in the one file, and lets no thread write again.
    fn drop(&mut self) {
        let db = self.shared.hold();
        let _ = db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
        std::mem::forget(db);
    }
}

impl Listing {
    fn check_coverage(&self, register: &Register, shared: &Shared) {
        let sites = || register.sites.values();
        let unheard = [
            (
                sites().filter(|site| site.dev_eui.is_some() && !self.hears_lorawan).count(),
                "LoRaWAN",
                "network_server",
            ),
            (sites().filter(|site| site.mqtt && !self.hears_mqtt).count(), "MQTT", "mqtt"),
        ];
        match unheard.into_iter().find(|(sites, ..)| *sites > 0) {
            Some((sites, link, table)) => shared.fail(
                Part::Coverage,
                &anyhow!(
                    "the register has {} with {link}, and the settings have no [{table}]",
                    count(sites, "site")
                ),
            ),
            None => shared.recover(&Part::Coverage),
        }
    }

    fn read_if_changed(&mut self) -> Option<Result<Register>> {
        let modified = self.path.metadata().and_then(|it| it.modified());
        let modified = Some(modified.unwrap_or(SystemTime::UNIX_EPOCH));
        (std::mem::replace(&mut self.modified, modified) != modified)
            .then(|| Register::read(&self.path))
    }
}

fn keep_time(shared: &Shared, mut listing: Option<Listing>) {
    let mut register = None;
    loop {
        std::thread::sleep(TICK);
        match listing.as_mut().and_then(Listing::read_if_changed) {
            Some(Ok(new)) => register = Some(new),
            Some(Err(error)) => shared.fail(Part::Register, &error),
            None => {}
        }
        if let Some(enrolled) =
            register.take_if(|it| shared.write(|ledger| ledger.enrol(it)).is_ok())
        {
            shared.recover(&Part::Register);
            listing.iter().for_each(|listing| listing.check_coverage(&enrolled, shared));
        }
        // A failure is noted, and all that is due stays due.
        let _ = shared.write(|ledger| ledger.tick(shared.deafness().as_ref()));
    }
}
