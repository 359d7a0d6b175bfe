//! Labels: when two are the same, and what a path says of one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// Words that number a run and say nothing of its substance.
const RUN_WORDS: [&str; 14] = [
    "run", "rep", "repeat", "trial", "test", "take", "dose", "sample", "log", "data", "exp", "day",
    "copy", "r",
];

/// The same for labels that differ only in case or in what separates their words.
pub fn key(label: &str) -> String {
    let words = label.split(is_separator).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect::<Vec<_>>().join(" ")
}

/// Whether a label stands for plain water without the user saying so.
pub fn means_water(label: &str) -> bool {
    ["", "background", "baseline", "blank"].contains(&key(label).as_str())
}

/// For each key, the commonest way to write it.
pub fn spellings<'a>(labels: impl Iterator<Item = &'a str>) -> BTreeMap<String, String> {
    let mut counts = BTreeMap::<&str, usize>::new();
    labels.for_each(|label| *counts.entry(label).or_default() += 1);
    let mut rarest_first: Vec<_> = counts.into_iter().rev().collect();
    rarest_first.sort_by_key(|&(_, count)| count);
    rarest_first.into_iter().map(|(label, _)| (key(label), label.to_owned())).collect()
}

/// The label of each file, from its name or its folder's. Empty where neither gives one.
pub fn from_paths(paths: &[&Path]) -> Vec<String> {
    let files: Vec<String> = paths.iter().map(|path| file_label(path)).collect();
    let folders: Vec<String> = paths.iter().map(|path| folder_label(path)).collect();
    let kinds =
        |labels: &[String]| labels.iter().map(|label| key(label)).collect::<BTreeSet<_>>().len();
    // Names that are all alike, or all different, do not sort runs into substances.
    let by_folder = (2..paths.len()).contains(&kinds(&folders))
        && (kinds(&files) == 1 || kinds(&files) == paths.len());
    let choose =
        |(file, folder): (String, String)| if by_folder || file.is_empty() { folder } else { file };
    files.into_iter().zip(folders).map(choose).collect()
}

fn file_label(path: &Path) -> String {
    without_run_number(&path.file_stem().unwrap_or_default().to_string_lossy()).to_owned()
}

fn folder_label(path: &Path) -> String {
    let path = std::path::absolute(path).unwrap_or_default();
    let name = path.parent().and_then(Path::file_name).unwrap_or_default();
    let name = name.to_string_lossy();
    if without_run_number(&name).is_empty() { String::new() } else { name.into_owned() }
}

/// "sodium chloride run 2", "AMMONIA_3" and "ammonia3" lose their ends; "H2O2" and "KNO3" do not.
fn without_run_number(name: &str) -> &str {
    let is_break = |c: char| is_separator(c) || "().#".contains(c);
    let name = name.trim_end_matches(|c| c != ')' && is_break(c));
    let unbracketed = name.trim_end_matches(')');
    let word = unbracketed.rsplit(is_break).next().unwrap_or_default();
    let before = &unbracketed[..unbracketed.len() - word.len()];
    let letters = word.trim_end_matches(|c: char| c.is_ascii_digit());
    let numbers_the_run =
        letters.is_empty() || RUN_WORDS.contains(&letters.to_lowercase().as_str());
    if word.is_empty() {
        name
    } else if numbers_the_run {
        without_run_number(before)
    } else if letters.len() < word.len() && is_plain_word(letters) {
        &name[..before.len() + letters.len()]
    } else {
        name
    }
}

/// As opposed to a formula, which is short or changes case within.
fn is_plain_word(word: &str) -> bool {
    let rest = || word.chars().skip(1);
    rest().count() >= 3 && (rest().all(char::is_lowercase) || rest().all(char::is_uppercase))
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || c == '_' || c == '-'
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(paths: &[&str]) -> Vec<String> {
        from_paths(&paths.iter().map(Path::new).collect::<Vec<_>>())
    }

    #[test]
    fn a_name_loses_its_run_number_and_keeps_its_formula() {
        for (path, label) in [
            ("x/AMMONIA_3.csv", "AMMONIA"),
            ("x/sodium chloride run 2.csv", "sodium chloride"),
            ("x/ethanol-2024-05-01 (2).csv", "ethanol"),
            ("x/Acetone12.csv", "Acetone"),
            ("x/H2O2.csv", "H2O2"),
            ("x/KNO3_1.csv", "KNO3"),
            ("x/NaHCO3.csv", "NaHCO3"),
            ("x/2-propanol_rep2.csv", "2-propanol"),
            ("x/iron(III).csv", "iron(III)"),
            ("AMMONIA/run1.csv", "AMMONIA"),
            ("AMMONIA/007.csv", "AMMONIA"),
            ("day 1/run 2.csv", ""),
        ] {
            assert_eq!(labels(&[path]), [label], "{path}");
        }
    }

    #[test]
    fn folders_label_the_files_whose_names_do_not_group_them() {
        assert_eq!(
            labels(&["acid/probe_1.csv", "acid/probe_2.csv", "salt/probe_1.csv"]),
            ["acid", "acid", "salt"]
        );
        assert_eq!(
            labels(&["acid/monday.csv", "acid/friday.csv", "salt/sunday.csv"]),
            ["acid", "acid", "salt"]
        );
        assert_eq!(
            labels(&["may/acid_1.csv", "may/salt_1.csv", "june/acid_1.csv"]),
            ["acid", "salt", "acid"]
        );
    }
}
