//! A small ext4 file system on a loop device, as the folder `data`. It needs root.

use super::*;

pub struct Card<'a>(&'a Bench);

impl<'a> Card<'a> {
    pub fn new(bench: &'a Bench, megabytes: u64) -> Self {
        File::create(bench.path("card.img")).unwrap().set_len(megabytes << 20).unwrap();
        stdout(&mut bench.command("mkfs.ext4", "-q -b 4096 -m 0 card.img"));
        fs::create_dir(bench.path("data")).unwrap();
        let card = Self(bench);
        card.mount("loop");
        card
    }

    pub fn mount(&self, options: &str) {
        stdout(&mut self.0.command("mount", &format!("-o {options} card.img data")));
    }

    /// Stops the file system without writing its log or anything else that was not synced.
    pub fn lose_power(&self) {
        stdout(&mut self.0.command("xfs_io", "-x -c shutdown data"));
    }

    pub fn unmount(&self) {
        stdout(&mut self.0.command("umount", "data"));
    }
}

impl Drop for Card<'_> {
    fn drop(&mut self) {
        let _ = self.0.command("umount", "--lazy data").output();
    }
}
