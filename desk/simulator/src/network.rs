//! A LoRaWAN network server for one device. Its frames and regional tables come from `lrwn`, ChirpStack's codec, so it
//! shares no code with the gateway's stack.

use std::collections::VecDeque;
use std::time::Duration;

use lrwn::region::{self, CommonName, DataRateModulation, LoraDataRate, MacVersion, Revision};
use lrwn::{
    AES128Key, DevAddr, FRMPayload, FType, MACCommandSet, MACVersion, MHDR, Major, NetID, Payload,
    PhyPayload, keys,
};
use spillwatch_lorawan::{Channel, Key, Plan, Region, Session};

const JOIN_DELAY: Duration = Duration::from_secs(5);
const LINK_CHECK: u8 = 0x02;

pub struct Network {
    pub rx_delay_s: u8,
    pub rx1_offset: u8,
    pub rx2_rate: u8,
    pub answers_in_rx2: bool,
    /// The keys and the next downlink counter. Clearing it is how a network forgets a device.
    pub session: Option<Session>,
    /// What goes out with the next uplinks, one for each.
    pub queue: VecDeque<Queued>,
    pub uplinks: Vec<Uplink>,
    pub downlinks: Vec<Duration>,
    pub nonces: Vec<u16>,
    /// What the device did that a real network would refuse.
    pub violations: Vec<String>,
    app_key: AES128Key,
    next_uplink: u32,
    region: Box<dyn region::Region + Send + Sync>,
}

#[derive(Clone, Default)]
pub struct Queued {
    pub mac_commands: Vec<u8>,
    pub data: Option<(u8, Vec<u8>)>,
    pub confirmed: bool,
    /// Leaves the ACK bit clear even for a confirmed uplink.
    pub withholds_ack: bool,
}

#[derive(Clone, Debug)]
pub struct Uplink {
    pub at: Duration,
    pub counter: u32,
    pub confirmed: bool,
    pub acknowledges: bool,
    pub mac_commands: Vec<u8>,
    pub port: Option<u8>,
    pub payload: Vec<u8>,
}

#[derive(Clone)]
pub struct Downlink {
    pub channel: Channel,
    /// From the end of the uplink.
    pub delay: Duration,
    pub frame: Vec<u8>,
}

impl Network {
    /// With a receive delay of five seconds, and in Europe the channels and second window of The Things Network.
    pub fn new(plan: &Plan, app_key: Key) -> Self {
        let name = match plan.region {
            Region::Eu868 => CommonName::EU868,
            Region::Us915 => CommonName::US915,
            Region::Au915 => CommonName::AU915,
            Region::In865 => CommonName::IN865,
            Region::As923 => CommonName::AS923,
        };
        let mut region = region::get(name, true, plan.dwell_limit);
        let mut rx2_rate = region.get_defaults().rx2_dr;
        if plan.region == Region::Eu868 {
            rx2_rate = 3;
            (0..5).for_each(|n| {
                region
                    .add_channel(867_100_000 + n * 200_000, 0, 5)
                    .expect("Europe takes more channels")
            });
        }
        Self {
            rx_delay_s: 5,
            rx1_offset: 0,
            rx2_rate,
            answers_in_rx2: false,
            session: None,
            queue: VecDeque::new(),
            uplinks: Vec::new(),
            downlinks: Vec::new(),
            nonces: Vec::new(),
            violations: Vec::new(),
            app_key: AES128Key::from_bytes(app_key.0),
            next_uplink: 0,
            region,
        }
    }

    pub fn hear(
        &mut self,
        at: Duration,
        channel: Channel,
        snr_db: i8,
        frame: &[u8],
    ) -> Option<Downlink> {
        let downlink = self.answer(at, channel, snr_db, frame).unwrap_or_else(|error| {
            self.violations.push(format!("{error} at {at:?}"));
            None
        });
        self.downlinks.extend(downlink.as_ref().map(|_| at));
        downlink
    }

