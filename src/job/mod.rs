//! The detached jobs. The one that clears through tmux reports what it sees, obeys the rules, and ends with its attempt.

mod context;
mod keys;
pub mod respawn;

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::rotation::{ClearerReport, Method, Millis, Obstacle, Order};
use crate::store::{self, Store};
use crate::sys;
use context::Job;

const POLL: Duration = Duration::from_millis(50);

pub fn run(id: String, attempt: Millis) -> Result<()> {
    sys::process::detach();
    let store = Store::open()?;
    let session = store.record(&id.try_into()?)?.context("the session's record has gone")?.work.session;
    let job = Job::new(session, attempt)?;
    serve(&job).or_else(|error| {
        store.note_fault(&format!("clearing: {error:#}"));
        job.report(ClearerReport::Failed(Obstacle::Fault(error.root_cause().to_string()))).map(drop)
    })
}

pub fn sweep() -> Result<()> {
    sys::process::detach();
    let store = Store::open()?;
    store::sweep(&store, sys::now()).inspect_err(|error| store.note_fault(&format!("pruning: {error:#}")))
}

fn serve(job: &Job) -> Result<()> {
    let mut watch = Watch::default();
    let mut has_typed = false;
    loop {
        let look = job.look()?;
        if has_typed && job.asks_to_confirm(&look) {
            keys::confirm(job)?;
            has_typed = false;
        }
        let failure = match job.report(watch.report(job.obstacle(&look), look.last_key))? {
            None => return Ok(()),
            Some(Order::Clear { method: Method::Respawn, prompt, objective }) => {
                respawn::run(job, prompt, objective.as_deref())?
            }
            Some(Order::Clear { prompt, .. }) => {
                has_typed = true;
                keys::send(job, &job.host.clear_line(prompt))?
            }
            Some(Order::Prompt(prompt)) => keys::send(job, prompt)?,
            Some(Order::Wait | Order::GoAhead | Order::SetGoal(_)) => None,
        };
        if let Some(obstacle) = failure {
            return job.report(ClearerReport::Failed(obstacle)).map(drop);
        }
        std::thread::sleep(POLL);
    }
}

/// Turns single looks at the screen into reports. An obstacle has to stay a moment, since the screen may be half drawn.
/// Any key that the user presses counts at once.
#[derive(Default)]
struct Watch {
    /// The obstacle at the last look, and when it first appeared.
    seen: Option<(Obstacle, Instant)>,
    /// What the first look gave as the time of the user's last key.
    first_key: Option<Option<u64>>,
}

impl Watch {
    fn report(&mut self, obstacle: Option<Obstacle>, last_key: Option<u64>) -> ClearerReport {
        let user_acted = *self.first_key.get_or_insert(last_key) != last_key && last_key.is_some();
        let Some(obstacle) = obstacle else {
            self.seen = None;
            return if user_acted { ClearerReport::Blocked(Obstacle::UserActivity) } else { ClearerReport::Idle };
        };
        let since = match &self.seen {
            Some((seen, since)) if *seen == obstacle => *since,
            _ => Instant::now(),
        };
        let patience = Duration::from_millis(if obstacle == Obstacle::UnknownScreen { 2000 } else { 200 });
        self.seen = Some((obstacle.clone(), since));
        let may_be_half_drawn = since.elapsed() < patience && !obstacle.ends_by_itself();
        ClearerReport::Blocked(if may_be_half_drawn { Obstacle::RunningTurn } else { obstacle })
    }
}
