//! `grade`, on made-up tables whose right answers are known.

use std::fmt::Write;
use std::fs;

use rand::prelude::*;
use serde_json::{Value, json};

use crate::support::*;

const RIVER_HEADER: &str = "Station,Year,Total coliform,pH,DO (mg/l),BOD\n";
/// Readings well inside the limits of A, B, C and D.
const TYPICAL: [[f32; 4]; 4] = [
    [15.0, 7.5, 8.0, 1.0],
    [200.0, 7.5, 7.0, 1.5],
    [2000.0, 7.5, 6.0, 2.0],
    [40_000.0, 7.5, 3.0, 8.0],
];
/// Keeps the fuzzy network's training short.
const BRIEFLY: &str = "--per-class 40 --budget 4";

fn bench_with(table: impl AsRef<[u8]>) -> Bench {
    let bench = Bench::new("");
    bench.append("table.csv", table);
    bench
}

/// Eight stations from 2003 to 2018, each in the class that `class` gives for its number and the year.
fn rivers(class: fn(usize, usize) -> usize) -> String {
    let (mut table, mut chance) = (RIVER_HEADER.to_owned(), StdRng::seed_from_u64(1));
    for (station, year) in (0..8).flat_map(|station| (2003..2019).map(move |year| (station, year)))
    {
        let readings = TYPICAL[class(station, year)]
            .map(|it| format!("{:.2}", it * chance.random_range(0.95..1.05)));
        writeln!(table, "S{station},{year},{}", readings.join(",")).unwrap();
    }
    table
}

/// 300 days of a buoy. `day` gives each one's temperature and turbidity class; the other inputs are noise.
fn buoy(day: fn(usize) -> (f32, usize)) -> String {
    let mut table = "date,pH,Temperature,Conductivity,Turbidity\n".to_owned();
    let (first, mut chance) = (jiff::civil::date(2024, 1, 1), StdRng::seed_from_u64(1));
    for (at, date) in first.series(jiff::Span::new().days(1)).take(300).enumerate() {
        let (temperature, class) = day(at);
        let [ph, conductivity] = [7.0, 500.0].map(|usual| usual * chance.random_range(0.99..1.01));
        let turbidity = [0.5, 3.0, 20.0][class] * chance.random_range(0.9..1.1);
        writeln!(table, "{date},{ph:.2},{temperature:.2},{conductivity:.1},{turbidity:.2}")
            .unwrap();
    }
    table
}

fn warm_is_turbid(day: usize) -> (f32, usize) {
    ((10 + day % 3 * 8) as f32 + (day % 7) as f32 / 4.0, day % 3)
}

#[track_caller]
fn accuracy(lines: &[Value], method: &str, by: &str) -> f64 {
    grade_figure(lines, "accuracy", method, by)
}

fn classes(lines: &[Value]) -> Vec<&str> {
    lines.iter().map(|line| line["class"].as_str().unwrap()).collect()
}

