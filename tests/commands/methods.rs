//! The papers' methods, from `train` to `replay` and the daemon, and side by side in `evaluate`.

use std::collections::HashMap;

use serde_json::Value;
use spillwatch_simulator::{Substance, write_campaign};

use crate::support::*;

const SUBSTANCES: [&str; 4] = ["ammonia", "nelsen", "sodium chloride", "sulphuric acid"];
const METHODS: [&str; 13] = [
    "paper",
    "paper --novelty lof",
    "paper --novelty envelope",
    "paper --novelty forest",
    "paper --novelty knn",
    "paper --novelty none --normalise difference",
    "mlp",
    "mlp --hidden 32 --pca",
    "lines",
    "lines --projection lda",
    "tree",
    "svm",
    "fixed-average",
];

fn campaign(config: &str, substances: usize) -> Bench {
    let bench = Bench::new(config);
    let all = SUBSTANCES.map(|name| Substance::named(name).unwrap());
    write_campaign(&bench.path("runs"), &all[..substances], 3, 1).unwrap();
    bench
}

fn train(bench: &Bench, method: &str, out: &str) -> Vec<u8> {
    stdout(&mut bench.desk(&format!("train runs --out {out} --method {method}")));
    std::fs::read(bench.path(out)).unwrap()
}

#[test]
fn each_method_says_the_same_of_a_run_in_replay_and_in_the_daemon() {
    let node = |(place, _)| {
        format!(
            "nodes.n{place} = {{ kind = 'follow', folder = 'logs{place}', detection.model = '{place}.model' }}\n"
        )
    };
    let bench = campaign(&String::from_iter(METHODS.iter().enumerate().map(node)), 4);
    for (place, method) in METHODS.iter().enumerate() {
        train(&bench, method, &format!("{place}.model"));
        bench.append(&format!("logs{place}/log.csv"), "");
    }
    let (_gateway, run) = (bench.start_gateway(), "runs/simulated-AMMONIA-2.csv");
    (0..METHODS.len())
        .for_each(|place| bench.append(&format!("logs{place}/log.csv"), bench.read(run)));
    let health =
        bench.wait_until("all is read", |it| it.nodes.iter().all(|node| node.samples == 1600));

    for (place, method) in METHODS.iter().enumerate() {
        let replayed =
            json_lines(&mut bench.desk(&format!("replay {run} --json --model {place}.model")));
        let open = health.open_incidents.iter().find(|it| it.node == format!("n{place}")).unwrap();
        let (live, replayed) = (serde_json::to_value(open).unwrap(), replayed.last().unwrap());
        for key in ["substance", "model"] {
            assert_eq!(live[key], replayed[key], "{method}: {live} {replayed}");
        }
        // The paper's setting for the distance turns away 45% of what it was trained on.
        assert!(
            replayed["substance"] == "AMMONIA" || method.ends_with("knn"),
            "{method}: {replayed}"
        );
    }
}

#[test]
fn a_seed_repeats_a_model_and_another_changes_it() {
    let bench = campaign("", 2);
    for method in ["mlp", "lines", "paper --novelty forest"] {
        let [one, again, other] =
            [7, 7, 8].map(|seed| train(&bench, &format!("{method} --seed {seed}"), "model"));
        assert!(one == again && one != other, "{method}");
    }
}

#[test]
fn tuning_finds_a_setting_that_knows_a_fresh_run_and_turns_away_a_stranger() {
    let bench = campaign("", 3);
    let said =
        stdout(&mut bench.desk("train runs --out model --method paper --novelty knn --tune"));
    assert!(said.contains("KNN distance") && !said.contains("contamination 0.45"), "{said}");
    let fresh = ["nelsen", "sulphuric acid"].map(|name| Substance::named(name).unwrap());
    let paths = write_campaign(&bench.path("fresh"), &fresh, 1, 2).unwrap();
    let name = |path| {
        json_lines(bench.desk("replay --json --model model").arg(path))[0]["substance"].clone()
    };
    assert_eq!(Vec::from_iter(paths.iter().map(name)), ["NELSEN", "unknown"]);
}

#[test]
fn the_scoreboard_is_what_its_predictions_add_up_to_and_its_page_plots_the_lines() {
    let bench = campaign("", 3);
    let line = "evaluate runs --method neighbours,tree,lines --json --predictions said.csv --report board.html";
    let board = json_lines(&mut bench.desk(line));
    let mut table = csv::Reader::from_path(bench.path("said.csv")).unwrap();
    let rows: Vec<HashMap<String, String>> = table.deserialize().map(Result::unwrap).collect();
    for entry in &board {
        let is_dosed = |row: &&HashMap<_, String>| {
            entry["method"] == row["method"]
                && row["round"] == "held_out"
                && row["truth"] != "background"
        };
        let hits =
            Vec::from_iter(rows.iter().filter(is_dosed).map(|row| row["truth"] == row["answer"]));
        let accuracy = hits.iter().filter(|hit| **hit).count() as f64 / hits.len() as f64;
        assert!(hits.len() > 8900 && accuracy > 0.5, "{entry}");
        assert!((entry["by_sample"]["mean"].as_f64().unwrap() - accuracy).abs() < 1e-3, "{entry}");
        assert!(entry["seconds_a_sample"].as_f64() > Some(0.0), "{entry}");
    }
    let tested = Vec::from_iter(board.iter().map(|entry| entry["p_by_sample"] != Value::Null));
    assert_eq!(tested, [false, true, true]);
    let page = bench.read("board.html");
    assert!(page.contains("generation") && page.matches("<svg").count() > 1);
}

#[test]
fn an_option_that_would_do_nothing_or_cannot_work_is_refused() {
    let bench = campaign("", 2);
    for (line, cause) in [
        ("train runs --out m --novelty lof", "--novelty needs --method paper"),
        ("train runs --out m --method paper --window 1", "a window is from 2"),
        ("train runs --out m --method mlp --threshold 1e9", "threshold 1000000000"),
        ("train runs --out m --method lines --projection lda", "need 4 classes"),
        ("train runs --out m --method all", "all"),
        ("evaluate runs --protocol end-to-end --hidden 8", "fixes what --hidden"),
        ("evaluate runs --protocol false-positives", "at least two of ethanol"),
        ("evaluate runs --predictions runs/simulated-NELSEN-1.csv", "is not written over"),
    ] {
        let said = refusal(&mut bench.desk(line));
        assert!(said.contains(cause) && !bench.path("m").exists(), "{line}: {said}");
    }
}