    fn answer(
        &mut self,
        at: Duration,
        channel: Channel,
        snr_db: i8,
        frame: &[u8],
    ) -> anyhow::Result<Option<Downlink>> {
        let (spreading_factor, bandwidth) =
            (channel.spreading_factor, u32::from(channel.bandwidth_khz) * 1000);
        let modulation = DataRateModulation::Lora(LoraDataRate {
            spreading_factor,
            bandwidth,
            coding_rate: "4/5".into(),
        });
        let rate = self.region.get_data_rate_index(true, &modulation)?;
        self.region.get_uplink_channel_index_for_freq_dr(channel.frequency_hz, rate)?;
        let most = self
            .region
            .get_max_payload_size(MacVersion::LORAWAN_1_0_4, Revision::RP002_1_0_3, rate)?
            .m;
        anyhow::ensure!(frame.len() - 5 <= most, "{} bytes at DR{rate}", frame.len());

        let uplink = PhyPayload::from_slice(frame)?;
        let (answer, delay, offset, rx2_rate) = if uplink.mhdr.f_type == FType::JoinRequest {
            (Some(self.accept(&uplink)?), JOIN_DELAY, 0, self.region.get_defaults().rx2_dr)
        } else {
            let margin_db = f32::from(snr_db) + 2.5 * f32::from(spreading_factor) - 10.0;
            let delay = Duration::from_secs(self.rx_delay_s.into());
            (self.receive(at, uplink, margin_db as u8)?, delay, self.rx1_offset, self.rx2_rate)
        };
        let Some(frame) = answer else { return Ok(None) };
        let (frequency_hz, rate, delay) = if self.answers_in_rx2 {
            (self.region.get_defaults().rx2_frequency, rx2_rate, delay + Duration::from_secs(1))
        } else {
            let frequency_hz =
                self.region.get_rx1_frequency_for_uplink_frequency(channel.frequency_hz)?;
            (frequency_hz, self.region.get_rx1_data_rate_index(rate, offset.into())?, delay)
        };
        let DataRateModulation::Lora(lora) = self.region.get_data_rate(rate)? else {
            anyhow::bail!("DR{rate} is not LoRa")
        };
        let channel = Channel {
            frequency_hz,
            spreading_factor: lora.spreading_factor,
            bandwidth_khz: (lora.bandwidth / 1000) as u16,
        };
        Ok(Some(Downlink { channel, delay, frame }))
    }

    /// The old session ends at once, whether or not the accept arrives.
    fn accept(&mut self, request: &PhyPayload) -> anyhow::Result<Vec<u8>> {
        let Payload::JoinRequest(join) = &request.payload else { anyhow::bail!("not a join") };
        anyhow::ensure!(
            request.validate_join_request_mic(&self.app_key)?,
            "a join with the wrong key"
        );
        anyhow::ensure!(
            self.nonces.last() < Some(&join.dev_nonce),
            "join nonce {} does not count up",
            join.dev_nonce
        );
        self.nonces.push(join.dev_nonce);
        let (join_nonce, home_netid) =
            (self.nonces.len() as u32, NetID::from_be_bytes([0, 0, 0x13]));
        let address = 0x260b_0000 + join_nonce;
        let [network_key, app_key] =
            [keys::get_f_nwk_s_int_key, keys::get_app_s_key].map(|derive| {
                derive(
                    false,
                    &self.app_key,
                    &home_netid,
                    &join.join_eui,
                    join_nonce,
                    join.dev_nonce,
                )
            });
        self.session =
            Some(Session::new(address, Key(network_key?.to_bytes()), Key(app_key?.to_bytes())));
        self.next_uplink = 0;
        let payload = Payload::JoinAccept(lrwn::JoinAcceptPayload {
            join_nonce,
            home_netid,
            devaddr: DevAddr::from_be_bytes(address.to_be_bytes()),
            dl_settings: lrwn::DLSettings {
                opt_neg: false,
                rx2_dr: self.rx2_rate,
                rx1_dr_offset: self.rx1_offset,
            },
            rx_delay: self.rx_delay_s,
            cflist: self.region.get_cf_list(MacVersion::LORAWAN_1_0_4),
        });
        let mut accept = PhyPayload {
            mhdr: MHDR { f_type: FType::JoinAccept, major: Major::LoRaWANR1 },
            payload,
            mic: None,
        };
        accept.set_join_accept_mic(
            lrwn::JoinType::Join,
            &join.join_eui,
            join.dev_nonce,
            &self.app_key,
        )?;
        accept.encrypt_join_accept_payload(&self.app_key)?;
        accept.to_vec()
    }

