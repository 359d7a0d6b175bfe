//! `spillwatch push`: sends settings, a model or a command to gateways, and shows what they said.

mod answers;
mod downlinks;
mod network_server;
mod operator;
mod outcome;
mod publish;
mod request;
mod retained;
mod serial;
mod signer;

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::ensure;
use clap::ArgGroup;
use jiff::Timestamp;
use spillwatch_daemon::{Span, parse_time, printable, valid_name};

use answers::Answers;
use network_server::Queue;
use operator::Operator;
use outcome::{Outcome, State};
use publish::Signed;
use request::Request;

const USUAL_WAIT: Duration = Duration::from_mins(2);
const LONGEST_WAIT: Duration = Duration::from_hours(7 * 24);

#[derive(clap::Args)]
#[command(group(ArgGroup::new("what").required(true)))]
#[command(override_usage = "spillwatch push [OPTIONS] <FILE> --to <SITE>...
       spillwatch push [OPTIONS] <--samples <FROM> <TO>|--status> --to <SITE>...
       spillwatch push [OPTIONS] <--maintenance <DURATION>|--rebaseline|--connect> --to <SITE>...")]
pub struct Args {
    /// Settings in TOML, or a model. An empty file goes back to the gateway's own settings
    #[arg(group = "what")]
    file: Option<PathBuf>,

    /// The sites, as each gateway's `site` names it
    #[arg(long, value_name = "SITE", required = true, num_args = 1.., value_delimiter = ',')]
    to: Vec<String>,

    /// Ask for the samples stored between two times, such as "2027-03-01 14:30" or "2 h ago"
    #[arg(long, group = "what", num_args = 2, value_names = ["FROM", "TO"])]
    #[arg(value_parser = parse_time, action = clap::ArgAction::Set)]
    samples: Option<Vec<Timestamp>>,

    /// Send nothing, and show what became of the pushes that the broker holds
    #[arg(long, group = "what")]
    status: bool,

    /// By LoRaWAN: hold back alerts for up to an hour. "0 min" ends it
    #[arg(long, group = "what", value_name = "DURATION")]
    maintenance: Option<Span>,

    /// By LoRaWAN: learn the baseline again
    #[arg(long, group = "what")]
    rebaseline: bool,

    /// By LoRaWAN: connect to the broker now
    #[arg(long, group = "what")]
    connect: bool,

    /// Only this node, for a model, --samples, --maintenance or --rebaseline [default: all]
    #[arg(long, value_name = "NAME", conflicts_with_all = ["status", "connect"])]
    node: Option<String>,

    /// How long to wait for final answers [default: 2 min, or not at all with --status]
    #[arg(long, value_name = "DURATION")]
    wait: Option<Span>,

    /// The signing key, the broker and the LoRaWAN sites
    #[arg(long, value_name = "FILE", default_value = "operator.toml")]
    operator: PathBuf,

    /// Print JSON Lines
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let mut seen = HashSet::new();
    let sites =
        Vec::from_iter(args.to.iter().map(String::as_str).filter(|site| seen.insert(*site)));
    sites.iter().try_for_each(|site| valid_name(&format!("--to {}", printable(site)), site))?;
    let wait = args.wait.map(|wait| wait.0);
    ensure!(wait.is_none_or(|wait| wait <= LONGEST_WAIT), "--wait: expected a week at most");
    let request = Request::read(args)?;
    let operator = Operator::read(&args.operator)?;

    let mut outcomes = Vec::new();
    let result = match request {
        Some(request) => {
            send(&request, &sites, &operator, wait.unwrap_or(USUAL_WAIT), &mut outcomes)
        }
        None => look(&sites, &operator, wait.unwrap_or_default(), &mut outcomes),
    };
    // What was done before an error is shown all the same.
    let shown = outcome::show(outcomes, &sites, args.json);
    result.and(shown)
}

fn send(
    request: &Request,
    sites: &[&str],
    operator: &Operator,
    wait: Duration,
    outcomes: &mut Vec<Outcome>,
) -> anyhow::Result<()> {
    let order = request.order();
    let (by_mqtt, by_lorawan): (Vec<&str>, Vec<&str>) =
        sites.iter().partition(|site| order.is_some() && operator.has_mqtt(site));

    // Both are made ready, and their brokers reached, before either sends anything.
    let order = order.filter(|_| !by_mqtt.is_empty());
    let signed = order.map(|order| Signed::prepare(&order, &by_mqtt, operator)).transpose()?;
    let queue = Queue::prepare(request, &by_lorawan, operator)?;

    queue.send(outcomes)?;
    let Some(signed) = signed else { return Ok(()) };
    let answers = signed.publish(request.model_file())?;
    answers.gather(wait, outcomes)
}

fn look(
    sites: &[&str],
    operator: &Operator,
    wait: Duration,
    outcomes: &mut Vec<Outcome>,
) -> anyhow::Result<()> {
    let (by_mqtt, by_lorawan): (Vec<&str>, Vec<&str>) =
        sites.iter().partition(|site| operator.has_mqtt(site));
    let reason = "it has LoRaWAN alone, so see its queue on the network server";
    outcomes
        .extend(by_lorawan.iter().map(|site| Outcome::new(site, State::NoPush).because(reason)));
    if by_mqtt.is_empty() {
        return Ok(());
    }
    Answers::to_held_pushes(operator.mqtt()?, &by_mqtt, outcomes)?.gather(wait, outcomes)
}