#[test]
fn the_rule_gives_each_row_its_class_and_cause_and_names_stay_text() {
    let rows = "weir,2020,50,6.5,6,2\n=1+1,2020,501,7,4.5,1\nmill,2021,,7,8,1\nmill,2022,,7,<4,1\nford,2022,9,200,8,1\n";
    let bench = bench_with([RIVER_HEADER, rows].concat());
    let output = bench.desk("grade apply table.csv").output().unwrap();
    let [grades, warnings] =
        [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert_eq!(
        Vec::from_iter(grades.lines()),
        [
            "line,station,time,class,limited_by,impossible",
            "2,weir,2020,A,,",
            "3,\"'=1+1\",2020,C,\"coliform oxygen\",",
            "4,mill,2021,unknown,,",
            "5,mill,2022,D,oxygen,",
            "6,ford,2022,unknown,,\"pH is 200\"",
        ]
    );
    assert!(warnings.contains("can only be 0 to 14 (first on line 6)"), "{warnings}");
}

#[test]
fn a_table_as_a_spreadsheet_saves_it_is_graded_like_a_clean_one() {
    let clean = rivers(|station, year| (station + year) % 4);
    let saved =
        clean.to_uppercase().replace(',', ";").replace('.', ",").replace('\n', "\r\n;;;;;\r\n");
    let saved = saved.replacen(";;;;;", ";;MPN;;mg;mg", 1);
    let bench = bench_with(clean);
    bench.append("saved.csv", format!("\u{feff}River survey;;;;;\r\n\r\n{saved}"));
    let [clean, saved] = ["table", "saved"].map(|name| {
        let lines = json_lines(&mut bench.desk(&format!("grade apply {name}.csv --json")));
        Vec::from_iter(
            lines.iter().map(|it| ["station", "time", "class"].map(|key| it[key].clone())),
        )
    });
    assert_eq!(clean[1], ["S0", "2004", "A"]);
    assert_eq!(saved, clean);
}

#[test]
fn a_month_may_be_spelled_in_any_usual_way_and_an_open_date_order_is_asked_for() {
    let dated = |columns: &str, date: &str| {
        bench_with(format!("{columns},Total coliform,pH,DO,BOD\n{date},20,7,8,1\n"))
    };
    for (columns, date, time) in [
        ("Date", "2024-03", "2024-03-01"),
        ("Date", "March 2024", "2024-03-01"),
        ("Date", "03/2024", "2024-03-01"),
        ("Date", "25.03.2024", "2024-03-25"),
        ("Date", "2024-03-25 13:05", "2024-03-25T13:05:00"),
        ("Month,Year", "Mar,2024", "2024-03"),
    ] {
        let lines = json_lines(&mut dated(columns, date).desk("grade apply table.csv --json"));
        assert_eq!(lines[0]["time"], time, "{date}");
    }
    let open = dated("Date", "01/03/2024");
    assert!(refusal(&mut open.desk("grade apply table.csv")).contains("--date-order"));
    assert!(
        stdout(&mut open.desk("grade apply table.csv --date-order dmy")).contains("2024-03-01")
    );
}

#[test]
fn the_river_network_is_scored_by_station_with_the_random_split_beside_it() {
    let table = rivers(|station, year| (station + year) % 4);
    let respelled = [("S0", "s0"), ("S1", "S1.0"), ("S2", "S2."), ("S3", "Ｓ3")];
    let bench =
        bench_with(respelled.iter().fold(table, |table, (old, new)| table.replacen(old, new, 3)));
    let lines = json_lines(&mut bench.desk("grade evaluate river table.csv --folds 2 --json"));
    assert_eq!(["station", "random"].map(|by| accuracy(&lines, "network", by)), [1.0; 2]);
    assert_eq!(accuracy(&lines, "commonest_class", "station"), 0.25);
    let summary = lines.last().unwrap();
    assert_eq!(summary["stations"], 8);
    assert_eq!((&summary["by"], &summary["cases"]), (&json!("station"), &json!([32, 32, 32, 32])));
}

#[test]
fn an_impossible_value_is_reported_and_leaves_no_trace_in_the_model() {
    let bench = bench_with(rivers(|station, _| station % 4));
    stdout(&mut bench.desk("grade train river table.csv --out clean"));
    bench.append("table.csv", "S0,2019,15,200,8,1\n");
    let lines = json_lines(&mut bench.desk("grade train river table.csv --out model --json"));
    assert_eq!(
        lines[0],
        json!({ "kind": "impossible", "line": 130, "column": "pH", "value": 200.0 })
    );
    let [clean, model] = ["clean", "model"].map(|name| fs::read(bench.path(name)).unwrap());
    assert_eq!(model, clean);
    let grades = json_lines(&mut bench.desk("grade apply table.csv --model model --json"));
    assert!(grades.iter().all(|grade| grade["class"] == grade["by_rule"]));
    assert_eq!(classes(&grades[126..]), ["D", "D", "unknown"]);
}

#[test]
fn the_forecast_learns_a_swing_that_same_as_last_time_always_misses() {
    let bench = bench_with(rivers(|station, year| (station + year) % 2 * 3));
    let lines = json_lines(&mut bench.desk("grade evaluate forecast table.csv --folds 2 --json"));
    assert_eq!(["network", "same_as_last"].map(|it| accuracy(&lines, it, "time")), [1.0, 0.0]);
    stdout(&mut bench.desk("grade train forecast table.csv --out model"));
    let next = json_lines(&mut bench.desk("grade apply table.csv --model model --json"));
    assert_eq!(classes(&next), ["D", "A"].repeat(4));
    assert!(next.iter().all(|line| line["time"] == "2019"));
}

#[test]
fn every_turbidity_method_learns_a_real_link_and_a_model_grades_rows_without_turbidity() {
    let bench = bench_with(buoy(warm_is_turbid));
    let lines = json_lines(
        &mut bench.desk(&format!("grade evaluate turbidity table.csv --folds 2 {BRIEFLY} --json")),
    );
    for method in [
        "fuzzy_atom_search",
        "fuzzy_random_search",
        "fuzzy_published",
        "neighbours",
        "naive_bayes",
        "random_forest",
    ] {
        assert!(accuracy(&lines, method, "time") > 0.85, "{method}: {lines:?}");
    }
    stdout(&mut bench.desk(&format!("grade train turbidity table.csv --out model {BRIEFLY}")));
    bench.append("new.csv", "cond,temp,ph\n500,10.5,7\n500,18.5,7\n500,26.5,7\n500,99,7\n");
    let grades = json_lines(&mut bench.desk("grade apply new.csv --model model --json"));
    assert_eq!(classes(&grades), ["acceptable", "permissible", "rejected", "unknown"]);
}

#[test]
fn a_score_that_comes_from_neighbouring_rows_shows_only_in_the_random_split() {
    // Temperature only tells the date, and the class changes every 25 days.
    let bench = bench_with(buoy(|day| (day as f32 / 10.0, day / 25 % 3)));
    let line = "grade evaluate turbidity table.csv --inputs temperature --per-class 100 --budget 1";
    let text = stdout(&mut bench.desk(line));
    let forest = text.lines().find_map(|line| line.strip_prefix("random forest")).unwrap();
    let figures: Vec<f64> = forest.split([' ', '±']).filter_map(|it| it.parse().ok()).collect();
    let (by_time, at_random) = (figures[0], figures[2]);
    assert!(by_time < 40.0 && at_random > 90.0, "{text}");
    assert!(text.contains("is not shown to differ from \"always the commonest class\""), "{text}");
}

#[test]
fn a_run_repeats_from_its_seed_on_any_number_of_cores() {
    let bench = bench_with(buoy(warm_is_turbid));
    bench.append("rivers.csv", rivers(|station, year| (station + year / 3) % 4));
    for task in [format!("turbidity table.csv {BRIEFLY}"), "forecast rivers.csv".into()] {
        let [first, again, other] = [(7, "1"), (7, "3"), (8, "3")].map(|(seed, threads)| {
            let mut command =
                bench.desk(&format!("grade evaluate {task} --folds 2 --seed {seed} --json"));
            let mut lines = json_lines(command.env("RAYON_NUM_THREADS", threads));
            // The summary would differ in any case, since it names the seed.
            lines.pop();
            lines
        });
        assert_eq!(first, again);
        assert_ne!(first, other);
    }
}

#[test]
fn mistakes_are_refused_with_their_cause_and_overwrite_no_table() {
    let table = rivers(|station, _| station % 4);
    let bench = bench_with(&table);
    bench.append("steady.csv", rivers(|_, _| 3));
    bench.append("short.csv", format!("{RIVER_HEADER}weir,2020,50,7,6,2\n"));
    bench.append("typo.csv", format!("{table}weir,2020,50,7..1,6,2\n"));
    bench.append("undated.csv", table.replace("Year", "Batch"));
    bench.append("buoy.csv", buoy(warm_is_turbid));
    let copied = |row: &str| {
        format!("{row},{}\n", row.rsplit(',').next().unwrap().replace("Turbidity", "Volts"))
    };
    bench.append("copy.csv", String::from_iter(buoy(warm_is_turbid).lines().map(copied)));
    for (line, cause) in [
        ("apply lost.csv", "lost.csv"),
        ("apply buoy.csv", "--column coliform=NAME"),
        ("apply table.csv --column ph=acidity", "no column is named \"acidity\""),
        ("apply typo.csv", "\"7..1\" in column \"pH\""),
        ("apply table.csv --model table.csv", "not a grade model"),
        ("train river table.csv --out table.csv", "something other than a model"),
        ("train river table.csv --out model --budget 3", "--budget is only for `turbidity`"),
        ("train river steady.csv --out model", "every row is in the class \"D\""),
        ("train forecast undated.csv --out model", "needs a column of dates"),
        ("evaluate river short.csv", "it takes 20"),
        ("evaluate turbidity buoy.csv --by station", "at least 2 different stations"),
        ("evaluate turbidity buoy.csv --limits 5,1", "two rising limits"),
        ("evaluate turbidity buoy.csv --inputs ph,Turbidity", "cannot be an input"),
        ("evaluate turbidity copy.csv --inputs ph,volts", "\"Volts\" is turbidity or a copy"),
    ] {
        let said = refusal(&mut bench.desk(&format!("grade {line}")));
        assert!(said.contains(cause), "{line}: {said}");
    }
    assert_eq!(bench.read("table.csv"), table);
    assert!(!bench.path("model").exists());
}
