use std::fmt::Write;

use clap::Parser;
use serde_json::{Value, json};
use spillwatch_learn::{Plan, load_runs, train};

use super::*;

#[derive(Parser)]
struct Command {
    #[command(flatten)]
    args: Args,
}

struct Desk(tempfile::TempDir);

impl Desk {
    fn new() -> Self {
        Desk(tempfile::tempdir().unwrap())
    }

    fn write(&self, name: &str, header: &str, rows: u32, row: impl Fn(u32) -> String) {
        let mut text = format!("{header}\n");
        (0..rows).for_each(|number| writeln!(text, "{}", row(number)).unwrap());
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    /// Standard output and standard error. A word that starts with `@` is a file on the desk.
    fn replay(&self, line: &str) -> anyhow::Result<(String, String)> {
        let folder = format!("{}/", self.0.path().display());
        let words = line.split(' ').map(|word| word.replace('@', &folder));
        let Command { args } =
            Command::try_parse_from(["replay".to_owned()].into_iter().chain(words))?;
        let (mut results, mut asides) = (Vec::new(), Vec::new());
        replay(args, &mut results, &mut asides)?;
        let text = |bytes| String::from_utf8(bytes).unwrap().replace(&folder, "");
        Ok((text(results), text(asides)))
    }

    /// These fields of each line of JSON.
    fn fields(&self, line: &str, keys: &[&str]) -> Value {
        let (results, _) = self.replay(&format!("{line} --json")).unwrap();
        let lines = results.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        lines.map(|line| keys.iter().map(|&key| line[key].clone()).collect::<Value>()).collect()
    }

    /// Trains `model` on simulated runs of lime, which raises the pH, and brine.
    fn train(&self) {
        std::fs::create_dir(self.0.path().join("runs")).unwrap();
        for (label, ph, cond) in [("lime", 3.0, 100.0), ("brine", 0.0, 900.0)] {
            for run in 0..6 {
                let (ph, cond) =
                    (ph + 0.03 * (run as f32 - 2.5), cond + 9.0 * ((run * 2 % 5) as f32 - 2.0));
                self.write(&format!("runs/{label}_{run}.csv"), "pH,cond,flags,class", 200, |row| {
                    let dose = (row as f32 / 150.0).min(1.0);
                    format!(
                        "{},simulated,{label}",
                        water(row, dose * ph - 7.0, dose * cond - 800.0)
                    )
                });
            }
        }
        let plan = Plan { relative: true, ..Plan::default() };
        let trained = train(&load_runs(&[self.0.path().join("runs")], &plan).unwrap()).unwrap();
        std::fs::write(self.0.path().join("model"), trained.model.to_bytes()).unwrap();
    }
}

/// The cells of simulated water at pH 7 and conductivity 800, moved by so much.
fn water(row: u32, ph: f32, cond: f32) -> String {
    let noise = |pace: f32| (row as f32 * pace).sin();
    format!("{},{}", 7.0 + ph + 0.01 * noise(1.9), 800.0 + cond + 2.0 * noise(2.7))
}

fn during(rows: std::ops::Range<u32>, row: u32, effect: f32) -> f32 {
    if rows.contains(&row) { effect } else { 0.0 }
}

#[test]
fn spills_are_printed_in_the_order_of_their_alarms_and_open_ones_too() {
    let desk = Desk::new();
    desk.write("a.csv", "pH,cond", 2000, |row| {
        water(row, during(900..1100, row, 3.0), during(300..2000, row, 900.0))
    });
    let keys = ["file", "onset_row", "alarm_row", "named_row", "end_row", "substance", "channels"];
    assert_eq!(
        desk.fields("@a.csv", &keys),
        json!([
            ["a.csv", 300, 302, 302, null, "unknown", ["cond"]],
            ["a.csv", 900, 902, 902, 1139, "unknown", ["pH"]],
        ])
    );
}

#[test]
fn faults_limits_and_notices_go_to_standard_error_unless_asked_for() {
    let desk = Desk::new();
    desk.write("a.csv", "pH,cond", 2000, |row| match row {
        ..1500 => water(row, during(300..1500, row, -3.0), 0.0),
        _ => ",800".to_owned(),
    });
    let line = "@a.csv --limit PH<5 --rebaseline-after 10min --channels pH";
    assert_eq!(desk.fields(line, &["kind"]), json!([["spill"]]));
    assert_eq!(
        desk.replay(line).unwrap().1,
        "a.csv: row 677: The water has not come back in 10m, so its present level is the new baseline.\n\
         a.csv: rows 300 to open: limit on pH\n\
         a.csv: rows 1500 to open: dead probe on pH\n"
    );
    assert_eq!(
        desk.fields(&format!("{line} --all"), &["kind", "fault", "code"]),
        json!([
            ["notice", null, "rebaselined"],
            ["spill", null, null],
            ["limit", null, null],
            ["probe_fault", "dead", null],
        ])
    );
}

#[test]
fn a_small_breach_of_a_limit_is_not_rounded_to_nothing() {
    let desk = Desk::new();
    desk.write("a.csv", "pH", 10, |_| "4.97".into());
    let (table, _) = desk.replay("@a.csv --limit pH<5 --all").unwrap();
    assert!(table.contains(" 0.030  limit on pH"), "{table}");
}

#[test]
fn each_node_has_its_own_baseline_and_the_table_gives_times() {
    let desk = Desk::new();
    desk.write("a.csv", "time,node,pH,cond", 600, |row| {
        let (minute, node) = (row / 2, ["north", "south"][row as usize % 2]);
        let cond = if node == "south" { 5000.0 + during(200..220, minute, 3000.0) } else { 0.0 };
        format!(
            "2025-03-01T{:02}:{:02}:00Z,{node},{}",
            minute / 60,
            minute % 60,
            water(minute, 0.0, cond)
        )
    });
    let (table, _) = desk.replay("@a.csv").unwrap();
    let lines: Vec<Vec<&str>> =
        table.lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(lines[1][..4], ["2025-03-01T03:20:00Z", "401", "405", "501"]);
    assert_eq!(lines[1][5..], ["south:", "unknown", "on", "cond"]);
    assert_eq!(lines[2].join(" "), "a.csv: 1 spill in 600 rows");
}

#[test]
fn a_model_names_and_marks_spills_and_is_refused_by_a_file_that_it_does_not_fit() {
    let desk = Desk::new();
    desk.train();
    let lime = |row: u32| {
        let dose = (row.saturating_sub(300) as f32 / 100.0).min(1.0);
        water(row, 3.0 * dose, 100.0 * dose)
    };
    desk.write("fits.csv", "pH,cond", 500, lime);
    desk.write("other.csv", "pH,redox", 500, lime);
    let line = "@fits.csv @other.csv --model @model --harmless LIME";
    assert_eq!(
        desk.fields(line, &["file", "substance", "harmless", "simulated"]),
        json!([["fits.csv", "lime", true, true], ["other.csv", "unknown", false, false]])
    );
    let (_, asides) = desk.replay(line).unwrap();
    assert!(asides.starts_with("other.csv: model ") && asides.contains("cond"), "{asides}");
}

#[test]
fn bad_input_is_refused_with_the_option_that_settles_it() {
    let desk = Desk::new();
    desk.train();
    desk.write("a.csv", "pH,cond", 50, |row| water(row, 0.0, 0.0));
    let names: Vec<String> = (0..18).map(|place| format!("c{place}")).collect();
    desk.write("wide.csv", &names.join(","), 50, |row| vec![water(row, 0.0, 0.0); 9].join(","));
    for (line, message) in [
        ("@wide.csv", "has 18 channels, and a probe has at most 16. Pick some with --channels"),
        ("@a.csv --limit redox>5", "--limit names the channel \"redox\""),
        ("@a.csv --limit pH=5", "expected CHANNEL<VALUE"),
        ("@a.csv --sensitivity NaN", "expected a number above 0"),
        ("@a.csv --rebaseline-after 0s", "must be more than 0"),
        ("@a.csv --model @a.csv", "cannot use the model"),
        ("@a.csv --model @model --harmless rain", "--harmless names \"rain\""),
        ("@a.csv @missing.csv", "1 of 2 files could not be replayed"),
    ] {
        let error = desk.replay(line).unwrap_err().to_string();
        assert!(error.contains(message), "{line}: {error}");
    }
}
