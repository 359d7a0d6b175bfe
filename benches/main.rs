//! Measures the release binaries beside their peers. `.ci/bench` installs those and runs this, with any names of parts.

#![cfg(test)]

mod commands;
mod daemon;
mod forwarding;
mod growth;
mod process;
mod search;
mod spills;
#[path = "../tests/support/mod.rs"]
mod support;
mod wear;

use serde_json::Value;
use support::*;

const PARTS: [(&str, fn()); 11] = [
    ("replay", commands::replay),
    ("train", commands::train),
    ("sample", search::one_sample),
    ("neighbours", search::neighbours),
    ("evolution", search::evolution),
    ("month", daemon::a_month_offline),
    ("idle", daemon::idle),
    ("cpu", forwarding::cpu),
    ("bytes", forwarding::bytes),
    ("card", wear::card),
    ("growth", growth::all),
];

fn main() {
    let asked = Vec::from_iter(std::env::args().skip(1).filter(|it| !it.starts_with('-')));
    let names = PARTS.map(|(name, _)| name);
    assert!(asked.iter().all(|it| names.contains(&&**it)), "the parts are {names:?}");
    for (name, measure) in PARTS {
        if asked.is_empty() || asked.iter().any(|it| it == name) {
            println!("\n{name}");
            measure();
        }
    }
}

/// Less is better in every measure.
fn report(measure: &str, unit: &str, ours: f64, peers: &[(&str, f64)]) {
    let figure = |value: f64| {
        format!("{value:.0$} {unit}", (2.0 - value.log10().floor()).clamp(0.0, 3.0) as usize)
    };
    println!("  {measure}: {}", figure(ours));
    for &(peer, theirs) in peers {
        println!("      {peer}: {}, which is {:.1} times as much", figure(theirs), theirs / ours);
    }
}

/// Has `peers.py` do the same work, on one thread.
fn ask_peer(question: &str, arguments: &Value) -> Value {
    ask_python("benches/peers.py", question, arguments)
}
