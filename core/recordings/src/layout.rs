//! What each column of a log is for.

use serde::{Deserialize, Serialize};

use crate::error::{Fault, Problem};
use crate::header::Header;
use crate::names::{self, Meaning, Reason};
use crate::records::Records;
use crate::table::Table;
use crate::timing::{self, Format, Offer};
use crate::{DateOrder, Decimal, Options, cells, number, survey};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Role {
    /// With its place among the channels.
    Channel(usize),
    /// Would be a channel, but has held no number so far.
    Silent,
    Time(Format),
    SampleClock,
    Label,
    Node,
    Flags,
    Ignored(Reason),
}

/// A column that is not read.
#[derive(Clone, Debug, PartialEq)]
pub struct Ignored<'a> {
    /// Counted from 1.
    pub column: usize,
    pub name: &'a str,
    pub reason: Reason,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub header: Header,
    /// `None` while no number has had a mark.
    pub decimal: Option<Decimal>,
    pub date_order: DateOrder,

    pub roles: Vec<Role>,
    pub channels: Vec<String>,
}

impl Layout {
    /// Reads as much as it takes to settle the layout, and goes back to the first row of data.
    pub fn settle(table: Table, records: &mut Records, options: &Options) -> Result<Self, Fault> {
        let vendor_log = names::is_vendor_log(&table.header.names);
        let meanings: Vec<_> =
            table.header.names.iter().map(|name| names::meaning(name, vendor_log)).collect();
        let at_header = |problem: Problem| problem.at(table.header_line);
        let name_of = |column: usize| match &meanings[column] {
            Meaning::Reading(name) => name.as_str(),
            _ => table.header.names[column].as_str(),
        };

        let mut roles = roles(&table, &meanings);
        let mut chosen = Vec::new();
        for wanted in &options.channels {
            chosen.push(find_channel(wanted, &table, &roles, name_of).map_err(at_header)?);
        }
        if !chosen.is_empty() {
            let silent = roles.iter_mut().filter(|role| **role == Role::Silent);
            silent.for_each(|role| *role = Role::Ignored(Reason::NotAskedFor));
            chosen.iter().for_each(|&column| roles[column] = Role::Silent);
        }

        records.go_to(table.data_start)?;
        let found = survey::run(records, &table.header, &roles, options)?;
        records.go_to(table.data_start)?;

        // An export lists the channels that its node had, even one that was dead throughout.
        let exported = roles.contains(&Role::SampleClock) && roles.contains(&Role::Flags);
        if chosen.is_empty() {
            let is_channel =
                |&c: &usize| roles[c] == Role::Silent && (exported || found.has_numbers[c]);
            chosen = (0..roles.len()).filter(is_channel).collect();
        }
        if !chosen.iter().any(|&column| exported || found.has_numbers[column]) {
            return Err(Problem::NoChannels.into());
        }
        let mut channels: Vec<String> = Vec::new();
        let mut taken = std::collections::BTreeSet::new();
        for column in chosen {
            if !taken.insert(name_of(column).to_lowercase()) {
                return Err(at_header(Problem::RepeatedChannel(name_of(column).to_owned())));
            }
            roles[column] = Role::Channel(channels.len());
            channels.push(name_of(column).to_owned());
        }
        let survey::Findings { decimal, date_order, .. } = found;
        Ok(Self { header: table.header, decimal, date_order, roles, channels })
    }

    pub fn ignored(&self) -> impl Iterator<Item = Ignored<'_>> {
        let columns = self.roles.iter().zip(&self.header.names).take(self.header.width()).zip(1..);
        columns.filter_map(|((role, name), column)| match *role {
            Role::Ignored(reason) => Some(Ignored { column, name, reason }),
            Role::Silent => Some(Ignored { column, name, reason: Reason::NoNumbers }),
            _ => None,
        })
    }
}

/// The roles that names and the first rows give, with every possible channel still silent.
pub fn roles(table: &Table, meanings: &[Meaning]) -> Vec<Role> {
    let rank =
        |meaning: &Meaning| if let Meaning::Label(rank) = meaning { Some(*rank) } else { None };
    let label =
        meanings.iter().enumerate().filter_map(|(c, meaning)| Some((rank(meaning)?, c))).min();
    let mut offers = Vec::new();
    let mut unreadable = None;
    let mut roles = Vec::new();
    for (column, meaning) in meanings.iter().enumerate() {
        let cells = table.sample.iter().filter_map(|row| row.get(column)).map(String::as_str);
        let cells: Vec<&str> = cells.filter(|cell| !timing::is_missing(cell)).collect();
        let named = matches!(meaning, Meaning::Time(_));
        let format = Format::of(&table.header.names[column], meaning, &cells);
        if let Some(format) = format {
            let fractions =
                cells.iter().all(|cell| number::roughly(cell).is_some_and(|value| value < 1.0));
            offers.push(Offer { column, format, named, fractions });
        } else if named && !cells.is_empty() {
            unreadable = unreadable.or(Some(column));
        }
        roles.push(match meaning {
            Meaning::Reading(_) if format.is_none_or(Format::is_number) => Role::Silent,
            Meaning::Reading(_) | Meaning::Time(_) => Role::Ignored(Reason::OtherTime),
            Meaning::SampleClock => Role::SampleClock,
            Meaning::Label(rank) if label == Some((*rank, column)) => Role::Label,
            Meaning::Label(_) => Role::Ignored(Reason::OtherLabel),
            Meaning::Node => Role::Node,
            Meaning::Flags => Role::Flags,
            Meaning::Other(reason) => Role::Ignored(*reason),
        });
    }
    let mut times = timing::choose(offers);
    // Rather than go on without the time, let the first cell that cannot be read be reported.
    if let (Some(column), [] | [(_, Format::Date | Format::TimeOfDay)]) = (unreadable, &times[..]) {
        times = vec![(column, Format::DateAndTime)];
    }
    for (column, format) in times {
        roles[column] = Role::Time(format);
    }
    roles
}

/// A name may also ask for a column that would otherwise be ignored.
fn find_channel<'a>(
    wanted: &str,
    table: &Table,
    roles: &[Role],
    name_of: impl Fn(usize) -> &'a str,
) -> Result<usize, Problem> {
    let lower = wanted.trim().to_lowercase();
    let is_wanted = |name: &str| cells::text(name).trim().to_lowercase() == lower;
    let free = (0..roles.len()).filter(|&c| matches!(roles[c], Role::Silent | Role::Ignored(_)));
    let mut matches = free.filter(|&c| is_wanted(name_of(c)) || is_wanted(&table.header.names[c]));
    match (matches.next(), matches.next()) {
        (Some(column), None) => return Ok(column),
        (Some(_), Some(_)) => return Err(Problem::RepeatedChannel(wanted.to_owned())),
        (None, _) => {}
    }
    let known: Vec<&str> =
        (0..roles.len()).filter(|&c| roles[c] == Role::Silent).map(name_of).collect();
    let likeness = |name: &str| {
        let name: String = name.to_lowercase().chars().take(256).collect();
        if name.starts_with(&lower) {
            0.9
        } else {
            strsim::normalized_damerau_levenshtein(&name, &lower)
        }
    };
    let likeliest =
        known.iter().map(|name| (likeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0));
    let hint = match likeliest {
        Some((0.5.., name)) => format!("did you mean {name:?}?"),
        _ => format!("the log has {known:?}"),
    };
    Err(Problem::UnknownChannel { name: wanted.to_owned(), hint })
}
