//! Tells from its name what a column holds, and which values that can have.

use std::ops::RangeInclusive;

use crate::Error;

/// Something that a column may hold.
#[derive(Debug)]
pub struct Role {
    /// As `--column` and a model file name it.
    pub key: &'static str,
    /// What a name begins with, without case or punctuation. Earlier groups are preferred.
    spellings: &'static [&'static [&'static str]],
    /// A name with one of these in it means something else.
    unless: &'static [&'static str],
    pub possible: RangeInclusive<f32>,
}

/// For a reading that is not known by name.
pub const ANY_VALUE: RangeInclusive<f32> = -1e12..=1e12;

const fn role(
    key: &'static str,
    spellings: &'static [&'static [&'static str]],
    unless: &'static [&'static str],
    possible: RangeInclusive<f32>,
) -> Role {
    Role { key, spellings, unless, possible }
}

/// The ranges are those of any water, raw sewage included: what is merely bad must stay in.
pub static READINGS: [Role; 7] = [
    role(
        "coliform",
        &[
            &["totalcoliform", "totalcoliforms", "coliformtotal", "tco", "tc"],
            &["coliform", "coliforms"],
        ],
        &["fecal", "faecal"],
        0.0..=1e11,
    ),
    role("ph", &[&["ph"]], &["mv"], 0.0..=14.0),
    role(
        "oxygen",
        &[&["do", "dissolvedoxygen", "odo"], &["oxygen"]],
        &["%", "sat", "demand"],
        0.0..=30.0,
    ),
    role("bod", &[&["bod", "biochemicaloxygendemand", "biologicaloxygendemand"]], &[], 0.0..=1e5),
    role(
        "temperature",
        &[&["watertemperature", "watertemp"], &["temperature", "temp"]],
        &["air"],
        -5.0..=60.0,
    ),
    role(
        "conductivity",
        &[&[
            "conductivity",
            "conductance",
            "specificconductance",
            "specificconductivity",
            "electricalconductivity",
            "spcond",
            "cond",
            "ec",
        ]],
        &[],
        0.0..=3e5,
    ),
    role("turbidity", &[&["turbidity", "turb"], &["ntu", "fnu"]], &[], 0.0..=1e5),
];

pub static STATION: Role = role(
    "station",
    &[
        &[
            "stationcode",
            "stationid",
            "stationno",
            "stationnumber",
            "stncode",
            "sitecode",
            "siteid",
        ],
        &["station", "site", "node"],
        &["location", "locations"],
    ],
    &[],
    ANY_VALUE,
);

pub static CALENDAR: [Role; 3] = [
    role("year", &[&["year"]], &[], ANY_VALUE),
    role("month", &[&["month"]], &[], ANY_VALUE),
    role("day", &[&["day"]], &["week", "year"], ANY_VALUE),
];

/// A column that only describes another.
const ASIDES: [&str; 7] = ["quality", "flag", "status", "qc", "unit", "remark", "method"];

impl Role {
    pub fn all() -> impl Iterator<Item = &'static Role> {
        READINGS.iter().chain([&STATION]).chain(&CALENDAR)
    }

    /// The reading that a column of this name holds.
    pub fn of_reading(name: &str) -> Option<&'static Role> {
        READINGS.iter().find(|role| role.rank(name).is_some())
    }

    /// Whole words must match, so that "D.O. (mg/l)" is oxygen and "Phosphate" is not pH.
    fn rank(&self, name: &str) -> Option<usize> {
        let name = name.to_lowercase();
        let words = Vec::from_iter(name.split(|c: char| !c.is_alphabetic()));
        if self.unless.iter().any(|part| name.contains(part))
            || words.iter().any(|word| ASIDES.contains(word))
        {
            return None;
        }
        let beginnings =
            Vec::from_iter((1..=words.len().min(8)).map(|count| words[..count].concat()));
        self.spellings
            .iter()
            .position(|group| beginnings.iter().any(|it| group.contains(&it.as_str())))
    }
}

/// A table's names, and what the user has said of them.
pub struct Columns<'a> {
    pub names: Vec<String>,
    /// Each role's key, with the name of its column.
    pub told: &'a [(String, String)],
}

impl Columns<'_> {
    pub fn find(&self, role: &Role) -> Result<Option<usize>, Error> {
        if let Some((_, name)) = self.told.iter().rfind(|(key, _)| key == role.key) {
            return self.named(name).map(Some);
        }
        let ranks =
            self.names.iter().enumerate().filter_map(|(at, name)| Some((role.rank(name)?, at)));
        let mut ranks = Vec::from_iter(ranks);
        ranks.sort_unstable();
        match ranks[..] {
            [(best, one), (next, other), ..] if best == next => Err(Error::TwoColumnsFor {
                role: role.key.into(),
                one: self.names[one].clone(),
                other: self.names[other].clone(),
            }),
            _ => Ok(ranks.first().map(|&(_, at)| at)),
        }
    }

    /// `input` is a reading's key, or else a column's name. Gives its place and its possible values.
    pub fn find_input(&self, input: &str) -> Result<(usize, RangeInclusive<f32>), Error> {
        let Some(role) = READINGS.iter().find(|role| role.key.eq_ignore_ascii_case(input)) else {
            let possible = Role::of_reading(input).map_or(ANY_VALUE, |role| role.possible.clone());
            return Ok((self.named(input)?, possible));
        };
        let missing = || Error::NoColumnFor { role: role.key.into(), names: self.names.clone() };
        Ok((self.find(role)?.ok_or_else(missing)?, role.possible.clone()))
    }

    fn named(&self, name: &str) -> Result<usize, Error> {
        let wanted = name.trim().to_lowercase();
        let mut places =
            (0..self.names.len()).filter(|&at| self.names[at].to_lowercase() == wanted);
        match (places.next(), places.next()) {
            (Some(only), None) => Ok(only),
            (Some(_), Some(_)) => Err(Error::RepeatedName(name.into())),
            (None, _) => Err(Error::NoColumnNamed { name: name.into(), names: self.names.clone() }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn readings_are_known_by_their_usual_names_and_not_by_lookalikes() {
        for (name, key) in [
            ("D.O. (mg/l)", Some("oxygen")),
            ("Dissolved Oxygen (%Saturation)", None),
            ("BOD5", Some("bod")),
            ("Biochemical oxygen demand", Some("bod")),
            ("Total_Coliform MPN", Some("coliform")),
            ("Coliform, faecal", None),
            ("Phosphate", None),
            ("pH [quality]", None),
            ("E. coli", None),
            ("Temp air", None),
        ] {
            assert_eq!(Role::of_reading(name).map(|role| role.key), key, "{name}");
        }
    }
}
