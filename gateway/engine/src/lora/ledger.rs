//! What must be on disk before a frame leaves: the session, the counters and the airtime spent.
//!
//! It is one small file that is written in place, which still works on a full disk. It has two copies, written one after
//! the other, so a power cut or a flipped byte always leaves one whose counters were never exceeded.

use std::io;

use serde::{Deserialize, Serialize};
use spillwatch_lorawan::Session;

use super::Activation;
use super::budget::Budget;
use crate::store::{Files, record};

const FILE: &str = "lorawan";
const COPY_BYTES: usize = 16 << 10;
const LEDGER: u8 = b'W';
/// So many frames can leave after the disk has stopped taking writes. A restart skips what is left of them.
const RESERVED: u32 = 64;
/// How far the table's spare counters can be behind.
const SPARE_MARGIN: Counters = Counters { activation: 0, uplink: 1024, nonce: 16 };

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Counters {
    /// A fingerprint of the keys that the uplink counter belongs to.
    pub activation: u32,
    /// Neither this nor any higher one has been used.
    pub uplink: u32,
    pub nonce: u32,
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
    #[serde(skip)]
    next_uplink: u32,
    /// Uplink counters below this are safe to use without another write.
    #[serde(skip)]
    reserved_to: u32,
}

impl Ledger {
    /// `None` if the counters of a fixed session are lost, so that no frame could be sent safely.
    pub fn load(
        files: &dyn Files,
        activation: &Activation,
        spare: Option<Counters>,
    ) -> Option<Self> {
        let bytes = files.read(FILE);
        let copies = record::parse(bytes.as_deref().unwrap_or_default())
            .filter_map(|(_, it)| record::decode::<Self>(&it));
        let mut ledger = match (copies.max_by_key(|copy| copy.writes), spare) {
            (Some(ledger), _) => ledger,
            (None, Some(Counters { activation, uplink, nonce })) => {
                let counters = Counters {
                    activation,
                    uplink: uplink + SPARE_MARGIN.uplink,
                    nonce: nonce + SPARE_MARGIN.nonce,
                };
                Self { counters, ..Self::default() }
            }
            (None, None)
                if bytes.is_ok_and(|it| it.len() < 2 * COPY_BYTES)
                    || activation.credentials().is_some() =>
            {
                Self::default()
            }
            (None, None) => return None,
        };
        let fingerprint = activation.fingerprint();
        if ledger.counters.activation != fingerprint {
            let earlier = ledger.retired.extract_if(.., |it| it.activation == fingerprint).last();
            ledger.retired.push(ledger.counters);
            let uplink = earlier.map_or(0, |earlier| earlier.uplink);
            (ledger.counters, ledger.session) =
                (Counters { activation: fingerprint, uplink, ..ledger.counters }, None);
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
