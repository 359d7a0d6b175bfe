//! The model, as the real training and the real detector see it.

use std::sync::Arc;
use std::time::Duration;

use spillwatch_detect::{Detector, Finding, Model, Namer, Phase, Sample, Settings};
use spillwatch_learn::{Plan, load_runs, train};
use spillwatch_simulator::{Dose, Probe, Source, Substance, write_campaign};

use crate::readings;

fn findings(mut probe: Probe, rows: usize, model: Option<&Arc<Model>>) -> Vec<Finding> {
    let channels: Vec<_> = probe.channels().iter().map(|each| each.name.to_owned()).collect();
    let namer = model.map(|model| Namer::fit(Arc::clone(model), &channels).unwrap());
    let mut detector = Detector::new(&channels, &Settings::default(), namer);
    let mut findings = Vec::new();
    for (row, readings) in (0..).zip(&readings(&mut probe, rows)) {
        let sample = Sample { row, clock_ms: row * 1600, readings, maintenance: false };
        detector.observe(sample, &mut findings);
    }
    findings
}

#[test]
fn a_quiet_day_raises_nothing() {
    assert_eq!(findings(Probe::new(1, vec![]), 54_000, None).len(), 0);
}

#[test]
fn a_campaign_teaches_the_names_of_spills_on_a_new_probe_and_no_others() {
    let substance = |name| Substance::named(name).unwrap();
    let taught = ["AMMONIA", "SULPHURIC_ACID", "NELSEN"];
    let folder = tempfile::tempdir().unwrap();
    let paths = write_campaign(folder.path(), &taught.map(substance), 5, 1).unwrap();
    let model = Arc::new(train(&load_runs(&paths, &Plan::default()).unwrap()).unwrap().model);
    assert!(model.simulated());

    for (seed, name) in (1..).zip(taught.into_iter().chain(["HYDROGEN_PEROXIDE"])) {
        let (at, lasts) = (Duration::from_mins(10), Duration::from_mins(15));
        let dose = Dose { substance: substance(name), at, lasts, strength: 1.0 };
        let findings = findings(Probe::new(seed, vec![dose]), 2000, Some(&model));
        let verdicts = findings.into_iter().filter_map(|finding| match finding {
            Finding::Incident(Phase::Closed, incident) => Some(incident.verdict.unwrap().substance),
            _ => None,
        });
        assert_eq!(verdicts.collect::<Vec<_>>(), [taught.contains(&name).then(|| name.to_owned())]);
    }
}
