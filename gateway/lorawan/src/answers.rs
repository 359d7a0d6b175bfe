//! Reads what comes in a receive window. Whatever is not proved to be new and meant for us is nothing.

use lorawan::default_crypto::DefaultFactory;
use lorawan::keys::AES128;
use lorawan::parser::{
    AsPhyPayloadBytes, DataHeader, EncryptedDataPayload, EncryptedJoinAcceptPayload,
};

use crate::{Answer, Credentials, Key, Plan, Session};

const JOIN_ACCEPT: u8 = 0x20;
const UNCONFIRMED_DOWN: u8 = 0x60;
const CONFIRMED_DOWN: u8 = 0xa0;

/// The session lacks its keys, which the stack derives.
pub(crate) fn join_accept(
    frame: &[u8],
    credentials: &Credentials,
    margin_db: f32,
) -> Option<Answer> {
    let key = credentials.app_key.0.into();
    let accept = EncryptedJoinAcceptPayload::new_with_factory(frame.to_vec(), DefaultFactory)
        .ok()?
        .decrypt(&key);
    let &[JOIN_ACCEPT, _, _, _, _, _, _, a, b, c, d, settings, delay, ref rest @ ..] =
        accept.as_bytes()
    else {
        return None;
    };
    // A list of type 1 is a channel mask. The configured sub-band stands for that.
    let frequencies = rest
        .first_chunk::<16>()
        .filter(|list| list[15] == 0)
        .map_or(&[][..], |list| list.as_chunks().0);
    let session = Session {
        rx_delay_s: (delay & 15).max(1),
        rx1_offset: settings >> 4 & 7,
        rx2_rate: Some(settings & 15),
        more_frequencies: Vec::from_iter(
            frequencies.iter().map(|&[a, b, c]| u32::from_le_bytes([a, b, c, 0]) * 100),
        ),
        ..Session::new(u32::from_le_bytes([a, b, c, d]), Key([0; 16]), Key([0; 16]))
    };
    accept.validate_mic(&key).then_some(Answer {
        session,
        acknowledged: false,
        data: None,
        margin_db,
    })
}

pub(crate) fn downlink(
    frame: &[u8],
    session: &Session,
    plan: &Plan,
    margin_db: f32,
) -> Option<Answer> {
    let &[
        kind @ (UNCONFIRMED_DOWN | CONFIRMED_DOWN),
        a,
        b,
        c,
        d,
        control,
        low,
        high,
        ref rest @ ..,
    ] = frame
    else {
        return None;
    };
    let options = usize::from(control & 15);
    if u32::from_le_bytes([a, b, c, d]) != session.address || rest.len() < options + 4 {
        return None;
    }
    // Only the low half is sent. A repeat is taken for the next turn of it, and then fails its integrity code.
    let ahead = u16::from_le_bytes([low, high]).wrapping_sub(session.next_downlink as u16);
    let counter = session.next_downlink.checked_add(ahead.into())?;
    let (network_key, app_key) = (AES128(session.network_key.0), AES128(session.app_key.0));
    let sealed = EncryptedDataPayload::new_with_factory(frame.to_vec(), DefaultFactory).ok()?;
    let opened = Some(sealed).filter(|it| it.validate_mic(&network_key, counter))?;
    let opened = opened.decrypt(Some(&network_key), Some(&app_key), counter).ok()?;
    let plain = opened.as_data_bytes();
    let (options, data) = plain[8..plain.len() - 4].split_at(options);
    let (commands, data) = match data.split_first() {
        Some((0, commands)) => (commands, None),
        data => (options, data.map(|(&port, payload)| (port, payload.to_vec()))),
    };
    let mut session = Session { next_downlink: counter.checked_add(1)?, ..session.clone() };
    (session.owed.timing_answer, session.owed.acknowledgement) = (false, kind == CONFIRMED_DOWN);
    let margin_db = session.obey(commands, plan).map_or(margin_db, f32::from);
    Some(Answer { session, acknowledged: control & 0x20 != 0, data, margin_db })
}
