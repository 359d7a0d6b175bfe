//! What must be on disk before a frame leaves: the session, the counters and the airtime spent.
//!
//! It is one small file that is written in place, which still works on a full disk. It has two copies, written one after
//! the other, so a power cut or a flipped byte always leaves one whose counters were never exceeded.

use std::io;

use serde::{Deserialize, Serialize};
use spillwatch_lorawan::Session;

use super::budget::{Budget, DAY};
use super::{Activation, LoraSettings};
use crate::Shared;
use crate::store::{Files, record};

const FILE: &str = "lorawan";
const COPY_BYTES: usize = 16 << 10;
const LEDGER: u8 = b'W';
/// So many frames can leave after the disk has stopped taking writes. A restart skips what is left of them.
const RESERVED: u32 = 64;
/// How far the table's spare counters can be behind.
const SPARE_UPLINKS: u32 = 1024;
const SPARE_NONCES: u32 = 16;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Counters {
    /// A fingerprint of the keys that the uplink counter belongs to.
    pub activation: u32,
    /// Neither this nor any higher one has been used.
    pub uplink: u32,
    pub nonce: u32,
    /// The serial number of the last command that was obeyed.
    pub command: Option<u32>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Ledger {
    writes: u64,
    pub counters: Counters,
    /// Of keys that were configured earlier, in case they are again.
    retired: Vec<Counters>,
    pub session: Option<Session>,
    /// The fixed session as it was last configured. What the network has changed since holds until this is edited.
    configured: Option<Session>,
    pub budget: Budget,
    pub clock_ms: u64,
    /// Joins in a row with no answer, and when the next may be.
    pub joins: u32,
    pub join_ms: u64,
    #[serde(skip)]
    next_uplink: u32,
    /// Uplink counters below this are safe to use without another write.
    #[serde(skip)]
    reserved_to: u32,
}

impl Ledger {
    /// `None` if the counters of a fixed session are lost, so that no frame could be sent safely.
    pub fn load(
        settings: &LoraSettings,
        spare: Option<Counters>,
        shared: &mut Shared,
    ) -> Option<Self> {
        let (activation, bytes) = (&settings.activation, shared.store.files().read(FILE));
        let copies = record::parse(bytes.as_deref().unwrap_or_default())
            .filter_map(|(_, it)| record::decode::<Self>(&it));
        let copy = copies.max_by_key(|copy| copy.writes);
        let is_new = spare.is_none()
            && !shared.store.was_damaged
            && bytes.is_ok_and(|it| it.len() < 2 * COPY_BYTES);
        let mut ledger = match copy {
            Some(ledger) => ledger,
            None if is_new => Self::default(),
            None => Self { counters: Self::salvage(activation, spare, shared)?, ..Self::default() },
        };
        let fingerprint = settings.fingerprint();
        if ledger.counters.activation != fingerprint {
            let earlier = ledger.retired.extract_if(.., |it| it.activation == fingerprint).last();
            ledger.retired.push(ledger.counters);
            let uplink = earlier.map_or(0, |earlier| earlier.uplink);
            ledger.counters = Counters { activation: fingerprint, uplink, ..ledger.counters };
            (ledger.session, ledger.joins, ledger.join_ms) = (None, 0, 0);
        }
        if let Activation::Abp(configured) = activation
            && (ledger.configured.replace(configured.clone()).as_ref() != Some(configured)
                || ledger.session.is_none())
        {
            let same_key = ledger
                .session
                .take()
                .filter(|session| session.network_key == configured.network_key);
            let next_downlink = same_key.map_or(0, |session| session.next_downlink);
            ledger.session = Some(Session { next_downlink, ..configured.clone() });
        }
        ledger.next_uplink = ledger.counters.uplink;
        Some(ledger)
    }

    fn salvage(
        activation: &Activation,
        spare: Option<Counters>,
        shared: &mut Shared,
    ) -> Option<Counters> {
        let counters = match (spare, activation) {
            (Some(it), _) => {
                Counters { uplink: it.uplink + SPARE_UPLINKS, nonce: it.nonce + SPARE_NONCES, ..it }
            }
            // Eight for each day since late 2024: more than the back-off lets a gateway use.
            (None, Activation::Otaa(_)) => {
                let days = (shared.now.wall_ms / DAY.cast_signed() - 20_000).clamp(100, 8000);
                Counters { nonce: 8 * days as u32, ..Counters::default() }
            }
            (None, Activation::Abp(_)) => {
                // So that the next start does not take it for a new one.
                let _ = shared.store.files().overwrite(FILE, 2 * COPY_BYTES as u64, &[0]);
                return None;
            }
        };
        let text =
            "The LoRaWAN state is lost, so it goes on from later counters, with an empty budget.";
        shared.notice(None, "lorawan_state_lost", text.into());
        Some(counters)
    }

    /// None until the file has been written, so that a first start is not taken for its loss.
    pub fn spare_counters(&self) -> Option<Counters> {
        (self.writes > 0 || self.counters.nonce > 0).then_some(self.counters)
    }

    pub fn begin_session(&mut self, session: Session) {
        (self.session, self.counters.uplink, self.next_uplink, self.reserved_to) =
            (Some(session), 0, 0, 0);
    }

    /// Writes the ledger, and gives a counter that no power cut can bring back. If it cannot be written, only an
    /// `urgent` frame gets one, from those that were reserved.
    pub fn take_uplink(&mut self, files: &mut dyn Files, urgent: bool) -> io::Result<u32> {
        self.counters.uplink =
            self.next_uplink.checked_add(RESERVED).ok_or(io::Error::other("no counter is left"))?;
        match self.save(files) {
            Ok(()) => self.reserved_to = self.counters.uplink,
            Err(_) if urgent && self.next_uplink < self.reserved_to => {}
            Err(error) => return Err(error),
        }
        self.next_uplink += 1;
        Ok(self.next_uplink - 1)
    }

    pub fn take_nonce(&mut self, files: &mut dyn Files) -> io::Result<u16> {
        let nonce = self
            .counters
            .nonce
            .try_into()
            .map_err(|_| io::Error::other("no join nonce is left"))?;
        self.counters.nonce += 1;
        self.save(files).inspect_err(|_| self.counters.nonce -= 1).map(|()| nonce)
    }

    pub fn save(&mut self, files: &mut dyn Files) -> io::Result<()> {
        self.writes += 1;
        let mut copy = record::frame(LEDGER, &record::encode(self));
        assert!(copy.len() <= COPY_BYTES, "a day's budget has under 300 entries");
        // The whole room is taken at the first write. Later ones touch only the blocks that they need.
        let length = if self.reserved_to == 0 { COPY_BYTES } else { copy.len() };
        copy.resize(length, 0);
        [0, COPY_BYTES as u64]
            .into_iter()
            .try_for_each(|offset| files.overwrite(FILE, offset, &copy))
    }
}
