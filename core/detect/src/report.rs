//! Where the parts of a detector put what they find at one sample.

use spillwatch_watch::Mark;

use crate::{Finding, Incident, Notice, NoticeKind, Phase};

pub(crate) struct Report<'a> {
    pub now: Mark,
    pub channels: &'a [String],
    pub last_number: &'a mut u64,
    pub findings: &'a mut Vec<Finding>,
}

impl Report<'_> {
    pub fn next_number(&mut self) -> u64 {
        *self.last_number += 1;
        *self.last_number
    }

    pub fn incident(&mut self, phase: Phase, mut incident: Incident) {
        incident.end = (phase == Phase::Closed).then_some(self.now);
        self.findings.push(Finding::Incident(phase, incident));
    }

    pub fn notice(&mut self, kind: NoticeKind) {
        self.findings.push(Finding::Notice(Notice { at: self.now, kind }));
    }
}
