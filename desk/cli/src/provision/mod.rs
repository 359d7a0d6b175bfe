//! `spillwatch provision`: from a list of sites, every file that a fleet needs.

mod folder;
mod gateway;
mod servers;
mod sheet;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use spillwatch_daemon::parse_toml;
use spillwatch_detect::Model;
use spillwatch_drawing::words::count;
use spillwatch_fleet::Register;
use spillwatch_messages::lorawan::substance_code;
use toml::Table;

use folder::Folder;
use gateway::Gateway;

const TEMPLATE: &str = "template.toml";
const REGISTER: &str = "register.toml";

#[derive(clap::Args)]
pub struct Args {
    /// One row for each site. Only the column `site` is needed; the others are address, latitude, longitude, nodes,
    /// links and dev_eui
    sites: PathBuf,

    /// The folder to write. Running this again keeps the keys in it
    #[arg(long, value_name = "DIR", default_value = "fleet")]
    out: PathBuf,

    /// Teach the register the names of this model too; may be repeated
    #[arg(long, value_name = "FILE")]
    model: Vec<PathBuf>,
}

/// Nothing is written unless all of it is sound.
pub fn run(args: &Args) -> Result<()> {
    let rows = sheet::read(&args.sites)?;
    let mut folder = Folder::open(&args.out)?;
    let is_first = !folder.path(TEMPLATE).exists();
    let template =
        folder.once(TEMPLATE, || include_str!("../../../../configs/template.toml").into())?;
    let template: Table = parse_toml(&folder.path(TEMPLATE), &template)?;
    let earlier = folder.path(REGISTER);
    let earlier = if earlier.exists() { Register::read(&earlier)? } else { Register::default() };

    let mut gateways = Vec::new();
    for row in &rows {
        let at = || format!("{}:{}: site {}", args.sites.display(), row.line, row.site);
        gateways.push(Gateway::plan(row, &template, &mut folder).with_context(at)?);
    }
    let sites = gateways.iter().map(|it| (it.name.clone(), it.entry.clone())).collect();
    let mut register = Register { substances: earlier.substances, sites };
    let mut models = Vec::from_iter(gateways.iter().flat_map(|it| &it.models).chain(&args.model));
    models.sort_unstable();
    models.dedup();
    models.into_iter().try_for_each(|path| learn_names(&mut register, path))?;
    register.validate().with_context(|| args.sites.display().to_string())?;
    folder.generate(
        REGISTER,
        format!("{}{}", folder::heading("the list of sites"), toml::to_string(&register)?),
    )?;
    servers::plan(&gateways, &template, &mut folder)?;
    folder.write()?;

    let (out, new) = (args.out.display(), gateways.iter().filter(|it| it.is_new).count());
    writeln!(
        io::stdout(),
        "Wrote {} to {out}: {new} with new keys.",
        count(gateways.len(), "site")
    )?;
    for name in earlier.sites.keys().filter(|name| !register.sites.contains_key(*name)) {
        eprintln!("{name} is no longer listed. It has lost its login, and its folder is kept.");
    }
    if is_first {
        eprintln!("Put your broker and radio in {out}/{TEMPLATE}, and run this again.");
    }
    Ok(())
}

fn learn_names(register: &mut Register, path: &Path) -> Result<()> {
    let at = || path.display().to_string();
    ensure!(
        path.metadata().with_context(at)?.len() <= Model::MAX_BYTES as u64,
        "{}: it is no model",
        at()
    );
    let model = Model::from_bytes(&std::fs::read(path).with_context(at)?).with_context(at)?;
    for name in model.substances() {
        // A later model may spell a name otherwise.
        register.substances.retain(|_, code| *code != substance_code(name));
        register.substances.insert(name.into(), substance_code(name));
    }
    Ok(())
}
