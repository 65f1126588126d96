//! `rotate repair`

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<super::Finish> {
    anyhow::bail!("not built yet")
}
