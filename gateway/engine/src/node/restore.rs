//! Brings a node back from the store, after a stop of any kind.

use spillwatch_messages::block::Block;

use super::{MOST_UNSAVED_ROWS, Node, Parcels, Saved};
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
            stored_before: 0,
            port: None,
            firmware: None,
            heard_at: shared.now.uptime,
            problem: None,
        };
        let newest_slice = shared.store.shelf_mut().resume(node.name());
        if let (false, Some(first_row)) = (has_state, newest_slice) {
            node.skip_shelved(first_row, shared);
        }
        let state = node.saved.detector.take();
        node.start_detector(state, shared);
        node.examine_shelved(shared);
        node
    }

    /// A power cut can leave blocks on the shelf that the saved detector has not seen.
    fn examine_shelved(&mut self, shared: &mut Shared) {
        while let Some((layout, block)) = self.shelved_from(self.saved.rows, shared) {
            self.set_layout(layout, shared);
            let unseen = self.saved.rows;
            block.rows().filter(|row| row.row >= unseen).for_each(|row| self.examine(row, shared));
        }
    }

    /// With the state gone, what is on the shelf is history: go on after it, and raise nothing again.
    fn skip_shelved(&mut self, newest_slice: u64, shared: &mut Shared) {
        self.saved.rows = newest_slice;
        let last = shared
            .store
            .shelf()
            .blocks(&self.settings.name, newest_slice..u64::MAX)
            .flatten()
            .last();
        if let Some((layout, block)) = last {
            block.rows().for_each(|row| self.reach(row));
            self.saved.layout = Some(Layout::clone(&layout));
        }
        self.saved.layout_from = self.saved.rows;
        self.saved.parcels = Parcels::starting_at(self.saved.rows);
    }

    fn shelved_from(&self, row: u64, shared: &Shared) -> Option<(Layout, Block)> {
        let (layout, block) =
            shared.store.shelf().blocks(self.name(), row..u64::MAX).flatten().next()?;
        Some((Layout::clone(&layout), block))
    }
}
