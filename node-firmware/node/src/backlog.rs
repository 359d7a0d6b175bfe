//! A ring of fixed-size records, addressed by sequence number.

pub(crate) struct Backlog<M> {
    memory: M,
    record_size: usize,
    oldest: u32,
    next: u32,
}

impl<M: AsRef<[u8]> + AsMut<[u8]>> Backlog<M> {
    pub fn new(memory: M, record_size: usize) -> Self {
        assert!(memory.as_ref().len() >= record_size, "the backlog must hold at least one sample");
        Self { memory, record_size, oldest: 0, next: 0 }
    }

    pub fn capacity(&self) -> u32 {
        (self.memory.as_ref().len() / self.record_size) as u32
    }

    pub fn oldest(&self) -> u32 {
        self.oldest
    }

    pub fn next(&self) -> u32 {
        self.next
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
        &mut self.memory.as_mut()[start..][..self.record_size]
    }

    pub fn release_before(&mut self, sequence: u32) {
        self.oldest = self.oldest.max(sequence);
    }

    /// Up to `most` held records from `first` on, and their count. It stops where the ring wraps.
    pub fn records_from(&self, first: u32, most: usize) -> Option<(u32, &[u8])> {
        let slot = first % self.capacity();
        let count = (self.next - first).min(self.capacity() - slot).min(most as u32);
        let records = &self.memory.as_ref()[slot as usize * self.record_size..]
            [..count as usize * self.record_size];
        (count > 0).then_some((count, records))
    }
}
