//! The real daemon, as a child process.

use std::fs::{self, File};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use anyhow::bail;
use spillwatch_detect::Model;

/// It is killed when this is dropped.
pub struct Daemon {
    pub config: PathBuf,
    log: PathBuf,
    child: Child,
}

impl Daemon {
    /// Each node's port is in `folder`, under the node's name.
    pub fn start(
        folder: &Path,
        nodes: &[&str],
        model: &Model,
        broker: SocketAddr,
    ) -> anyhow::Result<Self> {
        let (config, log) = (folder.join("gateway.toml"), folder.join("gateway.log"));
        let nodes = nodes
            .iter()
            .map(|name| format!("nodes.{name} = {{ kind = 'serial', port = '{name}' }}\n"));
        let site = "site = 'demo'\ndata_dir = 'data'\ndetection.model = 'demo.model'";
        let battery = "battery = { capacity = '250 Wh', board = 'pi-zero-2-w' }";
        // The nodes run fast, so the station is told often.
        let pace = "store.commit_every = '2 s'\nmqtt.health_every = '2 s'";
        fs::write(
            &config,
            format!(
                "{site}\n{battery}\n{pace}\nmqtt.broker = 'mqtt://{broker}'\n{}",
                String::from_iter(nodes)
            ),
        )?;
        fs::write(folder.join("demo.model"), model.to_bytes())?;
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["gateway", "run", "--config"]).arg(&config).stderr(File::create(&log)?);
        Ok(Self { config, log, child: command.spawn()? })
    }

    pub fn ensure_running(&mut self) -> anyhow::Result<()> {
        match self.child.try_wait()? {
            Some(status) => {
                bail!("the gateway has stopped ({status}):\n{}", fs::read_to_string(&self.log)?)
            }
            None => Ok(()),
        }
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
