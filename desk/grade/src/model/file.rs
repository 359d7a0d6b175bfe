//! The file of a grade model: a mark, the format's version, the model as CBOR, and a checksum of it all.

use crc::{CRC_32_ISO_HDLC, Crc};

use super::Model;

const MARK: &[u8] = b"SPWGRADE";
const VERSION: u8 = 1;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ModelError {
    #[error("not a grade model; `spillwatch grade train` makes one")]
    Foreign,
    #[error("the grade model is damaged or cut short; copy it again")]
    Damaged,
    #[error("the grade model has format version {0}, and this spillwatch reads version {VERSION}")]
    OtherVersion(u8),
    #[error("the grade model is intact, but its parts do not fit together; train it again")]
    Inconsistent,
}

impl Model {
    /// No model is nearly this large, so there is no need to read more of a file.
    pub const MAX_BYTES: u64 = 1 << 21;

    pub fn is_marked(bytes: &[u8]) -> bool {
        bytes.starts_with(MARK)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.in_version(VERSION)
    }

    fn in_version(&self, version: u8) -> Vec<u8> {
        let mut bytes = [MARK, &[version]].concat();
        ciborium::into_writer(self, &mut bytes).expect("memory takes any write");
        bytes.extend(checksum(&bytes));
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ModelError> {
        if !Self::is_marked(bytes) {
            return Err(ModelError::Foreign);
        }
        let intact = bytes.split_last_chunk().filter(|(sealed, sum)| checksum(sealed) == **sum);
        match intact.and_then(|(sealed, _)| sealed.strip_prefix(MARK)) {
            Some([VERSION, body @ ..]) => ciborium::from_reader(body)
                .ok()
                .filter(Self::fits_together)
                .ok_or(ModelError::Inconsistent),
            Some([version, ..]) => Err(ModelError::OtherVersion(*version)),
            _ => Err(ModelError::Damaged),
        }
    }
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    Crc::<u32>::new(&CRC_32_ISO_HDLC).checksum(bytes).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use spillwatch_fit::Examples;

    use super::*;
    use crate::fuzzy::{FuzzyNetwork, Schedule};
    use crate::model::Kind;
    use crate::scale::Scale;

    fn model() -> Model {
        let mut examples = Examples::empty(1);
        examples.push(&[7.0], 0);
        let network = FuzzyNetwork::fit(&examples, Schedule::PUBLISHED, 1);
        let kind =
            Kind::Turbidity { limits: [1.0, 5.0], scale: Scale::of(&examples.points), network };
        Model { inputs: vec!["ph".into()], kind }
    }

    #[test]
    fn a_model_reads_back_as_it_was_and_not_if_it_is_cut_or_changed() {
        let bytes = model().to_bytes();
        assert_eq!(Model::from_bytes(&bytes), Ok(model()));
        for at in (MARK.len()..bytes.len()).step_by(97) {
            let mut changed = bytes.clone();
            changed[at] ^= 1;
            assert_eq!(Model::from_bytes(&changed), Err(ModelError::Damaged));
            assert_eq!(Model::from_bytes(&bytes[..at]), Err(ModelError::Damaged));
        }
    }

    #[test]
    fn an_intact_file_is_refused_for_its_version_or_its_shape() {
        assert_eq!(Model::from_bytes(&model().in_version(2)), Err(ModelError::OtherVersion(2)));
        let wider = Model { inputs: vec!["ph".into(), "oxygen".into()], ..model() };
        assert_eq!(Model::from_bytes(&wider.to_bytes()), Err(ModelError::Inconsistent));
    }
}