    fn receive(
        &mut self,
        at: Duration,
        mut uplink: PhyPayload,
        margin_db: u8,
    ) -> anyhow::Result<Option<Vec<u8>>> {
        let Payload::MACPayload(mac) = &mut uplink.payload else { anyhow::bail!("not data") };
        let address = u32::from_be_bytes(mac.fhdr.devaddr.to_be_bytes());
        let Some(session) = self.session.as_ref().filter(|session| session.address == address)
        else {
            return Ok(None);
        };
        let gap = (mac.fhdr.f_cnt as u16).wrapping_sub(self.next_uplink as u16);
        anyhow::ensure!(
            gap < 16_384,
            "frame counter {} where {} is next",
            mac.fhdr.f_cnt,
            self.next_uplink
        );
        mac.fhdr.f_cnt = self.next_uplink + u32::from(gap);
        let (header, port) = (mac.fhdr.clone(), mac.f_port);
        let [network_key, app_key] =
            [session.network_key, session.app_key].map(|key| AES128Key::from_bytes(key.0));
        let is_signed = uplink.validate_uplink_data_mic(
            MACVersion::LoRaWAN1_0,
            0,
            0,
            0,
            &network_key,
            &network_key,
        )?;
        anyhow::ensure!(is_signed, "a wrong integrity code");
        uplink.decrypt_frm_payload(&app_key)?;
        let Payload::MACPayload(mac) = uplink.payload else { unreachable!("it was data before") };
        let payload = mac.frm_payload.map_or(Ok(Vec::new()), |payload| payload.to_vec())?;
        let (confirmed, mac_commands) =
            (uplink.mhdr.f_type == FType::ConfirmedDataUp, header.f_opts.to_vec()?);
        let wants_check = mac_commands.last() == Some(&LINK_CHECK);
        self.next_uplink = header.f_cnt + 1;
        self.uplinks.push(Uplink {
            at,
            counter: header.f_cnt,
            confirmed,
            acknowledges: header.f_ctrl.ack,
            mac_commands,
            port,
            payload,
        });

        let Some(mut queued) =
            self.queue.pop_front().or((confirmed || wants_check).then(Queued::default))
        else {
            return Ok(None);
        };
        queued
            .mac_commands
            .extend(wants_check.then_some([LINK_CHECK, margin_db, 1]).iter().flatten());
        self.downlink(&queued, confirmed).map(Some)
    }

    /// The next downlink of the session.
    pub fn downlink(&mut self, queued: &Queued, acknowledges: bool) -> anyhow::Result<Vec<u8>> {
        let Some(session) = &mut self.session else { anyhow::bail!("no session") };
        let [network_key, app_key] =
            [session.network_key, session.app_key].map(|key| AES128Key::from_bytes(key.0));
        let (devaddr, f_cnt) =
            (DevAddr::from_be_bytes(session.address.to_be_bytes()), session.next_downlink);
        session.next_downlink += 1;
        let encrypt = |(port, data): &(u8, Vec<u8>)| {
            lrwn::encrypt_frm_payload(
                if *port == 0 { &network_key } else { &app_key },
                false,
                &devaddr,
                f_cnt,
                data,
            )
        };
        let f_ctrl =
            lrwn::FCtrl { ack: acknowledges && !queued.withholds_ack, ..Default::default() };
        let fhdr = lrwn::FHDR {
            devaddr,
            f_ctrl,
            f_cnt,
            f_opts: MACCommandSet::from_slice(&queued.mac_commands),
        };
        let frm_payload = queued.data.as_ref().map(encrypt).transpose()?.map(FRMPayload::Raw);
        let payload = Payload::MACPayload(lrwn::MACPayload {
            fhdr,
            f_port: queued.data.as_ref().map(|data| data.0),
            frm_payload,
        });
        let f_type =
            if queued.confirmed { FType::ConfirmedDataDown } else { FType::UnconfirmedDataDown };
        let mut downlink =
            PhyPayload { mhdr: MHDR { f_type, major: Major::LoRaWANR1 }, payload, mic: None };
        downlink.set_downlink_data_mic(MACVersion::LoRaWAN1_0, 0, &network_key)?;
        downlink.to_vec()
    }
}
