//! A ring of fixed-size records, addressed by sequence number.

pub(crate) struct Backlog<'a> {
    memory: &'a mut [u8],
    record_size: usize,
    oldest: u32,
    next: u32,
}

impl<'a> Backlog<'a> {
    pub fn new(memory: &'a mut [u8], record_size: usize) -> Self {
        assert!(memory.len() >= record_size, "the backlog must hold at least one sample");
        Self { memory, record_size, oldest: 0, next: 0 }
    }

    pub fn capacity(&self) -> u32 {
        (self.memory.len() / self.record_size) as u32
    }

    pub fn oldest(&self) -> u32 {
        self.oldest
    }

    pub fn held(&self) -> u32 {
        self.next - self.oldest
    }

    /// Makes room for the next record.
    pub fn push(&mut self) -> &mut [u8] {
        if self.held() == self.capacity() {
            self.oldest += 1;
        }
        let start = (self.next % self.capacity()) as usize * self.record_size;
        self.next += 1;
        &mut self.memory[start..][..self.record_size]
    }

    /// Ignores a number that was never issued: it cannot be about these samples.
    pub fn release_before(&mut self, sequence: u32) {
        if (self.oldest..=self.next).contains(&sequence) {
            self.oldest = sequence;
        }
    }

    /// Up to `most` held records from `first` on, and their count. It stops where the ring wraps.
    pub fn records_from(&self, first: u32, most: usize) -> Option<(u32, &[u8])> {
        let slot = first % self.capacity();
        let count = (self.next - first).min(self.capacity() - slot).min(most as u32);
        let records =
            &self.memory[slot as usize * self.record_size..][..count as usize * self.record_size];
        (count > 0).then_some((count, records))
    }
}
