//! Reads the list of sites, as a spreadsheet saves it.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use csv::{ReaderBuilder, StringRecord};
use spillwatch_daemon::{printable, read_text_within, valid_name};
use spillwatch_fleet::{Eui, Register};

/// The header is looked for among so many rows.
const TITLE_ROWS: usize = 30;
const MOST_MISTAKES: usize = 20;

/// Each column's names, without case, spaces or punctuation. The first that is there is taken.
const COLUMNS: [&[&str]; 7] = [
    &["site", "sitename", "siteid", "name", "id"],
    &["address", "location"],
    &["latitude", "lat"],
    &["longitude", "lon", "long", "lng"],
    &["nodes", "node", "probes"],
    &["links", "link"],
    &["deveui", "deviceeui", "eui"],
];

/// Where each of [`COLUMNS`] is.
type Places = [Option<usize>; COLUMNS.len()];

pub struct Row {
    pub line: u64,
    pub site: String,
    pub address: Option<String>,
    pub latitude: Option<f64>,
    pub longitude: Option<f64>,
    /// With none, those of the template.
    pub nodes: Vec<String>,
    /// The tables `mqtt` and `lorawan`. With none, those of the template.
    pub links: Vec<&'static str>,
    pub dev_eui: Option<Eui>,
}

pub fn read(path: &Path) -> Result<Vec<Row>> {
    let text =
        read_text_within(path, Register::MAX_BYTES)?.replace("\r\n", "\n").replace('\r', "\n");
    let (separator, above, header) = find_header(&text)
        .with_context(|| format!("{}: no row is a header with a column `site`", path.display()))?;
    let places = places(&header);
    for (_, name) in
        header.iter().enumerate().filter(|(at, it)| !it.is_empty() && !places.contains(&Some(*at)))
    {
        eprintln!("warning: the column `{}` is not used", printable(name));
    }
    let (mut rows, mut lines, mut mistakes) = (Vec::new(), HashMap::new(), Vec::new());
    for record in records(&text, separator)
        .skip(above + 1)
        .filter(|it| it.iter().any(|cell| !cell.is_empty()))
    {
        // The reader's place is before any empty lines that it passed over.
        let (line, byte) = record.position().map_or((0, 0), |it| (it.line(), it.byte() as usize));
        let line = line + text.bytes().skip(byte).take_while(|byte| *byte == b'\n').count() as u64;
        if record == header {
            continue;
        }
        let at = || format!("{}:{line}", path.display());
        let is_row = |line: &str| line.split(char::from(separator)).count() >= header.len();
        let swallows_rows = record.iter().any(|cell| cell.lines().skip(1).any(is_row));
        ensure!(
            !swallows_rows,
            "{}: a quote seems to be left open, and takes in the next row",
            at()
        );
        let row = Row::read(line, &record, header.len(), places).and_then(|row| {
            for own in [row.site.to_lowercase()]
                .into_iter()
                .chain(row.dev_eui.map(|eui| format!("DevEUI {eui}")))
            {
                if let Some(other) = lines.insert(own.clone(), line) {
                    bail!("{own} is on line {other} too");
                }
            }
            Ok(row)
        });
        match row {
            Ok(row) => rows.push(row),
            Err(error) => mistakes.push(format!("{}: {error:#}", at())),
        }
        if mistakes.len() == MOST_MISTAKES {
            break;
        }
        ensure!(
            rows.len() <= Register::MAX_SITES,
            "{}: there are more than {} sites",
            at(),
            Register::MAX_SITES
        );
    }
    ensure!(mistakes.is_empty(), "{}", mistakes.join("\n       "));
    ensure!(!rows.is_empty(), "{}: there is no site below the header", path.display());
    Ok(rows)
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let mut reader = ReaderBuilder::new();
    reader.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
    // Text that is in memory, with rows of any length, cannot fail to be read.
    reader.from_reader(text.as_bytes()).into_records().flatten()
}

/// The separator, the rows above it, and the row that names the most columns.
fn find_header(text: &str) -> Option<(u8, usize, StringRecord)> {
    let rows = b",;\t|".iter().flat_map(|&separator| {
        records(text, separator)
            .take(TITLE_ROWS)
            .enumerate()
            .map(move |(above, row)| (separator, above, row))
    });
    rows.filter(|(.., row)| places(row)[0].is_some())
        .min_by_key(|(.., row)| places(row).iter().filter(|place| place.is_none()).count())
}

fn places(header: &StringRecord) -> Places {
    let plain = |cell: &str| cell.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let cells = Vec::from_iter(header.iter().map(plain));
    COLUMNS.map(|names| names.iter().find_map(|name| cells.iter().position(|cell| cell == name)))
}

impl Row {
    fn read(line: u64, record: &StringRecord, width: usize, places: Places) -> Result<Self> {
        ensure!(
            record.iter().skip(width).all(str::is_empty),
            "it has more cells than the header. Put quotes around one that holds the separator"
        );
        let [site, address, latitude, longitude, nodes, links, dev_eui] =
            places.map(|place| record.get(place?).filter(|cell| !cell.is_empty()));
        let site = site.context("the site has no name")?;
        valid_name(&printable(site), site)?;
        words(nodes)
            .try_for_each(|name| valid_name(&format!("nodes: {}", printable(name)), name))?;
        let link = |word: &str| match &*word.to_lowercase() {
            "mqtt" | "cellular" => Ok(&["mqtt"][..]),
            "lorawan" | "lora" => Ok(&["lorawan"][..]),
            "both" => Ok(&["mqtt", "lorawan"][..]),
            _ => {
                Err(anyhow!("links: expected mqtt, lorawan or both, and not `{}`", printable(word)))
            }
        };
        let dev_eui = dev_eui.map(|cell| cell.trim_start_matches('\'').parse()).transpose();
        Ok(Self {
            line,
            site: site.into(),
            address: address.map(|it| Vec::from_iter(it.split_whitespace()).join(" ")),
            latitude: latitude
                .map(|cell| degrees("latitude", cell, 90.0, ['N', 'S']))
                .transpose()?,
            longitude: longitude
                .map(|cell| degrees("longitude", cell, 180.0, ['E', 'W']))
                .transpose()?,
            nodes: words(nodes).map(String::from).collect(),
            links: words(links).map(link).collect::<Result<Vec<_>>>()?.concat(),
            dev_eui: dev_eui.map_err(|problem| anyhow!("dev_eui: {problem}"))?,
        })
    }
}

fn words(cell: Option<&str>) -> impl Iterator<Item = &str> {
    let words = cell.unwrap_or_default().split(|c: char| c.is_whitespace() || ",;|+/".contains(c));
    words.filter(|word| !word.is_empty())
}

/// No coordinate has thousands, so a comma is a decimal mark.
fn degrees(column: &str, cell: &str, most: f64, [positive, negative]: [char; 2]) -> Result<f64> {
    let text = cell.to_uppercase().replace(',', ".").replace('\u{2212}', "-");
    let (sign, size) = match (text.strip_suffix(positive), text.strip_suffix(negative)) {
        (Some(size), _) => ("+", size),
        (_, Some(size)) => ("-", size),
        _ => ("", &*text),
    };
    let signed = format!("{sign}{}", size.trim_end_matches(['°', ' ']));
    signed.parse().ok().filter(|degrees: &f64| degrees.abs() <= most).with_context(|| {
        format!(
            "{column}: expected decimal degrees from -{most} to {most}, and not `{}`",
            printable(cell)
        )
    })
}
