//! What a `serial` node is told so that it can keep watch alone, and what it says of itself.

use spillwatch_messages::BoardHealth;
use spillwatch_wire::{Channel, GAP, Orders, Status};

use super::Node;
use crate::Shared;
use crate::store::{Layout, record};

impl Node {
    /// `scales` are the board's, by channel.
    pub fn orders(&self, scales: &[i8]) -> Orders {
        let (settings, saved) = (&self.settings, &self.saved);
        let channels = saved.layout.as_ref().map(Layout::names).unwrap_or_default();
        let limit = |(place, &scale): (usize, &i8)| {
            let own =
                settings.detection.limits.iter().filter(|it| it.place(&channels) == Some(place));
            let below = own.clone().filter_map(|it| it.below).fold(f32::MIN, f32::max);
            let above = own.filter_map(|it| it.above).fold(f32::MAX, f32::min);
            let least = first_count(|count| Channel::reading(count, scale) >= below);
            let most = first_count(|count| Channel::reading(count, scale) > above) - 1;
            least.min(i16::MAX.into()) as i16..=most as i16
        };
        let until = saved.maintenance.end.saturating_sub_signed(saved.timeline.origin.boot_ms);
        let mut orders = Orders {
            id: 0,
            period_ms: settings.period.map_or(0, |period| period.as_millis() as u32),
            sensitivity: (self.sensitivity() * 100.0).round() as u16,
            rebaseline_after_s: settings.detection.rebaseline_after.as_secs() as u32,
            maintenance_until: if saved.maintenance.is_empty() { 0 } else { until },
            wakes_a_day: settings.wakes_a_day,
            limits: scales.iter().enumerate().map(limit).collect(),
        };
        orders.id = record::checksum(format!("{orders:?}").as_bytes()).max(1);
        orders
    }

    pub fn take_status(&mut self, status: Status, shared: &mut Shared) {
        let Some(board) = &mut self.saved.board_health else { return };
        let news = BoardHealth {
            reset_cause: board.reset_cause.clone(),
            tripped: status.tripped,
            probe_errors: status.probe_errors,
            last_probe_error: (status.probe_errors > 0).then_some(status.last_probe_error),
            spill_wakes: status.spill_wakes,
            backlog_wakes: status.backlog_wakes,
            withheld_wakes: status.withheld_wakes,
        };
        let before = std::mem::replace(board, news);
        self.unsaved |= before != *board;
        self.has_called |=
            status.spill_wakes > before.spill_wakes || status.backlog_wakes > before.backlog_wakes;
        self.tripped_at = status.tripped.then_some(shared.now.uptime).or(self.tripped_at);
        if status.probe_errors > before.probe_errors {
            let Status { probe_errors: count, last_probe_error: code, .. } = status;
            let text =
                format!("The probe has failed in {count} samples, the last time with code {code}.");
            shared.notice(Some(self.name()), "probe_errors", text);
        }
        if status.withheld_wakes > before.withheld_wakes {
            let text = "The node tripped so often that it had to wait before waking the gateway.";
            shared.notice(Some(self.name()), "wakes_withheld", text.into());
        }
    }
}

/// The lowest count for which `holds`, or one past the highest. A search is exact where dividing would round.
fn first_count(holds: impl Fn(i16) -> bool) -> i32 {
    let (mut low, mut high) = (i32::from(GAP) + 1, i32::from(i16::MAX) + 1);
    while low < high {
        let middle = (low + high) >> 1;
        (low, high) = if holds(middle as i16) { (low, middle) } else { (middle + 1, high) };
    }
    low
}
