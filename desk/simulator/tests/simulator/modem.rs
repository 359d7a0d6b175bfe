//! The modem driver against the simulated SIM7600, in real time.

mod attach;
mod pin;
mod power;
mod sms;

use std::time::{Duration, Instant};

use spillwatch_modem::{Fault, Modem, Network, Order, Outcome, PowerKey, Remedy, Setup, Task};
use spillwatch_simulator::modem::{Conditions, PtyModem};
use tempfile::TempDir;

const ATTACH: Task = Task::Attach(Remedy::None);

struct Bench {
    modem: PtyModem,
    setup: Setup,
    driver: Modem,
    _folder: TempDir,
}

impl Bench {
    fn off(arrange: impl FnOnce(&mut Conditions)) -> Self {
        let folder = TempDir::new().unwrap();
        let (port, key) = (folder.path().join("port"), folder.path().join("key"));
        let mut conditions = Conditions::default();
        arrange(&mut conditions);
        let modem = PtyModem::start(&port, &key, conditions).unwrap();
        let power_key = Some(PowerKey::File(key));
        let (pin, apn, login) = (None, None, None);
        let setup = Setup { port, baud: 115_200, power_key, pin, apn, login, roaming: false };
        Self { modem, driver: Modem::new(setup.clone()), setup, _folder: folder }
    }

    fn on(arrange: impl FnOnce(&mut Conditions)) -> Self {
        Self::off(|conditions| {
            conditions.starts_on = true;
            arrange(conditions);
        })
    }

    /// A new driver, as after a restart of the daemon.
    fn restart(&mut self, configure: impl FnOnce(&mut Setup)) {
        configure(&mut self.setup);
        self.driver = Modem::new(self.setup.clone());
    }

    async fn perform(&mut self, task: Task) -> Outcome {
        self.driver.perform(&order(task)).await
    }

    async fn attach(&mut self, remedy: Remedy) -> Network {
        match self.perform(Task::Attach(remedy)).await {
            Outcome::Attached(network) => network,
            other => panic!("{other:?} after {:?}", self.modem.commands()),
        }
    }

    /// Acts on the modem once it is `ready`, in the middle of a task.
    async fn perform_with(
        &mut self,
        task: Task,
        ready: impl Fn(&PtyModem) -> bool,
        act: impl AsyncFnOnce(&PtyModem),
    ) -> Outcome {
        let meddle = async {
            until(|| ready(&self.modem)).await;
            act(&self.modem).await;
        };
        let order = order(task);
        tokio::join!(self.driver.perform(&order), meddle).0
    }

    /// Drops a task once the modem is `ready`.
    async fn abandon(&mut self, task: Task, ready: impl Fn(&PtyModem) -> bool) {
        let order = order(task);
        tokio::select! {
            outcome = self.driver.perform(&order) => panic!("it ended first: {outcome:?}"),
            () = until(|| ready(&self.modem)) => {}
        }
    }
}

fn order(task: Task) -> Order {
    Order { task, pin_is_new: false }
}

/// How many commands began so.
fn heard(modem: &PtyModem, start: &str) -> usize {
    modem.commands().iter().filter(|command| command.starts_with(start)).count()
}

async fn until(holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_mins(1), "it never happened");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

#[track_caller]
fn assert_fails(outcome: Outcome, fault: Fault, words: &str) -> String {
    match outcome {
        Outcome::Failed(failure) if failure.fault == fault && failure.reason.contains(words) => {
            failure.reason
        }
        other => panic!("expected {fault:?} with {words:?}, and got {other:?}"),
    }
}
