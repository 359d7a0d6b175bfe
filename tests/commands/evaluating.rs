//! `evaluate`, and the pages of `evaluate` and `replay`, on simulated runs.

use std::fmt::Write;

use serde_json::json;
use spillwatch_simulator::{Substance, write_campaign};

use crate::support::*;

const MARKUP: &str = "<script>alert(\"x\")</script>' onload='y";
const AS_TEXT: &str = "&lt;script&gt;alert(&quot;x&quot;)&lt;/script&gt;' onload='y";

/// Four runs each of two substances in `runs`, every one on another probe.
fn campaign() -> Bench {
    let bench = Bench::new("");
    let substances = ["ammonia", "nelsen"].map(|name| Substance::named(name).unwrap());
    write_campaign(&bench.path("runs"), &substances, 4, 1).unwrap();
    bench
}

/// 200 rows of water and 150 of a dose, with markup for the name of a node and a channel.
fn write_run(bench: &Bench, name: &str, label: &str, effect: [f32; 2]) {
    let quoted = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
    let mut log = format!("node,{},pH,label\n", quoted(MARKUP));
    for row in 0..350 {
        let dose = ((row - 200) as f32 / 60.0).clamp(0.0, 1.0);
        let [a, b] = [(effect[0], 1.9), (effect[1], 2.7)]
            .map(|(effect, pace)| 1000.0 + dose * effect + (row as f32 * pace).sin());
        writeln!(log, "{},{a},{b},{}", quoted(MARKUP), quoted(label)).unwrap();
    }
    bench.append(name, log);
}

#[test]
fn the_table_the_json_and_the_page_agree_and_say_that_the_runs_are_simulated() {
    let bench = campaign();
    let lines = json_lines(&mut bench.desk("evaluate runs --by probe --json"));
    let kinds = ["held_out", "unseen", "substance", "summary"]
        .map(|kind| lines.iter().filter(|line| line["kind"] == kind).count());
    assert_eq!(kinds, [8, 8, 2, 1]);
    assert!(lines.iter().all(|line| line["simulated"] == true));
    let right = lines[..8].iter().filter(|line| line["answer"] == line["substance"]).count();
    let summary = &lines[18];
    assert_eq!(summary["found"], json!({ "count": 8, "of": 8 }));
    assert_eq!(summary["named_right"], json!({ "count": right, "of": 8 }));
    assert!(right >= 6 && summary["folds"] == 8, "{summary}");

    let output = bench.desk("evaluate runs --by probe --report page.html").output().unwrap();
    let [table, asides] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
    assert!(asides.lines().all(|line| line.starts_with("warning: ")), "{asides}");
    let all = table.lines().find(|line| line.starts_with("all ")).unwrap();
    assert_eq!(Vec::from_iter(all.split_whitespace())[1..3], ["8/8", &format!("{right}/8")]);
    for text in [table, bench.read("page.html")] {
        assert!(text.contains("8 of 8; 95% interval 68-100%"), "{text}");
        assert!(text.contains("runs are simulated") && text.contains("own warm-up for 8 runs"));
    }
}

#[test]
fn names_from_files_stay_text_in_both_pages() {
    let bench = Bench::new("");
    for run in 0..4 {
        let spread = 6.0 * (run * 3 % 4) as f32;
        write_run(&bench, &format!("runs/{run}.csv"), MARKUP, [400.0, spread]);
        write_run(&bench, &format!("runs/other{run}.csv"), "brine", [spread, 400.0]);
    }
    write_run(&bench, "<b>\".csv", "", [400.0, 9.0]);
    stdout(&mut bench.desk("evaluate runs --report evaluation.html"));
    stdout(&mut bench.desk("train runs --out model"));
    stdout(&mut bench.desk("replay <b>\".csv --model model --report replay.html"));
    let [evaluation, replay] = ["evaluation.html", "replay.html"].map(|name| bench.read(name));
    assert!(evaluation.contains(&format!("<th scope=\"row\">{AS_TEXT}</th>")));
    assert!(replay.contains(&format!("<h2>&lt;b&gt;&quot;.csv, node {AS_TEXT}</h2>")));
    assert!(replay.contains(&format!("aria-label=\"{AS_TEXT}\"")));
    assert!(replay.contains(&format!(">1. {AS_TEXT}</th>")));
    for page in [evaluation, replay] {
        assert!(["<script", "src=", "url(", "://"].iter().all(|active| !page.contains(active)));
    }
}

#[test]
fn a_replay_page_has_a_section_for_each_log_and_names_those_that_failed() {
    let bench = campaign();
    let logs = "runs/simulated-AMMONIA-1.csv runs/simulated-NELSEN-1.csv";
    let plain = stdout(&mut bench.desk(&format!("replay {logs}")));
    assert_eq!(stdout(&mut bench.desk(&format!("replay {logs} --report page.html"))), plain);
    refusal(&mut bench.desk(&format!("replay {logs} lost.csv --report page.html")));
    let page = bench.read("page.html");
    let counts = ["<section id=", "<path class=\"baseline\"", "still open", "lost.csv"];
    assert_eq!(counts.map(|part| page.matches(part).count()), [2, 20, 2, 1]);
    assert!(page.contains("<title>Replay (simulated)"));
}

#[test]
fn mistakes_are_refused_with_their_cause_and_overwrite_no_recording() {
    let bench = Bench::new("");
    (0..3).for_each(|n| write_run(&bench, &format!("{n}.csv"), "lime", [400.0, n as f32]));
    let recording = bench.read("0.csv");
    for (line, cause) in [
        ("evaluate . --by probe", "every run is from the one probe"),
        ("evaluate 0.csv", "no substance has two runs"),
        ("evaluate . --report nowhere/page.html", "no such folder"),
        ("evaluate --report 0.csv 1.csv 2.csv", "ending in .html"),
        ("replay --report 0.csv 1.csv", "ending in .html"),
    ] {
        let said = refusal(&mut bench.desk(line));
        assert!(said.contains(cause), "{line}: {said}");
    }
    assert_eq!(bench.read("0.csv"), recording);
}

#[test]
fn replay_says_why_a_run_with_no_baseline_and_no_warm_up_shows_no_spill() {
    let bench = Bench::new("");
    for (name, level) in [("relative.csv", 0.0), ("drifting.csv", 5000.0)] {
        let row = |row: u16| format!("{}\n", level + 2.0 * f32::from(row) + f32::from(row).sin());
        bench.append(name, format!("a\n{}", String::from_iter((0..500).map(row))));
    }
    let said = bench.desk("replay relative.csv drifting.csv").output().unwrap().stderr;
    let said = String::from_utf8(said).unwrap();
    assert!(said.contains("relative.csv starts near zero") && !said.contains("drifting"), "{said}");
}
