//! Runs the real binaries in a scratch folder.

#![allow(dead_code, reason = "each binary uses a part")]

mod broker;
mod mosquitto;
mod mount;
mod station;

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use spillwatch_messages::{Body, Health, Incident, Message};
use spillwatch_simulator::{Dose, Probe, PtyNode, Substance, write_campaign};

#[allow(unused_imports)]
pub use {broker::Broker, mosquitto::*, mount::Card, station::*};

/// The node that [`Bench::plug_in`] serves.
pub const NODE: &str = "nodes.inlet = { kind = 'serial', port = 'tty' }";

const PATIENCE: Duration = Duration::from_secs(90);

/// A folder with a `gateway.toml`, in which all commands run.
pub struct Bench(tempfile::TempDir);

/// It is killed when this is dropped.
pub struct Running(pub Child);

impl Bench {
    /// `config` follows the site's name and data folder.
    pub fn new(config: &str) -> Self {
        let bench = Self(tempfile::tempdir().unwrap());
        bench.append("gateway.toml", format!("site = 'test'\ndata_dir = 'data'\n{config}\n"));
        bench
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn append(&self, name: &str, bytes: impl AsRef<[u8]>) {
        self.appender(name).write_all(bytes.as_ref()).unwrap();
    }

    /// Changes `gateway.toml`.
    #[track_caller]
    pub fn edit(&self, old: &str, new: &str) {
        let text = self.read("gateway.toml");
        assert!(text.contains(old), "{text}");
        fs::write(self.path("gateway.toml"), text.replace(old, new)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `arguments` are separated by single spaces.
    pub fn command(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.0.path()).args(arguments.split(' '));
        command
    }

    pub fn desk(&self, arguments: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_spillwatch"), arguments)
    }

    pub fn gateway(&self, arguments: &str) -> Command {
        self.command(
            env!("CARGO_BIN_EXE_spillwatch-gateway"),
            &format!("{arguments} --config gateway.toml"),
        )
    }

    /// Its output goes to the file `log`.
    pub fn spawn(&self, command: &mut Command, log: &str) -> Running {
        Running(command.stdout(self.appender(log)).stderr(self.appender(log)).spawn().unwrap())
    }

    /// A modelled probe that meets ammonia at each of these minutes, for a quarter of an hour.
    pub fn plug_in(&self, minutes: impl IntoIterator<Item = u64>, speed: f64) -> PtyNode {
        self.plug_in_for(Duration::from_mins(15), minutes, speed)
    }

    pub fn plug_in_for(
        &self,
        lasts: Duration,
        minutes: impl IntoIterator<Item = u64>,
        speed: f64,
    ) -> PtyNode {
        let substance = Substance::named("ammonia").unwrap();
        let dose =
            |minute| Dose { substance, at: Duration::from_mins(minute), lasts, strength: 1.0 };
        let probe = Probe::new(1, minutes.into_iter().map(dose).collect());
        PtyNode::start(Box::new(probe), &self.path("tty"), 1, speed).unwrap()
    }

    pub fn start_gateway(&self) -> Running {
        let gateway = self.spawn(&mut self.gateway("run"), "gateway.log");
        self.wait_until("the gateway answers", |_| true);
        gateway
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, holds: impl Fn(&Health) -> bool) -> Health {
        let status =
            || serde_json::from_slice(&self.gateway("status --json").output().unwrap().stdout).ok();
        try_for_a_while(|| status().filter(&holds)).unwrap_or_else(|| {
            panic!("gave up waiting until {what}: {:#?}\n{}", status(), self.read("gateway.log"))
        })
    }

    /// Trains on a run beside runs of another substance, and says what the model calls that run.
    pub fn name_learned(&self, run: &str) -> String {
        write_campaign(&self.path("others"), &[Substance::named("nelsen").unwrap()], 3, 1).unwrap();
        stdout(&mut self.desk(&format!("train {run} others --out learned.model")));
        let incidents =
            json_lines(&mut self.desk(&format!("replay {run} --model learned.model --json")));
        assert_eq!(incidents.len(), 1);
        incidents[0]["substance"].as_str().unwrap().into()
    }

    pub fn export(&self, arguments: &str) -> Vec<HashMap<String, String>> {
        let table = stdout(&mut self.gateway(format!("export {arguments}").trim()));
        csv::Reader::from_reader(table.as_bytes()).deserialize().map(Result::unwrap).collect()
    }

    fn appender(&self, name: &str) -> File {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        File::options().create(true).append(true).open(self.path(name)).unwrap()
    }
}

impl Running {
    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.0.id().cast_signed()), signal).unwrap();
    }

    pub fn peak_mebibytes(&self) -> f64 {
        counter(format!("/proc/{}/status", self.0.id()), "VmHWM:") as f64 / 1024.0
    }

    /// How often its threads have gone to sleep, and so have woken.
    pub fn wake_ups(&self) -> u64 {
        let tasks = fs::read_dir(format!("/proc/{}/task", self.0.id())).unwrap();
        tasks
            .map(|task| counter(task.unwrap().path().join("status"), "\nvoluntary_ctxt_switches:"))
            .sum()
    }

    pub fn stop(mut self) {
        self.signal(Signal::SIGTERM);
        assert!(self.0.wait().unwrap().success());
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub fn incidents(messages: &[Message]) -> Vec<Incident> {
    let incident =
        |it: &Message| if let Body::Incident(it) = &it.body { Some(it.clone()) } else { None };
    messages.iter().filter_map(incident).collect()
}

/// Every sample from the first to the last is there once.
#[track_caller]
pub fn assert_unbroken(rows: &[HashMap<String, String>]) {
    let broken = rows.iter().enumerate().find(|(index, row)| row["sequence"] != index.to_string());
    assert!(!rows.is_empty() && broken.is_none(), "{broken:?}");
}

pub fn try_for_a_while<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let began = Instant::now();
    while began.elapsed() < PATIENCE {
        if let Some(found) = attempt() {
            return Some(found);
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    None
}

#[track_caller]
pub fn stdout(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{command:?}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

#[track_caller]
pub fn json_lines(command: &mut Command) -> Vec<Value> {
    stdout(command).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// One method's mean over the folds of one split, from the lines of `grade evaluate --json`.
#[track_caller]
pub fn grade_figure(lines: &[Value], measure: &str, method: &str, by: &str) -> f64 {
    let line = lines.iter().find(|line| line["method"] == method && line["by"] == by);
    line.unwrap()[measure]["mean"].as_f64().unwrap()
}

/// What a command that must fail says.
#[track_caller]
pub fn refusal(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(matches!(output.status.code(), Some(1 | 2)), "{command:?}: {}", output.status);
    String::from_utf8(output.stderr).unwrap()
}

/// In the folder of real recordings and their scorers, which is not part of the project.
pub fn shared(name: &str) -> PathBuf {
    let folder = std::env::var_os("SPILLWATCH_SHARED")
        .expect("SPILLWATCH_SHARED names the recordings' folder");
    std::path::absolute(folder).unwrap().join(name)
}

pub fn data(name: &str) -> PathBuf {
    shared("data").join(name)
}

/// The number after `key` in a file under `/proc`.
pub fn counter(path: impl AsRef<Path>, key: &str) -> u64 {
    let text = fs::read_to_string(path).unwrap();
    text.split_once(key).unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

/// Calls a function of one of the project's scripts, on one thread.
pub fn ask_python(script: &str, question: &str, arguments: &Value) -> Value {
    let bench = Bench::new("");
    bench.append("question", arguments.to_string());
    let mut python = Command::new("python3");
    python.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join(script)).arg(question);
    python.envs([("OMP_NUM_THREADS", "1"), ("OPENBLAS_NUM_THREADS", "1")]);
    json_lines(python.stdin(File::open(bench.path("question")).unwrap())).remove(0)
}
