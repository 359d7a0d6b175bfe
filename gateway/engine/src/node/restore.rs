//! A node's coming and going: back from the store after a stop of any kind, new settings, and its end.

use spillwatch_detect::Detector;

use super::{Cut, MOST_UNSAVED_ROWS, Node, Parcels, Saved};
use crate::store::Layout;
use crate::{NodeSettings, Shared};

impl Node {
    pub fn restore(settings: NodeSettings, shared: &mut Shared) -> Self {
        let saved: Option<Saved> = shared.store.node(&settings.name);
        let has_state = saved.is_some();
        let mut node = Self {
            settings,
            saved: saved.unwrap_or_default(),
            detector: None,
            misfit: None,
            block: None,
            latest: Vec::new(),
            unsaved: !has_state,
            unsaved_rows: 0,
            most_unsaved_rows: MOST_UNSAVED_ROWS,
            has_new_board: false,
            stored_before: 0,
            port: None,
            heard_at: shared.now.uptime,
            problem: None,
            tripped_at: None,
            has_called: false,
        };
        node.problem = node.saved.problem_at_sleep.take();
        let saved_rows = node.saved.rows;
        let newest_slice = shared.store.shelf.newest_slice(node.name());
        if let Some(first_row) = newest_slice.filter(|_| !has_state || shared.store.was_damaged) {
            node.skip_shelved(first_row, shared);
        }
        let state = node.saved.detector.take();
        node.start_detector(state, shared);
        node.examine_shelved(shared);
        node.unsaved |= node.saved.rows != saved_rows;
        shared.store.shelf.resume(node.name(), node.saved.rows);
        shared.store.look_for_holes(node.name(), newest_slice.unwrap_or(0)..node.saved.rows);
        node
    }

    /// The baseline and open incidents carry on.
    pub fn reconfigure(&mut self, settings: NodeSettings, shared: &mut Shared) {
        let model_id = |it: &NodeSettings| it.model.clone().map(|it| it.map(|model| model.id()));
        let old = std::mem::replace(&mut self.settings, settings);
        self.port.take_if(|_| old.kind != self.settings.kind);
        if old.detection != self.settings.detection || model_id(&old) != model_id(&self.settings) {
            self.start_detector(self.detector.as_ref().map(Detector::state), shared);
        }
    }

    /// Nothing would ever close an incident that was left open. A quiet node keeps its baseline, in case it returns.
    pub fn retire(&mut self, shared: &mut Shared) {
        if self.open_incidents().next().is_some() {
            self.forget_probe(shared);
        }
        self.save(Cut::All, shared);
    }

    /// A power cut leaves the latest blocks on the shelf, where the saved detector has not seen them. None of them was acknowledged,
    /// so those after a hole are passed over, and the node sends them again.
    fn examine_shelved(&mut self, shared: &mut Shared) {
        let next = |node: &Self, shared: &Shared| {
            let mut blocks =
                shared.store.shelf.blocks(node.name(), node.saved.rows..u64::MAX).flatten();
            blocks.next().filter(|(_, block)| block.first_row == node.saved.rows)
        };
        while let Some((layout, block)) = next(self, shared) {
            self.set_layout(Layout::clone(&layout), shared);
            block.rows().for_each(|row| self.examine(row, shared));
        }
    }

    /// With the state lost or set back, what is on the shelf is history: go on after it, and raise nothing again.
    fn skip_shelved(&mut self, newest_slice: u64, shared: &mut Shared) {
        let saved_rows = self.saved.rows;
        self.saved.rows = saved_rows.max(newest_slice);
        let last = shared
            .store
            .shelf
            .blocks(&self.settings.name, self.saved.rows..u64::MAX)
            .flatten()
            .last();
        if let Some((layout, block)) = last {
            block.rows().for_each(|row| self.reach(row));
            if self.saved.layout.as_ref() != Some(&layout) {
                (self.saved.layout, self.saved.layout_from) =
                    (Some(Layout::clone(&layout)), newest_slice);
                (self.saved.detector, self.saved.tickets) = Default::default();
            }
        }
        if self.saved.rows > saved_rows {
            self.saved.parcels = Parcels::starting_at(self.saved.rows);
        }
    }
}
