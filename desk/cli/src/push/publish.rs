//! Signs an order for each site, and leaves it on the broker.

use anyhow::Context;
use spillwatch_fleet::Broker;
use spillwatch_messages::FORMAT;
use spillwatch_messages::push::{Kind, Order, Push, model_file_topic};

use super::answers::Answers;
use super::operator::Operator;
use super::retained::{Held, Retained};
use super::serial;
use super::signer::Signer;

/// Each is read back whole, so this bounds the memory that it takes.
const MODEL_FILES_AT_ONCE: usize = 50;

pub struct Signed<'a> {
    retained: Retained<'a>,
    kind: Kind,
    /// By site.
    payloads: Vec<(&'a str, Vec<u8>)>,
}

impl<'a> Signed<'a> {
    /// Publishes nothing.
    pub fn prepare(
        order: &Order,
        sites: &[&'a str],
        operator: &'a Operator,
    ) -> anyhow::Result<Self> {
        let (mqtt, kind) = (operator.mqtt()?, order.kind());
        let signer = Signer::unlock(operator)?;
        let retained = Retained::fetch(mqtt, sites, &[kind])?;
        let seal = |&site: &&'a str| {
            let serial = serial::choose(&retained, site, kind)?;
            let push = Push { format: FORMAT, site: site.into(), serial, order: order.clone() };
            Ok((site, signer.seal(&push)?))
        };
        let payloads = sites.iter().map(seal).collect::<anyhow::Result<_>>()?;
        Ok(Self { retained, kind, payloads })
    }

    pub fn publish(self, model_file: Option<&[u8]>) -> anyhow::Result<Answers<'a>> {
        let Self { retained, kind, payloads } = self;
        // On a connection of its own, or what it reads back would mix with the answers.
        let mut broker = Broker::connect(retained.mqtt)?;
        // First, since a gateway fetches the file as soon as it sees the order.
        if let Some(file) = model_file {
            let topic = |site| model_file_topic(&retained.mqtt.topic_prefix, site);
            let files = Vec::from_iter(payloads.iter().map(|(site, _)| (topic(site), file)));
            files.chunks(MODEL_FILES_AT_ONCE).try_for_each(|files| broker.retain(files))?;
        }
        let orders =
            payloads.iter().map(|(site, payload)| (retained.push_topic(site, kind), &payload[..]));
        broker.retain(&Vec::from_iter(orders)).context(
            "the push did not reach every site's topic, and --status shows which it did",
        )?;

        for (site, _) in payloads.iter().filter(|(site, _)| is_unanswered(&retained, site, kind)) {
            eprintln!(
                "note: {site}: this takes the place of a {kind} push that the gateway has not yet answered"
            );
        }
        let pushes = payloads.iter().map(|(site, payload)| (*site, kind, Held::of(payload)));
        Ok(Answers::new(retained, pushes))
    }
}

fn is_unanswered(retained: &Retained, site: &str, kind: Kind) -> bool {
    let answered = retained.receipt(site, kind).map(|receipt| receipt.push);
    retained.push(site, kind).is_some_and(|held| Some(held.digest) != answered)
}
